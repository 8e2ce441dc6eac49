/* The options, and the variants. */
#pragma once

#include "dense/verify/checks.h"
#include "harness/app.h"

typedef struct {
    char *tensor;
    int64_t auxiliary, occupied, virtuals;
    int64_t points;
    NumberList frequencies;
    int64_t seed;

    NumberList size, blocks, grid;
    int transpose; /* a bit for A, and the next for B */
    int triangle;
    double alpha, beta;
    int resident; /* 0 or 1 */
    double device_memory;
    int64_t panel;
} DenseSettings;

typedef enum { METHOD_SCALAPACK, METHOD_PLAIN, METHOD_TUNED } Method;

/* What a Variant points to. */
typedef struct {
    Method method;
    const EnergyKernels *kernels;
} DenseVariant;

/* Only the task's own member is used. */
typedef struct {
    Products products;
    Correlation correlation;
} DenseState;

DEFINE_JOB_ACCESSORS(DenseSettings, DenseState)

extern const Variant product_variants[], correlation_variants[];
extern const Workload task_correlation, task_rpa, task_mp2, task_pdgemm, task_pdsyrk;

static inline const DenseVariant *variant_of(const Job *job)
{
    return job->variant->kernels;
}
