/* The block-step Hermite integrator and its MPI traffic, written once for every back end.
 * All calls but the first two are collective. */
#pragma once

#include "kernels.h"
#include "parallel/exchange.h"
#include "storage.h"
#include "timing/phases.h"

typedef struct {
    Cluster cluster;
    const Kernels *kernels;
    const Team *team;
    Device *device;
    Phases *phases;
    Channel *channels[2]; /* one part of a block travels while the next is summed */
    Schedule *schedule;   /* the host's copy */

    int64_t now; /* in ticks; the caller returns it to 0 when an era ends */
    int64_t blocks;
    int64_t steps;
    int64_t evaluations; /* of the forces on all particles */
} Integrator;

/* Set the cluster's constants and `kernels` first. */
Status integrator_create(Integrator *integrator, const Exchange *exchange, Phases *phases);
void integrator_destroy(Integrator *integrator);

/* Puts the bodies on the device at time 0, and clears the counts. */
Status integrator_load(Integrator *integrator, const Body *bodies);

/* The forces on all particles, which must be at one time, into the cluster's `forces`. */
Status integrator_evaluate(Integrator *integrator);

/* Gives the particles their derivatives and first steps. */
Status integrator_start(Integrator *integrator);

/* One block step, or several that end by `stop`. A fault shows in the schedule. */
Status integrator_advance(Integrator *integrator, int64_t stop);

/* Pair interactions since loading, on all ranks. A particle does not act on itself, nor a massless
 * one on anything. */
double integrator_pairs(const Integrator *integrator);
