#include "parallel/machine.h"

#include "base/memory.h"
#include "base/platform.h"
#include "base/units.h"
#include "parallel/watchdog.h"

#include <stdlib.h>
#include <string.h>

Status machine_choose_backend(BackendChoice config, const GpuSurvey *gpu, Backend *backend)
{
    const GpuVerdict verdict = gpu_judge(gpu);

    if (config == CHOOSE_CPU || (config == CHOOSE_AUTO && gpu_is_absent(verdict.state))) {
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

const Machine *machine_at(const Machine *machine, int index)
{
    return index == PRIMARY ? machine : &machine->helper[index - 1];
}

static bool uses_cpu_beside_gpu(const MachineConfig *config)
{
    return config->share == SHARE_BALANCED ||
           (config->share == SHARE_FIXED && config->cpu_percent > 0);
}

Machine machine_survey(const Team *team, MachineConfig config)
{
    Machine machine = {.team = team, .config = config};

    if (config.backend != CHOOSE_CPU) {
        machine.gpu = gpu_survey(config.gpus > 0 ? config.gpu[0] : team->node_rank);
    }
    /* A rank with several GPUs is near to no one of them, and one that computes wants all cores. */
    const bool near = gpu_judge(&machine.gpu).state == GPU_USABLE && config.gpus <= 1 &&
                      !uses_cpu_beside_gpu(&config);
    machine.placement =
        placement_apply(team, (PlacementConfig){.threads = config.threads,
                                                .cpus = config.cpus,
                                                .gpu_bus_id = near ? machine.gpu.bus_id : NULL});
    return machine;
}

static Status check_card(const GpuSurvey *gpu, int wanted)
{
    const GpuVerdict verdict = gpu_judge(gpu);

    if (gpu->count > 0 && wanted >= gpu->count) {
        return FAIL(STATUS_CANNOT_RUN, "there is no GPU %d: this rank sees %d, numbered from 0",
                    wanted, gpu->count);
    }
    if (verdict.state != GPU_USABLE) {
        return FAIL(STATUS_CANNOT_RUN,
                    "a share of the work is for a GPU, but %s; %s, or run with "
                    "--cpu-percent 100 and without --gpus",
                    verdict.cause, verdict.fix);
    }
    return STATUS_OK;
}

static Status choose_backend(Machine *machine)
{
    const MachineConfig *config = &machine->config;

    if (config->gpus > 0 || (config->share == SHARE_FIXED && config->cpu_percent < 100)) {
        if (config->backend == CHOOSE_CPU) {
            return FAIL(STATUS_BAD_INPUT, "--backend cpu cannot go with %s, which asks for a GPU",
                        config->gpus > 0 ? "--gpus" : "a --cpu-percent under 100");
        }
        TRY(check_card(&machine->gpu, config->gpu[0]));
    }
    return machine_choose_backend(config->backend, &machine->gpu, &machine->backend);
}

static Status survey_helpers(Machine *machine)
{
    const MachineConfig *config = &machine->config;
    const int gpus = (int)larger(config->gpus, 1);

    machine->helpers = machine->backend == BACKEND_GPU ? gpus - 1 + uses_cpu_beside_gpu(config) : 0;
    machine->helper = memory_small((size_t)machine->helpers, sizeof(Machine));
    for (int index = 1; index <= machine->helpers; index++) {
        Machine *helper = &machine->helper[index - 1];
        *helper = (Machine){.team = machine->team, .placement = machine->placement};
        if (index < gpus) {
            helper->backend = BACKEND_GPU;
            helper->gpu = gpu_survey(config->gpu[index]);
            TRY(check_card(&helper->gpu, config->gpu[index]));
        }
    }
    return STATUS_OK;
}

/* The cards of one rank, by UUID, since a scheduler may show every rank its own as number 0. The
 * CPU's is blank. */
typedef struct {
    int count;
    char uuid[MAX_DEVICES][SURVEY_TEXT];
} Cards;

static int first_place_of(const Cards *cards, const char *uuid)
{
    for (int place = 0; place < cards->count; place++) {
        if (strcmp(cards->uuid[place], uuid) == 0) {
            return place;
        }
    }
    return -1;
}

static void count_sharers(Machine *machine)
{
    const Team *team = machine->team;
    Cards own = {.count = 1 + machine->helpers};

    for (int index = 0; index < own.count; index++) {
        memcpy(own.uuid[index], machine_at(machine, index)->gpu.uuid, SURVEY_TEXT);
    }
    Cards *all = team_allgather_on_node(team, &own, sizeof own);
    for (int index = 0; index < own.count; index++) {
        Machine *each = index == PRIMARY ? machine : &machine->helper[index - 1];
        each->repeats_a_card = first_place_of(&own, own.uuid[index]) < index;
        for (int rank = 0; rank < team->node_size; rank++) {
            if (first_place_of(&all[rank], own.uuid[index]) >= 0) {
                each->leads_sharers |=
                    each->sharers == 0 && rank == team->node_rank && !each->repeats_a_card;
                each->sharers++;
            }
        }
    }
    free(all);
}

static Status open_devices(Machine *machine)
{
    HybridConfig hybrid = {.cpu_share = machine->config.cpu_percent / 100,
                           .balanced = machine->config.share == SHARE_BALANCED};

    device_limit_blas_threads();
    for (int index = 0; index <= machine->helpers; index++) {
        Machine *each = index == PRIMARY ? machine : &machine->helper[index - 1];
        if (each->backend == BACKEND_GPU) {
            TRY(device_open_gpu(each->gpu.index, &each->device));
            hybrid.gpu[hybrid.gpus++] = each->device;
        } else {
            hybrid.cpu = each->device = device_open_cpu();
        }
    }
    machine->hybrid = hybrid_create(hybrid);
    return STATUS_OK;
}

static Status open_transports(Machine *machine)
{
    const Team *team = machine->team;
    const bool shares_gpus =
        team_allreduce_max(team, machine->sharers) > 1 && machine->backend == BACKEND_GPU;

    if (team->size > 1 && machine->config.transport_timeout > 0) {
        watchdog_start(team, machine->config.transport_timeout);
    }
    return comm_open(team, machine->device, machine->config.transport, shares_gpus, &machine->comm);
}

Status machine_open(Machine *machine)
{
    const Team *team = machine->team;

    TRY(team_agree(team, choose_backend(machine)));
    if (team_allreduce_sum(team, machine->backend == BACKEND_GPU) > 0) {
        /* One rank on its CPU would hold back all the others. */
        TRY(team_agree(team, machine_choose_backend(CHOOSE_GPU, &machine->gpu, &machine->backend)));
    }
    TRY(team_agree(team, survey_helpers(machine)));
    count_sharers(machine);
    TRY(team_agree(team, open_devices(machine)));
    return open_transports(machine);
}

void machine_close(Machine *machine)
{
    hybrid_destroy(machine->hybrid);
    for (int k = 0; k < machine->helpers; k++) {
        device_close(machine->helper[k].device);
    }
    free(machine->helper);
    comm_destroy(machine->comm);
    watchdog_stop();
    device_close(machine->device);
    *machine = (Machine){.team = machine->team};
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

static int devices_on_card(const Machine *machine, const GpuSurvey *card)
{
    int devices = 0;

    for (int index = 0; index <= machine->helpers; index++) {
        devices += strcmp(machine_at(machine, index)->gpu.uuid, card->uuid) == 0;
    }
    return devices;
}

Status machine_check_memory(const Machine *machine, double host_bytes, double device_bytes)
{
    const Team *team = machine->team;

    for (int index = 0; index <= machine->helpers; index++) {
        const Machine *each = machine_at(machine, index);
        if (each->backend == BACKEND_GPU) {
            TRY(team_agree(team,
                           check_room("GPU", device_bytes * devices_on_card(machine, &each->gpu),
                                      each->sharers, each->gpu.free_bytes)));
        } else {
            host_bytes += device_bytes;
        }
    }
    return team_agree(team,
                      check_room("host", host_bytes, team->node_size, platform_free_memory()));
}
