/* The few calls of CUB that algorithms.cuh makes, on rocPRIM, which Debian has without hipCUB. It
 * compiles, but has never run. */
#pragma once

#include <cstring>
#include <rocprim/rocprim.hpp>

namespace thrust {

using rocprim::counting_iterator;
using rocprim::make_transform_iterator;

} // namespace thrust

namespace cub {

template <class T> struct DoubleBuffer {
    T *buffers[2];
    int selector = 0;

    DoubleBuffer(T *first, T *second) : buffers{first, second}
    {
    }
};

/* CUB refuses scratch space that is too small. Not every rocPRIM does. */
template <class Call> hipError_t with_checked_scratch(void *scratch, size_t bytes, Call call)
{
    size_t needed = 0;
    const hipError_t error = call(nullptr, needed);

    return error != hipSuccess ? error
           : needed > bytes    ? hipErrorInvalidValue
                               : call(scratch, bytes);
}

struct DeviceSelect {
    template <class Items, class Predicate>
    static hipError_t If(void *scratch, size_t bytes, Items items, int64_t *chosen,
                         int64_t *chosen_count, int64_t count, Predicate wanted, hipStream_t stream)
    {
        return with_checked_scratch(scratch, bytes, [&](void *space, size_t &size) {
            return rocprim::select(space, size, items, chosen, chosen_count, count, wanted, stream);
        });
    }
};

struct DeviceRadixSort {
    template <class Key, class Value>
    static hipError_t SortPairs(void *scratch, size_t bytes, const Key *keys, Key *sorted_keys,
                                const Value *values, Value *sorted_values, int64_t count,
                                int first_bit, int end_bit, hipStream_t stream)
    {
        return with_checked_scratch(scratch, bytes, [&](void *space, size_t &size) {
            return rocprim::radix_sort_pairs(space, size, keys, sorted_keys, values, sorted_values,
                                             count, first_bit, end_bit, stream);
        });
    }

    template <class Key, class Value>
    static hipError_t SortPairs(void *scratch, size_t &bytes, DoubleBuffer<Key> &keys,
                                DoubleBuffer<Value> &values, int64_t count, int first_bit,
                                int end_bit, hipStream_t stream)
    {
        rocprim::double_buffer<Key> both_keys(keys.buffers[0], keys.buffers[1]);
        rocprim::double_buffer<Value> both_values(values.buffers[0], values.buffers[1]);
        const hipError_t error = rocprim::radix_sort_pairs(scratch, bytes, both_keys, both_values,
                                                           count, first_bit, end_bit, stream);

        keys.selector = values.selector = both_keys.current() != keys.buffers[0];
        return error;
    }
};

struct DeviceScan {
    template <class T>
    static hipError_t ExclusiveSum(void *scratch, size_t &bytes, T *items, int64_t count,
                                   hipStream_t stream)
    {
        return rocprim::exclusive_scan(scratch, bytes, items, items, T{}, count, rocprim::plus<T>(),
                                       stream);
    }
};

struct DeviceReduce {
    template <class Items, class T, class Combine>
    static hipError_t Reduce(void *scratch, size_t &bytes, Items items, T *total, int64_t count,
                             Combine combine, T nothing, hipStream_t stream)
    {
        return rocprim::reduce(scratch, bytes, items, total, nothing, count, combine, stream);
    }

    template <class T>
    static hipError_t Sum(void *scratch, size_t &bytes, const T *items, T *total, int64_t count,
                          hipStream_t stream)
    {
        return Reduce(scratch, bytes, items, total, count, rocprim::plus<T>(), T{}, stream);
    }
};

} // namespace cub
