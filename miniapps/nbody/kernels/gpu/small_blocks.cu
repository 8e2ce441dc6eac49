/* Many block steps in one persistent kernel, started by a cooperative launch.
 *
 * Launching four kernels and waiting for the next block's size takes longer than a small block's
 * forces. Here a step costs three grid-wide barriers instead, and those and the latency of
 * dependent loads bound it. Sources are predicted as they are staged in shared memory, so they
 * never go back to global memory. */
#include "nbody/kernels/gpu/partials.cuh"
#include "nbody/kernels/gpu/task.cuh"

namespace nbody {
namespace {

/* A stint ends after some tens of milliseconds, so that the host can show progress. */
constexpr int64_t stint_blocks = 4096;
constexpr int64_t stint_pairs = INT64_C(1) << 35;

/* The order of the list varies from run to run, but no sink's force depends on its place. */
__device__ void select_block(const Cluster &cluster, Block block)
{
    for (int64_t i = gpu::thread_in_grid(); i < cluster.count; i += gpu::threads_in_grid()) {
        if (cluster.level[i] >= block.level) {
            cluster.sinks[gpu::atomic_add(&cluster.schedule->selected, 1)] = i;
        }
    }
}

template <class M>
__device__ __forceinline__ void sum_forces(const Cluster &cluster, Block block, Tiling tiling,
                                           Workspace<M> &shared)
{
    const Batch batch = {.part = {0, block.count}, .tiling = tiling, .sums = cluster.partials};
    const int tasks = (int)count_tasks<M>(batch);

    for (int number = blockIdx.x; number < tasks; number += gridDim.x) {
        run_task<M, GlobalFrame>(cluster, block, make_task<M>(cluster, batch, number), shared,
                                 [&](int64_t j) { return predict<M>(cluster, j, block); });
    }
}

/* Neighbouring warps' worth of sinks go to different multiprocessors. */
template <class M>
__device__ __forceinline__ void correct_block(const Cluster &cluster, Block block, int splits)
{
    const int crew = crew_size(splits);
    const int per_warp = gpu::warp_size / crew;
    const int lane = threadIdx.x % gpu::warp_size;
    const int warp = threadIdx.x / gpu::warp_size * gridDim.x + blockIdx.x;

    for (int first = warp * per_warp; first < block.count;
         first += gridDim.x * Shape<M>::warps * per_warp) {
        const int64_t place = smaller(first + lane / crew, block.count - 1);
        const int64_t i = cluster.sinks[place];
        const Force<M> force = add_partials<M>(cluster.partials, place, splits, crew);
        if (first + lane / crew < block.count && lane % crew == 0) {
            update_particle(&cluster, M::order, UPDATE_CORRECT, i, force.word, block);
        }
    }
}

/* What a thread block knows of the step in hand. It is shared, to leave the registers to the
 * forces. */
struct Control {
    Schedule schedule;
    PersistentRun persistent;
    Block block;
    bool go_on;
    int64_t clock;
};

/* Every thread block reads the same schedule, so all come to the same decision. */
__device__ void decide(const Cluster &cluster, int64_t stop, Control &control)
{
    if (threadIdx.x < LEVELS) {
        control.schedule.population[threadIdx.x] = cluster.schedule->population[threadIdx.x];
    } else if (threadIdx.x == LEVELS) {
        control.schedule.fault = cluster.schedule->fault;
    }
    __syncthreads();
    if (threadIdx.x == 0) {
        PersistentRun &persistent = control.persistent;
        const Block block = schedule_next_block(&control.schedule, persistent.now);
        control.block = block;
        control.go_on = persistent.now < stop && control.schedule.fault == 0 &&
                        block.count <= cluster.small_block && persistent.blocks < stint_blocks &&
                        persistent.steps * cluster.massive < stint_pairs;
        if (control.go_on) {
            persistent.now = block.time;
            persistent.blocks++;
            persistent.steps += block.count;
        }
    }
    __syncthreads();
}

/* Ends a phase for the whole grid, and adds its time to `total`. */
__device__ void end_phase(Control &control, int64_t &total)
{
    gpu::sync_grid();
    if (threadIdx.x == 0) {
        const int64_t now = gpu::nanoseconds();
        total += now - control.clock;
        control.clock = now;
    }
}

template <class M>
__global__ void __launch_bounds__(Shape<M>::threads, 1)
    step_small_blocks(Cluster cluster, int64_t now, int64_t stop)
{
    GPU_SHARED(Workspace<M>, shared);
    GPU_SHARED(Control, control);

    if (threadIdx.x == 0) {
        control.persistent = {.now = now};
        control.clock = gpu::nanoseconds();
    }
    for (decide(cluster, stop, control); control.go_on; decide(cluster, stop, control)) {
        const Tiling tiling = cluster.tilings[control.block.count];

        select_block(cluster, control.block);
        end_phase(control, control.persistent.select_nanoseconds);
        if (gpu::thread_in_grid() == 0) {
            cluster.schedule->selected = 0;
        }
        sum_forces(cluster, control.block, tiling, shared);
        end_phase(control, control.persistent.force_nanoseconds);
        correct_block<M>(cluster, control.block, tiling.splits);
        end_phase(control, control.persistent.correct_nanoseconds);
    }
    if (gpu::thread_in_grid() == 0) {
        cluster.schedule->persistent = control.persistent;
    }
}

/* A few particles need few thread blocks, which then meet sooner. */
int grid_blocks(const Device *device, const Cluster *cluster)
{
    return (int)smaller(device_processors(device), divide_up(cluster->count, 8));
}

} // namespace

void run_small_blocks(Device *device, const Cluster *cluster, int64_t now, int64_t stop)
{
    device_fill(device, &cluster->schedule->selected, 0, sizeof(int64_t));
    with_method(cluster, [&](auto method) {
        using M = decltype(method);
        gpu::launch_cooperative(device, "small blocks", step_small_blocks<M>,
                                grid_blocks(device, cluster), Shape<M>::threads, *cluster, now,
                                stop);
    });
}

void plan_small_blocks(const Device *device, const Cluster *cluster, Tiling *tilings)
{
    with_method(cluster, [&](auto method) {
        const GridShape grid = Shape<decltype(method)>::grid(grid_blocks(device, cluster));
        for (int64_t count = 1; count <= cluster->small_block; count++) {
            tilings[count] = tiling_choose(grid, count, cluster->massive, cluster->partial_slots);
        }
    });
}

} // namespace nbody
