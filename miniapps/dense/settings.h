/* The options, and the variants. */
#pragma once

#include "correlation/kernels.h"
#include "harness/app.h"

enum { MOST_POINTS = 256 };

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

/* The state of a job, which belongs to its task. */
typedef struct {
    struct Products *products;
    struct Correlation *correlation;
} DenseState;

extern const Variant product_variants[], correlation_variants[];
extern const Workload task_correlation, task_rpa, task_mp2, task_pdgemm, task_pdsyrk;

static inline const DenseVariant *variant_of(const Job *job)
{
    return job->variant->kernels;
}
