/* Run with the collector off, so that whatever Go allocates stays resident. */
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

static long private_bytes(void) {
    long pages, resident, shared;
    FILE *memory = fopen("/proc/self/statm", "r");
    CHECK(fscanf(memory, "%ld %ld %ld", &pages, &resident, &shared) == 3 && !fclose(memory));
    return (resident - shared) * sysconf(_SC_PAGESIZE);
}

static void make_datatypes(int rounds) {
    for (int i = 0; i < rounds; i++) {
        MPI_Datatype column, fields, spaced;
        MPI_Type_vector(2 + i % 9, 1, 2 + i, MPI_INT, &column);
        MPI_Type_create_struct(2, (int[]){1, 1}, (MPI_Aint[]){0, 8}, (MPI_Datatype[]){MPI_DOUBLE, column}, &fields);
        MPI_Type_free(&column);
        MPI_Type_create_resized(fields, 0, 8 * i, &spaced);
        MPI_Type_commit(&spaced);
        MPI_Type_free(&fields), MPI_Type_free(&spaced);
    }
}

/* For fast calls only. */
CASE(brief_datatypes) {
    enum { ROUNDS = 100000, LIMIT = 8 * ROUNDS };
    make_datatypes(1000);
    long before = private_bytes();
    make_datatypes(ROUNDS);
    CHECK(private_bytes() - before < LIMIT);
}

/* The least allocation, of eight bytes, would show if one call in a round made it. */
CASE(small_messages) {
    enum { ROUNDS = 400000, LIMIT = 8 * ROUNDS / 4 };
    calls(1000);
    long before = private_bytes();
    calls(ROUNDS);
    CHECK(private_bytes() - before < LIMIT);
    collect_garbage();
    CHECK(private_bytes() - before > LIMIT);
}

