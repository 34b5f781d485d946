// The generic forms in C++, and what shmem_global_exit leaves of C++'s streams.
#include <cassert>
#include <fstream>
#include <iostream>
#include <mpp/shmem.h>

static std::ofstream file;
static long lock;

// A program may have made up for the overloads that the specification lacks.
static int shmem_g(const int *source, int pe) { return shmem_int_g(source, pe) + 100; }

// As containers of symmetric memory do.
static struct Block {
    void *memory = nullptr;
    ~Block() { shmem_free(memory), shmem_finalize(); }
} block;

template <class T> static void use(int next, int previous) {
    static T a[3], sum;
    const T two[2] = {T(1), T(shmem_my_pe())};
    shmem_put(a, two, 2, next), shmem_p(SHMEM_CTX_DEFAULT, a + 2, 5, next), shmem_quiet();
    assert(shmem_sync(SHMEM_TEAM_WORLD) == 0 && a[1] == T(previous) && shmem_g(SHMEM_CTX_DEFAULT, a + 2, next) == 5);
    assert(shmem_sum_reduce(SHMEM_TEAM_WORLD, &sum, a, 1) == 0 && sum == T(shmem_n_pes()));
}

template <class T> static void update(int next) {
    static T word;
    assert(shmem_atomic_fetch_add(&word, 6, next) == 0 && shmem_atomic_fetch_xor(&word, 3, next) == 6);
    shmem_wait_until(&word, SHMEM_CMP_EQ, 5);
    assert(shmem_test_any(&word, 1, nullptr, SHMEM_CMP_GT, 4) == 0);
}

int main(int argc, char **argv) {
    static int number = 1;
    std::ios::sync_with_stdio(false);
    shmem_init();
    const int me = shmem_my_pe(), n = shmem_n_pes(), next = (me + 1) % n, previous = (me + n - 1) % n;
    block.memory = shmem_malloc(8);
    use<char>(next, previous), use<int8_t>(next, previous), use<size_t>(next, previous), use<long double>(next, previous);
    update<int>(next), update<long>(next), update<uint64_t>(next), update<unsigned long long>(next);
    assert(shmem_g(&number, next) == 101);
    shmem_barrier_all();
    if (argc > 1 && me == 0) {
        file.open(argv[1]);
        file << "saved", std::cout << "ok\n";
        shmem_global_exit(0);
    } else if (argc > 1) {
        shmem_long_wait_until(&lock, SHMEM_CMP_NE, 0);
    }
    std::cout << "ok\n";
}
