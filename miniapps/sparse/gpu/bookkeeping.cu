/* The steps as kernels; and scanning, summing and sorting. */
#include "gpu/algorithms.cuh"
#include "gpu/shared.cuh"

namespace {

#define KERNEL(name, Call, lanes, ...)                                                \
    __global__ void name##_kernel(GPU_PARAMETER Call call, int64_t items)             \
    {                                                                                 \
        const int64_t item = gpu::thread_in_grid() / (lanes);                         \
        if (item < items) {                                                           \
            name(&call, __VA_ARGS__);                                                 \
        }                                                                             \
    }                                                                                 \
    void run_##name(Device *device, const Call *call, int64_t items)                  \
    {                                                                                 \
        gpu::launch_each(device, #name, name##_kernel, items *(lanes), *call, items); \
    }
#define NARROW_KERNEL(name, Call) KERNEL(name, Call, 1, item)
#define WIDE_KERNEL(name, Call) KERNEL(name, Call, LANES, item, threadIdx.x % LANES)
#define ENTRY(name, Call) run_##name,

EACH_STEP(NARROW_KERNEL)
EACH_WIDE_STEP(WIDE_KERNEL)

int sort(Device *device, int64_t count, int bits, uint64_t *const keys[2], TilePair *const pairs[2])
{
    uint64_t *const words[2] = {reinterpret_cast<uint64_t *>(pairs[0]),
                                reinterpret_cast<uint64_t *>(pairs[1])};
    return gpu::sort_between(device, count, bits, keys, words);
}

} // namespace

HOST_TABLE(Bookkeeping, gpu_bookkeeping) = {
    EACH_STEP(ENTRY) EACH_WIDE_STEP(ENTRY) gpu::exclusive_sum<int64_t>, gpu::sum<double>, sort};
