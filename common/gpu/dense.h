/* Dense linear algebra on a device: cuBLAS and cuSOLVER, or BLAS and LAPACK. */
#pragma once

#include "gpu/device.h"

/* A view of device memory, column by column. A complex element is two doubles. */
typedef struct {
    double *data;
    int64_t rows;
    int64_t columns;
    int64_t stride; /* elements from one column to the next */
    int words;      /* doubles an element: 1 or 2 */
} Matrix;

static inline Matrix matrix_at(double *data, int64_t rows, int64_t columns, int words)
{
    return (Matrix){data, rows, columns, larger(rows, 1), words};
}

static inline Matrix matrix_rows(Matrix whole, Range rows)
{
    return (Matrix){whole.data + rows.first * whole.words, rows.count, whole.columns, whole.stride,
                    whole.words};
}

static inline Matrix matrix_columns(Matrix whole, Range columns)
{
    return (Matrix){whole.data + columns.first * whole.stride * whole.words, whole.rows,
                    columns.count, whole.stride, whole.words};
}

/* Without the gaps between columns. */
static inline size_t matrix_bytes(Matrix matrix)
{
    return (size_t)(matrix.rows * matrix.columns * matrix.words) * sizeof(double);
}

typedef enum { AS_IT_IS, ADJOINT, SECOND_ADJOINT } MatrixForm;

/* C = alpha A B + beta C, or the same with the adjoint of A, or of B.
 * With beta = 0, C is not read. */
void dense_multiply(Device *device, double alpha, MatrixForm form, Matrix a, Matrix b, double beta,
                    Matrix c);

void dense_copy(Device *device, Matrix to, Matrix from);

/* Sets the real parts of the diagonal from host memory. Waits. */
void dense_set_diagonal(Device *device, Matrix a, const double *diagonal);

/* The rest read the upper triangle of a Hermitian matrix, and wait. They return false if the
 * matrix has no such decomposition, or if the device has failed. */

/* Replaces A by its eigenvectors. The eigenvalues go to host memory, in rising order. */
bool dense_eigen(Device *device, Matrix a, double *eigenvalues);

/* With A = U^H U, replaces B by U^-1 B and the upper triangle of A by U. */
bool dense_cholesky_solve(Device *device, Matrix a, Matrix b);
