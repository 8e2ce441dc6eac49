/* What the files of the GPU's back end share. Private to this folder. */
#pragma once

#include "gpu/backend.h"
#include "gpu/runtime.h"

typedef struct {
    cudaStream_t streams[STREAM_COUNT];
    cudaMemPool_t pool;
    void *blas; /* these two are made on first use: they take time and memory */
    struct Solver *solver;
} Runtime;

/* The runtime has one current device a thread, and a rank may hold several. */
Runtime *cuda_make_current(Device *device);

bool cuda_eigen(Device *device, Matrix a, double *eigenvalues);
bool cuda_cholesky(Device *device, Matrix a);
void cuda_blas_load(Device *device);
void cuda_solver_load(Device *device);
void cuda_blas_close(Device *device);
void cuda_solver_close(Device *device);
