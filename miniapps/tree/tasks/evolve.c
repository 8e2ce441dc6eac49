/* The tasks evolve and forces. The second is the first with no steps. */
#include "tree/tasks/problem.h"

#include "tree/verify/checks.h"

#include <stdlib.h>

static const double MAX_STEPS = 1e9;

/* A default run may always take so many steps. Beyond that, one tight pair must not slow the whole
 * system down by more than the factor. */
static const double CHEAP_STEPS = 2e5;
static const double MAX_SLOWDOWN = 100;

/* How far the fastest orbit turns in a step, in radians: by default, and at the most. The leapfrog
 * loses a third of the square of that angle in each radian of an orbit's phase. */
static const double DEFAULT_ANGLE = 0.04;
static const double WIDEST_ANGLE = 0.3;

/* A default step that fails its checks is shortened, by at most this factor in all. */
enum { MAX_REFINEMENT = 64 };

static double span_of(const Job *job)
{
    return settings_of(job)->t_end - state_of(job)->share.time;
}

static Status plan_forces(Job *job, Plan *plan)
{
    TRY(problem_plan(job, plan));
    snprintf(plan->work, PLAN_TEXT, "one build and walk");
    return STATUS_OK;
}

static Status plan_evolve(Job *job, Plan *plan)
{
    TreeSettings *settings = job->settings;
    Problem *problem = job->state;

    TRY(problem_plan(job, plan));
    TRY(particles_choose_end(&problem->share, settings->input, &settings->t_end));
    if (isnan(settings->dt)) {
        snprintf(plan->work, PLAN_TEXT, "as many steps as the fastest orbit needs");
        return STATUS_OK;
    }

    /* The step shrinks to divide the span, unless it does so but for rounding. */
    const double steps = ceil(span_of(job) / settings->dt * (1 - 1e-12));
    if (steps > MAX_STEPS) {
        return FAIL(STATUS_BAD_INPUT, "t-end is %.2g steps away, and the limit is %.2g; raise dt",
                    steps, MAX_STEPS);
    }
    problem->steps = (int64_t)steps;
    snprintf(plan->work, PLAN_TEXT, "%lld steps, and a build and walk before the first",
             (long long)problem->steps);
    return STATUS_OK;
}

static void set_steps(Job *job, int64_t steps)
{
    state_of(job)->steps = steps;
    settings_of(job)->dt = span_of(job) / (double)steps;
}

static Status choose_default_step(Job *job)
{
    Problem *problem = job->state;
    const Frequency fastest = problem->fastest_at_start;
    const double steps = fmax(ceil(span_of(job) * fastest.value / DEFAULT_ANGLE), 1);
    const double needed_by_all = span_of(job) * fastest.collective / DEFAULT_ANGLE;
    const double most = fmin(fmax(CHEAP_STEPS, MAX_SLOWDOWN * needed_by_all), MAX_STEPS);

    if (!(steps <= most)) {
        return FAIL(
            STATUS_BAD_INPUT,
            "particle %lld (counted from 0) moves on a time scale of %.2g, so t-end is %.2g "
            "steps away, and the limit without --dt is %.2g; soften it with --eps, lower "
            "--t-end, or use assay-nbody, which gives each particle its own step",
            (long long)fastest.place, 1 / fastest.value, steps, most);
    }
    set_steps(job, (int64_t)steps);
    problem->max_steps = smaller(MAX_REFINEMENT * problem->steps, (int64_t)most);
    return STATUS_OK;
}

static Status setup(Job *job)
{
    Problem *problem = job->state;
    Force *again = NULL;
    Truncation *truncation = NULL;

    TRY(problem_setup(job));
    if (!(span_of(job) > 0)) {
        return STATUS_OK;
    }
    const Status status = gravity_walk_again(&problem->gravity, &again, &truncation);
    if (status == STATUS_OK) {
        problem->fastest_at_start =
            highest_frequency(&problem->gravity, &problem->end, truncation, span_of(job));
    }
    free(again);
    TRY(status);
    return isnan(settings_of(job)->dt) ? choose_default_step(job) : STATUS_OK;
}

/* Encounters and collapses cannot be foreseen from the start, so they show only in the checks. */
static bool refine(Job *job)
{
    static const char *const of_the_step[] = {"energy", "time_step", NULL};
    const Problem *problem = job->state;
    const double excess = report_failure_of_only(&job->report, of_the_step);
    const double factor = report_passed(&job->report, "time_step") ? 2 * sqrt(excess) : 4 * excess;
    const int64_t steps =
        smaller((int64_t)((double)problem->steps * fmin(ceil(factor), 8)), problem->max_steps);

    if (steps <= problem->steps) {
        return false;
    }
    report_note(&job->report,
                "%lld steps were too few for the checks, so it was run again with %lld",
                (long long)problem->steps, (long long)steps);
    set_steps(job, steps);
    return true;
}

static Status reset(Job *job)
{
    Problem *problem = job->state;
    return gravity_load(&problem->gravity, problem->start.bodies, problem->start.motions,
                        problem->start.count);
}

/* Kick, drift, kick. The half kicks of two steps are done as one. */
static Status run(Job *job, double *particles)
{
    const TreeSettings *settings = job->settings;
    Problem *problem = job->state;
    Gravity *gravity = &problem->gravity;
    const double dt = span_of(job) / (double)larger(problem->steps, 1);

    *particles = (double)settings->particles * (double)(problem->steps + 1);
    TRY(gravity_evaluate(gravity));
    for (int64_t step = 0; step < problem->steps; step++) {
        gravity_kick_drift(gravity, step == 0 ? dt / 2 : dt, dt);
        TRY(gravity_evaluate(gravity));
        progress_update(&job->progress, (double)(step + 1) / (double)problem->steps);
    }
    if (problem->steps > 0) {
        gravity_kick_drift(gravity, dt / 2, 0);
    }
    return STATUS_OK;
}

static Status checksum(Job *job, double *sum)
{
    return gravity_hash(&state_of(job)->gravity, sum);
}

/* A rank 0 with no particles spoils a total instead. */
static Status corrupt(Job *job)
{
    Problem *problem = job->state;
    Force *element = (Force *)problem->gravity.forces.data + problem->gravity.count / 2;
    Force force;

    if (problem->gravity.count == 0) {
        problem->at_start.mass = NAN;
        return STATUS_OK;
    }
    TRY(device_copy_now(job->device, &force, element, sizeof force));
    force.potential = force.potential != 0 ? 2 * force.potential : 1;
    return device_copy_now(job->device, element, &force, sizeof force);
}

static void report_work(Job *job)
{
    const Problem *problem = job->state;
    const Gravity *gravity = &problem->gravity;
    const Team *team = job->team;
    const double walks = (double)(problem->steps + 1), sinks = (double)problem->share.total * walks;
    const double flops =
        PAIR_FLOPS * (double)gravity->tally.pairs + CELL_FLOPS * (double)gravity->tally.cells;
    const double all_flops = team_allreduce_sum(team, flops);

    report_value(&job->report, "steps", (double)problem->steps);
    report_value(&job->report, "pairs_a_particle",
                 team_allreduce_sum(team, (double)gravity->tally.pairs) / sinks);
    report_value(&job->report, "cells_a_particle",
                 team_allreduce_sum(team, (double)gravity->tally.cells) / sinks);
    report_value(&job->report, "flops_a_particle", all_flops / sinks);
    report_value(&job->report, "group_splits",
                 team_allreduce_sum(team, (double)gravity->tally.splits) / walks);
    report_value(&job->report, "tree_depth", gravity->depth);
    if (team->size > 1) {
        report_value(&job->report, "imbalance",
                     team_allreduce_max(team, flops) * team->size / all_flops);
        report_value(&job->report, "most_particles", team_allreduce_max(team, gravity->count));
        report_value(&job->report, "most_imported",
                     team_allreduce_max(team, (double)gravity->imported_bytes) / walks);
        report_unit(&job->report, "most_imported", "B");
    }
}

/* The energy cannot show whether a light body, such as a moon, has been followed. */
static void check_time_step(Job *job, const Truncation *truncation)
{
    const Problem *problem = job->state;
    const Frequency fastest[2] = {
        problem->fastest_at_start,
        highest_frequency(&problem->gravity, &problem->end, truncation, 0)};
    Check check = {.name = "time_step",
                   .reason =
                       "the angle that the fastest orbit turns in a step, at the start and at "
                       "the end; a smaller dt or a larger eps lowers it"};

    for (int k = 0; k < 2; k++) {
        if (check_compare(&check, fastest[k].value * span_of(job) / (double)problem->steps, 0,
                          (Tolerance){.absolute = WIDEST_ANGLE})) {
            check_locate(&check, "the orbit of particle %lld", (long long)fastest[k].place);
        }
    }
    report_check(&job->report, check);
}

static Status verify(Job *job)
{
    Problem *problem = job->state;
    Force *again = NULL;
    Truncation *truncation = NULL;

    TRY(host_download(&problem->gravity, &problem->end));
    check_conservation(&job->report, &problem->start, &problem->end, problem->at_start,
                       host_totals(&problem->gravity, &problem->end),
                       settings_of(job)->energy_tolerance);
    report_work(job);
    const Status status = gravity_walk_again(&problem->gravity, &again, &truncation);
    if (status == STATUS_OK) {
        check_forces(&job->report, &(ForceClaim){.gravity = &problem->gravity,
                                                 .end = &problem->end,
                                                 .again = again,
                                                 .truncation = truncation,
                                                 .median_error = settings_of(job)->median_error,
                                                 .p99_error = settings_of(job)->p99_error});
        if (problem->steps > 0) {
            check_time_step(job, truncation);
        }
    }
    free(again);
    return status;
}

#define WORKLOAD(task, description)    \
    {                                  \
        .name = #task,                 \
        .about = (description),        \
        .figure = "particles stepped", \
        .unit = "particle/s",          \
        .variants = tree_variants,     \
        .plan = plan_##task,           \
        .setup = setup,                \
        .reset = reset,                \
        .run = run,                    \
        .checksum = checksum,          \
        .checksum_tolerance = 1e-16,   \
        .corrupt = corrupt,            \
        .verify = verify,              \
        .refine = refine,              \
        .write = problem_write,        \
        .destroy = problem_destroy,    \
    }

const Workload task_evolve = WORKLOAD(evolve, "leapfrog steps to t-end");
const Workload task_forces =
    WORKLOAD(forces, "one sort, build and walk, from the order of the input");
