/* The templates of algorithms_cub.cuh, which explains them, on oneDPL. Its calls wait for their
 * results, and take their own scratch space. */
#pragma once

#include <oneapi/dpl/algorithm>
#include <oneapi/dpl/execution>
#include <oneapi/dpl/iterator>
#include <oneapi/dpl/numeric>

#include "gpu/algorithms.h"
#include "gpu/portability.cuh"

namespace gpu {

inline auto policy(Device *device)
{
    return oneapi::dpl::execution::make_device_policy(queue(device));
}

template <class Predicate>
void select_indices(Device *device, int64_t count, Predicate wanted, int64_t *indices,
                    int64_t *index_count, void *, size_t)
{
    const oneapi::dpl::counting_iterator<int64_t> first(0);

    attempt(device, "selecting indices", [&] {
        const int64_t found =
            oneapi::dpl::copy_if(policy(device), first, first + count, indices, wanted) - indices;
        device_write(device, index_count, &found, sizeof found);
    });
}

template <class Value>
void sort_pairs(Device *device, int64_t count, const uint64_t *keys, uint64_t *sorted_keys,
                const Value *values, Value *sorted_values, void *, size_t)
{
    device_copy(device, STREAM_COMPUTE, sorted_keys, keys, count * sizeof *keys);
    device_copy(device, STREAM_COMPUTE, sorted_values, values, count * sizeof *values);
    /* This back end sorts in place. */
    device_sort_pairs(
        device, count, 64,
        {.keys = {sorted_keys}, .values = {sorted_values}, .value_size = sizeof(Value)});
}

template <class Functor, class T>
void transform_reduce(Device *device, int64_t count, Functor functor, T identity, T *result)
{
    const oneapi::dpl::counting_iterator<int64_t> first(0);

    attempt(device, "reducing", [&] {
        const T total = oneapi::dpl::transform_reduce(policy(device), first, first + count,
                                                      identity, functor, functor);
        device_write(device, result, &total, sizeof total);
    });
}

} // namespace gpu
