/* Dense linear algebra through cuBLAS and cuSOLVER. */
#include "gpu/cuda_runtime_state.h"

#include "base/memory.h"

#include <cublas_v2.h>
#include <cusolverDn.h>
#include <math.h>
#include <stdlib.h>

typedef struct Libraries {
    cublasHandle_t blas;
    cusolverDnHandle_t solver;
    cusolverDnParams_t parameters;
    char *workspace; /* kept, because allocating would wait for the whole card */
    size_t workspace_bytes;
} Libraries;

static void check_blas(Device *device, cublasStatus_t status, const char *what)
{
    if (status != CUBLAS_STATUS_SUCCESS) {
        device_fail(device, "cuBLAS: %s: %s", what, cublasGetStatusString(status));
    }
}

static void check_solver(Device *device, cusolverStatus_t status, const char *what)
{
    if (status != CUSOLVER_STATUS_SUCCESS) {
        device_fail(device, "cuSOLVER: %s: status %d", what, (int)status);
    }
}

static Libraries *with_blas(Device *device)
{
    Runtime *runtime = cuda_make_current(device);

    if (runtime->libraries == NULL) {
        runtime->libraries = memory_small(1, sizeof(Libraries));
        cublasHandle_t *blas = &runtime->libraries->blas;
        check_blas(device, cublasCreate(blas), "starting");
        check_blas(device, cublasSetStream(*blas, runtime->streams[STREAM_COMPUTE]), "stream");
        /* True FP64, whatever the environment asks for: no emulation in narrower types. */
        check_blas(device, cublasSetMathMode(*blas, CUBLAS_DEFAULT_MATH), "math mode");
    }
    return runtime->libraries;
}

static Libraries *with_solver(Device *device)
{
    Libraries *libraries = with_blas(device);

    if (libraries->solver == NULL) {
        check_solver(device, cusolverDnCreate(&libraries->solver), "starting");
        check_solver(device, cusolverDnCreateParams(&libraries->parameters), "starting");
        check_solver(device, cusolverDnSetStream(libraries->solver, device_native_stream(device)),
                     "stream");
    }
    return libraries;
}

void cuda_dense_close(Device *device)
{
    Libraries *libraries = cuda_make_current(device)->libraries;

    if (libraries != NULL && libraries->solver != NULL) {
        check_solver(device, cusolverDnDestroyParams(libraries->parameters), "closing");
        check_solver(device, cusolverDnDestroy(libraries->solver), "closing");
    }
    if (libraries != NULL && libraries->blas != NULL) {
        check_blas(device, cublasDestroy(libraries->blas), "closing");
    }
    free(libraries);
}

static void multiply(Device *device, double alpha, MatrixForm form, Matrix a, Matrix b, double beta,
                     Matrix c)
{
    cublasHandle_t blas = with_blas(device)->blas;
    const cublasOperation_t operation = form & ADJOINT ? CUBLAS_OP_C : CUBLAS_OP_N;
    const cublasOperation_t second = form & SECOND_ADJOINT ? CUBLAS_OP_C : CUBLAS_OP_N;
    const int depth = (int)(form & ADJOINT ? a.rows : a.columns);

    check_blas(device,
               c.words == 2
                   ? cublasZgemm(blas, operation, second, (int)c.rows, (int)c.columns, depth,
                                 &(cuDoubleComplex){alpha, 0}, (void *)a.data, (int)a.stride,
                                 (void *)b.data, (int)b.stride, &(cuDoubleComplex){beta, 0},
                                 (void *)c.data, (int)c.stride)
                   : cublasDgemm(blas, operation, second, (int)c.rows, (int)c.columns, depth,
                                 &alpha, a.data, (int)a.stride, b.data, (int)b.stride, &beta,
                                 c.data, (int)c.stride),
               "gemm");
}

static void gram(Device *device, double alpha, MatrixForm form, Matrix a, double beta,
                 Triangle triangle, Matrix c)
{
    check_blas(
        device,
        cublasDsyrk(with_blas(device)->blas,
                    triangle == TRIANGLE_UPPER ? CUBLAS_FILL_MODE_UPPER : CUBLAS_FILL_MODE_LOWER,
                    form == ADJOINT ? CUBLAS_OP_T : CUBLAS_OP_N, (int)c.rows,
                    (int)(form == ADJOINT ? a.rows : a.columns), &alpha, a.data, (int)a.stride,
                    &beta, c.data, (int)c.stride),
        "syrk");
}

static double absolute_sum(Device *device, const double *x, int count)
{
    double sum = NAN;

    check_blas(device, cublasDasum(with_blas(device)->blas, count, x, 1, &sum), "dasum");
    return sum;
}

/* What one call of cuSOLVER needs beside its matrix. */
typedef struct {
    size_t device_bytes;
    size_t host_bytes;
    int *info;
    double *values;
    void *on_device;
    void *on_host;
} Workspace;

static bool workspace_take(Device *device, Workspace *space, int64_t values)
{
    enum { ALIGNMENT = 256 };
    Libraries *libraries = with_blas(device);
    const size_t head = ALIGNMENT + (size_t)round_up(values * (int64_t)sizeof(double), ALIGNMENT);

    if (head + space->device_bytes > libraries->workspace_bytes) {
        device_free(device, libraries->workspace);
        libraries->workspace_bytes = head + space->device_bytes;
        libraries->workspace = device_allocate(device, MEMORY_DEVICE, libraries->workspace_bytes);
    }
    if (!device->failed) {
        space->info = (int *)libraries->workspace;
        space->values = (double *)(libraries->workspace + ALIGNMENT);
        space->on_device = libraries->workspace + head;
        space->on_host = memory_small(space->host_bytes, 1);
    }
    return space->on_host != NULL;
}

/* Waits for the call, and tells whether it succeeded. */
static bool workspace_return(Device *device, const Workspace *space)
{
    int info = -1;

    device_copy_now(device, &info, space->info, sizeof info);
    free(space->on_host);
    return info == 0;
}

static cudaDataType type_of(Matrix matrix)
{
    return matrix.words == 2 ? CUDA_C_64F : CUDA_R_64F;
}

static bool eigen(Device *device, Matrix a, double *eigenvalues)
{
    const Libraries *with = with_solver(device);
    Workspace space = {0};

    check_solver(device,
                 cusolverDnXsyevd_bufferSize(with->solver, with->parameters,
                                             CUSOLVER_EIG_MODE_VECTOR, CUBLAS_FILL_MODE_UPPER,
                                             a.rows, type_of(a), a.data, a.stride, CUDA_R_64F, NULL,
                                             type_of(a), &space.device_bytes, &space.host_bytes),
                 "sizing syevd");
    if (!workspace_take(device, &space, a.rows)) {
        return false;
    }
    check_solver(device,
                 cusolverDnXsyevd(with->solver, with->parameters, CUSOLVER_EIG_MODE_VECTOR,
                                  CUBLAS_FILL_MODE_UPPER, a.rows, type_of(a), a.data, a.stride,
                                  CUDA_R_64F, space.values, type_of(a), space.on_device,
                                  space.device_bytes, space.on_host, space.host_bytes, space.info),
                 "syevd");
    device_copy(device, STREAM_COMPUTE, eigenvalues, space.values, (size_t)a.rows * sizeof(double));
    return workspace_return(device, &space);
}

static void solve_upper(Device *device, Matrix a, Matrix b)
{
    cublasHandle_t blas = with_blas(device)->blas;

    check_blas(device,
               a.words == 2
                   ? cublasZtrsm(blas, CUBLAS_SIDE_LEFT, CUBLAS_FILL_MODE_UPPER, CUBLAS_OP_N,
                                 CUBLAS_DIAG_NON_UNIT, (int)b.rows, (int)b.columns,
                                 &(cuDoubleComplex){1, 0}, (void *)a.data, (int)a.stride,
                                 (void *)b.data, (int)b.stride)
                   : cublasDtrsm(blas, CUBLAS_SIDE_LEFT, CUBLAS_FILL_MODE_UPPER, CUBLAS_OP_N,
                                 CUBLAS_DIAG_NON_UNIT, (int)b.rows, (int)b.columns, &(double){1},
                                 a.data, (int)a.stride, b.data, (int)b.stride),
               "trsm");
}

static bool cholesky(Device *device, Matrix a)
{
    const Libraries *with = with_solver(device);
    Workspace space = {0};

    check_solver(device,
                 cusolverDnXpotrf_bufferSize(with->solver, with->parameters, CUBLAS_FILL_MODE_UPPER,
                                             a.rows, type_of(a), a.data, a.stride, type_of(a),
                                             &space.device_bytes, &space.host_bytes),
                 "sizing potrf");
    if (!workspace_take(device, &space, 0)) {
        return false;
    }
    check_solver(device,
                 cusolverDnXpotrf(with->solver, with->parameters, CUBLAS_FILL_MODE_UPPER, a.rows,
                                  type_of(a), a.data, a.stride, type_of(a), space.on_device,
                                  space.device_bytes, space.on_host, space.host_bytes, space.info),
                 "potrf");
    return workspace_return(device, &space);
}

const DenseOperations cuda_dense = {multiply, gram, absolute_sum, eigen, cholesky, solve_upper};
