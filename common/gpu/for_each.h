/* The element-wise loop: work that is written once, as a function of an index, and runs on any
 * back end. The CPU runs it as an OpenMP loop, and a GPU as a kernel with a thread for each
 * index.
 *
 *   DEVICE_INLINE void axpy(const AxpyArgs *args, int64_t i) { args->y[i] += ... }
 *   DEFINE_FOR_EACH(axpy, AxpyArgs)
 *
 *   FOR_EACH(device, axpy, count, &(AxpyArgs){.a = 2, .x = x, .y = y});
 *
 * The first two lines go in a header under kernels/. One .cu file of the mini-app defines
 * INSTANTIATE_KERNELS and then includes that header, which makes the GPU's kernels. */
#pragma once

#include "build_info.h"
#include "gpu/device.h"

/* Queues `function(args, i)` for every i below `count`, on the compute stream. The last argument
 * points to the function's own arguments, which are copied. */
#define FOR_EACH(device, function, count, ...) function##_for_each(device, count, __VA_ARGS__)

/* The same for `function(args, row, column)`. The CPU vectorises over the columns, and does what
 * depends on the row alone only once. */
#define FOR_EACH_2D(device, function, rows, columns, ...) \
    function##_for_each(device, rows, columns, __VA_ARGS__)

/* Queues the reduction of `function(args, i)` over every i below `count`, into device memory. */
#define REDUCE(device, function, count, result, ...) \
    function##_reduce(device, count, result, __VA_ARGS__)

/* NOLINTBEGIN(bugprone-macro-parentheses): the arguments are types and names. */

#define DEFINE_FOR_EACH(function, Args)                                \
    C_LINKAGE void function##_on_gpu(Device *, int64_t, const Args *); \
    LOOP(function, Args)

#define DEFINE_FOR_EACH_2D(function, Args)                                      \
    C_LINKAGE void function##_on_gpu(Device *, int64_t, int64_t, const Args *); \
    LOOP_2D(function, Args)

/* For `function(args, i, lane)`, where LANES threads share each index: a warp on a GPU, and one
 * thread on the CPU. Such indices differ in cost, so the CPU schedules them dynamically. */
#define DEFINE_FOR_EACH_WARP(function, Args)                           \
    C_LINKAGE void function##_on_gpu(Device *, int64_t, const Args *); \
    LOOP_BY_WARPS(function, Args)

/* `combine(a, b)` is associative, and `identity()` returns its neutral element. */
#define DEFINE_REDUCE(function, Args, Type, combine, identity)                 \
    C_LINKAGE void function##_on_gpu(Device *, int64_t, Type *, const Args *); \
    REDUCTION(function, Args, Type, combine, identity)

/* NOLINTEND(bugprone-macro-parentheses) */

#ifdef GPU_SOURCE
#include "gpu/for_each_gpu.cuh"
#else
#include "gpu/for_each_cpu.h"
#endif
