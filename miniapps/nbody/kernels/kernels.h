/* What the integrator asks of a back end. Every entry queues its work and returns. */
#pragma once

#include "gpu/device.h"
#include "nbody/kernels/cluster.h"

typedef enum { UPDATE_BEGIN, UPDATE_CORRECT } Update;

typedef struct {
    /* List the block's particles in `sinks`, in rising order, so the same on every rank. */
    void (*select)(Device *, const Cluster *, Block);

    /* Sum the forces of this rank's sources on a part of the block. */
    void (*forces)(Device *, const Cluster *, Block, Range part);

    /* Optional. Take whole block steps from `now`, until `stop`, a fault, a block of
     * more than `small_block` or the end of a short run; and record that in the schedule. */
    void (*run_small_blocks)(Device *, const Cluster *, int64_t now, int64_t stop);

    /* With the above: fill `small_block + 1` tilings for it, on the host. */
    void (*plan_small_blocks)(const Device *, const Cluster *, Tiling *);
} Kernels;

C_LINKAGE const Kernels kernels_cpu_plain;
C_LINKAGE const Kernels kernels_cpu_tuned;
C_LINKAGE const Kernels kernels_gpu_plain;
C_LINKAGE const Kernels kernels_gpu_tiled;
C_LINKAGE const Kernels kernels_gpu_split;
C_LINKAGE const Kernels kernels_gpu_tuned;

/* Puts this rank's sources at the block's time in `points`, on any back end. */
C_LINKAGE void predict_sources(Device *device, const Cluster *cluster, Block block);

/* Applies `forces` to the block's particles, and schedules them anew. */
C_LINKAGE void update_sinks(Device *device, const Cluster *cluster, Block block, Update update);
