/* Programs on which Open MPI has crashed. */
#include "check.h"

#include "workload.h"

typedef struct {
    char kind;
    double position[3];
    int id;
} Particle;

static MPI_Datatype particle_type(void) {
    MPI_Datatype fields, type;
    MPI_Aint at[] = {offsetof(Particle, kind), offsetof(Particle, position), offsetof(Particle, id)};
    MPI_Type_create_struct(3, (int[]){1, 3, 1}, at, (MPI_Datatype[]){MPI_CHAR, MPI_DOUBLE, MPI_INT}, &fields);
    MPI_Type_create_resized(fields, 0, sizeof(Particle), &type);
    MPI_Type_free(&fields);
    MPI_Type_commit(&type);
    return type;
}

/* A reused request kept the state of its last datatype, and a barrier's empty send used it. */
CASE(freed_struct_type_then_barriers) {
    enum { MOST = 10000 };
    Particle *mine = calloc(MOST, sizeof *mine), *all = calloc((size + 1) * MOST, sizeof *all), *passed = all + size * MOST;
    int counts[size], at[size];
    for (int n = 1; n <= MOST; n *= 10) {
        for (int i = 0; i < n; i++) mine[i] = (Particle){'a' + rank, {0, 0, n}, i};
        for (int r = 0; r < size; r++) counts[r] = n, at[r] = r * n;
        MPI_Request pending[3];
        MPI_Datatype type = particle_type();
        MPI_Gatherv(mine, n, type, all, counts, at, type, 0, WORLD);
        MPI_Igatherv(mine, n, type, all, counts, at, type, size - 1, WORLD, &pending[0]);
        MPI_Isend(mine, n, type, next, 0, WORLD, &pending[1]);
        MPI_Irecv(passed, n, type, previous, 0, WORLD, &pending[2]);
        MPI_Type_free(&type);
        collect_garbage();
        for (int i = 0; i < 20; i++) MPI_Barrier(WORLD);
        MPI_Waitall(3, pending, MPI_STATUSES_IGNORE);
        for (int i = 0; i < 200; i++) MPI_Barrier(WORLD);
        for (int i = 0; i < n; i++) CHECK(passed[i].kind == 'a' + previous && passed[i].position[2] == n && passed[i].id == i);
        for (int i = 0; (rank == 0 || rank == size - 1) && i < size * n; i++)
            CHECK(all[i].kind == 'a' + i / n && all[i].position[2] == n && all[i].id == i % n);
    }
}

/* A fast call starts the receive, and can hold no Go object. */
CASE(freed_type_of_pending_receive) {
    enum { N = 1000 };
    static int out[N], in[3 * N];
    MPI_Datatype strided, other;
    MPI_Request request;
    MPI_Type_vector(N, 1, 3, MPI_INT, &strided);
    MPI_Type_commit(&strided);
    MPI_Irecv(in, 1, strided, previous, 0, WORLD, &request);
    MPI_Type_free(&strided);
    for (int i = 0; i < 5000; i++) {
        if (i % 1000 == 0) collect_garbage();
        MPI_Type_vector(N, 1, 2, MPI_INT, &other);
        MPI_Type_commit(&other);
        MPI_Type_free(&other);
    }
    MPI_Barrier(WORLD);
    for (int i = 0; i < N; i++) out[i] = i + 1;
    MPI_Send(out, N, MPI_INT, next, 0, WORLD);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    for (int i = 0; i < 3 * N; i++) CHECK(in[i] == (i % 3 ? 0 : i / 3 + 1));
}

static void spoil(char *text) { memset(text, '!', strlen(text)); }

/* Hands the library strings, and takes them all away again. */
static void start_with_fleeting_settings(void) {
    char *setting = strdup("WEFT_EAGER_LIMIT=4KiB"), *key = strdup("mpi_assert_no_any_tag"), *value = strdup("true");
    MPI_Info info;
    putenv(setting);
    start_mpi(MPI_THREAD_SINGLE);
    MPI_Info_create(&info);
    MPI_Info_set(info, key, value);
    MPI_Comm_set_info(WORLD, info);
    MPI_Comm_set_name(WORLD, value);
    unsetenv("WEFT_EAGER_LIMIT");
    char *strings[] = {setting, key, value};
    for (int i = 0; i < LENGTH(strings); i++) spoil(strings[i]), free(strings[i]);
    spoil(arguments[0]);
    for (char **variable = environ; *variable; variable++) spoil(*variable);
}

static void finalize_late(void) {
    char text[MPI_MAX_INFO_VAL];
    int n = sizeof text, found;
    CHECK(!MPI_Info_get_string(MPI_INFO_ENV, "command", &n, text, &found) && found && strstr(text, "crashes"));
    CHECK(!MPI_Comm_get_name(WORLD, text, &n) && !strcmp(text, "true"));
    CHECK(!MPI_Barrier(WORLD) && !MPI_Finalize());
}

BARE_CASE(finalize_from_atexit) {
    atexit(finalize_late); /* before the core is loaded, so it runs after anything that loading registers */
    start_with_fleeting_settings();
}

static bool finalize_in_destructor;

__attribute__((destructor)) static void destructor(void) {
    if (finalize_in_destructor) finalize_late();
}

BARE_CASE(finalize_from_destructor) {
    finalize_in_destructor = true;
    start_with_fleeting_settings();
}
