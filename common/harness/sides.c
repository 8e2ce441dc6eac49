#include "harness/sides.h"

#include "base/json.h"
#include "base/memory.h"
#include "input/lines.h"

#include <math.h>
#include <stdlib.h>
#include <strings.h>

_Static_assert((int)LONGEST_LIST <= (int)MOST_GPUS, "--gpus must fit");

static Status wish_share(const char *text, MachineWish *wish)
{
    if (strcasecmp(text, "auto") == 0) {
        wish->share = SHARE_BALANCED;
        return STATUS_OK;
    }
    wish->share = SHARE_FIXED;
    if (!text_to_number(text, &wish->cpu_percent) ||
        !(wish->cpu_percent >= 0 && wish->cpu_percent <= 100)) {
        return FAIL(STATUS_BAD_INPUT,
                    "cpu-percent must be a number from 0 to 100, or auto, not '%s'", text);
    }
    return STATUS_OK;
}

static Status wish_gpus(const NumberList *list, MachineWish *wish)
{
    wish->gpus = list->count;
    for (int k = 0; k < list->count; k++) {
        wish->gpu[k] = (int)list->value[k];
        if (wish->gpu[k] != list->value[k]) {
            return FAIL(STATUS_BAD_INPUT, "gpus needs whole numbers, not %g", list->value[k]);
        }
    }
    return STATUS_OK;
}

/* So that the result's parameters are the effective ones. */
static void record_wish(const MachineWish *wish, CommonSettings *common)
{
    common->gpus.count = wish->gpus;
    for (int k = 0; k < wish->gpus; k++) {
        common->gpus.value[k] = wish->gpu[k];
    }
    if (common->cpu_percent == NULL && wish->share == SHARE_BALANCED) {
        common->cpu_percent = memory_printf("auto");
    }
}

Status sides_wish(Request *request, const Team *team, MachineWish *wish)
{
    CommonSettings *common = &request->common;

    *wish = (MachineWish){.backend = (BackendWish)common->backend,
                          .threads = (int)common->threads,
                          .staged_mpi = common->device_mpi != 0};
    TRY(common->cpu_percent != NULL ? wish_share(common->cpu_percent, wish) : STATUS_OK);
    TRY(wish_gpus(&common->gpus, wish));
    if (request->app->suggest_machine != NULL) {
        request->app->suggest_machine(request->app_settings, team, wish);
        record_wish(wish, common);
    }
    return STATUS_OK;
}

Status sides_obtain_limits(Job *job)
{
    const Machine *machine = job->machine;
    const char *cache = job->common->limits_cache;

    TRY(limits_obtain(machine, cache, &job->progress, &job->limits));
    for (int k = 0; k < machine->helpers; k++) {
        Limits more = {0};
        if (!machine->helper[k].repeats_a_card) {
            TRY(limits_obtain(&machine->helper[k], cache, &job->progress, &more));
        }
        for (int limit = 0; limit < LIMIT_COUNT; limit++) {
            job->limits.rate[limit] += more.rate[limit];
        }
    }
    return STATUS_OK;
}

static json_t *name_of(const Machine *side)
{
    return side->backend == BACKEND_GPU ? json_sprintf("gpu %d", side->gpu.index)
                                        : json_string("cpu");
}

void sides_report(Job *job, const char *unit)
{
    const Machine *machine = job->machine;
    SideTally tally[MOST_SIDES];
    double total = 0;

    if (machine->helpers == 0) {
        return;
    }
    for (int side = 0; side <= machine->helpers; side++) {
        const SideTally own = hybrid_tally(machine->hybrid, side);
        tally[side] =
            (SideTally){team_sum(job->team, own.work), team_largest(job->team, own.seconds)};
        total += tally[side].work;
    }
    json_t *rows = json_array();
    for (int side = 0; side <= machine->helpers; side++) {
        json_array_append_new(
            rows,
            JSON_OBJECT({"side", name_of(machine_side(machine, side))},
                        {unit, json_number_or_null(tally[side].work)},
                        {"percent", json_number_or_null(100 * tally[side].work / fmax(total, 1))},
                        {"seconds", json_number_or_null(tally[side].seconds)}));
    }
    report_table(&job->report, "sides", rows);
}
