/* Takes the place of the cuda_* files in a build for the CPU alone. */
#include "gpu/device.h"
#include "gpu/survey.h"

GpuSurvey gpu_survey(int turn)
{
    (void)turn;
    return (GpuSurvey){.built_with_cuda = false};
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
