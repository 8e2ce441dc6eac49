/* What every task begins with: the options, the model that they describe, and the ranks' layout. */
#pragma once

#include "harness/app.h"
#include "stencil/input/model.h"
#include "stencil/method/eigensolver/lowest_states.h"
#include "stencil/method/eigensolver/states.h"
#include "stencil/method/engine.h"
#include "stencil/method/operation.h"
#include "stencil/method/scf.h"

typedef enum { MATRICES_AUTO, MATRICES_DEVICE, MATRICES_SCALAPACK } MatrixConfig;

typedef struct {
    char *cube;
    NumberList grid, cell, periodic, kpoint;
    int64_t radius;
    int64_t bands;
    char *wells;
    NumberList harmonic;
    int structure;
    int64_t atoms;
    NumberList projectors;
    int64_t projector_count;
    int64_t seed;
    int64_t iterations;
    int64_t cycles;
    int64_t davidson;
    double tolerance;
    int64_t max_steps;
    int64_t spare_bands;
    int operation;
    int64_t width;
    int64_t sweeps;
    NumberList domains;
    int64_t band_groups;
    int matrices;
} StencilSettings;

typedef struct {
    States states;
    Search search;
} Eigen;

typedef struct {
    Operation operation;
    double *copy;
    int64_t copy_words;
    int copies;
    double *copy_seconds; /* one for each repetition */
} Apply;

typedef struct {
    Model model;
    Engine engine;
    Mesh mesh; /* in a dry run, rank 0's */
    /* Only the member of the running task is used. */
    Scf scf;
    Eigen eigen;
    Poisson poisson;
    Apply apply;
} Problem;

DEFINE_JOB_ACCESSORS(StencilSettings, Problem)

extern const Workload task_scf, task_eigen, task_poisson, task_apply;
extern const Variant stencil_variants[], poisson_variants[];

/* The same kernels take the same steps, and no sum depends on timing. */
#define STENCIL_CHECKSUM_TOLERANCE 1e-10

/* Reads and validates the model. A task without `bands` has real fields and no projectors. */
Status problem_read(Job *job, bool with_bands, Model *model);

/* There are no more bands than points. */
Status problem_check_bands(const Job *job);

/* Chooses and joins the layout, and says what the problem is. Boxes are at least `thinnest` points
 * wide, or as wide as the Laplacian reaches. Collective. */
Status problem_plan(Job *job, Plan *plan, int bands, bool bands_interact, int thinnest);

/* For a plan: how the band matrices are decomposed, and the states' memory. */
void problem_plan_states(Job *job, Plan *plan, States *states);

/* Starts the engine, for calls of at most `bands`. */
Status problem_setup(Job *job, int bands);

static inline bool problem_idle(const Job *job)
{
    return state_of(job)->engine.layout.idle;
}

/* Tells the idle ranks of a failure among the workers. Collective. */
Status problem_agree(Job *job, Status status);

void problem_report_energies(Job *job, const States *states, int bands);

/* Runs `checks` on the workers, and gives all ranks the report. */
Status problem_verify(Job *job, void (*checks)(Job *));

Status problem_checksum(Job *job, const double *field, int64_t words, double *sum);

/* /fields/NAME, as [x][y][z] for `bands` = 0, else [band][x][y][z]. Collective over all ranks. */
void problem_write(Job *job, Result *result, const char *name, const Mesh *mesh,
                   const double *field, int bands);

void problem_destroy(Job *job);
