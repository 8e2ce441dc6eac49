/* The kernels behind the probes, for the CPU and for the GPU. */
#pragma once

#include "gpu/device.h"

/* Each output of the FMA probe is the sum of FMA_CHAINS independent recurrences x <- a x + b, of
 * FMA_STEPS steps each. Twelve chains hide the latency and still fit in AVX2's 16 registers. */
enum { FMA_CHAINS = 12, FMA_STEPS = 4096 };

/* Outputs come in multiples of this, so that no vector is part full. */
enum { FMA_GRANULE = 16 };

SHARED_INLINE int fma_start(int64_t output, int chain)
{
    return (int)(output % 1021) + chain;
}

typedef struct {
    void (*copy)(Device *, double *to, const double *from, int64_t count);
    void (*fma64)(Device *, double *sums, int64_t count, double a, double b);
    void (*fma32)(Device *, double *sums, int64_t count, double a, double b);

    /* The least that can be launched: sets *counter to 1 at first, then adds 1. */
    void (*tick)(Device *, double *counter, bool first);
} ProbeKernels;

C_LINKAGE const ProbeKernels probe_kernels_cpu_plain;
C_LINKAGE const ProbeKernels probe_kernels_cpu_tuned;
C_LINKAGE const ProbeKernels probe_kernels_gpu_plain;
C_LINKAGE const ProbeKernels probe_kernels_gpu_tuned;
