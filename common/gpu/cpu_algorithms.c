/* Scan, reduction and sort on the CPU. */
#include "gpu/backend.h"

#include "base/memory.h"

#include <omp.h>
#include <stdlib.h>
#include <string.h>

enum { DIGIT_BITS = 9, DIGITS = 1 << DIGIT_BITS, MIN_THREADED_KEYS = 1 << 14 };

static void exclusive_scan(Device *device, int64_t *items, int64_t count)
{
    (void)device;
    for (int64_t k = 0, before = 0; k < count; k++) {
        before += items[k];
        items[k] = before - items[k];
    }
}

static void reduce_sum(Device *device, const double *terms, int64_t count, double *total)
{
    long double sum = 0;

    (void)device;
    for (int64_t k = 0; k < count; k++) {
        sum += terms[k];
    }
    *total = (double)sum;
}

/* One pass of the radix sort. Each thread makes a histogram of its own range of the keys; a scan
 * over all histograms, digit by digit, then tells it where to put them. */
static void sort_by_digit(int64_t count, int shift, SortBuffers buffers, int from)
{
    int64_t(*next)[DIGITS] = memory_small((size_t)omp_get_max_threads(), sizeof *next);

#pragma omp parallel if (count >= MIN_THREADED_KEYS)
    {
        const int threads = omp_get_num_threads();
        const Range part = range_part(count, threads, omp_get_thread_num());
        const uint64_t *keys = buffers.keys[from];
        const char *values = buffers.values[from];
        char *sorted_values = buffers.values[!from];
        int64_t *own = next[omp_get_thread_num()];

        for (int64_t k = part.first; k < part.first + part.count; k++) {
            own[keys[k] >> shift & (DIGITS - 1)]++;
        }
#pragma omp barrier
#pragma omp single
        for (int64_t bin = 0, before = 0; bin < (int64_t)threads * DIGITS; bin++) {
            int64_t *entry = &next[bin % threads][bin / threads];
            before += *entry;
            *entry = before - *entry;
        }
        for (int64_t k = part.first; k < part.first + part.count; k++) {
            const int64_t place = own[keys[k] >> shift & (DIGITS - 1)]++;
            buffers.keys[!from][place] = keys[k];
            if (buffers.value_size == 4) {
                memcpy(sorted_values + 4 * place, values + 4 * k, 4);
            } else {
                memcpy(sorted_values + 8 * place, values + 8 * k, 8);
            }
        }
    }
    free(next);
}

static int sort_pairs(Device *device, int64_t count, int bits, SortBuffers buffers)
{
    int from = 0;

    (void)device;
    for (int shift = 0; shift < bits; shift += DIGIT_BITS, from = !from) {
        sort_by_digit(count, shift, buffers, from);
    }
    return from;
}

const AlgorithmOperations cpu_algorithms = {
    .exclusive_scan = exclusive_scan, .reduce_sum = reduce_sum, .sort_pairs = sort_pairs};
