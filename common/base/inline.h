/* Lets one header serve host C and device code, and holds the arithmetic that both need. */
#pragma once

#include <stdint.h>

/* A .cu file is being compiled; and this is the pass that makes its device code. */
#if defined(__CUDACC__) || defined(__HIP__) || defined(SYCL_LANGUAGE_VERSION)
#define GPU_SOURCE
#endif
#if defined(__CUDA_ARCH__) || defined(__HIP_DEVICE_COMPILE__) || defined(__SYCL_DEVICE_ONLY__)
#define GPU_CODE
#endif

/* SYCL works out for itself where each function runs. */
#ifdef SYCL_LANGUAGE_VERSION
#define __host__
#define __device__
#define __forceinline__ inline __attribute__((always_inline))
#endif

#ifdef GPU_SOURCE
#define SHARED_INLINE static __host__ __device__ __forceinline__
#else
#define SHARED_INLINE static inline __attribute__((always_inline))
#endif

#ifdef GPU_CODE
#define UNROLL _Pragma("unroll")
#elif defined(GPU_SOURCE) || defined(__clang__)
#define UNROLL
#else
#define UNROLL _Pragma("GCC unroll 16")
#endif

/* Lets a loop be vectorised. `omp simd` would keep the body's small arrays out of registers. */
#ifdef __clang__
#define INDEPENDENT_ITERATIONS _Pragma("clang loop vectorize(assume_safety)")
#else
#define INDEPENDENT_ITERATIONS _Pragma("GCC ivdep")
#endif

#ifdef __cplusplus
#define C_LINKAGE extern "C"
#define BEGIN_C_DECLARATIONS extern "C" {
#define END_C_DECLARATIONS }
#else
#define C_LINKAGE extern
#define BEGIN_C_DECLARATIONS
#define END_C_DECLARATIONS
#endif

#define COUNT_OF(array) ((int)(sizeof(array) / sizeof((array)[0])))

typedef struct {
    int64_t first;
    int64_t count;
} Range;

SHARED_INLINE int64_t smaller(int64_t a, int64_t b)
{
    return a < b ? a : b;
}

SHARED_INLINE int64_t larger(int64_t a, int64_t b)
{
    return a > b ? a : b;
}

SHARED_INLINE int64_t divide_up(int64_t count, int64_t size)
{
    return (count + size - 1) / size;
}

SHARED_INLINE int64_t round_up(int64_t count, int64_t size)
{
    return divide_up(count, size) * size;
}

/* The index in [0, size) that a periodic axis gives any other. */
SHARED_INLINE int wrapped_index(int index, int size)
{
    return (index % size + size) % size;
}

/* Part `part` of `parts` nearly equal parts of `count` items; the first are the longest. */
SHARED_INLINE Range range_part(int64_t count, int64_t parts, int64_t part)
{
    const int64_t each = count / parts;
    const int64_t spare = count % parts;
    const Range range = {part * each + smaller(part, spare), each + (part < spare ? 1 : 0)};
    return range;
}
