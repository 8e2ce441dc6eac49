/* What the tasks share: the options, the state, and a few steps. */
#pragma once

#include "harness/app.h"
#include "sparse/input/files.h"
#include "sparse/input/generated.h"
#include "sparse/input/perf.h"
#include "sparse/method/density/density.h"

typedef struct {
    double filter;
    int64_t seed;
    int64_t molecules;
    int blocking;
    char *hamiltonian, *overlap, *blocks;
    int64_t electrons;
    int method;
    double min_gap;
    char *perf;
    int64_t rows;
    int64_t band;
    NumberList block_sizes;
    int64_t grid_columns;
    bool tune;
} SparseSettings;

typedef struct {
    Algebra algebra;
    Dimension dimension[3]; /* m, n and k; a square problem has only the first */
    int dimensions;

    /* The density task uses these. */
    Water water;
    FileSurvey survey[2];
    Density density;
    double better_filter; /* from check_density() */

    /* The multiplication tasks use these. */
    Perf perf;
    BlockMatrix operand[3]; /* A, B and the old C */
    Multiplication call;
    Product product;
    BlockMatrix result;
} Problem;

DEFINE_JOB_ACCESSORS(SparseSettings, Problem)

extern const Workload task_density, task_multiply, task_products;
extern const Variant sparse_variants[];

/* The same kernels take the same steps, and no sum depends on timing. */
#define SPARSE_CHECKSUM_TOLERANCE 1e-10

/* Chooses the ranks' grid, and says how memory will be shared: `matrices` of `blocks` in all. */
Status problem_plan(Job *job, Plan *plan, double blocks, double matrices);

void problem_setup(Job *job);
void problem_reset_statistics(Job *job);
double problem_flops(const Job *job);

/* These take the output matrix. */
Status problem_checksum(Job *job, const BlockMatrix *matrix, double *sum);
Status problem_corrupt(Job *job, const BlockMatrix *matrix);
void problem_report(Job *job, const BlockMatrix *matrix);

/* /fields/NAME: its elements, by row, column and value. */
Status problem_write(Job *job, Result *result, const char *name, const BlockMatrix *matrix);

/* Copies each to the host, calls `checks` with the copies, and frees them. */
Status problem_verify(Job *job, const BlockMatrix *const *matrices, int count,
                      void (*checks)(Job *, const BlockMatrix *hosts));

void problem_destroy(Job *job);
