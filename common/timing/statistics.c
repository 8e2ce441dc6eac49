#include "timing/statistics.h"

#include "base/memory.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

static int compare_doubles(const void *left, const void *right)
{
    const double a = *(const double *)left;
    const double b = *(const double *)right;
    return (a > b) - (a < b);
}

/* The number of samples below the true median is binomial. Returns the largest k for which "fewer
 * than k" has a chance of at most 2.5%: the k-th sample from each end then bounds the interval. */
static int interval_rank(int count)
{
    double tail = 0;

    for (int k = 0;; k++) {
        tail += exp(lgamma(count + 1) - lgamma(k + 1) - lgamma(count - k + 1) - count * log(2));
        if (tail > 0.025) {
            return k;
        }
    }
}

Estimate statistics_estimate(const double *samples, int count)
{
    Estimate estimate = {.median = NAN, .low = NAN, .high = NAN};

    if (count == 0) {
        return estimate;
    }
    double *sorted = memory_small((size_t)count, sizeof *sorted);
    memcpy(sorted, samples, (size_t)count * sizeof *sorted);
    qsort(sorted, (size_t)count, sizeof *sorted, compare_doubles);

    const int rank = interval_rank(count);
    estimate.median = (sorted[(count - 1) / 2] + sorted[count / 2]) / 2;
    if (rank > 0) {
        estimate.low = sorted[rank - 1];
        estimate.high = sorted[count - rank];
    }
    free(sorted);
    return estimate;
}
