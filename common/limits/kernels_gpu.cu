#include "limits/kernels.h"

#include "gpu/portability.cuh"

namespace {

template <class Word> __global__ void copy_words(Word *to, const Word *from, int64_t count)
{
    const int64_t i = gpu::thread_in_grid();

    if (i < count) {
        to[i] = from[i];
    }
}

void copy_plain(Device *device, double *to, const double *from, int64_t count)
{
    gpu::launch_each(device, "copy", copy_words<double>, count, to, from, count);
}

/* Sixteen bytes a thread double the bytes in flight, which is what bandwidth needs. */
void copy_tuned(Device *device, double *to, const double *from, int64_t count)
{
    const int64_t pairs = count / 2;

    gpu::launch_each(device, "copy", copy_words<double2>, pairs, (double2 *)to,
                     (const double2 *)from, pairs);
    copy_plain(device, to + 2 * pairs, from + 2 * pairs, count % 2);
}

template <class Real> __global__ void fma_chains(double *sums, int64_t count, Real a, Real b)
{
    const int64_t i = gpu::thread_in_grid();
    Real x[FMA_CHAINS];
    Real sum = 0;

    for (int chain = 0; chain < FMA_CHAINS; chain++) {
        x[chain] = (Real)fma_start(i, chain);
    }
    /* The loop's own instructions take issue slots from the FMAs, so there are few of them. */
#pragma unroll 64
    for (int step = 0; step < FMA_STEPS; step++) {
        for (int chain = 0; chain < FMA_CHAINS; chain++) {
            x[chain] = a * x[chain] + b;
        }
    }
    for (int chain = 0; chain < FMA_CHAINS; chain++) {
        sum += x[chain];
    }
    if (i < count) {
        sums[i] = sum;
    }
}

template <class Real>
void launch_fma(Device *device, double *sums, int64_t count, double a, double b)
{
    gpu::launch_each(device, "fma", fma_chains<Real>, count, sums, count, (Real)a, (Real)b);
}

__global__ void count_up(double *counter, bool first)
{
    *counter = first ? 1 : *counter + 1;
}

void tick(Device *device, double *counter, bool first)
{
    gpu::launch(device, "tick", count_up, 1, 1, counter, first);
}

} // namespace

HOST_TABLE(ProbeKernels, probe_kernels_gpu_plain) = {
    .copy = copy_plain, .fma64 = launch_fma<double>, .fma32 = launch_fma<float>, .tick = tick};
HOST_TABLE(ProbeKernels, probe_kernels_gpu_tuned) = {
    .copy = copy_tuned, .fma64 = launch_fma<double>, .fma32 = launch_fma<float>, .tick = tick};
