/* The options, and the particles that they describe. */
#pragma once

#include "harness/app.h"
#include "particles/particles.h"
#include "tree/method/gravity.h"
#include "tree/verify/time_scale.h"

typedef enum { MODEL_PLUMMER, MODEL_GALAXIES } Model;

typedef struct {
    char *input;
    int64_t particles;
    int model;
    int64_t seed;
    double eps, theta;
    double dt, t_end;
    double energy_tolerance, median_error, p99_error;
    char *snapshot;
} TreeSettings;

typedef struct {
    Particles share; /* in the order of the input */
    HostParticles start, end;
    Totals at_start;
    int64_t steps;
    Frequency fastest_at_start;
    int64_t max_steps; /* that a failed run may be repeated with; 0 if the user has chosen dt */
    Gravity gravity;
} Problem;

DEFINE_JOB_ACCESSORS(TreeSettings, Problem)

extern const Workload task_evolve, task_forces;
extern const Variant tree_variants[];

/* These are collective. */
Status problem_plan(Job *job, Plan *plan);
Status problem_setup(Job *job);
void problem_destroy(Job *job);

/* The snapshot, and the fields. */
Status problem_write(Job *job, Result *result);
