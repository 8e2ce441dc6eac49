/* Takes the place of the cuda_* or sycl_* files in a build for the CPU alone. */
#include "gpu/device.h"
#include "gpu/survey.h"

GpuSurvey gpu_survey(int turn)
{
    (void)turn;
    return (GpuSurvey){.api = API_NONE};
}

int gpu_count(void)
{
    return 0;
}

Status device_open_gpu(int index, Device **device)
{
    *device = NULL;
    return FAIL(STATUS_CANNOT_RUN, "cannot open GPU %d: this build has no CUDA", index);
}

void *device_native_stream(Device *device, Stream stream)
{
    (void)device, (void)stream;
    return NULL;
}
