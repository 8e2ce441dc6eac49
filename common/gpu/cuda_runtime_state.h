/* What the two halves of the CUDA back end share. Private to this folder. */
#pragma once

#include "gpu/backend.h"

#include <cuda_runtime_api.h>

typedef struct {
    int index;
    cudaStream_t streams[STREAM_COUNT];
    cudaMemPool_t pool;
    struct Libraries *libraries; /* made on first use: they take time and memory */
} Runtime;

/* The runtime has one current device a thread, and a rank may hold several. */
Runtime *cuda_make_current(Device *device);

extern const DenseOperations cuda_dense;
void cuda_dense_close(Device *device);
