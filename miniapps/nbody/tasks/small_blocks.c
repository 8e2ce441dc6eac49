/* The cost of a small block: whole steps of a few particles, held on a step so short that no other
 * falls due. A hard binary does this to a real cluster. */
#include "nbody/tasks/problem.h"
#include "nbody/verify/trajectories.h"

#include <float.h>

/* A step of 2^-30, so that even the most steps span only 2^-12, and a cubic is a close fit. */
enum { HELD_LEVEL = 30 };

static int64_t held_particle(const Job *job, int64_t k)
{
    const NbodySettings *settings = job->settings;
    return k * (settings->particles / settings->block);
}

static int64_t stop_tick(const Job *job)
{
    return settings_of(job)->steps * level_ticks(HELD_LEVEL);
}

static Status plan(Job *job, Plan *plan)
{
    const NbodySettings *settings = job->settings;

    if (job->common->fields) {
        return FAIL(STATUS_BAD_INPUT, "the task small-blocks has no fields to store");
    }
    TRY(problem_plan(job, plan));
    if (settings->block > settings->particles) {
        return FAIL(STATUS_BAD_INPUT, "a block of %lld is more than the %lld particles",
                    (long long)settings->block, (long long)settings->particles);
    }
    snprintf(plan->work, PLAN_TEXT, "%lld steps of %.3g pairs", (long long)settings->steps,
             (double)settings->block * (double)(settings->particles - 1));
    return STATUS_OK;
}

static Status setup(Job *job)
{
    return problem_setup(job, 1);
}

static Status hold_block(Job *job)
{
    Integrator *integrator = &state_of(job)->integrator;
    Cluster *cluster = &integrator->cluster;
    const int64_t block = settings_of(job)->block;

    device_fill(job->device, cluster->level, 0, (size_t)cluster->count);
    for (int64_t k = 0; k < block; k++) {
        device_fill(job->device, cluster->level + held_particle(job, k), HELD_LEVEL, 1);
    }
    cluster->highest_level = HELD_LEVEL;
    *integrator->schedule =
        (Schedule){.population = {[0] = cluster->count - block, [HELD_LEVEL] = block}};
    integrator->evaluations = 0;
    return device_copy_now(job->device, cluster->schedule, integrator->schedule, sizeof(Schedule));
}

static Status reset(Job *job)
{
    Problem *problem = job->state;

    TRY(integrator_load(&problem->integrator, problem->initial));
    TRY(integrator_start(&problem->integrator));
    TRY(problem_check_fault(job, 0));
    /* The first accelerations and jerks, for the check of the trajectories. */
    TRY(storage_download(&problem->integrator.cluster, job->device, problem->initial));
    return hold_block(job);
}

static Status run(Job *job, double *pairs)
{
    Integrator *integrator = &state_of(job)->integrator;
    const int64_t stop = stop_tick(job);

    while (integrator->now < stop) {
        TRY(integrator_advance(integrator, stop));
        TRY(problem_check_fault(job, 0));
        progress_update(&job->progress, (double)integrator->now / (double)stop);
    }
    *pairs = integrator_pairs(integrator);
    return STATUS_OK;
}

static Status corrupt(Job *job)
{
    return job_corrupt(job, motion_row(&state_of(job)->integrator.cluster, POSITION, 0));
}

static Status verify(Job *job)
{
    const NbodySettings *settings = job->settings;
    const Problem *problem = job->state;
    const Integrator *integrator = &problem->integrator;
    const Cluster *cluster = &integrator->cluster;
    const int64_t sample = smaller(settings->block, SAMPLE_SIZE);
    Check paths = {.name = "trajectories",
                   .reason =
                       "each held particle against one Hermite step over the whole span, as a "
                       "fraction of how far it moved"};
    Check forces = {.name = "sampled_forces",
                    .reason =
                        "the last step's against a direct sum in long double; the tolerance is a "
                        "bound on rounding"};

    TRY(problem_download(job));
    for (int64_t k = 0; k < settings->block; k++) {
        const int64_t i = held_particle(job, k);
        compare_trajectory(&paths, &problem->initial[i], &problem->final[i],
                           cluster->tick * (double)stop_tick(job), (double)settings->steps);
    }
    for (int64_t i = 0; i < cluster->count; i++) {
        problem->final[i] = reference_predict(cluster, &problem->final[i], stop_tick(job));
    }
#pragma omp parallel for
    for (int64_t k = 0; k < sample; k++) {
        compare_last_force(&forces, cluster, problem->final,
                           held_particle(job, k * settings->block / sample));
    }
    report_value(&job->report, "kinetic_energy",
                 reference_totals(problem->initial, cluster->count).kinetic);
    report_value(&job->report, "block_steps", (double)integrator->blocks);
    report_value(&job->report, "particle_steps", (double)integrator->steps);
    report_check(&job->report, paths);
    report_check(&job->report, forces);
    return STATUS_OK;
}

const Workload task_small_blocks = {
    .name = "small-blocks",
    .about = "whole steps of a few particles that are held on a short step",
    .figure = "pair interactions",
    .unit = "pair/s",
    .variants = nbody_variants,
    .plan = plan,
    .setup = setup,
    .reset = reset,
    .run = run,
    .checksum = problem_checksum,
    .checksum_tolerance = NBODY_CHECKSUM_TOLERANCE,
    .corrupt = corrupt,
    .verify = verify,
    .destroy = problem_destroy,
};
