// A fatal error names the line of its call.
//
// run: -n 2 {}
// status: 6
// > weft: rank 1 (no_such_rank) aborted the job with code 6: MPI_Send: destination 7 ... (MPI_ERR_RANK), at {send}
//
// run: -n 2 {} shmem
// status: 1
// > weft: rank 1 (no_such_rank) aborted the job with code 1: shmem_int_p: there is no PE 7 ..., at {put}
#include <mpi.h>
#include <shmem.h>

int main(int argc, char **argv) {
    static int word;
    MPI_Init(&argc, &argv);
    shmem_init();
    if (shmem_my_pe() == 1 && argc > 1) shmem_int_p(&word, 1, 7); // @put
    if (shmem_my_pe() == 1) MPI_Send(&word, 1, MPI_INT, 7, 0, MPI_COMM_WORLD); // @send
    shmem_finalize();
    return MPI_Finalize();
}
