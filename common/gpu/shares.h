/* How many indices of a loop each side gets. Arithmetic alone; hybrid.c does the measuring. */
#pragma once

#include "base/inline.h"

/* A side takes `start + count * each` seconds. */
typedef struct {
    double start;
    double each;
} Pace;

/* The last of the sides gets `last_share`, and the others equal parts of the rest. */
void shares_fixed(int64_t count, int sides, double last_share, Range *parts);

/* All sides that can help end together. Side 0 gets everything unless that saves over `worthwhile`
 * seconds. */
void shares_by_pace(int64_t count, int sides, const Pace *paces, double worthwhile, Range *parts);
