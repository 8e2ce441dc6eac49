/* The options, and the particles that they describe. */
#pragma once

#include "gravity.h"
#include "harness/app.h"
#include "particles/energies.h"
#include "particles/particles.h"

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

/* A rank's particles in host memory. */
typedef struct {
    int count;
    Body *bodies;
    Motion *motions;
    Force *forces;
} Copy;

typedef struct {
    Energies energies;
    double mass, momentum[3];
} Totals;

typedef struct {
    double value;
    int64_t place;     /* in the input, of the particle that has it */
    double collective; /* the highest, if pairs are left out */
} Frequency;

typedef struct {
    Particles share; /* in the order of the input */
    Copy start, end;
    Totals at_start;
    int64_t steps;
    Frequency fastest_at_start;
    int64_t most_steps; /* that a failed run may be repeated with; 0 if the user has chosen dt */
    Gravity gravity;
} Problem;

extern const Workload task_evolve, task_forces;
extern const Variant tree_variants[];

/* These are collective. */
Status problem_plan(Job *job, Plan *plan);
Status problem_setup(Job *job);
void problem_destroy(Job *job);

/* Brings `end` up to date. */
Status problem_download(Problem *problem);
Totals problem_totals(const Problem *problem);

/* The snapshot, and the fields. */
Status problem_write(Job *job, Result *result);
