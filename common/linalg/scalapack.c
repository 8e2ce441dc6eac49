#include "linalg/scalapack.h"

#include "base/memory.h"
#include "linalg/blacs.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* Strings' lengths come last. */
int numroc_(const int *count, const int *block, const int *process, const int *first,
            const int *processes);

typedef void Potrf(const char *triangle, const int *n, double *a, const int *, const int *,
                   const int *descriptor, int *info, size_t);
typedef void Trtri(const char *triangle, const char *diagonal, const int *n, double *a, const int *,
                   const int *, const int *descriptor, int *info, size_t, size_t);
Potrf pdpotrf_, pzpotrf_;
Trtri pdtrtri_, pztrtri_;
void pdsyevd_(const char *job, const char *triangle, const int *n, double *a, const int *,
              const int *, const int *descriptor, double *values, double *z, const int *,
              const int *, const int *z_descriptor, double *work, const int *work_size,
              int *integers, const int *integer_size, int *info, size_t, size_t);
void pzheevd_(const char *job, const char *triangle, const int *n, double *a, const int *,
              const int *, const int *descriptor, double *values, double *z, const int *,
              const int *, const int *z_descriptor, double *work, const int *work_size,
              double *reals, const int *real_size, int *integers, const int *integer_size,
              int *info, size_t, size_t);

enum { MAX_BLOCK_SIZE = 32 };
static const int ONE = 1;

struct ProcessGrid {
    int handle;
    int context;
    int size[2];
    int place[2];
};

/* This rank's part of a block-cyclic matrix. */
typedef struct {
    const ProcessGrid *grid;
    int order;
    int block;
    int descriptor[9];
    Matrix local;
} Part;

ProcessGrid *process_grid_create(const Team *team)
{
    ProcessGrid *grid = memory_small(1, sizeof *grid);

    team_dims_create(team->size, grid->size);
    grid->handle = grid->context = Csys2blacs_handle(team->all);
    Cblacs_gridinit(&grid->context, "Row", grid->size[1], grid->size[0]);
    Cblacs_gridinfo(grid->context, &grid->size[0], &grid->size[1], &grid->place[0],
                    &grid->place[1]);
    return grid;
}

void process_grid_destroy(ProcessGrid *grid)
{
    if (grid != NULL) {
        Cblacs_gridexit(grid->context);
        Cfree_blacs_system_handle(grid->handle);
        free(grid);
    }
}

static Part part_create(const ProcessGrid *grid, Matrix whole)
{
    enum { DENSE = 1 };
    const int order = (int)whole.rows;
    const int block = (int)smaller(MAX_BLOCK_SIZE, larger(order / grid->size[1], 1));
    const int rows = numroc_(&order, &block, &grid->place[0], &(int){0}, &grid->size[0]);
    const int columns = numroc_(&order, &block, &grid->place[1], &(int){0}, &grid->size[1]);
    double *data = memory_small((size_t)rows * (size_t)columns + 1, whole.words * sizeof(double));

    return (Part){.grid = grid,
                  .order = order,
                  .block = block,
                  .descriptor = {DENSE, grid->context, order, order, block, block, 0, 0,
                                 (int)larger(rows, 1)},
                  .local = matrix_at(data, rows, columns, whole.words)};
}

static int64_t global_index(const Part *part, int axis, int64_t local)
{
    const int64_t cycle = local / part->block;
    return (cycle * part->grid->size[axis] + part->grid->place[axis]) * part->block +
           local % part->block;
}

/* Takes the upper triangle. With `mirrored` it becomes the lower one, else zeros lie below it. */
static void part_take(const Part *part, Matrix whole, bool mirrored)
{
    for (int64_t j = 0; j < part->local.columns; j++) {
        for (int64_t i = 0; i < part->local.rows; i++) {
            const int64_t row = global_index(part, 0, i);
            const int64_t column = global_index(part, 1, j);
            const int64_t upper = smaller(row, column) + larger(row, column) * whole.stride;
            double *element = part->local.data + (i + j * part->local.stride) * whole.words;
            for (int word = 0; word < whole.words && (mirrored || row <= column); word++) {
                const double value = whole.data[upper * whole.words + word];
                element[word] = word == 1 && row > column ? -value : value;
            }
        }
    }
}

static void part_give_back(const Part *part, Matrix whole)
{
    memset(whole.data, 0, matrix_bytes(whole));
    for (int64_t j = 0; j < part->local.columns; j++) {
        for (int64_t i = 0; i < part->local.rows; i++) {
            const int64_t place =
                global_index(part, 0, i) + global_index(part, 1, j) * whole.stride;
            memcpy(whole.data + place * whole.words,
                   part->local.data + (i + j * part->local.stride) * whole.words,
                   whole.words * sizeof(double));
        }
    }
}

typedef struct {
    double *work;
    double *reals;
    int *integers;
    int size[3]; /* -1 asks for the sizes */
} Workspace;

static int divide_and_conquer(const Part *a, const Part *vectors, double *values,
                              const Workspace *space)
{
    int info = 0;

    if (a->local.words == 2) {
        pzheevd_("V", "L", &a->order, a->local.data, &ONE, &ONE, a->descriptor, values,
                 vectors->local.data, &ONE, &ONE, vectors->descriptor, space->work, &space->size[0],
                 space->reals, &space->size[1], space->integers, &space->size[2], &info, 1, 1);
    } else {
        pdsyevd_("V", "L", &a->order, a->local.data, &ONE, &ONE, a->descriptor, values,
                 vectors->local.data, &ONE, &ONE, vectors->descriptor, space->work, &space->size[0],
                 space->integers, &space->size[2], &info, 1, 1);
    }
    return info;
}

static Workspace workspace_for(const Part *a, const Part *vectors, double *values)
{
    double work[2] = {0};
    double reals = 0;
    int integers = 0;

    divide_and_conquer(
        a, vectors, values,
        &(Workspace){.work = work, .reals = &reals, .integers = &integers, .size = {-1, -1, -1}});
    /* The answer leaves out what the back transformation needs, which shows at small orders. */
    const int panels = 4 * a->block * (a->order + a->block) + 8 * a->order;
    Workspace space = {.size = {(int)work[0] + panels, (int)reals + panels, integers + panels}};
    space.work = memory_small((size_t)space.size[0], a->local.words * sizeof(double));
    space.reals = memory_small((size_t)space.size[1], sizeof(double));
    space.integers = memory_small((size_t)space.size[2], sizeof(int));
    return space;
}

/* The solver may never return from a NaN. */
static bool is_finite(Matrix a)
{
    double sum = 0;

    for (int64_t k = 0; k < a.rows * a.columns * a.words; k++) {
        sum += a.data[k];
    }
    return isfinite(sum);
}

bool scalapack_eigen(const ProcessGrid *grid, Matrix a, double *eigenvalues)
{
    if (!is_finite(a)) {
        return false;
    }
    const Part part = part_create(grid, a);
    const Part vectors = part_create(grid, a);
    const Workspace space = workspace_for(&part, &vectors, eigenvalues);

    part_take(&part, a, true);
    const int info = divide_and_conquer(&part, &vectors, eigenvalues, &space);
    part_give_back(&vectors, a);
    free(space.work);
    free(space.reals);
    free(space.integers);
    free(part.local.data);
    free(vectors.local.data);
    return info == 0;
}

bool scalapack_inverse_cholesky(const ProcessGrid *grid, Matrix a)
{
    const Part part = part_create(grid, a);
    int info = 0;

    part_take(&part, a, false);
    (a.words == 2 ? pzpotrf_ : pdpotrf_)("U", &part.order, part.local.data, &ONE, &ONE,
                                         part.descriptor, &info, 1);
    if (info == 0) {
        (a.words == 2 ? pztrtri_ : pdtrtri_)("U", "N", &part.order, part.local.data, &ONE, &ONE,
                                             part.descriptor, &info, 1, 1);
    }
    part_give_back(&part, a);
    free(part.local.data);
    return info == 0;
}
