#include "parallel/machine.h"

#include "base/platform.h"
#include "base/units.h"

#include <stdlib.h>
#include <string.h>

Status machine_choose_backend(BackendWish wish, const GpuSurvey *gpu, Backend *backend)
{
    const GpuVerdict verdict = gpu_judge(gpu);

    if (wish == WANT_CPU || (wish == WANT_AUTO && gpu_is_absent(verdict.state))) {
        *backend = BACKEND_CPU;
        return STATUS_OK;
    }
    *backend = BACKEND_GPU;
    if (verdict.state != GPU_USABLE) {
        return FAIL(STATUS_CANNOT_RUN, "cannot use the GPU: %s; %s, or run with --backend cpu",
                    verdict.cause, verdict.fix);
    }
    return STATUS_OK;
}

Machine machine_survey(const Team *team, BackendWish wish, int threads)
{
    Machine machine = {.team = team, .placement = placement_apply(team, threads)};

    if (wish != WANT_CPU) {
        machine.gpu = gpu_survey(team->node_rank);
    }
    return machine;
}

/* By UUID, since a scheduler may show every rank its card as number 0. On the CPU all are blank. */
static void count_sharers(Machine *machine)
{
    const Team *team = machine->team;
    char(*uuids)[SURVEY_TEXT] = team_collect(team->node, machine->gpu.uuid, SURVEY_TEXT);

    for (int rank = 0; rank < team->node_size; rank++) {
        if (strcmp(uuids[rank], machine->gpu.uuid) == 0) {
            machine->leads_sharers |= machine->sharers == 0 && rank == team->node_rank;
            machine->sharers++;
        }
    }
    free(uuids);
}

static Status open_device(Machine *machine)
{
    device_limit_blas_threads();
    if (machine->backend == BACKEND_GPU) {
        return device_open_gpu(machine->gpu.index, &machine->device);
    }
    machine->device = device_open_cpu();
    return STATUS_OK;
}

Status machine_open(Machine *machine, BackendWish wish, bool allow_direct_mpi)
{
    const Team *team = machine->team;

    TRY(team_agree(team, machine_choose_backend(wish, &machine->gpu, &machine->backend)));
    if (team_sum(team, machine->backend == BACKEND_GPU) > 0) {
        /* One rank on its CPU would hold back all the others. */
        TRY(team_agree(team, machine_choose_backend(WANT_GPU, &machine->gpu, &machine->backend)));
    }
    count_sharers(machine);
    TRY(team_agree(team, open_device(machine)));
    machine->exchange = exchange_make(team, machine->device, allow_direct_mpi);
    return STATUS_OK;
}

void machine_close(Machine *machine)
{
    device_close(machine->device);
    machine->device = NULL;
}

static Status check_room(const char *where, double bytes, int ranks, double free_bytes)
{
    if (bytes * ranks > free_bytes) {
        return FAIL(STATUS_CANNOT_RUN,
                    "not enough %s memory: %s needed by %d rank%s, %s free; use a smaller problem, "
                    "and --dry-run to see what it takes",
                    where, units_si(bytes * ranks, "B").text, ranks, ranks == 1 ? "" : "s",
                    units_si(free_bytes, "B").text);
    }
    return STATUS_OK;
}

Status machine_check_memory(const Machine *machine, double host_bytes, double device_bytes)
{
    const Team *team = machine->team;

    if (machine->backend == BACKEND_GPU) {
        TRY(team_agree(team,
                       check_room("GPU", device_bytes, machine->sharers, machine->gpu.free_bytes)));
    } else {
        host_bytes += device_bytes;
    }
    return team_agree(team,
                      check_room("host", host_bytes, team->node_size, platform_free_memory()));
}
