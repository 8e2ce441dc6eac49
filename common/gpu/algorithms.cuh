/* Device-wide algorithms, from CUB. Apart from portability.cuh because they are slow to compile. */
#pragma once

#include "gpu/portability.cuh"

#include <cub/device/device_radix_sort.cuh>
#include <cub/device/device_select.cuh>
#include <thrust/iterator/counting_iterator.h>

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

} // namespace gpu
