/* What the shared steps and walks ask of their back end. */
#pragma once

#include "gpu/portability.cuh"

#define STEP __device__ __forceinline__

typedef float Real;

STEP float inverse_root(float x)
{
    return gpu::rsqrt_estimate(x);
}

/* These return the value before. */
STEP int count_up(int *counter, int term)
{
    return gpu::atomic_add(counter, term);
}

STEP int64_t count_up_long(int64_t *counter, int64_t term)
{
    return gpu::atomic_add(counter, term);
}
