/* The part of portability.cuh that is written for NVIDIA's cards. */
#pragma once

#include <cooperative_groups.h>

/* For a kernel's parameter whose address is taken: it is then read in place, and not copied. */
#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ < 700
#define GPU_PARAMETER const
#else
#define GPU_PARAMETER const __grid_constant__
#endif

namespace gpu {

constexpr unsigned full_mask = 0xffffffffU;

/* The most blocks on a multiprocessor that a kernel's launch bounds may ask for. */
#if __CUDA_ARCH__ == 800 || __CUDA_ARCH__ == 900 || __CUDA_ARCH__ == 1000
constexpr int max_blocks = 32;
#else
constexpr int max_blocks = 16;
#endif

template <class T> __device__ inline T shuffle_xor(T value, int lane_mask)
{
    return __shfl_xor_sync(full_mask, value, lane_mask);
}

template <class T> __device__ inline T shuffle_from(T value, int lane)
{
    return __shfl_sync(full_mask, value, lane);
}

template <class T> __device__ inline T shuffle_up(T value, int distance)
{
    return __shfl_up_sync(full_mask, value, distance);
}

/* A bit for each lane. */
__device__ inline unsigned ballot(bool condition)
{
    return __ballot_sync(full_mask, condition);
}

__device__ inline bool any_in_warp(bool condition)
{
    return __any_sync(full_mask, condition) != 0;
}

__device__ inline void sync_warp()
{
    __syncwarp();
}

/* What launch_with_shared() has reserved, aligned to 16 bytes. Its address is hidden from the
 * compiler, which would otherwise read it from a slow special register at every use. */
template <class T> __device__ inline T *shared_memory()
{
    extern __shared__ double2 reserved[];
    unsigned address = (unsigned)__cvta_generic_to_shared(reserved);

    asm volatile("" : "+r"(address));
    return static_cast<T *>(__cvta_shared_to_generic(address));
}

__device__ inline void add_doubles_atomically(double *sum, double term)
{
#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ < 600
    auto *bits = reinterpret_cast<unsigned long long *>(sum);
    for (unsigned long long seen = *bits, expected = ~seen; seen != expected;) {
        expected = seen;
        seen = atomicCAS(bits, expected, __double_as_longlong(__longlong_as_double(seen) + term));
    }
#else
    atomicAdd(sum, term);
#endif
}

/* One instruction of the special-function unit: good to 2^-22 in float and 2^-19 in double. */
__device__ inline float rsqrt_estimate(float x)
{
#if GPU_USES_PTX
    float y;
    asm("rsqrt.approx.ftz.f32 %0, %1;" : "=f"(y) : "f"(x));
    return y;
#else
    return rsqrtf(x);
#endif
}

/* The unit gives only the upper 32 bits. The lower ones are left as those of `spare`, whose
 * registers can then be taken over: clearing them would cost a second instruction. */
__device__ inline double rsqrt_estimate(double x, [[maybe_unused]] double spare)
{
#if GPU_USES_PTX
    double y;
    asm("rsqrt.approx.ftz.f64 %0, %1;" : "=d"(y) : "d"(x));
    return __hiloint2double(__double2hiint(y), __double2loint(spare));
#else
    return rsqrt(x);
#endif
}

__device__ inline int64_t nanoseconds()
{
    int64_t now;
    asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(now));
    return now;
}

} // namespace gpu
