/* Dense linear algebra on a device: cuBLAS and cuSOLVER, or BLAS and LAPACK. */
#pragma once

#include "gpu/device.h"

#ifdef __cplusplus
extern "C" {
#endif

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

static inline Matrix matrix_part(Matrix whole, Range rows, Range columns)
{
    return matrix_rows(matrix_columns(whole, columns), rows);
}

/* Without the gaps between columns. */
static inline size_t matrix_bytes(Matrix matrix)
{
    return (size_t)(matrix.rows * matrix.columns * matrix.words) * sizeof(double);
}

/* A bit for each factor. */
typedef enum { AS_IT_IS, ADJOINT, SECOND_ADJOINT, BOTH_ADJOINT } MatrixForm;
typedef enum { TRIANGLE_UPPER, TRIANGLE_LOWER } Triangle;

/* C = alpha A B + beta C, or the same with the adjoint of A, of B, or of both.
 * With beta = 0, C is not read. */
void dense_multiply(Device *device, double alpha, MatrixForm form, Matrix a, Matrix b, double beta,
                    Matrix c);

/* One triangle of the real C = alpha A A^T + beta C, or with ADJOINT of A^T A. The other is left
 * alone. */
void dense_gram(Device *device, double alpha, MatrixForm form, Matrix a, double beta,
                Triangle triangle, Matrix c);

/* Between any two of device and host memory. The first is on the compute stream. */
void dense_copy(Device *device, Matrix to, Matrix from);
void dense_copy_on(Device *device, Stream stream, Matrix to, Matrix from);

/* Sets the real parts of the diagonal from host memory. Waits. */
void dense_set_diagonal(Device *device, Matrix a, const double *diagonal);

/* The rest read the upper triangle of a Hermitian matrix, and wait. They return false if the
 * matrix has no such decomposition, or if the device has failed. */

/* Replaces A by its eigenvectors. The eigenvalues go to host memory, in rising order. */
bool dense_eigen(Device *device, Matrix a, double *eigenvalues);

/* With A = U^H U, replaces the upper triangle of A by U. */
bool dense_cholesky(Device *device, Matrix a);

/* That, and then queues the replacement of B by U^-1 B. */
bool dense_cholesky_solve(Device *device, Matrix a, Matrix b);

#ifdef __cplusplus
}
#endif
