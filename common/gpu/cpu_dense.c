/* Dense linear algebra through BLAS and LAPACK. */
#include "gpu/backend.h"

/* The Fortran interface is the one that every library has. Strings' lengths come last. */
typedef void Gemm(const char *form_a, const char *form_b, const int *m, const int *n, const int *k,
                  const double *alpha, const double *a, const int *lda, const double *b,
                  const int *ldb, const double *beta, double *c, const int *ldc, size_t, size_t);
typedef void Trsm(const char *side, const char *triangle, const char *form, const char *diagonal,
                  const int *m, const int *n, const double *alpha, const double *a, const int *lda,
                  double *b, const int *ldb, size_t, size_t, size_t, size_t);
typedef void Potrf(const char *triangle, const int *n, double *a, const int *lda, int *info,
                   size_t);

Gemm dgemm_, zgemm_;
Trsm dtrsm_, ztrsm_;
Potrf dpotrf_, zpotrf_;
void dsyrk_(const char *triangle, const char *form, const int *n, const int *k, const double *alpha,
            const double *a, const int *lda, const double *beta, double *c, const int *ldc, size_t,
            size_t);
double dasum_(const int *n, const double *x, const int *stride);
void dsyevd_(const char *job, const char *triangle, const int *n, double *a, const int *lda,
             double *values, double *work, const int *work_size, int *integers,
             const int *integer_size, int *info, size_t, size_t);
void zheevd_(const char *job, const char *triangle, const int *n, double *a, const int *lda,
             double *values, double *work, const int *work_size, double *reals,
             const int *real_size, int *integers, const int *integer_size, int *info, size_t,
             size_t);

static void gemm(Device *device, double alpha, Transpose form, Matrix a, Matrix b, double beta,
                 Matrix c)
{
    const int size[] = {(int)c.rows, (int)c.columns,
                        (int)(form & TRANSPOSE_A ? a.rows : a.columns)};
    const int stride[] = {(int)a.stride, (int)b.stride, (int)c.stride};

    (void)device;
    (c.words == 2 ? zgemm_ : dgemm_)(form & TRANSPOSE_A ? "C" : "N", form & TRANSPOSE_B ? "C" : "N",
                                     &size[0], &size[1], &size[2], (double[]){alpha, 0}, a.data,
                                     &stride[0], b.data, &stride[1], (double[]){beta, 0}, c.data,
                                     &stride[2], 1, 1);
}

static void syrk(Device *device, double alpha, Transpose form, Matrix a, double beta,
                 Triangle triangle, Matrix c)
{
    const int size[] = {(int)c.rows, (int)(form == TRANSPOSE_A ? a.rows : a.columns)};
    const int stride[] = {(int)a.stride, (int)c.stride};

    (void)device;
    dsyrk_(triangle == TRIANGLE_UPPER ? "U" : "L", form == TRANSPOSE_A ? "T" : "N", &size[0],
           &size[1], &alpha, a.data, &stride[0], &beta, c.data, &stride[1], 1, 1);
}

static double asum(Device *device, const double *x, int count)
{
    (void)device;
    return dasum_(&count, x, &(int){1});
}

static bool eigen(Device *device, Matrix a, double *eigenvalues)
{
    enum { MAX_ORDER = 32000, BLOCK = 64 }; /* above it, the workspace outgrows an int */
    const int order = (int)a.rows;
    const int stride = (int)a.stride;
    int info = -1;

    if (order > MAX_ORDER) {
        device_fail(device, "LAPACK cannot diagonalise a matrix of order %d", order);
        return false;
    }
    const int size = 2 * order * (order + BLOCK) + 1;
    const int integer_size = 5 * order + 3;
    double *work = device_allocate(device, MEMORY_DEVICE,
                                   (size_t)size * (a.words == 2 ? 3 : 1) * sizeof(double));
    int *integers = device_allocate(device, MEMORY_DEVICE, (size_t)integer_size * sizeof(int));
    if (!device->failed && a.words == 2) {
        zheevd_("V", "U", &order, a.data, &stride, eigenvalues, work, &size,
                work + 2 * (size_t)size, &size, integers, &integer_size, &info, 1, 1);
    } else if (!device->failed) {
        dsyevd_("V", "U", &order, a.data, &stride, eigenvalues, work, &size, integers,
                &integer_size, &info, 1, 1);
    }
    device_free(device, work);
    device_free(device, integers);
    return info == 0;
}

static bool cholesky(Device *device, Matrix a)
{
    int info = -1;

    (void)device;
    (a.words == 2 ? zpotrf_ : dpotrf_)("U", &(int){(int)a.rows}, a.data, &(int){(int)a.stride},
                                       &info, 1);
    return info == 0;
}

static void trsm(Device *device, Matrix a, Matrix b)
{
    const int size[] = {(int)b.rows, (int)b.columns};
    const int stride[] = {(int)a.stride, (int)b.stride};

    (void)device;
    (a.words == 2 ? ztrsm_ : dtrsm_)("L", "U", "N", "N", &size[0], &size[1], (double[]){1, 0},
                                     a.data, &stride[0], b.data, &stride[1], 1, 1, 1, 1);
}

const DenseOperations cpu_dense = {
    .gemm = gemm, .syrk = syrk, .asum = asum, .eigen = eigen, .cholesky = cholesky, .trsm = trsm};
