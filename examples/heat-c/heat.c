/* Solves the heat equation on a square plate whose top edge is held hot.
 *
 *   mpicc -O2 heat.c -o heat -lm && mpirun -n 4 ./heat [cells [steps]]
 *
 * The ranks form a grid, and each owns a tile of the plate with a halo: a border of
 * copies of its neighbours' cells. The result does not depend on the number of ranks.
 * ../heat is the same program in Go. */
#include <limits.h>
#include <math.h>
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>

static const double HOT = 100;

/* A rank's part of the plate. Its cells count from 1, inside the halo. */
typedef struct {
    int height, width;
    int up, down, left, right; /* the neighbours' ranks */
    double *now, *next;
    MPI_Datatype row, column;
} Tile;

static double *cell(const Tile *t, double *cells, int y, int x) { return cells + (size_t)y * (t->width + 2) + x; }

static void fail(const char *reason) {
    fprintf(stderr, "heat: %s\n", reason);
    MPI_Abort(MPI_COMM_WORLD, 1);
}

static Tile new_tile(int rank, int size, int cells) {
    int columns = 1; /* as square a grid as the number of ranks allows */
    for (int c = 1; c * c <= size; c++)
        if (size % c == 0) columns = c;
    int rows = size / columns, row = rank / columns, column = rank % columns;
    if (rows > cells) fail("there are more rows of ranks than of cells");

    /* Nothing arrives from MPI_PROC_NULL, so there the halo keeps the boundary's temperature. */
    Tile t = {
        .height = (cells + row) / rows,
        .width = (cells + column) / columns,
        .up = row > 0 ? rank - columns : MPI_PROC_NULL,
        .down = row < rows - 1 ? rank + columns : MPI_PROC_NULL,
        .left = column > 0 ? rank - 1 : MPI_PROC_NULL,
        .right = column < columns - 1 ? rank + 1 : MPI_PROC_NULL,
    };
    size_t all = (size_t)(t.height + 2) * (t.width + 2);
    t.now = calloc(all, sizeof(double));
    t.next = calloc(all, sizeof(double));
    if (!t.now || !t.next) fail("out of memory");
    for (int x = 1; row == 0 && x <= t.width; x++) t.now[x] = t.next[x] = HOT;
    MPI_Type_contiguous(t.width, MPI_DOUBLE, &t.row);
    MPI_Type_vector(t.height, 1, t.width + 2, MPI_DOUBLE, &t.column);
    MPI_Type_commit(&t.row);
    MPI_Type_commit(&t.column);
    return t;
}

/* Starts to trade the edge that begins at a cell for the halo one step (dy, dx) outside it. */
static void trade(Tile *t, int y, int x, int dy, int dx, int neighbour, MPI_Request requests[2]) {
    MPI_Datatype shape = dx ? t->column : t->row;
    MPI_Irecv(cell(t, t->now, y + dy, x + dx), 1, shape, neighbour, 0, MPI_COMM_WORLD, &requests[0]);
    MPI_Isend(cell(t, t->now, y, x), 1, shape, neighbour, 0, MPI_COMM_WORLD, &requests[1]);
}

/* Sets each cell of a rectangle to the mean of its four neighbours. */
static void diffuse(Tile *t, int top, int bottom, int left, int right) {
    for (int y = top; y <= bottom; y++) {
        const double *above = cell(t, t->now, y - 1, 0), *row = cell(t, t->now, y, 0), *below = cell(t, t->now, y + 1, 0);
        double *result = cell(t, t->next, y, 0);
        for (int x = left; x <= right; x++) result[x] = (above[x] + below[x] + row[x - 1] + row[x + 1]) / 4;
    }
}

/* The cells that need no halo are computed while the halo travels. */
static void step(Tile *t) {
    MPI_Request requests[8];
    MPI_Status statuses[8];
    trade(t, 1, 1, -1, 0, t->up, requests);
    trade(t, t->height, 1, 1, 0, t->down, requests + 2);
    trade(t, 1, 1, 0, -1, t->left, requests + 4);
    trade(t, 1, t->width, 0, 1, t->right, requests + 6);
    diffuse(t, 2, t->height - 1, 2, t->width - 1);
    MPI_Waitall(8, requests, statuses);
    diffuse(t, 1, 1, 1, t->width);
    diffuse(t, t->height, t->height, 1, t->width);
    diffuse(t, 1, t->height, 1, 1);
    diffuse(t, 1, t->height, t->width, t->width);
    double *before = t->now;
    t->now = t->next;
    t->next = before;
}

int main(int argc, char **argv) {
    int rank, size, settings[2] = {256, 2000};
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    for (int i = 1; i < argc; i++) {
        char *rest;
        long value = strtol(argv[i], &rest, 10);
        if (i > 2 || *rest || value < 1 || value > INT_MAX / 2) fail("usage: heat [cells [steps]]");
        settings[i - 1] = (int)value;
    }
    int cells = settings[0], steps = settings[1];

    Tile t = new_tile(rank, size, cells);
    for (int i = 0; i < steps; i++) step(&t);

    double mean = 0, change = 0;
    for (int y = 1; y <= t.height; y++)
        for (int x = 1; x <= t.width; x++) {
            mean += *cell(&t, t.now, y, x) / ((double)cells * cells);
            change = fmax(change, fabs(*cell(&t, t.now, y, x) - *cell(&t, t.next, y, x)));
        }
    MPI_Allreduce(MPI_IN_PLACE, &mean, 1, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
    MPI_Allreduce(MPI_IN_PLACE, &change, 1, MPI_DOUBLE, MPI_MAX, MPI_COMM_WORLD);
    if (rank == 0) printf("%d x %d cells, %d steps: mean temperature %.6f, last change %.3e\n", cells, cells, steps, mean, change);

    MPI_Type_free(&t.row);
    MPI_Type_free(&t.column);
    free(t.now);
    free(t.next);
    MPI_Finalize();
    return 0;
}
