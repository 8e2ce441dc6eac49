/* All that a .cu file may know of the GPU's runtime and instruction set. The same source is
 * compiled as CUDA, HIP or SYCL.
 *
 * Kernels are written in CUDA, with two rules that SYCL imposes. Static shared memory is declared
 * with GPU_SHARED. A launch names its kernel as a constant, in parentheses if it has a comma. */
#pragma once

#include "build_info.h"
#include "gpu/device.h"

#include <type_traits>

#ifdef SYCL_LANGUAGE_VERSION
#define GPU_IS_NVIDIA 0
#else
#include "gpu/runtime.h"
#endif

/* Whether NVIDIA's own instructions may be used, and the architecture whose ones this pass has. */
#define GPU_USES_PTX (GPU_IS_NVIDIA && !ASSAY_PORTABLE_KERNELS)
#if GPU_USES_PTX && defined(__CUDA_ARCH__)
#define GPU_PTX_ARCHITECTURE __CUDA_ARCH__
#else
#define GPU_PTX_ARCHITECTURE 0
#endif

namespace gpu {

/* The lanes that shuffle and vote together. This is the kernels' choice, not the hardware's: a
 * wavefront of 64 holds two such warps, which the calls in intrinsics_hip.cuh keep apart. Under
 * SYCL a warp is a sub-group, and kernels ask for sub-groups of this size. */
constexpr int warp_size = GPU_WARP_SIZE;

/* The block size of launch_each(). */
constexpr int usual_threads = 256;

template <class T> struct Exactly {
    using Type = T;
};

} // namespace gpu

/* Defines a constant table of launchers. Clang would put a copy on the device, where they are not.
 */
#ifdef __HIP_DEVICE_COMPILE__
#define HOST_TABLE(Type, name) [[maybe_unused]] static const Type name##_unused
#else
#define HOST_TABLE(Type, name) const Type name
#endif

#if defined(SYCL_LANGUAGE_VERSION)
#include "gpu/intrinsics_sycl.cuh"
#include "gpu/launch_sycl.cuh"
#elif defined(__HIP__)
#include "gpu/intrinsics_hip.cuh"
#include "gpu/launch_cuda.cuh"
#else
#include "gpu/intrinsics_cuda.cuh"
#include "gpu/launch_cuda.cuh"
#endif
#include "gpu/async_copy.cuh"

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

/* ---- In launchers */

/* Calls `action` with `value` as a type, so that it can choose an instance of a kernel. The last
 * of the `Choices` stands for any value that is not among them. */
template <int First, int... Choices, class Action> void with_constant(int value, Action action)
{
    if constexpr (sizeof...(Choices) > 0) {
        if (value != First) {
            with_constant<Choices...>(value, action);
            return;
        }
    }
    action(std::integral_constant<int, First>());
}

} // namespace gpu
