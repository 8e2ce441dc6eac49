#include "gpu/fft_backend.h"

#include "base/memory.h"
#include "build_info.h"

#include <stdlib.h>

struct FftPlan {
    FftPlan *next;
    bool real;
    void *native[2]; /* by direction */
};

struct Fourier {
    Device *device;
    const FftOperations *operations;
    FftPlan *plans;
    void *workspace;
    size_t workspace_bytes;
};

Fourier *fourier_create(Device *device)
{
    Fourier *fourier = memory_small(1, sizeof *fourier);

    *fourier = (Fourier){.device = device, .operations = &cpu_fft};
#if ASSAY_HAVE_GPU
    if (device->backend == BACKEND_GPU) {
        fourier->operations = &gpu_fft;
    }
#endif
    return fourier;
}

void fourier_destroy(Fourier *fourier)
{
    if (fourier == NULL) {
        return;
    }
    while (fourier->plans != NULL) {
        FftPlan *plan = fourier->plans;
        for (int direction = 0; direction < 2 && plan->native[direction] != NULL; direction++) {
            fourier->operations->destroy(fourier->device, plan->native[direction]);
        }
        fourier->plans = plan->next;
        free(plan);
    }
    device_free(fourier->device, fourier->workspace);
    free(fourier);
}

const FftPlan *fft_plan(Fourier *fourier, FftShape shape, double *real, double *spectrum)
{
    Device *device = fourier->device;

    if (shape.batch == 0) {
        return NULL;
    }
    FftPlan *plan = memory_small(1, sizeof *plan);
    *plan = (FftPlan){.next = fourier->plans, .real = shape.real};
    fourier->plans = plan;
    for (FftDirection direction = 0; direction < 2 && !device->failed; direction++) {
        size_t bytes = 0;
        plan->native[direction] =
            fourier->operations->plan(device, &shape, direction, real, spectrum, &bytes);
        if (bytes > fourier->workspace_bytes) {
            device_free(device, fourier->workspace);
            fourier->workspace = device_allocate(device, MEMORY_DEVICE, bytes);
            fourier->workspace_bytes = bytes;
        }
    }
    return plan;
}

void fft_run(Fourier *fourier, const FftPlan *plan, FftDirection direction, double *real,
             double *spectrum)
{
    if (plan != NULL && !fourier->device->failed) {
        fourier->operations->run(fourier->device, plan->native[direction], plan->real, direction,
                                 real, spectrum, fourier->workspace);
    }
}
