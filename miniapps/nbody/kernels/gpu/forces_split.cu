/* The tuned force sum, for large blocks and for several ranks: register tiling, with the sources
 * split over thread blocks.
 *
 * A thread keeps several sinks in registers, so each source that is read from shared memory
 * serves several pairs. A block with too few sinks to fill the GPU is also split along the
 * sources, and the partial forces are then added in a fixed order. task.cuh and tile.cuh have
 * the inner loops, and tiling.h the choice of the split. The FP64 units bound it: a 4th-order
 * pair is 31 instructions. */
#include "nbody/kernels/gpu/neighbourhood.cuh"
#include "nbody/kernels/gpu/partials.cuh"
#include "nbody/kernels/gpu/task.cuh"

namespace nbody {
namespace {

template <class M, class Frame>
__global__ void __launch_bounds__(Shape<M>::threads, 1)
    sum_tasks(Cluster cluster, Block block, Batch batch)
{
    GPU_SHARED(Workspace<M>, shared);

    run_task<M, Frame>(cluster, block, make_task<M>(cluster, batch, (int)blockIdx.x), shared,
                       [&](int64_t j) { return load_point<M>(cluster, j); });
}

template <class M> __global__ void sum_partials(Cluster cluster, Range part, int splits, int crew)
{
    const int64_t sink = gpu::thread_in_grid() / crew;
    const Force<M> force =
        add_partials<M>(cluster.partials, smaller(sink, part.count - 1), splits, crew);

    if (sink < part.count && threadIdx.x % crew == 0) {
        for (int word = 0; word < M::force_words; word++) {
            cluster.forces[(part.first + sink) * M::force_words + word] = force.word[word];
        }
    }
}

template <class M, class Frame>
void launch_batch(Device *device, const Cluster *cluster, Block block, Range part, Tiling tiling,
                  const int64_t *order)
{
    const int crew = crew_size(tiling.splits);
    const Batch batch = {.part = part,
                         .tiling = tiling,
                         .order = order,
                         .sums = tiling.splits > 1 ? cluster->partials
                                                   : cluster->forces + part.first * M::force_words};

    gpu::launch(device, "forces", (sum_tasks<M, Frame>), count_tasks<M>(batch), Shape<M>::threads,
                *cluster, block, batch);
    if (tiling.splits > 1) {
        gpu::launch_each(device, "adding forces", sum_partials<M>, part.count * crew, *cluster,
                         part, (int)tiling.splits, crew);
    }
}

template <class M>
void launch_whole_waves(Device *device, const Cluster *cluster, Block block, Range part)
{
    const Tiling unsplit = {.lanes = gpu::warp_size, .splits = 1};

    if constexpr (M::mixed) {
        if (part.count >= least_for_neighbourhoods) {
            launch_batch<M, Neighbourhood>(device, cluster, block, part, unsplit,
                                           order_by_position(device, cluster, part));
            return;
        }
    }
    launch_batch<M, GlobalFrame>(device, cluster, block, part, unsplit, nullptr);
}

/* Whole waves of thread blocks need no splitting; what is left over is split to fill one more. */
template <class M>
void launch_split(Device *device, const Cluster *cluster, Block block, Range part)
{
    const GridShape grid = Shape<M>::grid(device_processors(device));
    const int64_t left =
        part.count % ((int64_t)grid.blocks * grid.warp_size * grid.sinks_per_thread);
    const int64_t whole = part.count - left;

    launch_whole_waves<M>(device, cluster, block, {part.first, whole});
    if (left > 0) {
        launch_batch<M, GlobalFrame>(
            device, cluster, block, {part.first + whole, left},
            tiling_choose(grid, left, cluster->sources.count, cluster->partial_slots), nullptr);
    }
}

} // namespace

void forces_split(Device *device, const Cluster *cluster, Block block, Range part)
{
    with_method(cluster,
                [&](auto method) { launch_split<decltype(method)>(device, cluster, block, part); });
}

} // namespace nbody
