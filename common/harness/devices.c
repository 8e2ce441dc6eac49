#include "harness/devices.h"

#include "base/json.h"
#include "base/memory.h"
#include "harness/summary.h"
#include "input/lines.h"
#include "limits/limits.h"

#include <math.h>
#include <stdlib.h>
#include <strings.h>

_Static_assert((int)MAX_LIST_LENGTH <= (int)MAX_GPUS, "--gpus must fit");

static Status parse_share(const char *text, MachineConfig *config)
{
    if (strcasecmp(text, "auto") == 0) {
        config->share = SHARE_BALANCED;
        return STATUS_OK;
    }
    config->share = SHARE_FIXED;
    if (!text_to_number(text, &config->cpu_percent) ||
        !(config->cpu_percent >= 0 && config->cpu_percent <= 100)) {
        return FAIL(STATUS_BAD_INPUT,
                    "cpu-percent must be a number from 0 to 100, or auto, not '%s'", text);
    }
    return STATUS_OK;
}

static Status parse_gpus(const NumberList *list, MachineConfig *config)
{
    config->gpus = list->count;
    for (int k = 0; k < list->count; k++) {
        config->gpu[k] = (int)list->value[k];
        if (config->gpu[k] != list->value[k]) {
            return FAIL(STATUS_BAD_INPUT, "gpus needs whole numbers, not %g", list->value[k]);
        }
    }
    return STATUS_OK;
}

/* Writes the config back, so that the result has the effective parameters. */
static void record_config(const MachineConfig *config, CommonSettings *common)
{
    common->gpus.count = config->gpus;
    for (int k = 0; k < config->gpus; k++) {
        common->gpus.value[k] = config->gpu[k];
    }
    if (common->cpu_percent == NULL && config->share == SHARE_BALANCED) {
        common->cpu_percent = memory_printf("auto");
    }
}

Status devices_configure(Request *request, const Team *team, MachineConfig *config)
{
    CommonSettings *common = &request->common;

    *config = (MachineConfig){
        .backend = (BackendChoice)common->backend,
        .threads = (int)common->threads,
        .transport = common->device_mpi != 0 ? TRANSPORT_STAGED : (TransportKind)common->transport,
        .transport_timeout = common->transport_timeout};
    if (common->transport != TRANSPORT_AUTO && common->transport != (int)config->transport) {
        return FAIL(
            STATUS_BAD_INPUT,
            "--device-mpi off stages all messages, so it cannot go with another --transport");
    }
    TRY(common->cpu_percent != NULL ? parse_share(common->cpu_percent, config) : STATUS_OK);
    TRY(parse_gpus(&common->gpus, config));
    if (request->app->suggest_machine != NULL) {
        request->app->suggest_machine(request->app_settings, team, config);
        record_config(config, common);
    }
    return STATUS_OK;
}

static void sum_limits(Job *job)
{
    job->limits = job->device_limits[PRIMARY];
    for (int index = PRIMARY + 1; index <= job->machine->helpers; index++) {
        for (int limit = 0; limit < LIMIT_COUNT; limit++) {
            job->limits.rate[limit] += job->device_limits[index].rate[limit];
        }
    }
}

Status devices_obtain_limits(Job *job)
{
    for (int index = 0; index <= job->machine->helpers; index++) {
        const Machine *each = machine_at(job->machine, index);
        if (!each->repeats_a_card) {
            TRY(limits_obtain(each, job->common->limits_cache, &job->progress,
                              &job->device_limits[index]));
        }
    }
    sum_limits(job);
    return STATUS_OK;
}

/* A phase can truly beat a probe, as some shapes beat a square DGEMM. So the excess that is left
 * after measuring again is stored, and only one that is well above it leads to another try. */
void devices_review_limits(Job *job)
{
    const double noise = 1.1;
    const double share = summary_highest_compute_share(job);
    const double explained = fmax(1, noise * team_allreduce_max(job->team, job->limits.excess));

    if (!(share > explained)) {
        return;
    }
    for (int index = 0; index <= job->machine->helpers; index++) {
        const Machine *each = machine_at(job->machine, index);
        if (!each->repeats_a_card) {
            limits_measure_again(each, &job->progress, &job->device_limits[index]);
        }
    }
    sum_limits(job);
    const double left = summary_highest_compute_share(job);
    job->device_limits[PRIMARY].excess = left > 1 ? left : 0;
    for (int index = 0; index <= job->machine->helpers; index++) {
        const Machine *each = machine_at(job->machine, index);
        if (!each->repeats_a_card) {
            (void)limits_store(each, job->common->limits_cache, &job->device_limits[index]);
        }
    }
    report_note(&job->report,
                "this run reached %.0f%% of a compute limit, so the limits were measured again",
                100 * share);
}

static json_t *name_of(const Machine *index)
{
    return index->backend == BACKEND_GPU ? json_sprintf("gpu %d", index->gpu.index)
                                         : json_string("cpu");
}

void devices_report(Job *job, const char *unit)
{
    const Machine *machine = job->machine;
    DeviceTally tally[MAX_DEVICES];
    double total = 0;

    if (machine->helpers == 0) {
        return;
    }
    for (int index = 0; index <= machine->helpers; index++) {
        const DeviceTally own = hybrid_tally(machine->hybrid, index);
        tally[index] = (DeviceTally){.work = team_allreduce_sum(job->team, own.work),
                                     .seconds = team_allreduce_max(job->team, own.seconds)};
        total += tally[index].work;
    }
    json_t *rows = json_array();
    for (int index = 0; index <= machine->helpers; index++) {
        json_array_append_new(
            rows, MAKE_OBJECT({"side", name_of(machine_at(machine, index))},
                              {unit, number_to_json(tally[index].work)},
                              {"percent", number_to_json(100 * tally[index].work / fmax(total, 1))},
                              {"seconds", number_to_json(tally[index].seconds)}));
    }
    report_table(&job->report, "sides", rows);
}
