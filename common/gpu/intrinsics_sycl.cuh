/* The calls of intrinsics_cuda.cuh, which explains them, in SYCL; and the words of CUDA that our
 * kernels use. A block is a work-group, a warp a sub-group, and shared memory is local memory.
 * It has run on the OpenCL CPU device, but never on a GPU. */
#pragma once

#include <cmath>
#include <cstring>
#include <sycl/ext/oneapi/work_group_scratch_memory.hpp>
#include <sycl/sycl.hpp>

namespace gpu {

inline sycl::nd_item<1> work_item()
{
    return sycl::ext::oneapi::this_work_item::get_nd_item<1>();
}

inline sycl::group<1> work_group()
{
    return work_item().get_group();
}

inline sycl::sub_group sub_group()
{
    return work_item().get_sub_group();
}

/* Grids and blocks have one dimension. */
struct Index {
    unsigned x;
};

template <class T>
using Atomic = sycl::atomic_ref<T, sycl::memory_order::relaxed, sycl::memory_scope::device>;

/* Unlike T, it never has a constructor for SYCL to run. */
template <class T> struct alignas(T) Storage {
    char bytes[sizeof(T)];
};

} // namespace gpu

/* ---- CUDA's words */

#define __global__
#define __launch_bounds__(...)
#define GPU_PARAMETER const

#define threadIdx (gpu::Index{(unsigned)gpu::work_item().get_local_id(0)})
#define blockIdx (gpu::Index{(unsigned)gpu::work_item().get_group(0)})
#define blockDim (gpu::Index{(unsigned)gpu::work_item().get_local_range(0)})
#define gridDim (gpu::Index{(unsigned)gpu::work_item().get_group_range(0)})

#define GPU_SHARED(T, name)                                                                     \
    auto &name = *reinterpret_cast<std::add_pointer_t<T>>(                                      \
        sycl::ext::oneapi::group_local_memory_for_overwrite<gpu::Storage<T>>(gpu::work_group()) \
            .get())

struct alignas(8) float2 {
    float x, y;
};

struct alignas(16) double2 {
    double x, y;
};

struct alignas(16) uint4 {
    unsigned x, y, z, w;
};

inline int min(int a, int b)
{
    return sycl::min(a, b);
}

inline int max(int a, int b)
{
    return sycl::max(a, b);
}

inline void __syncthreads()
{
    sycl::group_barrier(gpu::work_group());
}

/* SYCL's vote does not order memory, as CUDA's does. */
inline int __syncthreads_or(bool condition)
{
    __syncthreads();
    return sycl::any_of_group(gpu::work_group(), condition);
}

template <class T> T __ldg(const T *pointer)
{
    return *pointer;
}

inline int __popc(unsigned bits)
{
    return (int)sycl::popcount(bits);
}

inline int __ffsll(long long bits)
{
    return bits != 0 ? (int)sycl::ctz(bits) + 1 : 0;
}

inline int __ffs(int bits)
{
    return __ffsll(bits);
}

inline float __fdividef(float a, float b)
{
    return a / b;
}

inline long long __double2ll_rd(double x)
{
    return (long long)sycl::floor(x);
}

template <class T> T atomicAdd(T *sum, T term)
{
    return gpu::Atomic<T>(*sum).fetch_add(term);
}

template <class T> T atomicMax(T *highest, T value)
{
    return gpu::Atomic<T>(*highest).fetch_max(value);
}

/* ---- Our own */

namespace gpu {

constexpr int max_blocks = 16;

template <class T> T shuffle_xor(T value, int lane_mask)
{
    return sycl::permute_group_by_xor(sub_group(), value, lane_mask);
}

template <class T> T shuffle_from(T value, int lane)
{
    return sycl::select_from_group(sub_group(), value, lane & (warp_size - 1));
}

template <class T> T shuffle_up(T value, int distance)
{
    const int lane = (int)sub_group().get_local_linear_id();

    return shuffle_from(value, lane >= distance ? lane - distance : lane);
}

inline unsigned ballot(bool condition)
{
    unsigned bits = 0;

    sycl::ext::oneapi::group_ballot(sub_group(), condition).extract_bits(bits);
    return bits;
}

inline bool any_in_warp(bool condition)
{
    return sycl::any_of_group(sub_group(), condition);
}

inline void sync_warp()
{
    sycl::group_barrier(sub_group());
}

template <class T> T *shared_memory()
{
    return static_cast<T *>(sycl::ext::oneapi::experimental::get_work_group_scratch_memory());
}

inline void add_doubles_atomically(double *sum, double term)
{
    atomicAdd(sum, term);
}

/* SYCL promises nothing of the accuracy of its `native` estimates, so these are the full ones. */
inline float rsqrt_estimate(float x)
{
    return sycl::rsqrt(x);
}

inline double rsqrt_estimate(double x, double /* spare */)
{
    return sycl::rsqrt(x);
}

/* Only a cooperative kernel calls these two, and launch_sycl.cuh starts none. */
void sync_grid();
int64_t nanoseconds();

} // namespace gpu
