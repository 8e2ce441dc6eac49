/* How many indices of a loop each device gets. Arithmetic alone; hybrid.c does the measuring. */
#pragma once

#include "base/inline.h"

/* A device takes `start + count * each` seconds. */
typedef struct {
    double start;
    double each;
} CostModel;

/* The last of the devices gets `last_share`, and the others equal parts of the rest. */
void shares_fixed(int64_t count, int devices, double last_share, Range *parts);

/* All devices that can help end together. Device 0 gets everything unless that saves over
 * `worthwhile` seconds. */
void shares_by_cost(int64_t count, int devices, const CostModel *costs, double worthwhile,
                    Range *parts);
