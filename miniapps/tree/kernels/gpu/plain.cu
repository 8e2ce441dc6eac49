/* The variant `plain` on a GPU: each thread walks the tree for one particle. The threads of a
 * warp take different paths, and that divergence bounds it. */
#include "tree/kernels/gpu/real.cuh"

#include "tree/kernels/terms.inc"

#include "tree/kernels/plain_walk.h"

static __global__ void walk_by_threads(GPU_PARAMETER Walk walk)
{
    if (gpu::thread_in_grid() < walk.count) {
        walk_alone(&walk, (int)gpu::thread_in_grid());
    }
}

void walk_gpu_plain(Device *device, const Walk *walk)
{
    gpu::launch_each(device, "walk", walk_by_threads, walk->count, *walk);
}
