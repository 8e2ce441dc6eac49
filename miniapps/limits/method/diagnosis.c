/* The doctor's rules. Each looks at the facts that were gathered from all ranks, and gives a
 * finding with its fix. They are pure functions of those facts, so tests can try machines that
 * are not at hand. */
#include "limits/method/diagnosis.h"

#include "base/json.h"

#include <stdarg.h>
#include <string.h>

typedef struct {
    const RankFacts *ranks;
    int count;
    json_t *findings;
} Diagnosis;

/* Ranks with the same trouble share one finding, which lists them. A negative rank is the whole
 * job. */
PRINTF_LIKE(6)
static void find(Diagnosis *diagnosis, int rank, const char *topic, const char *level,
                 const char *fix, const char *format, ...)
{
    char text[MESSAGE_SIZE];
    va_list arguments;
    json_t *finding = NULL;

    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    for (size_t k = 0; k < json_array_size(diagnosis->findings) && finding == NULL; k++) {
        json_t *earlier = json_array_get(diagnosis->findings, k);
        finding = strcmp(member_text(earlier, "finding"), text) == 0 ? earlier : NULL;
    }
    if (finding == NULL) {
        finding = MAKE_OBJECT({"topic", json_string(topic)}, {"level", json_string(level)},
                              {"finding", text_to_json(text)}, {"fix", text_to_json(fix)},
                              {"ranks", json_array()});
        json_array_append_new(diagnosis->findings, finding);
    }
    if (rank >= 0) {
        json_array_append_new(json_object_get(finding, "ranks"), json_integer(rank));
    }
}

static bool has_usable_gpu(const RankFacts *facts)
{
    return gpu_judge(&facts->gpu).state == GPU_USABLE;
}

static const char *topic_of(GpuState state)
{
    switch (state) {
    case GPU_NOT_BUILT:
        return "build";
    case GPU_NONE_VISIBLE:
    case GPU_UNSUITABLE:
        return "device";
    case GPU_WRONG_ARCHITECTURE:
        return "architecture";
    case GPU_PROBE_FAILS:
        return "probe";
    default:
        return "driver";
    }
}

static void examine_working_gpu(Diagnosis *diagnosis, int rank)
{
    const GpuSurvey *gpu = &diagnosis->ranks[rank].gpu;
    const GpuVendor *vendor = gpu_vendor(gpu->api);
    const bool crowded = gpu->free_bytes < 0.5 * gpu->total_bytes && !gpu->stand_in;
    char look[SURVEY_TEXT];

    snprintf(look, sizeof look, "look in %s for other processes, which will also spoil the timings",
             vendor->tool);
    if (gpu->api == API_SYCL) {
        find(diagnosis, rank, "driver", "ok", NULL, "SYCL runs on %s", gpu->driver);
        find(diagnosis, rank, "architecture", "ok", NULL,
             "the device has FP64, sub-groups of %d, and %d KiB of local memory", gpu->warp_size,
             gpu->shared_bytes / 1024);
    } else {
        find(diagnosis, rank, "driver", "ok", NULL,
             "the driver supports %s %d.%d, and this build uses %d.%d", vendor->api,
             gpu->driver_version / 1000, gpu->driver_version % 1000 / 10,
             gpu->runtime_version / 1000, gpu->runtime_version % 1000 / 10);
        find(diagnosis, rank, "architecture", "ok", NULL,
             "the %s has architecture %s, and this build is for %s", gpu->name,
             gpu->architecture_name, gpu->architectures);
    }
    if (gpu->stand_in) {
        find(diagnosis, rank, "device", "warning", "for timings, unset ONEAPI_DEVICE_SELECTOR",
             "the CPU is standing in for a GPU, so results cannot be scored");
    }
    find(diagnosis, rank, "probe", "ok", NULL, "a probe kernel gave the right answer");
    find(diagnosis, rank, "memory", crowded ? "warning" : "ok", crowded ? look : NULL,
         "%.0f%% of the GPU's %s is free", 100 * gpu->free_bytes / gpu->total_bytes,
         units_si(gpu->total_bytes, "B").text);
}

static void examine_gpu(Diagnosis *diagnosis, int rank, bool required)
{
    const GpuVerdict verdict = gpu_judge(&diagnosis->ranks[rank].gpu);

    if (verdict.state == GPU_USABLE) {
        examine_working_gpu(diagnosis, rank);
    } else {
        const bool fatal = required || !gpu_is_absent(verdict.state);
        find(diagnosis, rank, topic_of(verdict.state), fatal ? "error" : "warning", verdict.fix,
             "%s%s", verdict.cause, fatal ? "" : ", so runs use the CPU");
    }
}

static void examine_sharing(Diagnosis *diagnosis, int rank)
{
    const RankFacts *facts = &diagnosis->ranks[rank];
    int sharers = 0;

    for (int other = 0; other < diagnosis->count; other++) {
        sharers += strcmp(diagnosis->ranks[other].gpu.uuid, facts->gpu.uuid) == 0;
    }
    if (sharers > 1) {
        find(diagnosis, rank, "sharing", "warning",
             "start one rank for each GPU, and let the ranks see all of a node's (Slurm: "
             "--gpus-per-node)",
             "%d ranks share %s on %s, and take turns on it", sharers, facts->gpu.uuid,
             facts->host);
    } else {
        find(diagnosis, rank, "sharing", "ok", NULL, "no other rank uses the same GPU");
    }
}

static void examine_mpi(Diagnosis *diagnosis, int rank)
{
    const RankFacts *facts = &diagnosis->ranks[rank];
    const bool cuda = facts->gpu.api == API_CUDA;
    const char *aware = cuda ? "CUDA-aware" : "ROCm-aware";

    if (facts->gpu.api == API_SYCL) {
        find(diagnosis, rank, "mpi", "ok", NULL,
             "under SYCL, messages go through pinned host memory");
    } else if (facts->mpi_takes_gpu_memory) {
        find(diagnosis, rank, "mpi", "ok", NULL,
             "MPI is %s, so its messages go straight from device memory", aware);
    } else {
        find(diagnosis, rank, "mpi", "warning",
             cuda ? "for runs on several nodes, install NCCL or build against a CUDA-aware MPI"
                  : "for runs on several nodes, install RCCL or build against a ROCm-aware MPI",
             "MPI is not %s, or that is turned off, so its messages go through pinned host memory",
             aware);
    }
}

static void examine_cores(Diagnosis *diagnosis, int rank)
{
    const RankFacts *facts = &diagnosis->ranks[rank];
    const Placement *placement = &facts->placement;

    if (placement->threads > placement->core_share + 1e-6) {
        find(diagnosis, rank, "cores", "warning",
             "start fewer ranks, or lower OMP_NUM_THREADS or --threads",
             "a rank has %.2g cores for its %d threads", placement->core_share, placement->threads);
    } else if (placement_is_starved(placement, facts->node_ranks)) {
        find(diagnosis, rank, "cores", "warning", PLACEMENT_FIX,
             "a rank is bound to %.2g of the node's %d cores, and most stand idle",
             placement->core_share, placement->node_cores);
    } else {
        find(diagnosis, rank, "cores", "ok", NULL, "each thread has a core of its own");
    }
}

json_t *doctor_diagnose(const RankFacts *ranks, int count, BackendChoice choice)
{
    Diagnosis diagnosis = {.ranks = ranks, .count = count, .findings = json_array()};
    bool gpu_required = choice == CHOOSE_GPU;

    for (int rank = 0; rank < count; rank++) {
        gpu_required = gpu_required || has_usable_gpu(&ranks[rank]);
    }
    for (int rank = 0; rank < count; rank++) {
        if (choice != CHOOSE_CPU) {
            examine_gpu(&diagnosis, rank, gpu_required);
        }
        if (has_usable_gpu(&ranks[rank])) {
            examine_sharing(&diagnosis, rank);
            examine_mpi(&diagnosis, rank);
        }
        examine_cores(&diagnosis, rank);
    }
    if (ranks[0].hdf5_error[0] != '\0') {
        find(&diagnosis, -1, "hdf5", "error",
             "run in a folder that all nodes can write to, with an HDF5 built for this MPI",
             "parallel HDF5 fails: %s", ranks[0].hdf5_error);
    } else {
        find(&diagnosis, -1, "hdf5", "ok", NULL,
             "a parallel HDF5 file came back as it was written");
    }
    return diagnosis.findings;
}
