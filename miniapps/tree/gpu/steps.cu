/* The steps as kernels, and the plain walk; enclosing, scanning and sorting, through CUB. */
#include "gpu/algorithms.cuh"
#include "gpu/language.cuh"

#include "build_steps.h"
#include "export_steps.h"
#include "particle_steps.h"
#include "terms.inc"

#include "plain_walk.h"

namespace {

#define AS_KERNEL(name, Call)                                              \
    __global__ void name##_each(GPU_PARAMETER Call call, int64_t items)    \
    {                                                                      \
        if (gpu::thread_in_grid() < items) {                               \
            name(&call, gpu::thread_in_grid());                            \
        }                                                                  \
    }                                                                      \
    void launch_##name(Device *device, const Call *call, int64_t items)    \
    {                                                                      \
        gpu::launch_each(device, #name, name##_each, items, *call, items); \
    }
#define LAUNCHER_OF(name, Call) launch_##name,

EACH_STEP(AS_KERNEL)
AS_KERNEL(walk_alone, Walk)

struct BoxOfBody {
    __host__ __device__ Box operator()(const Body &body) const
    {
        return box_around(body.position);
    }
};

struct BoxOfBoth {
    __host__ __device__ Box operator()(const Box &a, const Box &b) const
    {
        return box_union(a, b);
    }
};

void enclose(Device *device, const Body *bodies, int64_t count, Box *box)
{
    gpu::reduce(device, bodies, count, BoxOfBody(), BoxOfBoth(), box_of_nothing(), box);
}

} // namespace

HOST_TABLE(TreeSteps, tree_gpu_steps) = {EACH_STEP(LAUNCHER_OF) enclose,
                                         gpu::exclusive_sum<int64_t>,
                                         gpu::sort_between<uint64_t, uint32_t>};

void walk_gpu_plain(Device *device, const Walk *walk)
{
    launch_walk_alone(device, walk, walk->count);
}
