#include "gpu/survey.h"

#include "gpu/device.h"

#include <stdio.h>

const GpuVendor *gpu_vendor(GpuApi api)
{
    static const GpuVendor vendors[] = {
        [API_CUDA] = {.api = "CUDA",
                      .maker = "NVIDIA",
                      .tool = "nvidia-smi",
                      .visibility = "CUDA_VISIBLE_DEVICES",
                      .library = "libcuda",
                      .library_fix = "take the toolkit's stubs folder off LD_LIBRARY_PATH; start a "
                                     "container with its GPU option (--gpus all, --nv)",
                      .architecture_option = "CMAKE_CUDA_ARCHITECTURES"},
        [API_HIP] = {.api = "HIP",
                     .maker = "AMD",
                     .tool = "rocm-smi",
                     .visibility = "ROCR_VISIBLE_DEVICES and HIP_VISIBLE_DEVICES",
                     .library = "/dev/kfd",
                     .library_fix = "join the group that owns it, usually render; start a "
                                    "container with --device /dev/kfd --device /dev/dri",
                     .architecture_option = "ASSAY_HIP_ARCHITECTURES"},
        [API_SYCL] = {.api = "SYCL",
                      .maker = "Intel",
                      .tool = "xpu-smi",
                      .visibility = "ZE_AFFINITY_MASK and ONEAPI_DEVICE_SELECTOR",
                      .library = "Level Zero or OpenCL library",
                      .library_fix = "install Intel's compute runtime, join the group that owns "
                                     "/dev/dri/render*, and see what sycl-ls lists",
                      .architecture_option = "ASSAY_SYCL_TARGETS"},
    };
    return &vendors[api != API_NONE ? api : API_CUDA];
}

void gpu_set_uuid(GpuSurvey *survey, const unsigned char *bytes)
{
    char *end = survey->uuid +
                snprintf(survey->uuid, sizeof survey->uuid, "%s", survey->stand_in ? "CPU" : "GPU");

    for (int k = 0; k < 16; k++) {
        const bool dash = k == 0 || k == 4 || k == 6 || k == 8 || k == 10;
        end += snprintf(end, 4, "%s%02x", dash ? "-" : "", bytes[k]);
    }
}

/* CUDA and HIP can make the kernels' warps from their own. A sub-group must have their size. */
static bool lacks_warps(const GpuSurvey *gpu)
{
    return gpu->api == API_SYCL && gpu->warp_size > 0 && gpu->warp_size != GPU_WARP_SIZE;
}

static GpuState state_of(const GpuSurvey *gpu)
{
    if (gpu->api == API_NONE) {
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
    if (gpu->lacks_fp64 || lacks_warps(gpu)) {
        return GPU_UNSUITABLE;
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
    const GpuVendor *vendor = gpu_vendor(gpu->api);
    GpuVerdict verdict = {.state = state_of(gpu)};

    switch (verdict.state) {
    case GPU_USABLE:
        break;
    case GPU_NOT_BUILT:
        CAUSE("this build has no CUDA");
        FIX("put the CUDA toolkit's nvcc on PATH and build again");
        break;
    case GPU_NO_DRIVER:
        CAUSE("no %s driver is installed", vendor->maker);
        FIX("run on a GPU node, or install the driver if this machine has an %s card%s",
            vendor->maker,
            gpu->api == API_SYCL
                ? "; ONEAPI_DEVICE_SELECTOR=opencl:cpu tests the GPU's kernels on the CPU"
                : "");
        break;
    case GPU_NONE_VISIBLE:
        CAUSE("no GPU is visible");
        FIX("ask the scheduler for one (Slurm: --gpus), and check %s", vendor->visibility);
        break;
    case GPU_DRIVER_LIBRARY_MISSING:
        CAUSE("there is an %s card, but the driver's %s cannot be %s", vendor->maker,
              vendor->library, gpu->api == API_HIP ? "opened" : "loaded");
        FIX("%s", vendor->library_fix);
        break;
    case GPU_DRIVER_TOO_OLD:
        CAUSE("the driver supports CUDA %d.%d, but this build uses CUDA %d.%d",
              gpu->driver_version / 1000, gpu->driver_version % 1000 / 10,
              gpu->runtime_version / 1000, gpu->runtime_version % 1000 / 10);
        FIX("update the driver, or build with a CUDA %d toolkit", gpu->driver_version / 1000);
        break;
    case GPU_DRIVER_FAILS:
        CAUSE("the driver cannot list its GPUs: %s", gpu->count_error);
        FIX("see whether %s works; after a driver update, reboot", vendor->tool);
        break;
    case GPU_WRONG_ARCHITECTURE:
        CAUSE("the %s has architecture %.40s, but this build is for %s", gpu->name,
              gpu->architecture_name, gpu->architectures);
        FIX("build again with -D%s=%.40s", vendor->architecture_option, gpu->architecture_name);
        break;
    case GPU_UNSUITABLE:
        if (gpu->lacks_fp64) {
            CAUSE("the %s has no FP64 arithmetic", gpu->name);
        } else {
            CAUSE("the %s has sub-groups of %d, and the kernels need %d", gpu->name, gpu->warp_size,
                  GPU_WARP_SIZE);
        }
        FIX("choose another card with %s", vendor->visibility);
        break;
    case GPU_PROBE_FAILS:
        CAUSE("a probe kernel failed on the %s: %s", gpu->name, gpu->probe_error);
        FIX("look in %s for other processes, an exclusive compute mode or ECC errors",
            vendor->tool);
        break;
    }
    return verdict;
}
