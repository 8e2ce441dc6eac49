/* What a library supplies to fft.c. Private to this folder. */
#pragma once

#include "gpu/backend.h"
#include "gpu/fft.h"

typedef struct {
    /* Makes a plan, and says how much workspace it needs. */
    void *(*plan)(Device *, const FftShape *, FftDirection, double *real, double *spectrum,
                  size_t *workspace_bytes);
    void (*run)(Device *, void *plan, bool is_real, FftDirection, double *real, double *spectrum,
                void *workspace);
    void (*destroy)(Device *, void *plan);
} FftOperations;

C_LINKAGE const FftOperations cpu_fft, gpu_fft;
