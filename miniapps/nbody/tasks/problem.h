/* What the three tasks share: the options, the particles, and the steps that set them up. */
#pragma once

#include "harness/app.h"
#include "nbody/method/integrator.h"
#include "particles/particles.h"

typedef struct {
    char *input;
    int64_t particles;
    int64_t seed;
    int64_t order;
    int precision; /* 0: double, 1: mixed */
    double eps;
    double eta;
    double t_end;
    double dt_max;
    double energy_tolerance;
    char *snapshot;
    int64_t block;
    int64_t steps;
} NbodySettings;

typedef struct {
    Particles particles; /* in input order */
    int64_t
        *input_place; /* of each particle in the cluster's order, where the massless come last */
    Body *initial;
    Body *final;
    double *forces; /* the host's copy */
    Integrator integrator;
    int64_t eras;
    double initial_potential;
} Problem;

/* Every sum is taken in a fixed order, so repetitions differ at most in the checksum's own
 * rounding. */
#define NBODY_CHECKSUM_TOLERANCE 1e-13

DEFINE_JOB_ACCESSORS(NbodySettings, Problem)

extern const Variant nbody_variants[];
extern const Workload task_evolve;
extern const Workload task_forces;
extern const Workload task_small_blocks;

/* All but the plan's `work`. */
Status problem_plan(Job *job, Plan *plan);

/* Leaves the initial particles on the device. A step is at most `era` long. */
Status problem_setup(Job *job, double era);

void problem_destroy(Job *job);

/* The integrator's fault, if it has one, as an error that names the particles. */
Status problem_check_fault(const Job *job, double era_start);

/* Into `final` and `forces`. */
Status problem_download(const Job *job);

/* Over all positions and velocities. */
Status problem_checksum(Job *job, double *sum);
