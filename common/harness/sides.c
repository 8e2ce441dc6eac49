#include "harness/sides.h"

#include "base/json.h"
#include "base/memory.h"
#include "harness/summary.h"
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

static void sum_limits(Job *job)
{
    job->limits = job->side_limits[HOME];
    for (int side = HOME + 1; side <= job->machine->helpers; side++) {
        for (int limit = 0; limit < LIMIT_COUNT; limit++) {
            job->limits.rate[limit] += job->side_limits[side].rate[limit];
        }
    }
}

Status sides_obtain_limits(Job *job)
{
    for (int side = 0; side <= job->machine->helpers; side++) {
        const Machine *each = machine_side(job->machine, side);
        if (!each->repeats_a_card) {
            TRY(limits_obtain(each, job->common->limits_cache, &job->progress,
                              &job->side_limits[side]));
        }
    }
    sum_limits(job);
    return STATUS_OK;
}

/* A phase can truly beat a probe, as some shapes beat a square DGEMM. So the excess that is left
 * after measuring again is stored, and only one that is well above it leads to another try. */
void sides_review_limits(Job *job)
{
    const double noise = 1.1;
    const double share = summary_highest_compute_share(job);
    const double explained = fmax(1, noise * team_largest(job->team, job->limits.excess));

    if (!(share > explained)) {
        return;
    }
    for (int side = 0; side <= job->machine->helpers; side++) {
        const Machine *each = machine_side(job->machine, side);
        if (!each->repeats_a_card) {
            limits_measure_again(each, &job->progress, &job->side_limits[side]);
        }
    }
    sum_limits(job);
    const double left = summary_highest_compute_share(job);
    job->side_limits[HOME].excess = left > 1 ? left : 0;
    for (int side = 0; side <= job->machine->helpers; side++) {
        const Machine *each = machine_side(job->machine, side);
        if (!each->repeats_a_card) {
            (void)limits_store(each, job->common->limits_cache, &job->side_limits[side]);
        }
    }
    report_note(&job->report,
                "this run reached %.0f%% of a compute limit, so the limits were measured again",
                100 * share);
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
