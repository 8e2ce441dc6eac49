#include "verify/perturb.h"

#include <math.h>
#include <string.h>

/* The next double up or down, as a hash of its bits decides. */
static double neighbour_of(double value)
{
    uint64_t bits = 0;

    memcpy(&bits, &value, sizeof bits);
    return nextafter(value, (bits * 0x9E3779B97F4A7C15U) >> 63 ? INFINITY : -INFINITY);
}

void perturb(Perturbation perturbation, double *values, int64_t count)
{
    if (perturbation == PERTURB_NONE) {
        return;
    }
#pragma omp parallel for if (count > 4096)
    for (int64_t k = 0; k < count; k++) {
        if (values[k] != 0) {
            values[k] = perturbation == PERTURB_FLOAT ? (float)values[k] : neighbour_of(values[k]);
        }
    }
}
