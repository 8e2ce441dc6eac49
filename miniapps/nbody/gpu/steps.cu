/* The GPU's kernels for one block step, all but the forces; and its tables. */
#include "gpu/algorithms.cuh"
#include "method.cuh"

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

template <class M> __global__ void predict_sources(Cluster cluster, Block block)
{
    const int64_t j = gpu::thread_in_grid();

    if (j < cluster.sources.count) {
        const Point<M> point = predict<M>(cluster, cluster.sources.first + j, block);
        auto *points = static_cast<typename M::Real *>(cluster.points);
        for (int word = 0; word < M::point_words; word++) {
            points[word * cluster.source_stride + j] = point.word[word];
        }
    }
}

void predict_all(Device *device, const Cluster *cluster, Block block)
{
    with_method(cluster, [&](auto method) {
        gpu::launch_each(device, "predict", predict_sources<decltype(method)>,
                         cluster->sources.count, *cluster, block);
    });
}

template <int Order> __global__ void update_sinks(Cluster cluster, Block block, Update update)
{
    const int64_t place = gpu::thread_in_grid();

    if (place < block.count) {
        update_particle(&cluster, Order, update, cluster.sinks[place],
                        cluster.forces + place * force_words(Order), block);
    }
}

void update_all(Device *device, const Cluster *cluster, Block block, Update update)
{
    gpu::launch_each(device, "update", cluster->order == 4 ? update_sinks<4> : update_sinks<6>,
                     block.count, *cluster, block, update);
}

} // namespace
} // namespace nbody

using namespace nbody;

HOST_TABLE(Kernels, kernels_gpu_plain) = {select_block, predict_all, forces_plain,
                                          update_all,   nullptr,     nullptr};
HOST_TABLE(Kernels, kernels_gpu_tiled) = {select_block, predict_all, forces_tiled,
                                          update_all,   nullptr,     nullptr};
HOST_TABLE(Kernels, kernels_gpu_split) = {select_block, predict_all, forces_split,
                                          update_all,   nullptr,     nullptr};
HOST_TABLE(Kernels, kernels_gpu_tuned) = {select_block, predict_all,      forces_split,
                                          update_all,   run_small_blocks, plan_small_blocks};
