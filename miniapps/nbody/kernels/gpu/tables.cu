/* The GPU's selection of a block, by stream compaction, and its tables of kernels. */
#include "gpu/algorithms.cuh"
#include "nbody/kernels/gpu/method.cuh"

namespace nbody {
namespace {

struct IsDue {
    const uint8_t *level;
    int block_level;

    __device__ bool operator()(int64_t i) const
    {
        return level[i] >= block_level;
    }
};

void select_block(Device *device, const Cluster *cluster, Block block)
{
    /* The partial forces are idle between blocks, and lend their memory. */
    gpu::select_indices(device, cluster->count, IsDue{cluster->level, block.level}, cluster->sinks,
                        &cluster->schedule->selected, cluster->partials,
                        cluster->partial_slots * force_words(cluster->order) * sizeof(double));
}

} // namespace
} // namespace nbody

using namespace nbody;

HOST_TABLE(Kernels, kernels_gpu_plain) = {.select = select_block, .forces = forces_plain};
HOST_TABLE(Kernels, kernels_gpu_tiled) = {.select = select_block, .forces = forces_tiled};
HOST_TABLE(Kernels, kernels_gpu_split) = {.select = select_block, .forces = forces_split};
HOST_TABLE(Kernels, kernels_gpu_tuned) = {.select = select_block,
                                          .forces = forces_split,
                                          .run_small_blocks = run_small_blocks,
                                          .plan_small_blocks = plan_small_blocks};
