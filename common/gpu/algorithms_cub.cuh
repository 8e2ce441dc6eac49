/* The templates of algorithms.cuh, on CUB or rocPRIM. */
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

/* `functor(i)` gives term i, and `functor(a, b)` combines two. */
template <class Functor, class T>
void transform_reduce(Device *device, int64_t count, Functor functor, T identity, T *result)
{
    const auto terms =
        thrust::make_transform_iterator(thrust::counting_iterator<int64_t>(0), functor);

    with_pooled_scratch(device, "reducing", [&](void *scratch, size_t &bytes) {
        return cub::DeviceReduce::Reduce(scratch, bytes, terms, result, count, functor, identity,
                                         stream(device));
    });
}

} // namespace gpu
