/* Scan, reduction and sort of arrays in device memory: CUB or oneDPL on a GPU, and OpenMP on the
 * CPU. They are queued on the compute stream. */
#pragma once

#include "gpu/device.h"

BEGIN_C_DECLARATIONS

/* Replaces each item by the sum of those before it. */
void device_exclusive_scan(Device *device, int64_t *items, int64_t count);

/* Adds the terms in an order that is the same from run to run. `total` is in device memory. */
void device_reduce_sum(Device *device, const double *terms, int64_t count, double *total);

/* Double buffers for a sort. The first of each pair holds the input. */
typedef struct {
    uint64_t *keys[2];
    void *values[2];
    size_t value_size; /* 4 or 8 bytes */
} SortBuffers;

/* A stable radix sort of keys that have only their lowest `bits` set. Returns which buffers hold
 * the output. */
int device_sort_pairs(Device *device, int64_t count, int bits, SortBuffers buffers);

END_C_DECLARATIONS
