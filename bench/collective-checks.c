/* The cost of checking that ranks agree on their collectives. Run it with two ranks, with and
   without --mca check_collectives false. It prints the best of many short rounds, in ns a call. */
#include <mpi.h>
#include <stdio.h>

enum { CALLS = 20000, ROUNDS = 25 };

static double in = 1, out;

static void barrier(int i) { MPI_Barrier(MPI_COMM_WORLD); }
static void allreduce(int i) { MPI_Allreduce(&in, &out, 1, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD); }
static void roots_in_turn(int i) { MPI_Bcast(&out, 1, MPI_DOUBLE, i % 2, MPI_COMM_WORLD); }
static void operators_in_turn(int i) { MPI_Allreduce(&in, &out, 1, MPI_DOUBLE, i % 2 ? MPI_SUM : MPI_MAX, MPI_COMM_WORLD); }

static void measure(const char *name, void (*call)(int)) {
    double best = 1e9;
    for (int round = 0; round < ROUNDS; round++) {
        double start = MPI_Wtime();
        for (int i = 0; i < CALLS; i++) call(i);
        double took = MPI_Wtime() - start;
        if (took < best) best = took;
    }
    int rank;
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    if (rank == 0) printf("%s %.1f  ", name, 1e9 * best / CALLS);
}

int main(void) {
    int rank;
    MPI_Init(0, 0);
    measure("barrier", barrier);
    measure("allreduce", allreduce);
    measure("roots-in-turn", roots_in_turn);
    measure("operators-in-turn", operators_in_turn);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    if (rank == 0) puts("");
    return MPI_Finalize();
}
