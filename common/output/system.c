#include "output/system.h"

#include "base/json.h"
#include "base/platform.h"
#include "build_info.h"

#include <hdf5.h>
#include <stdlib.h>
#include <string.h>
#include <sys/utsname.h>

/* Results get passed around, and the rest of an environment may hold secrets. */
static const char *const RECORDED_VARIABLES[] = {
    "OMP_NUM_THREADS",      "OMP_PROC_BIND",
    "OMP_PLACES",           "OMP_WAIT_POLICY",
    "OPENBLAS_NUM_THREADS", "OPENBLAS_CORETYPE",
    "MKL_NUM_THREADS",      "CUDA_VISIBLE_DEVICES",
    "CUDA_DEVICE_ORDER",    "CUDA_LAUNCH_BLOCKING",
    "CUDA_MODULE_LOADING",  "CUBLAS_EMULATE_DOUBLE_PRECISION",
    "NVIDIA_TF32_OVERRIDE", "OMPI_MCA_pml",
    "OMPI_MCA_btl",         "UCX_TLS",
    "UCX_NET_DEVICES",      "MPICH_GPU_SUPPORT_ENABLED",
    "SLURM_JOB_ID",         "SLURM_JOB_PARTITION",
    "LOADEDMODULES",
};

static json_t *environment(void)
{
    json_t *variables = json_object();

    for (int k = 0; k < COUNT_OF(RECORDED_VARIABLES); k++) {
        const char *value = getenv(RECORDED_VARIABLES[k]);
        if (value != NULL) {
            json_object_set_new(variables, RECORDED_VARIABLES[k], json_text_or_null(value));
        }
    }
    return variables;
}

static json_t *mpi_version(void)
{
    char version[MPI_MAX_LIBRARY_VERSION_STRING];
    int length = 0;

    MPI_Get_library_version(version, &length);
    version[strcspn(version, ",\n")] = '\0';
    return json_text_or_null(version);
}

static json_t *operating_system(void)
{
    struct utsname names;
    return uname(&names) == 0
               ? json_sprintf("%s %s %s", names.sysname, names.release, names.machine)
               : json_null();
}

json_t *system_describe(const Machine *machine)
{
    const char *gpu_math = "IEEE with fused multiply-add; cuBLAS in its default mode";

    return json_pack(
        "{ss ss s{ss ss} s{ss ss ss} s{ss ss?} so sb ss so so so si}", "version", ASSAY_VERSION,
        "revision", assay_revision, "compilers", "c", ASSAY_C_COMPILER, "cuda", ASSAY_CUDA_COMPILER,
        "flags", "c", ASSAY_C_FLAGS, "cuda", ASSAY_CUDA_FLAGS, "cuda_architectures",
        ASSAY_CUDA_ARCHITECTURES, "math_modes", "cpu", "IEEE with fused multiply-add", "gpu",
        machine->backend == BACKEND_GPU ? gpu_math : NULL, "mpi", mpi_version(), "direct_mpi",
        machine->exchange.direct, "hdf5", H5_VERS_INFO, "libraries", platform_loaded_libraries(),
        "os", operating_system(), "environment", environment(), "nodes", machine->team->nodes);
}

static json_t *throttle_reasons(unsigned long long bits)
{
    json_t *reasons = json_array();

    for (int bit = 0; bit < 64; bit++) {
        if ((bits >> bit & 1) != 0 && monitor_throttle_name(bit) != NULL) {
            json_array_append_new(reasons, json_string(monitor_throttle_name(bit)));
        }
    }
    return reasons;
}

static json_t *describe_gpu(const GpuSurvey *gpu, const GpuReading *reading)
{
    return json_pack("{so ss si si sf so si si so so so so so so}", "model",
                     json_text_or_null(gpu->name), "uuid", gpu->uuid, "index", gpu->index,
                     "architecture", gpu->architecture, "memory_bytes", gpu->total_bytes, "driver",
                     json_text_or_null(reading->driver), "driver_cuda", gpu->driver_version,
                     "runtime_cuda", gpu->runtime_version, "clock_hertz",
                     json_number_or_null(reading->processor_hertz), "highest_clock_hertz",
                     json_number_or_null(reading->highest_processor_hertz), "memory_clock_hertz",
                     json_number_or_null(reading->memory_hertz), "power_limit_watts",
                     json_number_or_null(reading->power_limit_watts), "celsius",
                     json_number_or_null(reading->celsius), "throttle_reasons",
                     throttle_reasons(reading->throttle_bits));
}

json_t *system_describe_rank(const Machine *machine, const GpuReading *reading)
{
    return json_pack("{si so so ss si si so}", "rank", machine->team->rank, "host",
                     json_text_or_null(machine->team->host), "cpu",
                     json_text_or_null(machine->placement.cpu), "cpus", machine->placement.cpus,
                     "threads", machine->placement.threads, "sharers", machine->sharers, "gpu",
                     machine->backend == BACKEND_GPU ? describe_gpu(&machine->gpu, reading)
                                                     : json_null());
}
