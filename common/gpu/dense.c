#include "gpu/dense.h"

#include "gpu/backend.h"

#include <limits.h>

/* BLAS counts in 32 bits. */
static bool usable(Device *device, Matrix matrix)
{
    if (matrix.stride > INT_MAX || matrix.columns > INT_MAX) {
        device_fail(device, "a matrix of %lld by %lld is too large for BLAS; use more ranks",
                    (long long)matrix.stride, (long long)matrix.columns);
    }
    return !device->failed;
}

void dense_gemm(Device *device, double alpha, Transpose form, Matrix a, Matrix b, double beta,
                Matrix c)
{
    if (usable(device, a) && usable(device, b) && usable(device, c) && c.rows * c.columns > 0) {
        device->operations->dense->gemm(device, alpha, form, a, b, beta, c);
    }
}

void dense_syrk(Device *device, double alpha, Transpose form, Matrix a, double beta,
                Triangle triangle, Matrix c)
{
    if (usable(device, a) && usable(device, c) && c.rows > 0) {
        device->operations->dense->syrk(device, alpha, form, a, beta, triangle, c);
    }
}

void dense_copy(Device *device, Matrix to, Matrix from)
{
    dense_copy_on(device, STREAM_COMPUTE, to, from);
}

void dense_copy_on(Device *device, Stream stream, Matrix to, Matrix from)
{
    const size_t element = (size_t)from.words * sizeof(double);

    if (!device->failed && from.rows * from.columns > 0) {
        device->operations->copy_2d(device, stream, to.data, (size_t)to.stride * element, from.data,
                                    (size_t)from.stride * element, (size_t)from.rows * element,
                                    (size_t)from.columns);
    }
}

void dense_set_diagonal(Device *device, Matrix a, const double *diagonal)
{
    dense_copy(device,
               (Matrix){.data = a.data,
                        .rows = 1,
                        .columns = a.columns,
                        .stride = (a.stride + 1) * a.words,
                        .words = 1},
               matrix_at((double *)diagonal, 1, a.columns, 1));
    device_synchronize(device, STREAM_COMPUTE);
}

bool dense_eigen(Device *device, Matrix a, double *eigenvalues)
{
    return usable(device, a) && device->operations->dense->eigen(device, a, eigenvalues) &&
           !device->failed;
}

bool dense_cholesky(Device *device, Matrix a)
{
    return usable(device, a) && device->operations->dense->cholesky(device, a) && !device->failed;
}

bool dense_cholesky_solve(Device *device, Matrix a, Matrix b)
{
    if (!usable(device, b) || !dense_cholesky(device, a)) {
        return false;
    }
    device->operations->dense->trsm(device, a, b);
    return !device->failed;
}
