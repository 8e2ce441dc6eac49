/* The same calls as in intrinsics_cuda.cuh, which explains them, for AMD's cards with wavefronts of
 * 32 or 64 lanes. It compiles, but has never run. */
#pragma once

#include <hip/hip_cooperative_groups.h>

#define GPU_PARAMETER const

/* HIP's second bound counts wavefronts, not blocks, and ours were tuned for other registers. */
#undef __launch_bounds__
#define __launch_bounds__(threads, ...) __attribute__((amdgpu_flat_work_group_size(1, threads)))

namespace gpu {

constexpr int max_blocks = 16;

template <class T> __device__ inline T shuffle_xor(T value, int lane_mask)
{
    return __shfl_xor(value, lane_mask, warp_size);
}

template <class T> __device__ inline T shuffle_from(T value, int lane)
{
    return __shfl(value, lane & (warp_size - 1), warp_size);
}

template <class T> __device__ inline T shuffle_up(T value, int distance)
{
    return __shfl_up(value, distance, warp_size);
}

/* The wavefront's ballot, less the bits of any other warp in it. */
__device__ inline unsigned ballot(bool condition)
{
    return (unsigned)(__ballot(condition) >> (__lane_id() / warp_size * warp_size));
}

__device__ inline bool any_in_warp(bool condition)
{
    return ballot(condition) != 0;
}

/* A wavefront's lanes keep in step, so it is enough to order their memory accesses. */
__device__ inline void sync_warp()
{
    __builtin_amdgcn_fence(__ATOMIC_RELEASE, "wavefront");
    __builtin_amdgcn_wave_barrier();
    __builtin_amdgcn_fence(__ATOMIC_ACQUIRE, "wavefront");
}

template <class T> __device__ inline T *shared_memory()
{
    extern __shared__ double2 reserved[];
    return reinterpret_cast<T *>(reserved);
}

__device__ inline void add_doubles_atomically(double *sum, double term)
{
    atomicAdd(sum, term);
}

__device__ inline float rsqrt_estimate(float x)
{
    return __builtin_amdgcn_rsqf(x);
}

__device__ inline double rsqrt_estimate(double x, double /* spare */)
{
    return __builtin_amdgcn_rsq(x);
}

/* Only the shares of phases within one kernel rest on this. The counter runs at 100 MHz on the
 * cards that we know of. */
__device__ inline int64_t nanoseconds()
{
    constexpr int64_t tick = 10;
#if 100 * HIP_VERSION_MAJOR + HIP_VERSION_MINOR >= 504
    return (int64_t)wall_clock64() * tick;
#else
    /* This instruction is missing from gfx11, which such an old HIP cannot build for. */
    return (int64_t)__builtin_amdgcn_s_memrealtime() * tick;
#endif
}

} // namespace gpu
