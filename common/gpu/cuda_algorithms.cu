/* Scan, reduction and sort on a GPU, through CUB or rocPRIM. */
#include "gpu/algorithms.cuh"
#include "gpu/backend.h"

namespace {

void exclusive_scan(Device *device, int64_t *items, int64_t count)
{
    gpu::with_pooled_scratch(device, "scanning", [&](void *scratch, size_t &bytes) {
        return cub::DeviceScan::ExclusiveSum(scratch, bytes, items, count, gpu::stream(device));
    });
}

void reduce_sum(Device *device, const double *terms, int64_t count, double *total)
{
    gpu::with_pooled_scratch(device, "summing", [&](void *scratch, size_t &bytes) {
        return cub::DeviceReduce::Sum(scratch, bytes, terms, total, count, gpu::stream(device));
    });
}

template <class Value> int radix_sort(Device *device, int64_t count, int bits, SortBuffers buffers)
{
    cub::DoubleBuffer<uint64_t> keys(buffers.keys[0], buffers.keys[1]);
    cub::DoubleBuffer<Value> values(static_cast<Value *>(buffers.values[0]),
                                    static_cast<Value *>(buffers.values[1]));

    gpu::with_pooled_scratch(device, "sorting", [&](void *scratch, size_t &bytes) {
        return cub::DeviceRadixSort::SortPairs(scratch, bytes, keys, values, count, 0, bits,
                                               gpu::stream(device));
    });
    return keys.selector;
}

int sort_pairs(Device *device, int64_t count, int bits, SortBuffers buffers)
{
    return buffers.value_size == 4 ? radix_sort<uint32_t>(device, count, bits, buffers)
                                   : radix_sort<uint64_t>(device, count, bits, buffers);
}

} // namespace

HOST_TABLE(AlgorithmOperations, gpu_algorithms) = {
    .exclusive_scan = exclusive_scan, .reduce_sum = reduce_sum, .sort_pairs = sort_pairs};
