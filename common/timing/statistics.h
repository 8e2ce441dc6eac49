/* The median of timing samples, and how well it is known. */
#pragma once

typedef struct {
    double median;
    double low; /* a distribution-free 95% interval; NaN below six samples, where there is none */
    double high;
} Estimate;

Estimate statistics_estimate(const double *samples, int count);
