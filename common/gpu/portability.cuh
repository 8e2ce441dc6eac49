/* All that a .cu file may know of the GPU's runtime and instruction set. */
#pragma once

#include "gpu/device.h"
#include "gpu/runtime.h"

namespace gpu {

/* The lanes that shuffle and vote together. This is the kernels' choice, not the hardware's: a
 * wavefront of 64 holds two such warps, which the calls in intrinsics_hip.cuh keep apart. */
constexpr int warp_size = 32;

} // namespace gpu

/* Defines a constant table of launchers. Clang would put a copy on the device, where they are not.
 */
#ifdef __HIP_DEVICE_COMPILE__
#define HOST_TABLE(Type, name) [[maybe_unused]] static const Type name##_unused
#else
#define HOST_TABLE(Type, name) const Type name
#endif

#ifdef __HIP__
#include "gpu/intrinsics_hip.cuh"
#else
#include "gpu/intrinsics_cuda.cuh"
#endif

namespace gpu {

/* ---- In kernels */

__device__ inline int64_t thread_in_grid()
{
    return (int64_t)blockIdx.x * blockDim.x + threadIdx.x;
}

__device__ inline int64_t threads_in_grid()
{
    return (int64_t)gridDim.x * blockDim.x;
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

__device__ inline float warp_max(float value)
{
    for (int half = warp_size / 2; half > 0; half /= 2) {
        value = fmaxf(value, shuffle_xor(value, half));
    }
    return value;
}

/* Over this lane and those below it. */
__device__ inline int warp_inclusive_scan(int value)
{
    for (int distance = 1; distance < warp_size; distance *= 2) {
        const int below = shuffle_up(value, distance);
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

/* A barrier across all blocks. The kernel must come from launch_cooperative(). */
__device__ inline void sync_grid()
{
    cooperative_groups::this_grid().sync();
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
    add_doubles_atomically(sum, term);
}

/* Neither is negative. */
__device__ inline void atomic_max(int64_t *highest, int64_t value)
{
    atomicMax((unsigned long long *)highest, (unsigned long long)value);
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
            (void)cudaFuncSetAttribute((const void *)kernel,
                                       cudaFuncAttributeMaxDynamicSharedMemorySize, shared_bytes);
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

/* The NVIDIA architecture that a kernel's code was written for, which may be older than the card's.
 * 0 on other cards. */
template <class Kernel> int architecture_of(Device *device, Kernel kernel)
{
    cudaFuncAttributes attributes = {};

    stream(device);
    device_check_launch(device, cudaFuncGetAttributes(&attributes, (const void *)kernel),
                        "examining a kernel");
    return GPU_IS_NVIDIA ? attributes.ptxVersion : 0;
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
void launch_cooperative(Device *device, const char *name, void (*kernel)(Parameters...), int blocks,
                        int threads, typename Exactly<Parameters>::Type... arguments)
{
    void *pointers[] = {&arguments...};
    device_check_launch(device,
                        cudaLaunchCooperativeKernel((const void *)kernel, dim3(blocks),
                                                    dim3(threads), pointers, 0, stream(device)),
                        name);
}

} // namespace gpu
