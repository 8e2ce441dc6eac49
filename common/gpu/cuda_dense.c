/* Dense products through cuBLAS, or hipBLAS. */
#include "gpu/cuda_libraries.h"

#include <math.h>

#if GPU_IS_NVIDIA
#include <cublas_v2.h>
#define LIBRARY "cuBLAS"
#else
#include <hipblas/hipblas.h>
#define LIBRARY "hipBLAS"
#define cublasHandle_t hipblasHandle_t
#define cublasStatus_t hipblasStatus_t
#define cublasOperation_t hipblasOperation_t
#define cublasCreate hipblasCreate
#define cublasDestroy hipblasDestroy
#define cublasSetStream hipblasSetStream
#define cublasDgemm hipblasDgemm
#define cublasZgemm hipblasZgemm
#define cublasDsyrk hipblasDsyrk
#define cublasDasum hipblasDasum
#define cublasDtrsm hipblasDtrsm
#define cublasZtrsm hipblasZtrsm
#define CUBLAS_STATUS_SUCCESS HIPBLAS_STATUS_SUCCESS
#define CUBLAS_OP_N HIPBLAS_OP_N
#define CUBLAS_OP_T HIPBLAS_OP_T
#define CUBLAS_OP_C HIPBLAS_OP_C
#define CUBLAS_FILL_MODE_UPPER HIPBLAS_FILL_MODE_UPPER
#define CUBLAS_FILL_MODE_LOWER HIPBLAS_FILL_MODE_LOWER
#define CUBLAS_SIDE_LEFT HIPBLAS_SIDE_LEFT
#define CUBLAS_DIAG_NON_UNIT HIPBLAS_DIAG_NON_UNIT
#define cublasGetStatusString hipblasStatusToString
#endif

/* Every release of either library lays a complex number out like this, under changing names. */
typedef struct __attribute__((aligned(16))) {
    double real, imaginary;
} Complex;

#define COMPLEX(real) ((const void *)&(Complex){real, 0})

void cuda_blas_load(Device *device)
{
    LOAD_LIBRARY(device, "cublas", CUBLAS_VER_MAJOR);
}

static void check_blas(Device *device, cublasStatus_t status, const char *what)
{
    if (status != CUBLAS_STATUS_SUCCESS) {
        device_fail(device, LIBRARY ": %s: %s", what, DYNAMIC(cublasGetStatusString)(status));
    }
}

static cublasHandle_t blas_of(Device *device)
{
    Runtime *runtime = cuda_make_current(device);

    if (runtime->blas == NULL) {
        cublasHandle_t blas = NULL;
        check_blas(device, DYNAMIC(cublasCreate)(&blas), "starting");
        check_blas(device, DYNAMIC(cublasSetStream)(blas, runtime->streams[STREAM_COMPUTE]),
                   "stream");
        runtime->blas = blas;
    }
    return runtime->blas;
}

void cuda_blas_close(Device *device)
{
    const Runtime *runtime = cuda_make_current(device);

    if (runtime->blas != NULL) {
        check_blas(device, DYNAMIC(cublasDestroy)(runtime->blas), "closing");
    }
}

static void gemm(Device *device, double alpha, Transpose form, Matrix a, Matrix b, double beta,
                 Matrix c)
{
    cublasHandle_t blas = blas_of(device);
    const cublasOperation_t operation = form & TRANSPOSE_A ? CUBLAS_OP_C : CUBLAS_OP_N;
    const cublasOperation_t second = form & TRANSPOSE_B ? CUBLAS_OP_C : CUBLAS_OP_N;
    const int depth = (int)(form & TRANSPOSE_A ? a.rows : a.columns);

    check_blas(device,
               c.words == 2
                   ? DYNAMIC(cublasZgemm)(blas, operation, second, (int)c.rows, (int)c.columns,
                                          depth, COMPLEX(alpha), (void *)a.data, (int)a.stride,
                                          (void *)b.data, (int)b.stride, COMPLEX(beta),
                                          (void *)c.data, (int)c.stride)
                   : DYNAMIC(cublasDgemm)(blas, operation, second, (int)c.rows, (int)c.columns,
                                          depth, &alpha, a.data, (int)a.stride, b.data,
                                          (int)b.stride, &beta, c.data, (int)c.stride),
               "gemm");
}

static void syrk(Device *device, double alpha, Transpose form, Matrix a, double beta,
                 Triangle triangle, Matrix c)
{
    check_blas(device,
               DYNAMIC(cublasDsyrk)(blas_of(device),
                                    triangle == TRIANGLE_UPPER ? CUBLAS_FILL_MODE_UPPER
                                                               : CUBLAS_FILL_MODE_LOWER,
                                    form == TRANSPOSE_A ? CUBLAS_OP_T : CUBLAS_OP_N, (int)c.rows,
                                    (int)(form == TRANSPOSE_A ? a.rows : a.columns), &alpha, a.data,
                                    (int)a.stride, &beta, c.data, (int)c.stride),
               "syrk");
}

static double asum(Device *device, const double *x, int count)
{
    double sum = NAN;

    check_blas(device, DYNAMIC(cublasDasum)(blas_of(device), count, x, 1, &sum), "dasum");
    return sum;
}

static void trsm(Device *device, Matrix a, Matrix b)
{
    cublasHandle_t blas = blas_of(device);

    check_blas(
        device,
        a.words == 2
            ? DYNAMIC(cublasZtrsm)(blas, CUBLAS_SIDE_LEFT, CUBLAS_FILL_MODE_UPPER, CUBLAS_OP_N,
                                   CUBLAS_DIAG_NON_UNIT, (int)b.rows, (int)b.columns, COMPLEX(1),
                                   (void *)a.data, (int)a.stride, (void *)b.data, (int)b.stride)
            : DYNAMIC(cublasDtrsm)(blas, CUBLAS_SIDE_LEFT, CUBLAS_FILL_MODE_UPPER, CUBLAS_OP_N,
                                   CUBLAS_DIAG_NON_UNIT, (int)b.rows, (int)b.columns, &(double){1},
                                   a.data, (int)a.stride, b.data, (int)b.stride),
        "trsm");
}

const DenseOperations gpu_dense = {.gemm = gemm,
                                   .syrk = syrk,
                                   .asum = asum,
                                   .eigen = cuda_eigen,
                                   .cholesky = cuda_cholesky,
                                   .trsm = trsm};
