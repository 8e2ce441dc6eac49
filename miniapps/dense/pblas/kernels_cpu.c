#include "pblas/kernels.h"

/* Below this many elements, starting the threads costs more than they save. */
enum { THREADED_ELEMENTS = 1 << 16 };

static void pick(Device *device, bool packing, Matrix packed, Matrix spread, Picks rows,
                 Picks columns)
{
    (void)device;
#pragma omp parallel for if (packed.rows * packed.columns >= THREADED_ELEMENTS)
    for (int64_t j = 0; j < packed.columns; j++) {
        double *near = packed.data + j * packed.stride;
        double *far = spread.data + picked(columns, j) * spread.stride;
        for (int64_t i = 0; i < packed.rows; i++) {
            if (packing) {
                near[i] = far[picked(rows, i)];
            } else {
                far[picked(rows, i)] = near[i];
            }
        }
    }
}

static void merge(Device *device, const Patch *patch, Matrix product, double beta, Matrix c)
{
    (void)device;
#pragma omp parallel for if (c.rows * c.columns >= THREADED_ELEMENTS)
    for (int64_t j = 0; j < c.columns; j++) {
        const Range rows = patch_rows(patch, j);
        for (int64_t i = rows.first; i < rows.first + rows.count; i++) {
            merge_one(product.data[i + j * product.stride], beta, &c.data[i + j * c.stride]);
        }
    }
}

const PblasKernels pblas_cpu_kernels = {pick, merge};
