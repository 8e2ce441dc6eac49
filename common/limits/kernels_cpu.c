#include "limits/kernels.h"

#include "base/simd.h"

/* An ordinary store first reads the cache line that it overwrites: three transfers for two. */
static void copy_plain(Device *device, double *to, const double *from, int64_t count)
{
    (void)device;
#pragma omp parallel for simd
    for (int64_t i = 0; i < count; i++) {
        to[i] = from[i];
    }
}

/* The C library's copy streams large arrays past the cache. */
static void copy_tuned(Device *device, double *to, const double *from, int64_t count)
{
    device_copy(device, STREAM_COMPUTE, to, from, (size_t)count * sizeof *to);
}

#define DEFINE_FMA_VECTOR(name, Real, Vector, LANES)              \
    static void name(double *sums, int64_t first, Real a, Real b) \
    {                                                             \
        Vector start;                                             \
        Vector x[FMA_CHAINS];                                     \
        for (int lane = 0; lane < (LANES); lane++) {              \
            start[lane] = (Real)fma_start(first + lane, 0);       \
        }                                                         \
        UNROLL                                                    \
        for (int chain = 0; chain < FMA_CHAINS; chain++) {        \
            x[chain] = start + (Real)chain;                       \
        }                                                         \
        for (int step = 0; step < FMA_STEPS; step++) {            \
            UNROLL                                                \
            for (int chain = 0; chain < FMA_CHAINS; chain++) {    \
                x[chain] = a * x[chain] + b;                      \
            }                                                     \
        }                                                         \
        UNROLL                                                    \
        for (int chain = 1; chain < FMA_CHAINS; chain++) {        \
            x[0] += x[chain];                                     \
        }                                                         \
        const Vector sum = x[0];                                  \
        for (int lane = 0; lane < (LANES); lane++) {              \
            sums[first + lane] = sum[lane];                       \
        }                                                         \
    }

DEFINE_FMA_VECTOR(fma_doubles, double, Doubles, DOUBLE_LANES)
DEFINE_FMA_VECTOR(fma_floats, float, Floats, FLOAT_LANES)

static void fma64(Device *device, double *sums, int64_t count, double a, double b)
{
    (void)device;
#pragma omp parallel for
    for (int64_t first = 0; first < count; first += DOUBLE_LANES) {
        fma_doubles(sums, first, a, b);
    }
}

static void fma32(Device *device, double *sums, int64_t count, double a, double b)
{
    (void)device;
#pragma omp parallel for
    for (int64_t first = 0; first < count; first += FLOAT_LANES) {
        fma_floats(sums, first, (float)a, (float)b);
    }
}

/* On the CPU, a launch is the start and end of a parallel region. */
static void tick(Device *device, double *counter, bool first)
{
    (void)device;
#pragma omp parallel
#pragma omp single nowait
    *counter = first ? 1 : *counter + 1;
}

const ProbeKernels probe_kernels_cpu_plain = {
    .copy = copy_plain, .fma64 = fma64, .fma32 = fma32, .tick = tick};
const ProbeKernels probe_kernels_cpu_tuned = {
    .copy = copy_tuned, .fma64 = fma64, .fma32 = fma32, .tick = tick};
