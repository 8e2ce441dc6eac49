/* A mini-app for test_contract.py. It lacks the members that $LEAVE_OUT lists. */
#include "harness/app.h"
#include "input/lines.h"

#include <stdlib.h>

static Status plan(Job *job, Plan *plan)
{
    return STATUS_OK;
}

static Status clear(Job *job)
{
    *(double *)job->state = 0;
    return STATUS_OK;
}

static Status run(Job *job, double *work)
{
    *work = *(double *)job->state = 1;
    return STATUS_OK;
}

static Status checksum(Job *job, double *sum)
{
    *sum = *(double *)job->state;
    return STATUS_OK;
}

static Status verify(Job *job)
{
    report_compare(&job->report, "one", NULL, *(double *)job->state, 1, (Tolerance){0});
    return STATUS_OK;
}

#define MEMBER(name, value) \
    .name = text_place_in(#name, text_or(getenv("LEAVE_OUT"), "")) < 0 ? (value) : NULL

int main(int argc, char **argv)
{
    static const Variant variants[] = {{.name = "plain", .backend = BACKEND_CPU}, {0}};
    const Workload workload = {
        MEMBER(name, "one"),        MEMBER(figure, "ones"), MEMBER(unit, "1/s"),
        MEMBER(variants, variants), MEMBER(plan, plan),     MEMBER(setup, clear),
        MEMBER(reset, clear),       MEMBER(run, run),       MEMBER(checksum, checksum),
        MEMBER(corrupt, clear),     MEMBER(verify, verify),
    };
    const Workload *const workloads[] = {&workload, NULL};
    const App app = {.name = "bare", .state_size = sizeof(double), MEMBER(workloads, workloads)};

    return harness_main(&app, argc, argv);
}
