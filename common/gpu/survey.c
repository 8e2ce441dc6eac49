#include "gpu/survey.h"

#include <stdio.h>

static GpuState state_of(const GpuSurvey *gpu)
{
    if (!gpu->built_with_cuda) {
        return GPU_NOT_BUILT;
    }
    if (gpu->driver_version == 0) {
        return gpu->device_file ? GPU_DRIVER_LIBRARY_MISSING : GPU_NO_DRIVER;
    }
    /* A driver runs the programs of any runtime with its major version. */
    if (gpu->driver_version / 1000 < gpu->runtime_version / 1000) {
        return gpu->device_file ? GPU_DRIVER_TOO_OLD : GPU_NONE_VISIBLE;
    }
    if (gpu->count_error[0] != '\0') {
        return GPU_DRIVER_FAILS;
    }
    if (gpu->count == 0) {
        return GPU_NONE_VISIBLE;
    }
    if (gpu->lacks_code) {
        return GPU_WRONG_ARCHITECTURE;
    }
    return gpu->probe_error[0] != '\0' ? GPU_PROBE_FAILS : GPU_USABLE;
}

#define CAUSE(...) snprintf(verdict.cause, sizeof verdict.cause, __VA_ARGS__)
#define FIX(...) snprintf(verdict.fix, sizeof verdict.fix, __VA_ARGS__)

GpuVerdict gpu_judge(const GpuSurvey *gpu)
{
    GpuVerdict verdict = {.state = state_of(gpu)};

    switch (verdict.state) {
    case GPU_USABLE:
        break;
    case GPU_NOT_BUILT:
        CAUSE("this build has no CUDA");
        FIX("put the CUDA toolkit's nvcc on PATH and build again");
        break;
    case GPU_NO_DRIVER:
        CAUSE("no NVIDIA driver is installed");
        FIX("run on a GPU node, or install the driver if this machine has an NVIDIA card");
        break;
    case GPU_NONE_VISIBLE:
        CAUSE("no GPU is visible");
        FIX("ask the scheduler for one (Slurm: --gpus), and check CUDA_VISIBLE_DEVICES");
        break;
    case GPU_DRIVER_LIBRARY_MISSING:
        CAUSE("there is an NVIDIA card, but the driver's libcuda cannot be loaded");
        FIX("take the toolkit's stubs folder off LD_LIBRARY_PATH; start a container with its "
            "GPU option (--gpus all, --nv)");
        break;
    case GPU_DRIVER_TOO_OLD:
        CAUSE("the driver supports CUDA %d.%d, but this build uses CUDA %d.%d",
              gpu->driver_version / 1000, gpu->driver_version % 1000 / 10,
              gpu->runtime_version / 1000, gpu->runtime_version % 1000 / 10);
        FIX("update the driver, or build with a CUDA %d toolkit", gpu->driver_version / 1000);
        break;
    case GPU_DRIVER_FAILS:
        CAUSE("the driver cannot list its GPUs: %s", gpu->count_error);
        FIX("see whether nvidia-smi works; after a driver update, reboot");
        break;
    case GPU_WRONG_ARCHITECTURE:
        CAUSE("the %s has architecture %d, but this build is for %s", gpu->name, gpu->architecture,
              gpu->architectures);
        FIX("build again with -DCMAKE_CUDA_ARCHITECTURES=%d", gpu->architecture);
        break;
    case GPU_PROBE_FAILS:
        CAUSE("a probe kernel failed on the %s: %s", gpu->name, gpu->probe_error);
        FIX("look in nvidia-smi for other processes, an exclusive compute mode or ECC errors");
        break;
    }
    return verdict;
}
