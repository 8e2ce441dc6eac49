/* Decompositions through cuSOLVER, or hipSOLVER. */
#include "gpu/cuda_libraries.h"

#include "base/memory.h"

#include <stdlib.h>

#if GPU_IS_NVIDIA
#include <cusolverDn.h>
#define LIBRARY "cuSOLVER"
#else
#include <hipsolver/hipsolver.h>
#define LIBRARY "hipSOLVER"
#define cusolverStatus_t hipsolverStatus_t
#define cusolverDnHandle_t hipsolverHandle_t
#define cusolverDnCreate hipsolverCreate
#define cusolverDnDestroy hipsolverDestroy
#define cusolverDnSetStream hipsolverSetStream
#define CUSOLVER_STATUS_SUCCESS HIPSOLVER_STATUS_SUCCESS
#endif

typedef struct Solver {
    cusolverDnHandle_t handle;
    char *workspace; /* kept, because allocating would wait for the whole card */
    size_t workspace_bytes;
} Solver;

void cuda_solver_load(Device *device)
{
    LOAD_LIBRARY(device, "cusolver", CUSOLVER_VER_MAJOR);
}

static void check_solver(Device *device, cusolverStatus_t status, const char *what)
{
    if (status != CUSOLVER_STATUS_SUCCESS) {
        device_fail(device, LIBRARY ": %s: status %d", what, (int)status);
    }
}

static Solver *solver_of(Device *device)
{
    Runtime *runtime = cuda_make_current(device);

    if (runtime->solver == NULL) {
        Solver *solver = runtime->solver = memory_small(1, sizeof *solver);
        check_solver(device, DYNAMIC(cusolverDnCreate)(&solver->handle), "starting");
        check_solver(device,
                     DYNAMIC(cusolverDnSetStream)(solver->handle, runtime->streams[STREAM_COMPUTE]),
                     "stream");
    }
    return runtime->solver;
}

void cuda_solver_close(Device *device)
{
    Solver *solver = cuda_make_current(device)->solver;

    if (solver != NULL && solver->handle != NULL) {
        check_solver(device, DYNAMIC(cusolverDnDestroy)(solver->handle), "closing");
    }
    free(solver);
}

/* What one call needs beside its matrix. */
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
    Solver *solver = solver_of(device);
    const size_t head = ALIGNMENT + (size_t)round_up(values * (int64_t)sizeof(double), ALIGNMENT);

    if (head + space->device_bytes > solver->workspace_bytes) {
        device_free(device, solver->workspace);
        solver->workspace_bytes = head + space->device_bytes;
        solver->workspace = device_allocate(device, MEMORY_DEVICE, solver->workspace_bytes);
    }
    if (!device->failed) {
        space->info = (int *)solver->workspace;
        space->values = (double *)(solver->workspace + ALIGNMENT);
        space->on_device = solver->workspace + head;
        space->on_host = memory_small(space->host_bytes, 1);
    }
    return space->on_host != NULL;
}

/* Waits for the call, and tells whether it succeeded. */
static bool workspace_return(Device *device, const Workspace *space)
{
    int info = -1;

    device_read(device, &info, space->info, sizeof info);
    free(space->on_host);
    return info == 0 && !device->failed;
}

/* Each call is made twice: with no memory in the workspace, to size it, and then to run. */
#if GPU_IS_NVIDIA

static cudaDataType type_of(Matrix matrix)
{
    return matrix.words == 2 ? CUDA_C_64F : CUDA_R_64F;
}

static cusolverStatus_t syevd(cusolverDnHandle_t handle, Matrix a, Workspace *space)
{
    return space->info == NULL
               ? DYNAMIC(cusolverDnXsyevd_bufferSize)(
                     handle, NULL, CUSOLVER_EIG_MODE_VECTOR, CUBLAS_FILL_MODE_UPPER, a.rows,
                     type_of(a), a.data, a.stride, CUDA_R_64F, NULL, type_of(a),
                     &space->device_bytes, &space->host_bytes)
               : DYNAMIC(cusolverDnXsyevd)(handle, NULL, CUSOLVER_EIG_MODE_VECTOR,
                                           CUBLAS_FILL_MODE_UPPER, a.rows, type_of(a), a.data,
                                           a.stride, CUDA_R_64F, space->values, type_of(a),
                                           space->on_device, space->device_bytes, space->on_host,
                                           space->host_bytes, space->info);
}

static cusolverStatus_t potrf(cusolverDnHandle_t handle, Matrix a, Workspace *space)
{
    return space->info == NULL
               ? DYNAMIC(cusolverDnXpotrf_bufferSize)(handle, NULL, CUBLAS_FILL_MODE_UPPER, a.rows,
                                                      type_of(a), a.data, a.stride, type_of(a),
                                                      &space->device_bytes, &space->host_bytes)
               : DYNAMIC(cusolverDnXpotrf)(handle, NULL, CUBLAS_FILL_MODE_UPPER, a.rows, type_of(a),
                                           a.data, a.stride, type_of(a), space->on_device,
                                           space->device_bytes, space->on_host, space->host_bytes,
                                           space->info);
}

#else

/* Given no workspace, hipSOLVER keeps its own. */
static cusolverStatus_t syevd(cusolverDnHandle_t handle, Matrix a, Workspace *space)
{
    if (space->info == NULL) {
        return CUSOLVER_STATUS_SUCCESS;
    }
    return a.words == 2 ? hipsolverZheevd(handle, HIPSOLVER_EIG_MODE_VECTOR,
                                          HIPSOLVER_FILL_MODE_UPPER, (int)a.rows, (void *)a.data,
                                          (int)a.stride, space->values, NULL, 0, space->info)
                        : hipsolverDsyevd(handle, HIPSOLVER_EIG_MODE_VECTOR,
                                          HIPSOLVER_FILL_MODE_UPPER, (int)a.rows, a.data,
                                          (int)a.stride, space->values, NULL, 0, space->info);
}

static cusolverStatus_t potrf(cusolverDnHandle_t handle, Matrix a, Workspace *space)
{
    if (space->info == NULL) {
        return CUSOLVER_STATUS_SUCCESS;
    }
    return a.words == 2 ? hipsolverZpotrf(handle, HIPSOLVER_FILL_MODE_UPPER, (int)a.rows,
                                          (void *)a.data, (int)a.stride, NULL, 0, space->info)
                        : hipsolverDpotrf(handle, HIPSOLVER_FILL_MODE_UPPER, (int)a.rows, a.data,
                                          (int)a.stride, NULL, 0, space->info);
}

#endif

bool cuda_eigen(Device *device, Matrix a, double *eigenvalues)
{
    cusolverDnHandle_t handle = solver_of(device)->handle;
    Workspace space = {0};

    check_solver(device, syevd(handle, a, &space), "sizing syevd");
    if (!workspace_take(device, &space, a.rows)) {
        return false;
    }
    check_solver(device, syevd(handle, a, &space), "syevd");
    device_copy(device, STREAM_COMPUTE, eigenvalues, space.values, (size_t)a.rows * sizeof(double));
    return workspace_return(device, &space);
}

bool cuda_cholesky(Device *device, Matrix a)
{
    cusolverDnHandle_t handle = solver_of(device)->handle;
    Workspace space = {0};

    check_solver(device, potrf(handle, a, &space), "sizing potrf");
    if (!workspace_take(device, &space, 0)) {
        return false;
    }
    check_solver(device, potrf(handle, a, &space), "potrf");
    return workspace_return(device, &space);
}
