/* Scan, reduction and sort on a SYCL device, through oneDPL. */
#include "gpu/algorithms.cuh"
#include "gpu/backend.h"

namespace {

void exclusive_scan(Device *device, int64_t *items, int64_t count)
{
    gpu::attempt(device, "scanning", [&] {
        oneapi::dpl::exclusive_scan(gpu::policy(device), items, items + count, items, int64_t{0});
    });
}

void reduce_sum(Device *device, const double *terms, int64_t count, double *total)
{
    gpu::attempt(device, "summing", [&] {
        const double sum = oneapi::dpl::reduce(gpu::policy(device), terms, terms + count, 0.0);
        device_write(device, total, &sum, sizeof sum);
    });
}

/* It sorts in place, and by all the bits. */
int sort_pairs(Device *device, int64_t count, int /* bits */, SortBuffers buffers)
{
    const auto sort = [&](auto *values) {
        oneapi::dpl::stable_sort_by_key(gpu::policy(device), buffers.keys[0],
                                        buffers.keys[0] + count, values);
    };

    gpu::attempt(device, "sorting", [&] {
        buffers.value_size == 4 ? sort(static_cast<uint32_t *>(buffers.values[0]))
                                : sort(static_cast<uint64_t *>(buffers.values[0]));
    });
    return 0;
}

} // namespace

HOST_TABLE(AlgorithmOperations, gpu_algorithms) = {
    .exclusive_scan = exclusive_scan, .reduce_sum = reduce_sum, .sort_pairs = sort_pairs};
