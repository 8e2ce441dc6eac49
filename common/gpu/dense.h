/* Dense linear algebra on a device: cuBLAS and cuSOLVER, oneMKL, or BLAS and LAPACK. */
#pragma once

#include "gpu/device.h"

BEGIN_C_DECLARATIONS

/* The part of cuSOLVER's workspace that does not grow with the matrix, for plans of memory. */
#define SOLVER_FIXED_BYTES 4e6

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
    return (Matrix){
        .data = data, .rows = rows, .columns = columns, .stride = larger(rows, 1), .words = words};
}

static inline Matrix matrix_rows(Matrix whole, Range rows)
{
    return (Matrix){.data = whole.data + rows.first * whole.words,
                    .rows = rows.count,
                    .columns = whole.columns,
                    .stride = whole.stride,
                    .words = whole.words};
}

static inline Matrix matrix_columns(Matrix whole, Range columns)
{
    return (Matrix){.data = whole.data + columns.first * whole.stride * whole.words,
                    .rows = whole.rows,
                    .columns = columns.count,
                    .stride = whole.stride,
                    .words = whole.words};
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

/* Which factors of a product are transposed. A complex one is conjugated too. */
typedef enum { NO_TRANSPOSE, TRANSPOSE_A, TRANSPOSE_B, TRANSPOSE_BOTH } Transpose;
typedef enum { TRIANGLE_UPPER, TRIANGLE_LOWER } Triangle;

/* GEMM: C = alpha op(A) op(B) + beta C. With beta = 0, C is not read. */
void dense_gemm(Device *device, double alpha, Transpose form, Matrix a, Matrix b, double beta,
                Matrix c);

/* SYRK: one triangle of the real C = alpha A A^T + beta C, or of A^T A with TRANSPOSE_A. The
 * other triangle is left alone. */
void dense_syrk(Device *device, double alpha, Transpose form, Matrix a, double beta,
                Triangle triangle, Matrix c);

/* Copies a matrix between any two of device and host memory. The first uses the compute stream. */
void dense_copy(Device *device, Matrix to, Matrix from);
void dense_copy_on(Device *device, Stream stream, Matrix to, Matrix from);

/* Sets the real parts of the diagonal from host memory. Waits. */
void dense_set_diagonal(Device *device, Matrix a, const double *diagonal);

/* The rest read the upper triangle of a Hermitian matrix, and wait. They return false if the
 * matrix has no such decomposition, or if the device has failed. */

/* Replaces A by its eigenvectors. The eigenvalues go to host memory, in rising order. */
bool dense_eigen(Device *device, Matrix a, double *eigenvalues);

/* POTRF: with A = U^H U, replaces the upper triangle of A by U. */
bool dense_cholesky(Device *device, Matrix a);

/* POTRF, and then a queued TRSM that replaces B by U^-1 B. */
bool dense_cholesky_solve(Device *device, Matrix a, Matrix b);

END_C_DECLARATIONS
