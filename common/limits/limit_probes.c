/* The four probes whose rates are the limits: copy, FMA in two precisions, and DGEMM. */
#include "limits/probe.h"

#include "base/memory.h"
#include "base/random.h"
#include "gpu/dense.h"

#include <float.h>
#include <math.h>
#include <stdlib.h>

/* ---- Memory bandwidth */

static ProbeShape copy_shape(const ProbeSizes *sizes, int sharers)
{
    const int64_t count = sizes->copy_mib * DOUBLES_PER_MIB / sharers;
    return (ProbeShape){.inputs = count, .outputs = count};
}

static Status copy_run(Probe *probe, Work *work)
{
    const int64_t passes = probe->sizes.copy_passes;

    for (int64_t pass = 0; pass < passes; pass++) {
        probe->kernels->copy(probe->machine->device, probe->output, probe->input,
                             probe->shape.outputs);
    }
    *work = (Work){.bytes = 2.0 * sizeof(double) * (double)probe->shape.outputs * (double)passes};
    return STATUS_OK;
}

static const ProbeKind copy_probe = {
    .name = "copy",
    .reason = "every element equals its source, exactly",
    .shape = copy_shape,
    .run = copy_run,
    .verify = probe_verify_moved,
};

/* ---- Fused multiply-add */

/* Exact in float. The chains grow, so one step too few shows in the result. */
static const double FMA_A = 1 + 0x1p-10;
static const double FMA_B = 0.75;
static const double FMA_FLOPS = 2.0 * FMA_CHAINS * FMA_STEPS;

static ProbeShape fma_shape(const ProbeSizes *sizes, int sharers)
{
    (void)sharers;
    return (ProbeShape){
        .outputs = round_up((int64_t)ceil(1e9 * sizes->fma_gflop / FMA_FLOPS), FMA_GRANULE)};
}

static Status fma64_run(Probe *probe, Work *work)
{
    probe->kernels->fma64(probe->machine->device, probe->output, probe->shape.outputs, FMA_A,
                          FMA_B);
    *work = (Work){.flops = FMA_FLOPS * (double)probe->shape.outputs, .limit = LIMIT_FP64};
    return STATUS_OK;
}

static Status fma32_run(Probe *probe, Work *work)
{
    probe->kernels->fma32(probe->machine->device, probe->output, probe->shape.outputs, FMA_A,
                          FMA_B);
    *work = (Work){.flops = FMA_FLOPS * (double)probe->shape.outputs, .limit = LIMIT_FP32};
    return STATUS_OK;
}

/* After n steps, x = a^n x0 + b (a^n - 1) / (a - 1). */
static Status fma_verify(const Probe *probe, const double *output, Check *check)
{
    const double epsilon = probe->work.limit == LIMIT_FP32 ? FLT_EPSILON : DBL_EPSILON;
    const double growth = pow(FMA_A, FMA_STEPS);

    for (int64_t i = 0; i < probe->shape.outputs; i++) {
        double sum = 0;
        for (int chain = 0; chain < FMA_CHAINS; chain++) {
            sum += growth * fma_start(i, chain) + FMA_B * (growth - 1) / (FMA_A - 1);
        }
        check_compare(check, output[i] / sum, 1, (Tolerance){.relative = FMA_STEPS * epsilon});
    }
    return STATUS_OK;
}

static const char FMA_REASON[] = "every sum against its closed form; one rounding a step";
static const ProbeKind fma64_probe = {.name = "fp64_fma",
                                      .reason = FMA_REASON,
                                      .shape = fma_shape,
                                      .run = fma64_run,
                                      .verify = fma_verify};
static const ProbeKind fma32_probe = {.name = "fp32_fma",
                                      .reason = FMA_REASON,
                                      .shape = fma_shape,
                                      .run = fma32_run,
                                      .verify = fma_verify};

/* ---- DGEMM */

static ProbeShape dgemm_shape(const ProbeSizes *sizes, int sharers)
{
    const int64_t elements = sizes->dgemm_order * sizes->dgemm_order;

    (void)sharers;
    return (ProbeShape){.inputs = 2 * elements, .outputs = elements};
}

static Status dgemm_run(Probe *probe, Work *work)
{
    const int64_t order = probe->sizes.dgemm_order;

    for (int64_t pass = 0; pass < probe->sizes.dgemm_passes; pass++) {
        dense_gemm(probe->machine->device, 1, NO_TRANSPOSE,
                   matrix_at(probe->input, order, order, 1),
                   matrix_at(probe->input + order * order, order, order, 1), 0,
                   matrix_at(probe->output, order, order, 1));
    }
    *work = (Work){.flops = 2 * pow((double)order, 3) * (double)probe->sizes.dgemm_passes,
                   .limit = LIMIT_DGEMM};
    return STATUS_OK;
}

/* y += M x, without BLAS. */
static void add_product(int64_t order, const double *matrix, const double *x, double *y)
{
    for (int64_t column = 0; column < order; column++) {
        for (int64_t row = 0; row < order; row++) {
            y[row] += matrix[column * order + row] * x[column];
        }
    }
}

/* Freivalds's check, C x = A (B x), covers every element. Each side is a sum of order^2 terms
 * below 1, and each of the four sums is within `order` roundings. */
static void compare_projections(int64_t order, const double *a, const double *b, const double *c,
                                Check *check)
{
    double *x = memory_small((size_t)(4 * order), sizeof *x);
    double *bx = x + order;
    double *abx = bx + order;
    double *cx = abx + order;
    const double terms = (double)order * (double)order;

    for (int64_t i = 0; i < order; i++) {
        x[i] = (1 + random_uniforms(0, (uint64_t)i, 1).value[0]) / 2;
    }
    add_product(order, b, x, bx);
    add_product(order, a, bx, abx);
    add_product(order, c, x, cx);
    for (int64_t i = 0; i < order; i++) {
        check_compare(check, cx[i] / terms, abx[i] / terms,
                      (Tolerance){.absolute = 2 * (double)order * DBL_EPSILON});
    }
    free(x);
}

static Status dgemm_verify(const Probe *probe, const double *output, Check *check)
{
    const int64_t order = probe->sizes.dgemm_order;
    const size_t count = (size_t)probe->shape.inputs;
    double *input = memory_large(count, sizeof *input);

    if (input == NULL) {
        return STATUS_CANNOT_RUN;
    }
    const Status status =
        device_copy_now(probe->machine->device, input, probe->input, count * sizeof *input);
    compare_projections(order, input, input + order * order, output, check);
    free(input);
    return status;
}

static const ProbeKind dgemm_probe = {
    .name = "dgemm",
    .reason = "C x against A (B x) for a random x; the rounding bound of four sums",
    .shape = dgemm_shape,
    .run = dgemm_run,
    .verify = dgemm_verify,
};

const ProbeKind *const limit_probes[LIMIT_COUNT] = {
    [LIMIT_MEMORY] = &copy_probe,
    [LIMIT_FP64] = &fma64_probe,
    [LIMIT_FP32] = &fma32_probe,
    [LIMIT_DGEMM] = &dgemm_probe,
};
