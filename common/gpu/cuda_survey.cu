/* The questions that survey.h puts to the CUDA runtime, and the probe kernel. */
extern "C" {
#include "gpu/survey.h"
}

#include "build_info.h"

#include <cstdio>
#include <cuda_runtime.h>
#include <unistd.h>

namespace {

__device__ double probe_answer;

__global__ void probe(double x)
{
    probe_answer = x * x;
}

void describe(GpuSurvey &survey, const cudaDeviceProp &card)
{
    char *end = survey.uuid + snprintf(survey.uuid, sizeof survey.uuid, "GPU");

    for (int k = 0; k < 16; k++) {
        const bool dash = k == 0 || k == 4 || k == 6 || k == 8 || k == 10;
        end += snprintf(end, 4, "%s%02x", dash ? "-" : "", (unsigned char)card.uuid.bytes[k]);
    }
    snprintf(survey.name, sizeof survey.name, "%s", card.name);
    survey.architecture = 10 * card.major + card.minor;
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
    TRY_CUDA(cudaDeviceGetAttribute(&survey.fp32_per_fp64,
                                    cudaDevAttrSingleToDoublePrecisionPerfRatio, survey.index));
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

GpuSurvey gpu_survey(int node_rank)
{
    GpuSurvey survey = {};
    int count = 0;

    survey.built_with_cuda = true;
    snprintf(survey.architectures, sizeof survey.architectures, "%s", ASSAY_CUDA_ARCHITECTURES);
    survey.device_file = access("/dev/nvidiactl", F_OK) == 0 || access("/dev/dxg", F_OK) == 0;
    survey.runtime_version = CUDART_VERSION;

    cudaError_t error = cudaGetDeviceCount(&count);
    if (error == cudaErrorStubLibrary ||
        cudaDriverGetVersion(&survey.driver_version) != cudaSuccess) {
        survey.driver_version = 0;
    }
    if (error != cudaSuccess && error != cudaErrorNoDevice) {
        snprintf(survey.count_error, sizeof survey.count_error, "%s", cudaGetErrorString(error));
    }
    if (error != cudaSuccess || count == 0) {
        return survey;
    }

    survey.count = count;
    survey.index = node_rank % count;
    error = try_card(survey);
    if (error != cudaSuccess) {
        survey.lacks_code = error == cudaErrorNoKernelImageForDevice ||
                            error == cudaErrorInvalidDeviceFunction ||
                            error == cudaErrorUnsupportedPtxVersion;
        snprintf(survey.probe_error, sizeof survey.probe_error, "%s", cudaGetErrorString(error));
    }
    return survey;
}
