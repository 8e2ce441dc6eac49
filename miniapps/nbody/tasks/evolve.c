/* The mini-app proper: integrate the cluster to t-end. */
#include "nbody/tasks/fields.h"
#include "nbody/verify/trajectories.h"
#include "particles/energies.h"

#include <float.h>
#include <math.h>

static const double MAX_ERAS = 1e12;

/* The default for the longest step is an eighth of the dynamical time, as a power of two: 1/8 for a
 * cluster in Henon units. */
static Status plan_times(Job *job)
{
    NbodySettings *settings = job->settings;
    Problem *problem = job->state;
    const double start = problem->particles.time;

    TRY(particles_choose_end(&problem->particles, settings->input, &settings->t_end));
    if (isnan(settings->dt_max)) {
        const double time =
            settings->input != NULL ? particles_dynamical_time(&problem->particles) : 1;
        const double span = settings->t_end > start ? settings->t_end - start : 1;
        settings->dt_max = time > 0 && isfinite(time) ? exp2(ceil(log2(time / 8))) : span;
    }
    /* The longest step shrinks to divide the span, so all particles end together at any t-end. */
    const double eras = ceil((settings->t_end - start) / settings->dt_max);
    if (eras > MAX_ERAS) {
        return FAIL(STATUS_BAD_INPUT,
                    "t-end is %.2g steps of dt-max away, and the limit is %.2g; raise dt-max", eras,
                    MAX_ERAS);
    }
    problem->eras = (int64_t)eras;
    return STATUS_OK;
}

static Status plan(Job *job, Plan *plan)
{
    const NbodySettings *settings = job->settings;
    const Problem *problem = job->state;

    if (settings->snapshot != NULL && !job->common->dry_run) {
        TRY(particles_check_snapshot(job->team, settings->snapshot, job->common->output,
                                     job->common->overwrite));
    }
    TRY(problem_plan(job, plan));
    TRY(plan_times(job));

    const Cluster *cluster = &problem->integrator.cluster;
    const double all_pairs = (double)(cluster->count - 1) * (double)cluster->massive;
    snprintf(plan->work, PLAN_TEXT,
             "%.3g pairs for each step of all particles; at least %lld such steps, "
             "and in a cluster some tens of times more",
             all_pairs, (long long)problem->eras);
    return STATUS_OK;
}

static double span_of(const Job *job)
{
    return settings_of(job)->t_end - state_of(job)->particles.time;
}

static Status setup(Job *job)
{
    Problem *problem = job->state;
    const double dt_max = settings_of(job)->dt_max;

    TRY(problem_setup(job, problem->eras > 0 ? span_of(job) / (double)problem->eras : dt_max));
    TRY(integrator_evaluate(&problem->integrator));
    TRY(problem_download(job));
    problem->initial_potential =
        reference_potential_energy(&problem->integrator.cluster, problem->initial, problem->forces);
    return STATUS_OK;
}

static Status reset(Job *job)
{
    Problem *problem = job->state;
    return integrator_load(&problem->integrator, problem->initial);
}

static Status run(Job *job, double *pairs)
{
    Problem *problem = job->state;
    Integrator *integrator = &problem->integrator;
    const double era_length = integrator->cluster.tick * (double)ERA_TICKS;

    TRY(integrator_start(integrator));
    for (int64_t era = 0; era < problem->eras; era++) {
        const double era_start = problem->particles.time + (double)era * era_length;
        TRY(problem_check_fault(job, era_start));
        while (integrator->now < ERA_TICKS) {
            TRY(integrator_advance(integrator, ERA_TICKS));
            TRY(problem_check_fault(job, era_start));
            progress_update(&job->progress,
                            ((double)era + (double)integrator->now / (double)ERA_TICKS) /
                                (double)problem->eras);
        }
        integrator->now = 0;
    }
    *pairs = integrator_pairs(integrator);
    return STATUS_OK;
}

static Status corrupt(Job *job)
{
    const Cluster *cluster = &state_of(job)->integrator.cluster;
    return job_corrupt(job, motion_row(cluster, POSITION, 0) + cluster->massive / 2);
}

/* ---- Verification */

/* The error of an orbit goes as eta^2 and grows with the number of orbits, of some 100 steps each.
 * No run that loses a hundredth of its energy is right. */
static double drift_tolerance(const Job *job)
{
    const NbodySettings *settings = job->settings;
    const Integrator *integrator = &state_of(job)->integrator;
    const double orbits = (double)integrator->steps / (double)integrator->cluster.count / 100;
    const double rounding = 64 * (integrator->cluster.mixed ? FLT_EPSILON : 1e3 * DBL_EPSILON);

    return !isnan(settings->energy_tolerance)
               ? settings->energy_tolerance
               : fmin(0.01, (pow(settings->eta, 2) + rounding) * (1 + orbits));
}

static Status verify(Job *job)
{
    Problem *problem = job->state;
    Integrator *integrator = &problem->integrator;
    const Cluster *cluster = &integrator->cluster;
    Report *report = &job->report;

    TRY(integrator_evaluate(integrator));
    TRY(problem_download(job));

    const Totals start = reference_totals(problem->initial, cluster->count);
    const Totals end = reference_totals(problem->final, cluster->count);
    const EnergyDrift drift =
        energies_report(report,
                        (Energies){.kinetic = start.kinetic,
                                   .internal_kinetic = start.internal_kinetic,
                                   .potential = problem->initial_potential},
                        (Energies){.kinetic = end.kinetic,
                                   .internal_kinetic = end.internal_kinetic,
                                   .potential = reference_potential_energy(cluster, problem->final,
                                                                           problem->forces)});

    report_value(report, "block_steps", (double)integrator->blocks);
    report_value(report, "particle_steps", (double)integrator->steps);

    report_compare(
        report, "energy",
        "its drift in the frame of the centre of mass, against energy-tolerance, or else eta^2 for "
        "each orbit; a smaller eta is more accurate",
        drift.scaled, 0, (Tolerance){.absolute = drift_tolerance(job)});
    check_centre_of_mass(report, &start, &end, drift.scale, span_of(job),
                         (Tolerance){.absolute = drift_tolerance(job)});
    check_last_steps(report, cluster, problem->final, problem->forces);
    reference_check_forces(report, cluster, problem->final, problem->forces);
    return STATUS_OK;
}

static Status write_particles(Job *job, Result *result)
{
    const NbodySettings *settings = job->settings;
    Problem *problem = job->state;
    bool into_result = job->common->fields;

    fields_adopt_final(problem);
    problem->particles.time = settings->t_end;
    const Status status =
        particles_save_verified(&problem->particles, settings->snapshot, job->common->overwrite,
                                &job->report, &into_result);
    TRY(into_result ? fields_write(problem, result) : STATUS_OK);
    return status;
}

const Workload task_evolve = {
    .name = "evolve",
    .about = "integrate to t-end on individual block steps",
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
    .write = write_particles,
    .destroy = problem_destroy,
};
