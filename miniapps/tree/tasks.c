/* The tasks evolve and forces. The second is the first with no steps. */
#include "problem.h"

#include "verify/checks.h"

static const double MOST_STEPS = 1e9;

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

    /* The step shrinks to divide the span, unless it does so but for rounding. */
    const double steps = ceil((settings->t_end - problem->share.time) / settings->dt * (1 - 1e-12));
    if (steps > MOST_STEPS) {
        return FAIL(STATUS_BAD_INPUT, "t-end is %.2g steps away, and the limit is %.2g; raise dt",
                    steps, MOST_STEPS);
    }
    problem->steps = (int64_t)steps;
    snprintf(plan->work, PLAN_TEXT, "%lld steps, and a build and walk before the first",
             (long long)problem->steps);
    return STATUS_OK;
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
    const double dt = (settings->t_end - problem->share.time) / (double)larger(problem->steps, 1);

    *particles = (double)settings->particles * (double)(problem->steps + 1);
    TRY(gravity_evaluate(gravity));
    for (int64_t step = 0; step < problem->steps; step++) {
        gravity_leap(gravity, step == 0 ? dt / 2 : dt, dt);
        TRY(gravity_evaluate(gravity));
        progress_update(&job->progress, (double)(step + 1) / (double)problem->steps);
    }
    if (problem->steps > 0) {
        gravity_leap(gravity, dt / 2, 0);
    }
    return STATUS_OK;
}

static Status checksum(Job *job, double *sum)
{
    return gravity_digest(&((Problem *)job->state)->gravity, sum);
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
    const double all_flops = team_sum(team, flops);

    report_value(&job->report, "steps", (double)problem->steps);
    report_value(&job->report, "pairs_a_particle",
                 team_sum(team, (double)gravity->tally.pairs) / sinks);
    report_value(&job->report, "cells_a_particle",
                 team_sum(team, (double)gravity->tally.cells) / sinks);
    report_value(&job->report, "flops_a_particle", all_flops / sinks);
    report_value(&job->report, "group_splits",
                 team_sum(team, (double)gravity->tally.splits) / walks);
    report_value(&job->report, "tree_depth", gravity->depth);
    if (team->size > 1) {
        report_value(&job->report, "imbalance", team_largest(team, flops) * team->size / all_flops);
        report_value(&job->report, "most_particles", team_largest(team, gravity->count));
        report_value(&job->report, "most_imported",
                     team_largest(team, (double)gravity->imported_bytes) / walks);
        report_unit(&job->report, "most_imported", "B");
    }
}

static Status verify(Job *job)
{
    TRY(problem_download(job->state));
    check_conservation(job);
    report_work(job);
    return check_forces(job);
}

#define WORKLOAD(task, description)    \
    {                                  \
        .name = #task,                 \
        .about = (description),        \
        .figure = "particles stepped", \
        .unit = "particle/s",          \
        .variants = tree_variants,     \
        .plan = plan_##task,           \
        .setup = problem_setup,        \
        .reset = reset,                \
        .run = run,                    \
        .checksum = checksum,          \
        .checksum_tolerance = 1e-16,   \
        .corrupt = corrupt,            \
        .verify = verify,              \
        .write = problem_write,        \
        .destroy = problem_destroy,    \
    }

const Workload task_evolve = WORKLOAD(evolve, "leapfrog steps to t-end");
const Workload task_forces =
    WORKLOAD(forces, "one sort, build and walk, from the order of the input");
