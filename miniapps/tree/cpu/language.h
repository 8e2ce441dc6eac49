/* What the shared steps and walks ask of their back end. */
#pragma once

#include <stdint.h>

#define STEP static inline

/* These return the value before. */
STEP int count_up(int *counter, int term)
{
    return __atomic_fetch_add(counter, term, __ATOMIC_RELAXED);
}

STEP int64_t count_up_long(int64_t *counter, int64_t term)
{
    return __atomic_fetch_add(counter, term, __ATOMIC_RELAXED);
}
