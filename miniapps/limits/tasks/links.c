/* The links between the ranks' devices, through every transport that the job can use. */
#include "limits/tasks/measure.h"

#include "base/json.h"
#include "base/memory.h"

#include <math.h>
#include <stdlib.h>

static const Variant variants[] = {
    {.name = "tuned", .backend = BACKEND_CPU, .about = "messages between host memories"},
#if ASSAY_HAVE_GPU
    {.name = "tuned", .backend = BACKEND_GPU, .about = "messages between GPUs"},
#endif
    {0},
};

static int64_t message_words(const Job *job)
{
    return settings_of(job)->sizes.message_mib * DOUBLES_PER_MIB;
}

static Status plan(Job *job, Plan *plan)
{
    ProbeSizes *sizes = &settings_of(job)->sizes;

    if (plan->ranks < 2 || job->common->fields) {
        return FAIL(STATUS_BAD_INPUT,
                    "the task links needs two ranks or more, and has no fields to store");
    }
    sizes->message_mib = sizes->message_mib > 0 ? sizes->message_mib
                                                : limits_standard_sizes(job->machine).message_mib;

    const double input =
        (double)links_input_words(message_words(job), plan->ranks) * sizeof(double);
    const double output =
        (double)links_output_words(message_words(job), plan->ranks) * sizeof(double);
    plan->device_bytes = input + (TRANSPORT_COUNT - 1) * output;
    plan->host_bytes = output + 2 * input;
    snprintf(plan->problem, PLAN_TEXT, "messages of %lld MiB, through each transport",
             (long long)sizes->message_mib);
    snprintf(plan->decomposition, PLAN_TEXT,
             "pairs among the first %d ranks take turns; collectives are over all",
             MAX_PAIRED_RANKS);
    snprintf(plan->work, PLAN_TEXT, "an allreduce, an all-to-all, and each pair's messages");
    return STATUS_OK;
}

/* With --transport, that one alone. */
static Status setup(Job *job)
{
    Measurement *measurement = job->state;
    const TransportKind wanted = job->machine->config.transport;
    const double *input = links_make_input(job->device, job->team, message_words(job));

    TRY(device_status(job->device));
    TRY(input != NULL ? STATUS_OK : STATUS_CANNOT_RUN);
    for (TransportKind kind = TRANSPORT_AUTO + 1; kind < TRANSPORT_COUNT; kind++) {
        Links *links = &measurement->links[measurement->count];
        if (wanted != TRANSPORT_AUTO && wanted != kind) {
            continue;
        }
        *links = (Links){.message = message_words(job), .input = input};
        const Status status =
            comm_open(job->team, job->device, kind, job->comm->shares_gpus, &links->comm);
        if (links->comm == NULL) {
            report_note(&job->report, "%s", failure_message());
            continue;
        }
        measurement->count++;
        TRY(status);
        links_create(links);
        TRY(device_status(job->device));
    }
    return STATUS_OK;
}

static Status reset(Job *job)
{
    for (int k = 0; k < state_of(job)->count; k++) {
        links_reset(&state_of(job)->links[k]);
    }
    return STATUS_OK;
}

static Status run(Job *job, double *bytes)
{
    double sent = 0;

    for (int k = 0; k < state_of(job)->count; k++) {
        Links *links = &state_of(job)->links[k];
        phase_begin(job->phases, comm_transport_name(links->comm));
        const Work work = {.bytes = links_run(links), .limit = LIMIT_NONE};
        phase_end(job->phases, work);
        sent += work.bytes;
    }
    *bytes = team_allreduce_sum(job->team, sent);
    return device_status(job->device);
}

static Status corrupt(Job *job)
{
    return job_corrupt(job, state_of(job)->links[0].gathered);
}

static void report_slowest(Job *job, const Links *links, const char *operation, double rate)
{
    char *name = memory_printf("%s_%s", comm_transport_name(links->comm), operation);

    report_value(&job->report, name, team_allreduce_min(job->team, rate));
    report_unit(&job->report, name, "B/s");
    free(name);
}

/* Adds this transport's column to the table, and reports its slowest pair. */
static void report_pairs(Job *job, const Links *links, json_t *rows)
{
    double(*rates)[MAX_PAIRED_RANKS] =
        team_allgather(job->team, links->pair_rate, sizeof links->pair_rate);
    double slowest = INFINITY;
    size_t row = 0;

    for (int second = 1; second < smaller(job->team->size, MAX_PAIRED_RANKS); second++) {
        for (int first = 0; first < second; first++, row++) {
            const double rate = fmin(rates[first][second], rates[second][first]);
            if (row == json_array_size(rows)) {
                json_array_append_new(
                    rows, MAKE_OBJECT({"ranks", json_sprintf("%d and %d", first, second)}));
            }
            json_object_set_new(json_array_get(rows, row), comm_transport_name(links->comm),
                                number_to_json(rate));
            slowest = fmin(slowest, rate);
        }
    }
    report_slowest(job, links, "slowest_pair", slowest);
    free(rates);
}

static Status verify(Job *job)
{
    json_t *pairs = json_array();

    report_table(&job->report, "pair_bandwidths",
                 pairs); /* it keeps this list, which is filled below */
    for (int k = 0; k < state_of(job)->count; k++) {
        const Links *links = &state_of(job)->links[k];
        Check check = {.name = comm_transport_name(links->comm),
                       .reason = "every element that arrived, exactly"};
        TRY(links_verify(links, &check));
        report_check(&job->report, check);
        report_slowest(job, links, "allreduce", links->allreduce_rate);
        report_slowest(job, links, "alltoall", links->alltoall_rate);
        report_pairs(job, links, pairs);
    }
    for (int limit = 0; limit < LIMIT_COUNT; limit++) {
        job->limits.rate[limit] = NAN;
    }
    return STATUS_OK;
}

static void destroy(Job *job)
{
    for (int k = 0; k < state_of(job)->count; k++) {
        comm_destroy(state_of(job)->links[k].comm);
    }
}

const Workload task_links = {
    .name = "links",
    .about =
        "the bandwidth of each pair of ranks, of allreduce and of all-to-all, for each transport",
    .figure = "bytes sent",
    .unit = "B/s",
    .variants = variants,
    .plan = plan,
    .setup = setup,
    .reset = reset,
    .run = run,
    .corrupt = corrupt,
    .verify = verify,
    .destroy = destroy,
};
