// A correct program with every kind of small one-sided access, for the profile's tests.
// A tool that has come and gone must not disturb their counting.
//
// run: -n 2 {}
// only
#include <mpi.h>
#include <shmem.h>

static void hear(MPI_T_event_instance event, MPI_T_event_registration registration, MPI_T_cb_safety safety, void *data) {}

int main(void) {
    long *base, one[4] = {1, 1}, got[4];
    int level;
    MPI_Win win;
    MPI_T_event_registration registration;
    MPI_Init(0, 0);
    shmem_init();
    MPI_T_init_thread(MPI_THREAD_SINGLE, &level);
    MPI_T_event_handle_alloc(0, NULL, MPI_INFO_NULL, &registration);
    MPI_T_event_register_callback(registration, MPI_T_CB_REQUIRE_NONE, MPI_INFO_NULL, NULL, hear);
    MPI_T_event_handle_free(registration, NULL, NULL);
    long *symmetric = shmem_calloc(4, sizeof(long));
    MPI_Win_allocate(64, 8, MPI_INFO_NULL, MPI_COMM_WORLD, &base, &win);
    MPI_Win_lock_all(0, win);
    for (int i = 0, n = shmem_my_pe() ? 0 : 1000; i < n; i++) {
        MPI_Put(one, 1, MPI_LONG, 1, 0, 1, MPI_LONG, win); // @put
        MPI_Get(got, 1, MPI_LONG, 1, 1, 1, MPI_LONG, win); // @get
        MPI_Accumulate(one, 2, MPI_LONG, 1, 2, 2, MPI_LONG, MPI_SUM, win); // @accumulate
        MPI_Fetch_and_op(one, got + 1, MPI_LONG, 1, 4, MPI_SUM, win); // @add
        MPI_Fetch_and_op(one, got + 2, MPI_LONG, 1, 4, MPI_NO_OP, win); // @load
        MPI_Compare_and_swap(one, one + 1, got + 3, MPI_LONG, 1, 5, win); // @swap
        MPI_Accumulate(one, 1, MPI_LONG, MPI_PROC_NULL, 0, 1, MPI_LONG, MPI_SUM, win);
        MPI_Win_flush(1, win);
        shmem_long_get(got, symmetric, 2, 1); // @sget
        shmem_long_iput(symmetric, one, 2, 1, 2, 1); // @iput
        shmem_long_iget(got, symmetric, 1, 2, 2, 1); // @iget
        shmem_long_atomic_inc(symmetric + 1, 1); // @inc
        shmem_long_atomic_fetch_inc(symmetric + 1, 1); // @finc
    }
    MPI_Win_unlock_all(win);
    MPI_Win_free(&win);
    shmem_finalize();
    MPI_T_finalize();
    return MPI_Finalize();
}
