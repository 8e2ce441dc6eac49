/* The part of for_each.h that a .cu file sees. for_each_cpu.h explains the calls. */
#pragma once

#include "gpu/portability.cuh"

#define DEVICE_INLINE static __device__ __forceinline__
#define LANE_LOOP _Pragma("unroll 8")
#define SUM_LOOP(sum) _Pragma("unroll 4")
#define READ_ONLY(pointer) __ldg(pointer)
#define OWN_LANE (threadIdx.x % LANES)

enum { LANES = gpu::warp_size };

DEVICE_INLINE int fetch_add_int(int *counter, int term)
{
    return gpu::atomic_add(counter, term);
}

DEVICE_INLINE int64_t fetch_add_int64(int64_t *counter, int64_t term)
{
    return gpu::atomic_add(counter, term);
}

DEVICE_INLINE void raise_atomically(int64_t *highest, int64_t value)
{
    gpu::atomic_max(highest, value);
}

DEVICE_INLINE double sum_over_lanes(double term)
{
    return gpu::warp_sum(term);
}

DEVICE_INLINE int64_t compact_lanes(int64_t *next, bool wanted)
{
    const unsigned votes = gpu::ballot(wanted);
    const int64_t place = *next + __popc(votes & ((1U << OWN_LANE) - 1));

    *next += __popc(votes);
    return place;
}

#ifdef INSTANTIATE_KERNELS

#define LOOP(function, Args) KERNEL(function, Args, 1, i)
#define LOOP_BY_WARPS(function, Args) KERNEL(function, Args, LANES, i, OWN_LANE)

#define KERNEL(function, Args, lanes, ...)                                                     \
    static __global__ void function##_kernel(GPU_PARAMETER Args args, int64_t count)           \
    {                                                                                          \
        const int64_t i = gpu::thread_in_grid() / (lanes);                                     \
        if (i < count) {                                                                       \
            function(&args, __VA_ARGS__);                                                      \
        }                                                                                      \
    }                                                                                          \
    void function##_on_gpu(Device *device, int64_t count, const Args *args)                    \
    {                                                                                          \
        gpu::launch_each(device, #function, function##_kernel, (lanes) * count, *args, count); \
    }

#define LOOP_2D(function, Args)                                                               \
    static __global__ void function##_kernel(GPU_PARAMETER Args args, int64_t columns,        \
                                             int64_t count)                                   \
    {                                                                                         \
        const int64_t i = gpu::thread_in_grid();                                              \
        if (i < count) {                                                                      \
            function(&args, i / columns, i % columns);                                        \
        }                                                                                     \
    }                                                                                         \
    void function##_on_gpu(Device *device, int64_t rows, int64_t columns, const Args *args)   \
    {                                                                                         \
        const int64_t count = rows * columns;                                                 \
        gpu::launch_each(device, #function, function##_kernel, count, *args, columns, count); \
    }

/* The file must also include gpu/algorithms.cuh. `function` and `combine` are SHARED_INLINE. */
#define REDUCTION(function, Args, Type, combine, identity)                                   \
    struct function##_functor {                                                              \
        Args args;                                                                           \
        __host__ __device__ Type operator()(int64_t i) const                                 \
        {                                                                                    \
            return function(&args, i);                                                       \
        }                                                                                    \
        __host__ __device__ Type operator()(const Type &a, const Type &b) const              \
        {                                                                                    \
            return combine(a, b);                                                            \
        }                                                                                    \
    };                                                                                       \
    void function##_on_gpu(Device *device, int64_t count, Type *result, const Args *args)    \
    {                                                                                        \
        gpu::transform_reduce(device, count, function##_functor{*args}, identity(), result); \
    }

#else
#define LOOP(...)
#define LOOP_2D(...)
#define LOOP_BY_WARPS(...)
#define REDUCTION(...)
#endif
