/* The options, and the density that they describe. */
#pragma once

#include "cube/cube.h"
#include "fft/input/charges.h"
#include "fft/method/solver.h"
#include "harness/app.h"

typedef enum { DIVIDE_AUTO, DIVIDE_SLABS, DIVIDE_PENCILS } Decomposition;

typedef struct {
    char *cube;
    char *charges;
    int64_t molecules;
    NumberList grid, cell;
    int64_t seed;
    int64_t levels;
    double cutoff;
    int resident; /* 0 or 1 */
    char *potential;
    int decomposition;
    int64_t chunks;
} FftSettings;

typedef struct {
    Cube cube; /* has values only if they were given, but always the grid */
    Gaussians charges;
    Solver solver;
} Problem;

DEFINE_JOB_ACCESSORS(FftSettings, Problem)

extern const Workload task_step, task_hartree, task_transform;
extern const Variant fft_variants[];

/* Collective. */
Status problem_plan(Job *job, Plan *plan, Task task);

/* Puts the densities where a run starts from, and on the device. */
Status problem_fill(Job *job);

Status potential_check_path(Job *job);
Status fields_write(Job *job, Result *result);
