#include "harness/summary.h"

#include "base/json.h"
#include "base/memory.h"
#include "limits/limits.h"
#include "output/system.h"
#include "timing/statistics.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

json_t *summary_of_rank(const Job *job, const Samples *samples)
{
    const int repeat = (int)job->common->repeat;
    json_t *system = system_describe_rank(job->machine, samples->gpu);

    json_object_set_new(system, "limits", limits_to_json(&job->limits));
    json_object_set_new(system, "traffic",
                        MAKE_OBJECT({"messages", json_integer(samples->traffic.messages)},
                                    {"bytes", json_integer(samples->traffic.bytes)},
                                    {"sums", json_integer(samples->traffic.sums)},
                                    {"summed_bytes", json_integer(samples->traffic.summed_bytes)}));
    json_object_set_new(system, "device_bytes", json_integer((json_int_t)samples->device_bytes));
    return MAKE_OBJECT({"seconds", numbers_to_json(samples->seconds, repeat)},
                       {"checksum", numbers_to_json(samples->checksums, repeat)},
                       {"phases", phases_to_json(job->phases)}, {"system", system});
}

/* Member `key` of each object in `list` that has it. */
static json_t *each_member(const json_t *list, const char *key)
{
    json_t *members = json_array();
    size_t index = 0;
    const json_t *object = NULL;

    json_array_foreach (list, index, object) {
        if (json_object_get(object, key) != NULL) {
            json_array_append(members, json_object_get(object, key));
        }
    }
    return members;
}

static double total_of(const json_t *list, const char *key)
{
    double total = 0;

    for (size_t k = 0; k < json_array_size(list); k++) {
        total += member_number(json_array_get(list, k), key);
    }
    return total;
}

/* Over the samples, of the slowest rank in each. */
static Estimate slowest_seconds(const json_t *records)
{
    const size_t samples = json_array_size(json_object_get(json_array_get(records, 0), "seconds"));
    double *slowest = memory_small(samples, sizeof *slowest);

    for (size_t rank = 0; rank < json_array_size(records); rank++) {
        const json_t *seconds = json_object_get(json_array_get(records, rank), "seconds");
        for (size_t k = 0; k < samples; k++) {
            slowest[k] = fmax(slowest[k], number_from_json(json_array_get(seconds, k)));
        }
    }
    const Estimate estimate = statistics_estimate(slowest, (int)samples);
    free(slowest);
    return estimate;
}

/* The limits of all ranks together, with the date of rank 0's. */
static Limits total_limits(const json_t *systems, Label date)
{
    json_t *each = each_member(systems, "limits");
    Limits total = {.date = date};

    for (int limit = 0; limit < LIMIT_COUNT; limit++) {
        total.rate[limit] = total_of(each, limit_probes[limit]->name);
    }
    json_decref(each);
    return total;
}

/* The roofline: a phase is judged against whichever limit would take longer over its work. */
static void add_rate(json_t *phase, Work work, double seconds, const Limits *limits)
{
    const bool judged = work.limit != LIMIT_NONE;
    const double memory_seconds = work.bytes / limits->rate[LIMIT_MEMORY];
    const double compute_seconds = judged ? work.flops / limits->rate[work.limit] : 0;
    const bool computing = compute_seconds > memory_seconds;

    if (work.flops + work.bytes == 0) {
        return;
    }
    json_object_update_new(
        phase,
        MAKE_OBJECT({"flops", number_to_json(work.flops)}, {"bytes", number_to_json(work.bytes)},
                    {"rate", number_to_json((computing ? work.flops : work.bytes) / seconds)},
                    {"unit", json_string(computing ? "flop/s" : "B/s")}));
    if (judged) {
        json_object_update_new(
            phase,
            MAKE_OBJECT(
                {"limit", json_string(limit_probes[computing ? work.limit : LIMIT_MEMORY]->name)},
                {"fraction", number_to_json(fmax(compute_seconds, memory_seconds) / seconds)}));
    }
}

static json_t *describe_phase(const json_t *phases_by_rank, const char *name, const Limits *limits)
{
    json_t *records = each_member(phases_by_rank, name);
    const json_t *first = json_array_get(records, 0);
    const double seconds = slowest_seconds(records).median;
    const Work work = {.flops = total_of(records, "flops"),
                       .bytes = total_of(records, "bytes"),
                       .limit = (Limit)member_number(first, "limit")};
    json_t *phase = MAKE_OBJECT({"name", json_string(name)}, {"seconds", number_to_json(seconds)},
                                {"calls", number_to_json(member_number(first, "calls"))});

    add_rate(phase, work, seconds, limits);
    json_decref(records);
    return phase;
}

/* Every phase that any rank had, in rank 0's order. */
static json_t *describe_phases(const json_t *phases_by_rank, const Limits *limits)
{
    json_t *names = json_object();
    json_t *phases = json_array();
    const char *name = NULL;
    const json_t *unused = NULL;

    for (size_t rank = 0; rank < json_array_size(phases_by_rank); rank++) {
        json_object_update_missing(names, json_array_get(phases_by_rank, rank));
    }
    json_object_foreach (names, name, unused) {
        json_array_append_new(phases, describe_phase(phases_by_rank, name, limits));
    }
    json_decref(names);
    return phases;
}

double summary_highest_compute_share(const Job *job)
{
    json_t *ranks =
        team_gather_json(job->team, MAKE_OBJECT({"phases", phases_to_json(job->phases)},
                                                {"limits", limits_to_json(&job->limits)}));
    json_t *phases_by_rank = each_member(ranks, "phases");
    const Limits limits = total_limits(ranks, job->limits.date);
    json_t *phases = describe_phases(phases_by_rank, &limits);
    double highest = 0;
    size_t index = 0;
    const json_t *phase = NULL;

    json_array_foreach (phases, index, phase) {
        if (strcmp(member_text(phase, "unit"), "flop/s") == 0) {
            highest = fmax(highest, member_number(phase, "fraction"));
        }
    }
    json_decref(phases);
    json_decref(phases_by_rank);
    json_decref(ranks);
    return team_allreduce_max(job->team, highest);
}

static json_t *figure_of_merit(const Workload *workload, double work, Estimate seconds,
                               const json_t *phases_by_rank)
{
    if (workload->figure_phase != NULL) {
        json_t *records = each_member(phases_by_rank, workload->figure_phase);
        seconds = slowest_seconds(records);
        json_decref(records);
    }
    return MAKE_OBJECT(
        {"name", json_string(workload->figure)}, {"value", number_to_json(work / seconds.median)},
        {"unit", json_string(workload->unit)}, {"low", number_to_json(work / seconds.high)},
        {"high", number_to_json(work / seconds.low)}, {"work", number_to_json(work)});
}

static json_t *describe_case(const Request *request)
{
    return MAKE_OBJECT(
        {"frozen", json_boolean(request->frozen)}, {"based_on", text_to_json(request->based_on)},
        {"version", request->frozen ? json_integer(request->from.version) : json_null()},
        {"hash", json_string(request->hash.text)},
        {"validated", json_boolean(request->frozen && request->from.validated)},
        {"problem", settings_to_json(&request->settings, request->common.task, true)});
}

json_t *summary_of_dry_run(const Job *job, const Request *request, const Plan *plan)
{
    return MAKE_OBJECT(
        {"format_version", json_integer(RESULT_FORMAT_VERSION)},
        {"app", json_string(request->app->name)},
        {"case", text_to_json(request->frozen ? request->from.name : "custom")},
        {"backend", json_string(backend_name(job->machine->backend))},
        {"ranks", json_integer(plan->ranks)}, {"date", json_string(units_now(ISO_8601).text)},
        {"case_info", describe_case(request)},
        {"plan", MAKE_OBJECT({"problem", json_string(plan->problem)},
                             {"decomposition", json_string(plan->decomposition)},
                             {"work", json_string(plan->work)},
                             {"host_bytes", number_to_json(plan->host_bytes + plan->root_bytes)},
                             {"device_bytes", number_to_json(plan->device_bytes)})},
        {"parameters", settings_to_json(&request->settings, request->common.task, false)},
        {"notes", json_incref(job->report.notes)});
}

json_t *summary_of_run(const Job *job, const Request *request, const Plan *plan,
                       const Samples *samples, json_t *ranks)
{
    const Report *report = &job->report;
    const bool verified = report_verified(report);
    const Estimate seconds = slowest_seconds(ranks);
    json_t *phases_by_rank = each_member(ranks, "phases");
    json_t *systems = each_member(ranks, "system");
    json_t *system = system_describe(job->machine, request->app->name);
    const Limits limits = total_limits(systems, job->limits.date);
    json_t *summary = summary_of_dry_run(job, request, plan);

    json_object_set_new(system, "ranks", systems);
    json_object_update_new(
        summary,
        MAKE_OBJECT({"verified", json_boolean(verified)},
                    {"fom", verified ? figure_of_merit(request->workload, samples->work, seconds,
                                                       phases_by_rank)
                                     : json_null()},
                    {"seconds", MAKE_OBJECT({"median", number_to_json(seconds.median)},
                                            {"low", number_to_json(seconds.low)},
                                            {"high", number_to_json(seconds.high)})},
                    {"values", json_incref(report->values)}, {"units", json_incref(report->units)},
                    {"tables", json_incref(report->tables)},
                    {"checks", json_incref(report->checks)},
                    {"phases", describe_phases(phases_by_rank, &limits)},
                    {"limits", limits_to_json(&limits)}, {"energy", json_incref(samples->energy)},
                    {"system", system}));
    json_decref(phases_by_rank);
    return summary;
}
