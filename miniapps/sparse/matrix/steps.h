/* The bookkeeping is a series of steps, each a function of one item. A CPU runs a step as a
 * parallel loop, and a GPU with a thread, or a warp, for each item. This file hides the difference.
 */
#pragma once

#include "matrix/format.h"

#include <math.h>
#include <stddef.h>

#ifdef GPU_SOURCE
#include "gpu/portability.cuh"

#define STEP static __device__ inline
#define SUM_LOOP(sum) _Pragma("unroll 4")
#define READ_ONLY(pointer) __ldg(pointer) /* so that loads may pass stores */

/* That share an item of a wide step. */
enum { LANES = gpu::warp_size };

STEP double sum_over_lanes(double term)
{
    return gpu::warp_sum(term);
}

/* The lanes that want one get consecutive places from `*next`, which all of them advance. */
STEP int64_t claim_place(int64_t *next, bool wanted)
{
    const unsigned votes = gpu::vote(wanted);
    const int64_t place = *next + __popc(votes & ((1U << threadIdx.x % LANES) - 1));

    *next += __popc(votes);
    return place;
}

STEP void count_up(int64_t *counter, int64_t term)
{
    gpu::atomic_add(counter, term);
}
#else
#define STEP static inline
#define PRAGMA(text) _Pragma(#text)
/* NOLINTNEXTLINE(bugprone-macro-parentheses): OpenMP takes a bare name */
#define SUM_LOOP(sum) PRAGMA(omp simd reduction(+ : sum))
#define READ_ONLY(pointer) (*(pointer))

enum { LANES = 1 };

STEP double sum_over_lanes(double term)
{
    return term;
}

STEP int64_t claim_place(int64_t *next, bool wanted)
{
    return (*next += wanted) - wanted;
}

STEP void count_up(int64_t *counter, int64_t term)
{
    __atomic_fetch_add(counter, term, __ATOMIC_RELAXED);
}
#endif
