/* How a block of any size is made to fill a GPU.
 *
 * The sinks go in groups of `lanes` times the sinks that a thread holds, and the sources in
 * `splits` parts; a thread block sums one part on one group. Its warps take the tiles of that part
 * in turn. Where `lanes` is less than a warp, the spare lanes take other sources of the same tile.
 */
#pragma once

#include "nbody/kernels/cluster.h"

typedef struct {
    int blocks; /* that run at once */
    int warp_size;
    int sinks_per_thread;
} GridShape;

/* The tiling that a simple model of the time finds best, with at most `slots` partial forces. */
C_LINKAGE Tiling tiling_choose(GridShape grid, int64_t sinks, int64_t sources, int64_t slots);
