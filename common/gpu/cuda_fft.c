/* Fourier transforms through cuFFT, or hipFFT. */
#include "gpu/cuda_libraries.h"
#include "gpu/fft_backend.h"

#include "base/memory.h"

#include <stdlib.h>

#if GPU_IS_NVIDIA
#include <cufft.h>
#define LIBRARY "cuFFT"
#else
#include <hipfft/hipfft.h>
#define LIBRARY "hipFFT"
#define cufftResult hipfftResult
#define cufftType hipfftType
#define cufftHandle hipfftHandle
#define cufftDoubleComplex hipfftDoubleComplex
#define cufftCreate hipfftCreate
#define cufftDestroy hipfftDestroy
#define cufftSetAutoAllocation hipfftSetAutoAllocation
#define cufftMakePlanMany64 hipfftMakePlanMany64
#define cufftSetStream hipfftSetStream
#define cufftSetWorkArea hipfftSetWorkArea
#define cufftExecZ2Z hipfftExecZ2Z
#define cufftExecD2Z hipfftExecD2Z
#define cufftExecZ2D hipfftExecZ2D
#define CUFFT_SUCCESS HIPFFT_SUCCESS
#define CUFFT_ALLOC_FAILED HIPFFT_ALLOC_FAILED
#define CUFFT_Z2Z HIPFFT_Z2Z
#define CUFFT_D2Z HIPFFT_D2Z
#define CUFFT_Z2D HIPFFT_Z2D
#define CUFFT_FORWARD HIPFFT_FORWARD
#define CUFFT_INVERSE HIPFFT_BACKWARD
#endif

static void check(Device *device, cufftResult result, const char *what)
{
    if (result != CUFFT_SUCCESS) {
        device_fail(device, LIBRARY ": %s: %s, status %d", what,
                    result == CUFFT_ALLOC_FAILED ? "out of memory" : "failed", (int)result);
    }
}

static void *make_plan(Device *device, const FftShape *shape, FftDirection direction, double *real,
                       double *spectrum, size_t *workspace_bytes)
{
    const Runtime *runtime = cuda_make_current(device);
    const cufftType type = !shape->real               ? CUFFT_Z2Z
                           : direction == FFT_FORWARD ? CUFFT_D2Z
                                                      : CUFFT_Z2D;
    long long size[3] = {shape->size[0], shape->size[1], shape->size[2]};
    long long *embedding = shape->real ? NULL : size; /* with none, the strides are not read */

    (void)real, (void)spectrum;
    LOAD_LIBRARY(device, "cufft", CUFFT_VER_MAJOR);
    if (device->failed) {
        return NULL;
    }
    cufftHandle *plan = memory_small(1, sizeof *plan);
    check(device, DYNAMIC(cufftCreate)(plan), "starting");
    check(device, DYNAMIC(cufftSetAutoAllocation)(*plan, 0), "starting");
    check(device,
          DYNAMIC(cufftMakePlanMany64)(*plan, shape->dimensions, size, embedding, shape->batch, 1,
                                       embedding, shape->batch, 1, type, shape->batch,
                                       workspace_bytes),
          "planning");
    check(device, DYNAMIC(cufftSetStream)(*plan, runtime->streams[STREAM_COMPUTE]), "stream");
    return plan;
}

static void run(Device *device, void *native, bool is_real, FftDirection direction, double *real,
                double *spectrum, void *workspace)
{
    const cufftHandle plan = *(cufftHandle *)native;
    cufftDoubleComplex *numbers = (cufftDoubleComplex *)spectrum;
    const bool forward = direction == FFT_FORWARD;

    cuda_make_current(device);
    if (workspace != NULL) {
        check(device, DYNAMIC(cufftSetWorkArea)(plan, workspace), "workspace");
    }
    check(device,
          !is_real  ? DYNAMIC(cufftExecZ2Z)(plan, numbers, numbers,
                                           forward ? CUFFT_FORWARD : CUFFT_INVERSE)
          : forward ? DYNAMIC(cufftExecD2Z)(plan, real, numbers)
                    : DYNAMIC(cufftExecZ2D)(plan, numbers, real),
          "transforming");
}

static void destroy(Device *device, void *plan)
{
    cuda_make_current(device);
    check(device, DYNAMIC(cufftDestroy)(*(cufftHandle *)plan), "closing");
    free(plan);
}

const FftOperations gpu_fft = {.plan = make_plan, .run = run, .destroy = destroy};
