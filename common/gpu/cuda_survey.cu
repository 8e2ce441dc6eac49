/* The questions that survey.h puts to the runtime, and the probe kernel. */
#include "gpu/survey.h"

#include "build_info.h"
#include "gpu/portability.cuh"

#include <cstdio>
#include <cstring>
#include <unistd.h>

namespace {

__device__ double probe_answer;

__global__ void probe(double x)
{
    probe_answer = x * x;
}

#if GPU_IS_NVIDIA

cudaError_t ask_vendor(GpuSurvey &survey, const cudaDeviceProp &card)
{
    gpu_set_uuid(&survey, (const unsigned char *)card.uuid.bytes);
    snprintf(survey.architecture_name, sizeof survey.architecture_name, "%d", survey.architecture);
    survey.shared_bytes = (int)card.sharedMemPerBlockOptin;
    return cudaDeviceGetAttribute(&survey.fp32_per_fp64,
                                  cudaDevAttrSingleToDoublePrecisionPerfRatio, survey.index);
}

void ask_driver(GpuSurvey &survey, cudaError_t counting)
{
    survey.device_file = access("/dev/nvidiactl", F_OK) == 0 || access("/dev/dxg", F_OK) == 0;
    survey.runtime_version = CUDART_VERSION;
    if (counting == cudaErrorStubLibrary ||
        cudaDriverGetVersion(&survey.driver_version) != cudaSuccess) {
        survey.driver_version = 0;
    }
}

constexpr cudaError_t code_too_new = cudaErrorUnsupportedPtxVersion;

#else

cudaError_t ask_vendor(GpuSurvey &survey, const cudaDeviceProp &card)
{
    hipUUID found = {};
    const hipError_t error = hipDeviceGetUuid(&found, survey.index);

    gpu_set_uuid(&survey, (const unsigned char *)found.bytes);
    /* Features follow the name, as in gfx90a:sramecc+. */
    snprintf(survey.architecture_name, sizeof survey.architecture_name, "%.*s",
             (int)strcspn(card.gcnArchName, ":"), card.gcnArchName);
    survey.shared_bytes = (int)card.sharedMemPerBlock;
    return error;
}

/* HIP's driver is part of the kernel, and has no version of its own to match. */
void ask_driver(GpuSurvey &survey, cudaError_t)
{
    survey.device_file = access("/dev/kfd", F_OK) == 0;
    survey.runtime_version = 1000 * HIP_VERSION_MAJOR + 10 * HIP_VERSION_MINOR;
    survey.driver_version = access("/dev/kfd", R_OK | W_OK) == 0 ? survey.runtime_version : 0;
}

constexpr cudaError_t code_too_new = hipErrorInvalidImage;

#endif

void describe(GpuSurvey &survey, const cudaDeviceProp &card)
{
    snprintf(survey.name, sizeof survey.name, "%s", card.name);
    survey.architecture = 10 * card.major + card.minor;
    survey.warp_size = card.warpSize;
    survey.total_bytes = (double)card.totalGlobalMem;
}

#define TRY_CUDA(call)                    \
    do {                                  \
        const cudaError_t error = (call); \
        if (error != cudaSuccess) {       \
            return error;                 \
        }                                 \
    } while (0)

cudaError_t try_card(GpuSurvey &survey)
{
    cudaDeviceProp card;
    size_t free_bytes = 0;
    size_t total_bytes = 0;
    double answer = 0;

    TRY_CUDA(cudaGetDeviceProperties(&card, survey.index));
    describe(survey, card);
    TRY_CUDA(ask_vendor(survey, card));
    TRY_CUDA(cudaDeviceGetPCIBusId(survey.bus_id, sizeof survey.bus_id, survey.index));

    TRY_CUDA(cudaSetDevice(survey.index));
    TRY_CUDA(cudaMemGetInfo(&free_bytes, &total_bytes));
    survey.free_bytes = (double)free_bytes;
    probe<<<1, 1>>>(1.5);
    TRY_CUDA(cudaGetLastError());
    TRY_CUDA(cudaMemcpyFromSymbol(&answer, probe_answer, sizeof answer));
    if (answer != 2.25) {
        snprintf(survey.probe_error, sizeof survey.probe_error, "1.5 squared gave %g", answer);
    }
    return cudaSuccess;
}

} // namespace

int gpu_count(void)
{
    int count = 0;

    return cudaGetDeviceCount(&count) == cudaSuccess ? count : 0;
}

GpuSurvey gpu_survey(int turn)
{
    GpuSurvey survey = {};
    int count = 0;

    survey.api = GPU_IS_NVIDIA ? API_CUDA : API_HIP;
    snprintf(survey.architectures, sizeof survey.architectures, "%s", ASSAY_CUDA_ARCHITECTURES);

    cudaError_t error = cudaGetDeviceCount(&count);
    ask_driver(survey, error);
    if (error != cudaSuccess && error != cudaErrorNoDevice) {
        snprintf(survey.count_error, sizeof survey.count_error, "%s", cudaGetErrorString(error));
    }
    if (error != cudaSuccess || count == 0) {
        return survey;
    }

    survey.count = count;
    survey.index = turn % count;
    error = try_card(survey);
    if (error != cudaSuccess) {
        survey.lacks_code = error == cudaErrorNoKernelImageForDevice ||
                            error == cudaErrorInvalidDeviceFunction || error == code_too_new;
        snprintf(survey.probe_error, sizeof survey.probe_error, "%s", cudaGetErrorString(error));
    }
    return survey;
}
