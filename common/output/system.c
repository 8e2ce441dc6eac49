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
    "LOADEDMODULES",        "ROCR_VISIBLE_DEVICES",
    "HIP_VISIBLE_DEVICES",  "ONEAPI_DEVICE_SELECTOR",
    "ZE_AFFINITY_MASK",     "ZE_FLAT_DEVICE_HIERARCHY",
};

static json_t *environment(void)
{
    json_t *variables = json_object();

    for (int k = 0; k < COUNT_OF(RECORDED_VARIABLES); k++) {
        const char *value = getenv(RECORDED_VARIABLES[k]);
        if (value != NULL) {
            json_object_set_new(variables, RECORDED_VARIABLES[k], text_to_json(value));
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
    return text_to_json(version);
}

static json_t *operating_system(void)
{
    struct utsname names;
    return uname(&names) == 0
               ? json_sprintf("%s %s %s", names.sysname, names.release, names.machine)
               : json_null();
}

static json_t *source_of(const char *app)
{
    for (const SourceHashes *source = assay_sources; source->app != NULL; source++) {
        if (strcmp(source->app, app) == 0) {
            return json_pack("{ssss}", "fixed", source->fixed, "kernels", source->kernels);
        }
    }
    return json_null();
}

json_t *system_describe(const Machine *machine, const char *app)
{
    const char *gpu_math = machine->gpu.api == API_CUDA
                               ? "IEEE with fused multiply-add; no emulation of FP64 in cuBLAS"
                               : "IEEE with fused multiply-add";

    return MAKE_OBJECT(
        {"version", json_string(ASSAY_VERSION)}, {"revision", json_string(assay_revision)},
        {"source", source_of(app)},
        {"compilers", MAKE_OBJECT({"c", json_string(ASSAY_C_COMPILER)},
                                  {"cuda", json_string(ASSAY_CUDA_COMPILER)})},
        {"flags",
         MAKE_OBJECT({"c", json_string(ASSAY_C_FLAGS)}, {"cuda", json_string(ASSAY_CUDA_FLAGS)},
                     {"cuda_architectures", json_string(ASSAY_CUDA_ARCHITECTURES)},
                     {"portable_kernels", json_boolean(ASSAY_PORTABLE_KERNELS)})},
        {"math_modes",
         MAKE_OBJECT({"cpu", json_string("IEEE with fused multiply-add")},
                     {"gpu", text_to_json(machine->backend == BACKEND_GPU ? gpu_math : NULL)})},
        {"mpi", mpi_version()}, {"transport", json_string(comm_transport_name(machine->comm))},
        {"direct_mpi", json_boolean(strcmp(comm_transport_name(machine->comm), "mpi") == 0)},
        {"hdf5", json_string(H5_VERS_INFO)}, {"libraries", platform_loaded_libraries()},
        {"os", operating_system()}, {"environment", environment()},
        {"nodes", json_integer(machine->team->nodes)});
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
    return MAKE_OBJECT(
        {"model", text_to_json(gpu->name)}, {"uuid", json_string(gpu->uuid)},
        {"bus_id", text_to_json(gpu->bus_id)}, {"index", json_integer(gpu->index)},
        {"visible", json_integer(gpu->count)}, {"api", json_string(gpu_vendor(gpu->api)->api)},
        {"stand_in", json_boolean(gpu->stand_in)},
        {"architecture", json_integer(gpu->architecture)},
        {"architecture_name", text_to_json(gpu->architecture_name)},
        {"warp_size", json_integer(gpu->warp_size)},
        {"shared_bytes", json_integer(gpu->shared_bytes)},
        {"memory_bytes", number_to_json(gpu->total_bytes)},
        {"driver", text_to_json(gpu->driver[0] != '\0' ? gpu->driver : reading->driver)},
        {"driver_cuda", json_integer(gpu->driver_version)},
        {"runtime_cuda", json_integer(gpu->runtime_version)},
        {"clock_hertz", number_to_json(reading->processor_hertz)},
        {"highest_clock_hertz", number_to_json(reading->highest_processor_hertz)},
        {"memory_clock_hertz", number_to_json(reading->memory_hertz)},
        {"power_limit_watts", number_to_json(reading->power_limit_watts)},
        {"celsius", number_to_json(reading->celsius)},
        {"throttle_reasons", throttle_reasons(reading->throttle_bits)});
}

static json_t *further_gpus(const Machine *machine, const GpuReading *readings)
{
    json_t *gpus = json_array();

    for (int index = PRIMARY + 1; index <= machine->helpers; index++) {
        const Machine *helper = machine_at(machine, index);
        if (helper->backend == BACKEND_GPU) {
            json_array_append_new(gpus, describe_gpu(&helper->gpu, &readings[index]));
        }
    }
    return gpus;
}

json_t *system_describe_rank(const Machine *machine, const GpuReading *readings)
{
    return MAKE_OBJECT(
        {"rank", json_integer(machine->team->rank)}, {"host", text_to_json(machine->team->host)},
        {"cpu", text_to_json(machine->placement.cpu)},
        {"cpus", json_string(machine->placement.cpus)},
        {"binding", json_string(binding_name(machine->placement.binding))},
        {"threads", json_integer(machine->placement.threads)},
        {"sharers", json_integer(machine->sharers)},
        {"gpu", machine->backend == BACKEND_GPU ? describe_gpu(&machine->gpu, &readings[PRIMARY])
                                                : json_null()},
        {"further_gpus", further_gpus(machine, readings)});
}
