#include "parallel/machine.h"

#include "base/memory.h"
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

const Machine *machine_side(const Machine *machine, int side)
{
    return side == HOME ? machine : &machine->helper[side - 1];
}

static bool uses_cpu_beside_gpu(const MachineWish *wish)
{
    return wish->share == SHARE_BALANCED || (wish->share == SHARE_FIXED && wish->cpu_percent > 0);
}

Machine machine_survey(const Team *team, MachineWish wish)
{
    Machine machine = {.team = team, .wish = wish};

    if (wish.backend != WANT_CPU) {
        machine.gpu = gpu_survey(wish.gpus > 0 ? wish.gpu[0] : team->node_rank);
    }
    /* A rank with several GPUs is near to no one of them, and one that computes wants all cores. */
    const bool near = gpu_judge(&machine.gpu).state == GPU_USABLE && wish.gpus <= 1 &&
                      !uses_cpu_beside_gpu(&wish);
    machine.placement = placement_apply(
        team, (PlacementWish){wish.threads, wish.cpus, near ? machine.gpu.bus_id : NULL});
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
    const MachineWish *wish = &machine->wish;

    if (wish->gpus > 0 || (wish->share == SHARE_FIXED && wish->cpu_percent < 100)) {
        if (wish->backend == WANT_CPU) {
            return FAIL(STATUS_BAD_INPUT, "--backend cpu cannot go with %s, which asks for a GPU",
                        wish->gpus > 0 ? "--gpus" : "a --cpu-percent under 100");
        }
        TRY(check_card(&machine->gpu, wish->gpu[0]));
    }
    return machine_choose_backend(wish->backend, &machine->gpu, &machine->backend);
}

static Status survey_helpers(Machine *machine)
{
    const MachineWish *wish = &machine->wish;
    const int gpus = (int)larger(wish->gpus, 1);

    machine->helpers = machine->backend == BACKEND_GPU ? gpus - 1 + uses_cpu_beside_gpu(wish) : 0;
    machine->helper = memory_small((size_t)machine->helpers, sizeof(Machine));
    for (int side = 1; side <= machine->helpers; side++) {
        Machine *helper = &machine->helper[side - 1];
        *helper = (Machine){.team = machine->team, .placement = machine->placement};
        if (side < gpus) {
            helper->backend = BACKEND_GPU;
            helper->gpu = gpu_survey(wish->gpu[side]);
            TRY(check_card(&helper->gpu, wish->gpu[side]));
        }
    }
    return STATUS_OK;
}

/* The cards of one rank, by UUID, since a scheduler may show every rank its own as number 0. The
 * CPU's is blank. */
typedef struct {
    int count;
    char uuid[MOST_SIDES][SURVEY_TEXT];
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
    Cards own = {1 + machine->helpers};

    for (int side = 0; side < own.count; side++) {
        memcpy(own.uuid[side], machine_side(machine, side)->gpu.uuid, SURVEY_TEXT);
    }
    Cards *all = team_collect(team->node, &own, sizeof own);
    for (int side = 0; side < own.count; side++) {
        Machine *each = side == HOME ? machine : &machine->helper[side - 1];
        each->repeats_a_card = first_place_of(&own, own.uuid[side]) < side;
        for (int rank = 0; rank < team->node_size; rank++) {
            if (first_place_of(&all[rank], own.uuid[side]) >= 0) {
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
    Sides sides = {.cpu_share = machine->wish.cpu_percent / 100,
                   .balanced = machine->wish.share == SHARE_BALANCED};

    device_limit_blas_threads();
    for (int side = 0; side <= machine->helpers; side++) {
        Machine *each = side == HOME ? machine : &machine->helper[side - 1];
        if (each->backend == BACKEND_GPU) {
            TRY(device_open_gpu(each->gpu.index, &each->device));
            sides.gpu[sides.gpus++] = each->device;
        } else {
            sides.cpu = each->device = device_open_cpu();
        }
        each->exchange = exchange_make(machine->team, each->device, !machine->wish.staged_mpi);
    }
    machine->hybrid = hybrid_create(sides);
    return STATUS_OK;
}

Status machine_open(Machine *machine)
{
    const Team *team = machine->team;

    TRY(team_agree(team, choose_backend(machine)));
    if (team_sum(team, machine->backend == BACKEND_GPU) > 0) {
        /* One rank on its CPU would hold back all the others. */
        TRY(team_agree(team, machine_choose_backend(WANT_GPU, &machine->gpu, &machine->backend)));
    }
    TRY(team_agree(team, survey_helpers(machine)));
    count_sharers(machine);
    return team_agree(team, open_devices(machine));
}

void machine_close(Machine *machine)
{
    hybrid_destroy(machine->hybrid);
    for (int k = 0; k < machine->helpers; k++) {
        device_close(machine->helper[k].device);
    }
    free(machine->helper);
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

static int sides_on_card(const Machine *machine, const GpuSurvey *card)
{
    int sides = 0;

    for (int side = 0; side <= machine->helpers; side++) {
        sides += strcmp(machine_side(machine, side)->gpu.uuid, card->uuid) == 0;
    }
    return sides;
}

Status machine_check_memory(const Machine *machine, double host_bytes, double device_bytes)
{
    const Team *team = machine->team;

    for (int side = 0; side <= machine->helpers; side++) {
        const Machine *each = machine_side(machine, side);
        if (each->backend == BACKEND_GPU) {
            TRY(team_agree(team,
                           check_room("GPU", device_bytes * sides_on_card(machine, &each->gpu),
                                      each->sharers, each->gpu.free_bytes)));
        } else {
            host_bytes += device_bytes;
        }
    }
    return team_agree(team,
                      check_room("host", host_bytes, team->node_size, platform_free_memory()));
}
