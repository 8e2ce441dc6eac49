/* Device-wide algorithms, from CUB or rocPRIM. Apart from portability.cuh because they are slow to
 * compile. */
#pragma once

#include "gpu/portability.cuh"

#if GPU_IS_NVIDIA
#include <cub/device/device_radix_sort.cuh>
#include <cub/device/device_reduce.cuh>
#include <cub/device/device_scan.cuh>
#include <cub/device/device_select.cuh>
#include <thrust/iterator/counting_iterator.h>
#include <thrust/iterator/transform_iterator.h>
#else
#include "gpu/rocprim_as_cub.cuh"
#endif

namespace gpu {

/* Lists, in rising order, the indices below `count` that `wanted` accepts. The scratch space needs
 * a few kilobytes and about a byte for every 50 items; with less, the device fails. */
template <class Predicate>
void select_indices(Device *device, int64_t count, Predicate wanted, int64_t *indices,
                    int64_t *index_count, void *scratch, size_t scratch_bytes)
{
    device_check_launch(device,
                        cub::DeviceSelect::If(scratch, scratch_bytes,
                                              thrust::counting_iterator<int64_t>(0), indices,
                                              index_count, count, wanted, stream(device)),
                        "selecting indices");
}

/* Stable. The scratch space needs some tens of kilobytes, and a little more than the input. */
template <class Key, class Value>
void sort_pairs(Device *device, int64_t count, const Key *keys, Key *sorted_keys,
                const Value *values, Value *sorted_values, void *scratch, size_t scratch_bytes)
{
    device_check_launch(device,
                        cub::DeviceRadixSort::SortPairs(scratch, scratch_bytes, keys, sorted_keys,
                                                        values, sorted_values, count, 0,
                                                        8 * (int)sizeof(Key), stream(device)),
                        "sorting");
}

/* CUB's calls are made twice: to size their scratch space, and to run. */
template <class Call> void with_pooled_scratch(Device *device, const char *name, Call call)
{
    size_t bytes = 0;

    device_check_launch(device, call(nullptr, bytes), name);
    void *scratch = device_allocate(device, MEMORY_POOLED, bytes);
    if (scratch != nullptr) {
        device_check_launch(device, call(scratch, bytes), name);
    }
    device_free(device, scratch);
}

/* Each item becomes the sum of those before it. */
template <class T> void exclusive_sum(Device *device, T *items, int64_t count)
{
    with_pooled_scratch(device, "scanning", [&](void *scratch, size_t &bytes) {
        return cub::DeviceScan::ExclusiveSum(scratch, bytes, items, count, stream(device));
    });
}

/* In an order that is the same from run to run. */
template <class T> void sum(Device *device, const T *items, int64_t count, T *total)
{
    with_pooled_scratch(device, "summing", [&](void *scratch, size_t &bytes) {
        return cub::DeviceReduce::Sum(scratch, bytes, items, total, count, stream(device));
    });
}

/* Combines what `convert` makes of each item. */
template <class Item, class Convert, class Combine, class T>
void reduce(Device *device, const Item *items, int64_t count, Convert convert, Combine combine,
            T nothing, T *total)
{
    with_pooled_scratch(device, "reducing", [&](void *scratch, size_t &bytes) {
        return cub::DeviceReduce::Reduce(scratch, bytes,
                                         thrust::make_transform_iterator(items, convert), total,
                                         count, combine, nothing, stream(device));
    });
}

/* Stable, by the lowest `bits` of the keys. Of each two buffers, the first has the input; returns
 * which has the output. */
template <class Key, class Value>
int sort_between(Device *device, int64_t count, int bits, Key *const keys[2],
                 Value *const values[2])
{
    cub::DoubleBuffer<Key> key_buffers(keys[0], keys[1]);
    cub::DoubleBuffer<Value> value_buffers(values[0], values[1]);

    with_pooled_scratch(device, "sorting", [&](void *scratch, size_t &bytes) {
        return cub::DeviceRadixSort::SortPairs(scratch, bytes, key_buffers, value_buffers, count, 0,
                                               bits, stream(device));
    });
    return key_buffers.selector;
}

} // namespace gpu
