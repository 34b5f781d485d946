/* Times MPI-IO on a file in a directory: iobench DIRECTORY EDGE [CASE]...
 * Prints a line for each case: its name, and the median of its runs in microseconds.
 * Every case checks the data that it moved, with plain system calls. */
#define _GNU_SOURCE
#include <fcntl.h>
#include <mpi.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { RUNS = 5, SMALL_CALLS = 4096, FEW_CALLS = 256, SMALL_DOUBLES = 8 };

typedef enum { WRITE_SYNC, WRITE, READ } way;

/* A rank's part of a file of doubles, each of which holds its own index. */
typedef struct {
    MPI_Datatype filetype;
    double *values, *buffer; /* the second is what a read fills */
    long count, total;
} part;

static part current;
static int rank, size, edge;
static char path[4096];

static void require(bool holds, const char *what) {
    if (holds) return;
    fprintf(stderr, "rank %d: %s\n", rank, what);
    MPI_Abort(MPI_COMM_WORLD, 1);
}

static part new_part(long count) {
    return (part){.values = malloc(count * sizeof(double)), .count = count, .total = count * size};
}

/* A block of a cube that is cut along each dimension in turn, from the fastest, or else into slabs. */
static part block(bool slabs) {
    int grid[3] = {1, 1, 1}, sizes[3] = {edge, edge, edge}, subsizes[3], starts[3];
    for (int rest = size, factor = 2, i = 2; rest > 1; rest /= factor, i = (i + 2) % 3) {
        while (rest % factor) factor++;
        grid[slabs ? 0 : i] *= factor;
    }
    for (int i = 0, rest = rank; i < 3; i++) {
        int parts = grid[i];
        require(edge % parts == 0, "the ranks do not divide the edge");
        subsizes[i] = edge / parts, starts[i] = rest % parts * subsizes[i], rest /= parts;
    }
    part p = new_part((long)subsizes[0] * subsizes[1] * subsizes[2]);
    MPI_Type_create_subarray(3, sizes, subsizes, starts, MPI_ORDER_C, MPI_DOUBLE, &p.filetype);
    double *next = p.values;
    for (long z = starts[0]; z < starts[0] + subsizes[0]; z++)
        for (long y = starts[1]; y < starts[1] + subsizes[1]; y++)
            for (long x = starts[2]; x < starts[2] + subsizes[2]; x++) *next++ = (z * edge + y) * edge + x;
    return p;
}

/* Runs of some doubles, dealt out to the ranks in turn. */
static part cyclic(int run, long runs) {
    part p = new_part(run * runs);
    int sizes = run * size, start = run * rank;
    MPI_Type_create_subarray(1, &sizes, &run, &start, MPI_ORDER_C, MPI_DOUBLE, &p.filetype);
    for (long i = 0; i < p.count; i++) p.values[i] = i / run * sizes + start + i % run;
    return p;
}

static part subarray(void) { return block(false); }
static part slab(void) { return block(true); }
static part fine(void) { return cyclic(4, (long)edge * edge * edge / 32 / size); }
static part small(void) { return cyclic(SMALL_DOUBLES, SMALL_CALLS); }
static part few(void) { return cyclic(SMALL_DOUBLES, FEW_CALLS); }
static part medium(void) { return cyclic(2500, FEW_CALLS); }

/* A shared pointer needs the same view at all ranks. */
static part in_turn(void) {
    part p = few();
    MPI_Type_free(&p.filetype);
    MPI_Type_dup(MPI_DOUBLE, &p.filetype);
    return p;
}

typedef void accessor(MPI_File file, bool writes, double *values, int count);

static void all(MPI_File file, bool writes, double *values, int count) {
    if (writes) MPI_File_write_all(file, values, count, MPI_DOUBLE, MPI_STATUS_IGNORE);
    else MPI_File_read_all(file, values, count, MPI_DOUBLE, MPI_STATUS_IGNORE);
}

static void alone(MPI_File file, bool writes, double *values, int count) {
    if (writes) MPI_File_write(file, values, count, MPI_DOUBLE, MPI_STATUS_IGNORE);
    else MPI_File_read(file, values, count, MPI_DOUBLE, MPI_STATUS_IGNORE);
}

static void started(MPI_File file, bool writes, double *values, int count) {
    MPI_Request request;
    if (writes) MPI_File_iwrite_all(file, values, count, MPI_DOUBLE, &request);
    else MPI_File_iread_all(file, values, count, MPI_DOUBLE, &request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
}

static void started_alone(MPI_File file, bool writes, double *values, int count) {
    MPI_Request request;
    if (writes) MPI_File_iwrite(file, values, count, MPI_DOUBLE, &request);
    else MPI_File_iread(file, values, count, MPI_DOUBLE, &request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
}

static void ordered(MPI_File file, bool writes, double *values, int count) {
    if (writes) MPI_File_write_ordered(file, values, count, MPI_DOUBLE, MPI_STATUS_IGNORE);
    else MPI_File_read_ordered(file, values, count, MPI_DOUBLE, MPI_STATUS_IGNORE);
}

/* Ranks take turns, so that the file can be checked. */
static void shared(MPI_File file, bool writes, double *values, int count) {
    for (int turn = 0; turn < size; turn++) {
        if (turn == rank && writes) MPI_File_write_shared(file, values, count, MPI_DOUBLE, MPI_STATUS_IGNORE);
        else if (turn == rank) MPI_File_read_shared(file, values, count, MPI_DOUBLE, MPI_STATUS_IGNORE);
        MPI_Barrier(MPI_COMM_WORLD);
    }
}

/* The next two read, and find the place from the first value that a buffer should get. */
static const double *wanted(const double *buffer) { return current.values + (buffer - current.buffer); }

static void viewed(MPI_File file, bool writes, double *values, int count) {
    MPI_File_set_view(file, *wanted(values) * sizeof(double), MPI_DOUBLE, MPI_DOUBLE, "native", MPI_INFO_NULL);
    alone(file, writes, values, count);
}

static void reopened(MPI_File file, bool writes, double *values, int count) {
    require(!writes, "a file is reopened only to be read");
    MPI_File_open(MPI_COMM_WORLD, path, MPI_MODE_RDONLY, MPI_INFO_NULL, &file);
    MPI_File_read_at(file, *wanted(values) * sizeof(double), values, count, MPI_DOUBLE, MPI_STATUS_IGNORE);
    MPI_File_close(&file);
}

static const struct test {
    const char *name;
    part (*make)(void);
    accessor *access;
    way way;
    int calls;
} tests[] = {
    {"subarray-write-sync", subarray, all, WRITE_SYNC, 1},
    {"subarray-write", subarray, all, WRITE, 1},
    {"subarray-iwrite-sync", subarray, started, WRITE_SYNC, 1},
    {"subarray-read", subarray, all, READ, 1},
    {"slab-write-sync", slab, all, WRITE_SYNC, 1},
    {"slab-write", slab, all, WRITE, 1},
    {"slab-read", slab, all, READ, 1},
    {"fine-write-sync", fine, all, WRITE_SYNC, 1},
    {"fine-read", fine, all, READ, 1},
    {"fine-write-alone", fine, alone, WRITE, 1},
    {"fine-read-alone", fine, alone, READ, 1},
    {"small-write", small, all, WRITE, SMALL_CALLS},
    {"small-read", small, all, READ, SMALL_CALLS},
    {"small-write-alone", small, alone, WRITE, SMALL_CALLS},
    {"small-read-alone", small, alone, READ, SMALL_CALLS},
    {"small-iwrite", small, started, WRITE, SMALL_CALLS},
    {"small-iread", small, started, READ, SMALL_CALLS},
    {"small-iwrite-alone", small, started_alone, WRITE, SMALL_CALLS},
    {"small-iread-alone", small, started_alone, READ, SMALL_CALLS},
    {"medium-write", medium, all, WRITE, FEW_CALLS},
    {"medium-read", medium, all, READ, FEW_CALLS},
    {"ordered-write", in_turn, ordered, WRITE, FEW_CALLS},
    {"ordered-read", in_turn, ordered, READ, FEW_CALLS},
    {"shared-write", in_turn, shared, WRITE, FEW_CALLS},
    {"shared-read", in_turn, shared, READ, FEW_CALLS},
    {"view-read", few, viewed, READ, FEW_CALLS},
    {"open-read-close", few, reopened, READ, FEW_CALLS},
};

/* Writes the whole file, or checks it. */
static void plainly(bool writes, long total) {
    static double chunk[1 << 17];
    int fd = open(path, writes ? O_WRONLY | O_CREAT : O_RDONLY, 0600);
    for (long done = 0; done < total;) {
        long n = total - done < 1 << 17 ? total - done : 1 << 17, bytes = n * sizeof(double);
        for (long i = 0; i < n && writes; i++) chunk[i] = done + i;
        require((writes ? write(fd, chunk, bytes) : read(fd, chunk, bytes)) == bytes, "the file is short");
        for (long i = 0; i < n; i++) require(chunk[i] == done + i, "the file is wrong");
        done += n;
    }
    require(fsync(fd) == 0 && close(fd) == 0, "cannot sync the file");
}

/* Returns the seconds of the slowest rank. Each write goes to a new file. */
static double run(const struct test *t, const part *p) {
    MPI_File file;
    bool writes = t->way != READ;
    if (writes && rank == 0) unlink(path);
    if (!writes) memset(p->buffer, 0, p->count * sizeof(double));
    MPI_Barrier(MPI_COMM_WORLD);
    MPI_File_open(MPI_COMM_WORLD, path, writes ? MPI_MODE_CREATE | MPI_MODE_WRONLY : MPI_MODE_RDONLY, MPI_INFO_NULL, &file);
    MPI_File_set_view(file, 0, MPI_DOUBLE, p->filetype, "native", MPI_INFO_NULL);
    MPI_Barrier(MPI_COMM_WORLD);
    double seconds = -MPI_Wtime();
    for (long each = p->count / t->calls, i = 0; i < t->calls; i++) t->access(file, writes, (writes ? p->values : p->buffer) + i * each, each);
    if (t->way == WRITE_SYNC) MPI_File_sync(file);
    seconds += MPI_Wtime();
    MPI_Allreduce(MPI_IN_PLACE, &seconds, 1, MPI_DOUBLE, MPI_MAX, MPI_COMM_WORLD);
    if (t->way == WRITE) MPI_File_sync(file);
    MPI_File_close(&file);
    require(writes || memcmp(p->buffer, p->values, p->count * sizeof(double)) == 0, "what was read is wrong");
    return seconds;
}

static int ascending(const void *a, const void *b) { return (*(double *)a > *(double *)b) - (*(double *)a < *(double *)b); }

static void measure(const struct test *t) {
    part p = t->make();
    double seconds[RUNS];
    if (t->way == READ) p.buffer = malloc(p.count * sizeof(double));
    MPI_Type_commit(&p.filetype);
    current = p;
    if (t->way == READ && rank == 0) plainly(true, p.total);
    for (int i = 0; i < RUNS; i++) seconds[i] = run(t, &p);
    MPI_Barrier(MPI_COMM_WORLD);
    if (rank == 0) {
        plainly(false, p.total);
        unlink(path);
        qsort(seconds, RUNS, sizeof *seconds, ascending);
        printf("%s %.3f\n", t->name, 1e6 * seconds[RUNS / 2] / t->calls);
        fflush(stdout);
    }
    MPI_Type_free(&p.filetype);
    free(p.values);
    free(p.buffer);
}

int main(int argc, char **argv) {
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    MPI_File_set_errhandler(MPI_FILE_NULL, MPI_ERRORS_ARE_FATAL);
    require(argc >= 3 && (edge = atoi(argv[2])) >= 8, "usage: iobench DIRECTORY EDGE [CASE]...");
    snprintf(path, sizeof path, "%s/iobench.data", argv[1]);
    for (size_t i = 0; i < sizeof tests / sizeof *tests; i++) {
        bool chosen = argc == 3;
        for (int j = 3; j < argc; j++) chosen |= strcmp(argv[j], tests[i].name) == 0;
        if (chosen) measure(&tests[i]);
    }
    MPI_Finalize();
    return 0;
}
