/* The calls of fortranbench.F90, from C. A row is a vector datatype here. */
#include <mpi.h>
#include <stdio.h>

int main(void) {
    static const char *names[] = {"rank", "latency", "rate", "allreduce", "row"};
    static const int turns[] = {1000000, 20000, 1000, 20000, 5000}, each[] = {1, 2, 64, 1, 1};
    static double x[64], grid[64 * 64];
    MPI_Request r[64];
    MPI_Datatype row;
    int rank, n;
    MPI_Init(NULL, NULL);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Type_vector(64, 1, 64, MPI_DOUBLE, &row);
    MPI_Type_commit(&row);
    int other = 1 - rank;
    for (int which = 0; which < 5; which++) {
        double best = 1e9;
        for (int round = 0; round < 5; round++) {
            MPI_Barrier(MPI_COMM_WORLD);
            double start = MPI_Wtime();
            for (int i = 0; i < turns[which]; i++) switch (which) {
                case 0:
                    MPI_Comm_rank(MPI_COMM_WORLD, &n);
                    break;
                case 1:
                    if (rank == 0) MPI_Send(x, 1, MPI_DOUBLE, other, 0, MPI_COMM_WORLD);
                    MPI_Recv(x, 1, MPI_DOUBLE, other, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
                    if (rank == 1) MPI_Send(x, 1, MPI_DOUBLE, other, 0, MPI_COMM_WORLD);
                    break;
                case 2:
                    for (int k = 0; k < 64; k++)
                        if (rank == 0) MPI_Isend(x + k, 1, MPI_DOUBLE, other, 0, MPI_COMM_WORLD, r + k);
                        else MPI_Irecv(x + k, 1, MPI_DOUBLE, other, 0, MPI_COMM_WORLD, r + k);
                    MPI_Waitall(64, r, MPI_STATUSES_IGNORE);
                    MPI_Barrier(MPI_COMM_WORLD);
                    break;
                case 3:
                    MPI_Allreduce(MPI_IN_PLACE, x, 1, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
                    break;
                case 4:
                    MPI_Irecv(grid, 1, row, other, 0, MPI_COMM_WORLD, r);
                    MPI_Isend(grid + 1, 1, row, other, 0, MPI_COMM_WORLD, r + 1);
                    MPI_Waitall(2, r, MPI_STATUSES_IGNORE);
                }
            double took = MPI_Wtime() - start;
            if (took < best) best = took;
        }
        if (rank == 0) printf("%s %.1f\n", names[which], 1e9 * best / turns[which] / each[which]);
    }
    MPI_Type_free(&row);
    return MPI_Finalize();
}
