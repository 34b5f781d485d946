/* Marks a stretch of calls on its standard error, where the runtime can log its collections. */
#include "check.h"

#include "workload.h"

static void calls(int rounds) {
    for (int i = 0; i < rounds; i++) {
        int flag, in[2], one[2] = {1, 1}, at[2] = {0, 1};
        exchange(WORLD, 0, i);
        MPI_Iprobe(MPI_ANY_SOURCE, 5, WORLD, &flag, MPI_STATUS_IGNORE);
        MPI_Waitany(1, &(MPI_Request){MPI_REQUEST_NULL}, &flag, MPI_STATUS_IGNORE);
        MPI_Allgatherv(&i, 1, MPI_INT, in, one, at, MPI_INT, WORLD);
    }
}

CASE(small_messages) {
    calls(1000);
    fputs("begin\n", stderr);
    calls(100000);
    fputs("end\n", stderr);
    collect_garbage();
}

