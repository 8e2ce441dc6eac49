/* The forces on a block, as a loop over its sinks that this rank's GPUs and CPU can share. */
#pragma once

#include "nbody/kernels/kernels.h"
#include "nbody/method/storage.h"
#include "timing/phases.h"

typedef struct {
    Hybrid *hybrid;
    const Cluster *primary;
    const Kernels *kernels[MAX_DEVICES];
    Cluster copy[MAX_DEVICES]; /* on the other devices */
} ForceLoop;

/* `kernels` has a table for each back end. */
Status force_loop_create(ForceLoop *loop, Hybrid *hybrid, const Cluster *primary,
                         const void *const kernels[2]);

/* These follow select and predict on the primary device, and leave the forces there. */
Status force_loop_run(ForceLoop *loop, Block block, Range part);
Status force_loop_balance(ForceLoop *loop, Block block);

/* The pair interactions of this rank's sources with so many sinks. */
double force_pairs(const Cluster *cluster, int64_t sinks);
Work force_work(const Cluster *cluster, int64_t sinks);
