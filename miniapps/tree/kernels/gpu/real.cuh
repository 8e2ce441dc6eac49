/* The number type and the reciprocal square root that terms.inc asks for, on a GPU. */
#pragma once

#include "gpu/for_each.h"

typedef float Real;

DEVICE_INLINE float inverse_root(float x)
{
    return gpu::rsqrt_estimate(x);
}
