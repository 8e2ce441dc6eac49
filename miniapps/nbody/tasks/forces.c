/* The force kernel alone: every particle is a sink, once. */
#include "nbody/tasks/fields.h"
#include "nbody/verify/reference.h"

static Status plan(Job *job, Plan *plan)
{
    const Cluster *cluster = &state_of(job)->integrator.cluster;

    TRY(problem_plan(job, plan));
    snprintf(plan->work, PLAN_TEXT, "%.3g pairs",
             (double)(cluster->count - 1) * (double)cluster->massive);
    return STATUS_OK;
}

/* The sixth order's pairs take the accelerations as input. */
static Status setup(Job *job)
{
    Integrator *integrator = &state_of(job)->integrator;

    TRY(problem_setup(job, 1));
    return integrator->cluster.order == 6 ? integrator_start(integrator) : STATUS_OK;
}

static int64_t output_words(const Cluster *cluster)
{
    return cluster->count * force_words(cluster->order);
}

static Status reset(Job *job)
{
    Integrator *integrator = &state_of(job)->integrator;

    integrator->evaluations = 0;
    device_fill(job->device, integrator->cluster.forces, NAN_BYTE,
                (size_t)output_words(&integrator->cluster) * sizeof(double));
    return STATUS_OK;
}

static Status run(Job *job, double *pairs)
{
    Integrator *integrator = &state_of(job)->integrator;

    TRY(integrator_evaluate(integrator));
    *pairs = integrator_pairs(integrator);
    return STATUS_OK;
}

static Status checksum(Job *job, double *sum)
{
    const Cluster *cluster = &state_of(job)->integrator.cluster;

    *sum = device_absolute_sum(job->device, cluster->forces, output_words(cluster));
    return device_status(job->device);
}

static Status corrupt(Job *job)
{
    const Cluster *cluster = &state_of(job)->integrator.cluster;
    return job_corrupt(job, cluster->forces + cluster->massive / 2 * force_words(cluster->order) +
                                word_of(0, 0));
}

static Status verify(Job *job)
{
    const Problem *problem = job->state;
    const Cluster *cluster = &problem->integrator.cluster;

    TRY(problem_download(job));
    report_value(&job->report, "kinetic_energy",
                 reference_totals(problem->final, cluster->count).kinetic);
    report_value(&job->report, "potential_energy",
                 reference_potential_energy(cluster, problem->final, problem->forces));
    reference_check_forces(&job->report, cluster, problem->final, problem->forces);
    return STATUS_OK;
}

static Status write_fields(Job *job, Result *result)
{
    return job->common->fields ? fields_write(job->state, result) : STATUS_OK;
}

const Workload task_forces = {
    .name = "forces",
    .about = "predict all particles and sum their forces, once",
    .figure = "pair interactions",
    .unit = "pair/s",
    .variants = nbody_variants,
    .plan = plan,
    .setup = setup,
    .reset = reset,
    .run = run,
    .checksum = checksum,
    .checksum_tolerance = NBODY_CHECKSUM_TOLERANCE,
    .corrupt = corrupt,
    .verify = verify,
    .write = write_fields,
    .destroy = problem_destroy,
};
