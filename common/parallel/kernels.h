/* The one element-wise loop that a transport needs. */
#pragma once

#include "gpu/for_each.h"

typedef struct {
    double *sums;
    const double *terms;
} AddArgs;

DEVICE_INLINE void add_term(const AddArgs *args, int64_t i)
{
    args->sums[i] += args->terms[i];
}
DEFINE_FOR_EACH(add_term, AddArgs)
