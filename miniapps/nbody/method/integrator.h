/* The block-step Hermite integrator and its MPI traffic, written once for every back end.
 * Calls from integrator_evaluate() on are collective. */
#pragma once

#include "nbody/method/force_loop.h"
#include "parallel/communicator.h"

typedef struct {
    Cluster cluster;
    const Kernels *kernels;
    ForceLoop forces;
    const Team *team;
    Device *device;
    Phases *phases;
    Communicator *comm;
    Schedule *schedule; /* the host's copy */

    int64_t now; /* in ticks; the caller returns it to 0 when an era ends */
    int64_t blocks;
    int64_t steps;
    int64_t evaluations; /* of the forces on all particles */
} Integrator;

/* Set the cluster's constants first. `kernels` has a table for each back end. */
Status integrator_create(Integrator *integrator, Communicator *comm, Hybrid *hybrid,
                         const void *const kernels[2], Phases *phases);

/* Puts the bodies on the device at time 0, and clears the counts. */
Status integrator_load(Integrator *integrator, const Body *bodies);

/* Shares the forces among the devices by their speed, if that is wanted. Load again after it. */
Status integrator_balance(Integrator *integrator);

/* The forces on all particles, which must be at one time, into the cluster's `forces`. */
Status integrator_evaluate(Integrator *integrator);

/* Gives the particles their derivatives and first steps. */
Status integrator_start(Integrator *integrator);

/* One block step, or several that end by `stop`. A fault shows in the schedule. */
Status integrator_advance(Integrator *integrator, int64_t stop);

/* Pair interactions since loading, on all ranks. A particle does not act on itself, nor a massless
 * one on anything. */
double integrator_pairs(const Integrator *integrator);
