// The least that an MPI program can do. With an argument, the ranks idle for a
// moment and rank 0 prints the most memory that any of them holds, in KiB:
// resident, and with shared pages divided among those who share them.
#include <mpi.h>
#include <stdio.h>
#include <unistd.h>

int main(int argc, char **argv) {
    int rank, size;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    MPI_Barrier(MPI_COMM_WORLD);
    long own[2] = {0, 0}, most[2] = {0, 0};
    if (argc > 1) {
        usleep(300000);
        FILE *usage = fopen("/proc/self/smaps_rollup", "r");
        if (!usage) MPI_Abort(MPI_COMM_WORLD, 1);
        for (char line[256]; fgets(line, sizeof line, usage);) {
            sscanf(line, "Rss: %ld", &own[0]);
            sscanf(line, "Pss: %ld", &own[1]);
        }
        fclose(usage);
        MPI_Allreduce(own, most, 2, MPI_LONG, MPI_MAX, MPI_COMM_WORLD);
    }
    if (rank == 0) printf("%d %ld %ld\n", size, most[0], most[1]);
    return MPI_Finalize();
}
