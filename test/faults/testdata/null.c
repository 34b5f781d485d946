// One rank follows a null pointer in a function that is inlined, while the others wait.
//
// build: -O2
// run: -n 4 {}
// status: 139
// > weft: rank 1 (null) was killed by SIGSEGV (segmentation fault)...
// > weft:   process ... on ...: no memory at address 0x8, so a pointer is null
// > weft:   stack:
// > weft:     weight_of ({read})
// > weft:     total ({inlined})
// > weft:     main ({call})
// > weft:   last calls, latest first:
// > weft:     MPI_Allreduce at {sum}, 3 times
// > weft:     MPI_Comm_rank at {rank}
// > weft:     MPI_Init at {init}
// > weft: 3 other ranks were stopped
// only
//
// All of them do, and the report is still one.
// run: -n 16 {} all
// status: 139
// > weft:     weight_of ({read})
// lines: 14
#include <mpi.h>

struct node {
    struct node *next;
    long weight;
};

static inline long weight_of(const volatile struct node *n) { return n->weight; } // @read

__attribute__((noinline)) long total(const struct node *n) {
    return n->weight + weight_of(n->next); // @inlined
}

int main(int argc, char **argv) {
    int rank;
    struct node last = {0, 1}, first = {&last, 2};
    MPI_Init(&argc, &argv); // @init
    MPI_Comm_rank(MPI_COMM_WORLD, &rank); // @rank
    for (volatile int i = 0; i < 3; i++) MPI_Allreduce(MPI_IN_PLACE, &first.weight, 1, MPI_LONG, MPI_SUM, MPI_COMM_WORLD); // @sum
    long sum = total(rank == 1 || argc > 1 ? &last : &first); // @call
    MPI_Allreduce(MPI_IN_PLACE, &sum, 1, MPI_LONG, MPI_SUM, MPI_COMM_WORLD);
    return MPI_Finalize();
}
