/* All that a .cu file may know of the GPU's runtime and instruction set. */
#pragma once

#include "gpu/device.h"

#include <cooperative_groups.h>
#include <cuda_pipeline.h>
#include <cuda_runtime.h>

/* For a kernel's parameter whose address is taken: it is then read in place, and not copied. */
#define GPU_PARAMETER const __grid_constant__

namespace gpu {

constexpr int warp_size = 32;
constexpr unsigned whole_warp = 0xffffffffU;

/* The most blocks on a multiprocessor that a kernel's launch bounds may ask for. */
#if __CUDA_ARCH__ == 800 || __CUDA_ARCH__ == 900 || __CUDA_ARCH__ == 1000
constexpr int most_blocks = 32;
#else
constexpr int most_blocks = 16;
#endif

/* ---- In kernels */

__device__ inline int64_t thread_in_grid()
{
    return (int64_t)blockIdx.x * blockDim.x + threadIdx.x;
}

__device__ inline int64_t threads_in_grid()
{
    return (int64_t)gridDim.x * blockDim.x;
}

template <class T> __device__ inline T shuffle_xor(T value, int lane_mask)
{
    return __shfl_xor_sync(whole_warp, value, lane_mask);
}

template <class T> __device__ inline T shuffle_from(T value, int lane)
{
    return __shfl_sync(whole_warp, value, lane);
}

/* The same value, which the compiler can no longer work out. It then keeps it in a register, where
 * it might have recomputed it from the thread's index in every pass of a loop. For a whole warp. */
__device__ inline int kept_in_a_register(int value)
{
    return shuffle_from(value, (int)threadIdx.x);
}

/* Every lane gets it. */
template <class T> __device__ inline T warp_sum(T value)
{
    for (int half = warp_size / 2; half > 0; half /= 2) {
        value += shuffle_xor(value, half);
    }
    return value;
}

__device__ inline float warp_largest(float value)
{
    for (int half = warp_size / 2; half > 0; half /= 2) {
        value = fmaxf(value, shuffle_xor(value, half));
    }
    return value;
}

/* Over this lane and those below it. */
__device__ inline int warp_running_sum(int value)
{
    for (int distance = 1; distance < warp_size; distance *= 2) {
        const int below = __shfl_up_sync(whole_warp, value, distance);
        value += (int)(threadIdx.x % warp_size) >= distance ? below : 0;
    }
    return value;
}

/* Each lane has a term of each of `Count` sums, a power of two, and lane k returns sum k mod Count.
 * At each step a lane hands over the half that is not its concern, which takes about Count shuffles
 * in place of 5 Count. It spoils the terms. */
template <int Count, int Half = Count / 2>
__device__ inline double warp_sums(double (&terms)[Count])
{
    if constexpr (Half == 0) {
        for (int distance = Count; distance < warp_size; distance *= 2) {
            terms[0] += shuffle_xor(terms[0], distance);
        }
        return terms[0];
    } else {
        const bool upper = (threadIdx.x & Half) != 0;
#pragma unroll
        for (int k = 0; k < Half; k++) {
            const double low = terms[k];
            const double high = terms[k + Half];
            terms[k] = (upper ? high : low) + shuffle_xor(upper ? low : high, Half);
        }
        return warp_sums<Count, Half / 2>(terms);
    }
}

/* A bit for each lane. */
__device__ inline unsigned vote(bool condition)
{
    return __ballot_sync(whole_warp, condition);
}

__device__ inline bool any_in_warp(bool condition)
{
    return __any_sync(whole_warp, condition) != 0;
}

__device__ inline void sync_warp()
{
    __syncwarp();
}

/* Only in a kernel started by launch_together(). */
__device__ inline void sync_grid()
{
    cooperative_groups::this_grid().sync();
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

/* Copies to shared memory that pass through no register. A thread gathers them in groups, and waits
 * until all but its latest `InFlight` groups have arrived. */
template <class T> __device__ inline void copy_in_background(T *shared, const T *global)
{
    __pipeline_memcpy_async(shared, global, sizeof(T));
}

__device__ inline void close_copy_group()
{
    __pipeline_commit();
}

template <int InFlight> __device__ inline void wait_for_copy_groups()
{
    __pipeline_wait_prior(InFlight);
}

/* Returns the value before. */
__device__ inline int64_t atomic_add(int64_t *sum, int64_t term)
{
    return (int64_t)atomicAdd((unsigned long long *)sum, (unsigned long long)term);
}

__device__ inline int atomic_add(int *sum, int term)
{
    return atomicAdd(sum, term);
}

__device__ inline void atomic_add(double *sum, double term)
{
    atomicAdd(sum, term);
}

__device__ inline void atomic_max(int64_t *highest, int64_t value)
{
    atomicMax((long long *)highest, (long long)value);
}

/* One instruction of the special-function unit: good to 2^-22 in float and 2^-19 in double. */
__device__ inline float rsqrt_estimate(float x)
{
    float y;
    asm("rsqrt.approx.ftz.f32 %0, %1;" : "=f"(y) : "f"(x));
    return y;
}

/* The unit gives only the upper 32 bits. The lower ones are left as those of `spare`, whose
 * registers can then be taken over: clearing them would cost a second instruction. */
__device__ inline double rsqrt_estimate(double x, double spare)
{
    double y;
    asm("rsqrt.approx.ftz.f64 %0, %1;" : "=d"(y) : "d"(x));
    return __hiloint2double(__double2hiint(y), __double2loint(spare));
}

__device__ inline int64_t nanoseconds()
{
    int64_t now;
    asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(now));
    return now;
}

/* ---- In launchers. A launch goes on the compute stream, and is checked. */

inline cudaStream_t stream(Device *device)
{
    return static_cast<cudaStream_t>(device_native_stream(device));
}

template <class T> struct Exactly {
    using Type = T;
};

/* No blocks is no work, not an error: a rank may have an empty share. */
template <class... Parameters>
void launch_with_shared(Device *device, const char *name, void (*kernel)(Parameters...),
                        int64_t blocks, int threads, int shared_bytes,
                        typename Exactly<Parameters>::Type... arguments)
{
    constexpr int given_unasked = 48 * 1024;

    if (blocks > INT32_MAX) {
        device_check_launch(device, cudaErrorInvalidConfiguration, name);
    } else if (blocks > 0 && device_status(device) == STATUS_OK) {
        const cudaStream_t queue = stream(device);
        if (shared_bytes > given_unasked) {
            cudaFuncSetAttribute(kernel, cudaFuncAttributeMaxDynamicSharedMemorySize, shared_bytes);
        }
        kernel<<<(unsigned)blocks, threads, shared_bytes, queue>>>(arguments...);
        device_check_launch(device, cudaGetLastError(), name);
    }
}

template <class... Parameters>
void launch(Device *device, const char *name, void (*kernel)(Parameters...), int64_t blocks,
            int threads, typename Exactly<Parameters>::Type... arguments)
{
    launch_with_shared(device, name, kernel, blocks, threads, 0, arguments...);
}

/* The architecture that a kernel's code was written for, which may be older than the card's. */
template <class Kernel> int architecture_of(Device *device, Kernel kernel)
{
    cudaFuncAttributes attributes = {};

    stream(device);
    device_check_launch(device, cudaFuncGetAttributes(&attributes, kernel), "examining a kernel");
    return attributes.ptxVersion;
}

/* A thread for each of `count` items. */
template <class Kernel, class... Arguments>
void launch_each(Device *device, const char *name, Kernel kernel, int64_t count,
                 Arguments... arguments)
{
    constexpr int threads = 256;
    launch(device, name, kernel, divide_up(count, threads), threads, arguments...);
}

/* All blocks are resident at once, so that they can wait for each other. */
template <class... Parameters>
void launch_together(Device *device, const char *name, void (*kernel)(Parameters...), int blocks,
                     int threads, typename Exactly<Parameters>::Type... arguments)
{
    void *pointers[] = {&arguments...};
    device_check_launch(device,
                        cudaLaunchCooperativeKernel((const void *)kernel, dim3(blocks),
                                                    dim3(threads), pointers, 0, stream(device)),
                        name);
}

} // namespace gpu
