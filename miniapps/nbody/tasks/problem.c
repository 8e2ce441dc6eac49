#include "nbody/tasks/problem.h"

#include "base/memory.h"
#include "nbody/verify/encounters.h"
#include "nbody/verify/reference.h"

#include <math.h>
#include <stdlib.h>

/* Within this factor of 1, m / r^3 and its products stay inside the range of float. */
static const double MIXED_RANGE = 1e6;

static int64_t count_massive(const Particles *particles)
{
    int64_t massive = 0;

    for (int64_t i = 0; i < particles->count; i++) {
        massive += particles->list[i].mass > 0;
    }
    return massive;
}

static Status check_mixed_range(const Particles *particles)
{
    double mass = 0;
    double extent = 0;

    for (int64_t i = 0; i < particles->count; i++) {
        mass += particles->list[i].mass;
        for (int axis = 0; axis < 3; axis++) {
            extent = fmax(extent, fabs(particles->list[i].position[axis] -
                                       particles->list[0].position[axis]));
        }
    }
    if ((mass > 0 && fabs(log(mass)) > 2 * log(MIXED_RANGE)) ||
        (extent > 0 && fabs(log(extent)) > log(MIXED_RANGE))) {
        return FAIL(
            STATUS_BAD_INPUT,
            "a mass of %.3g over a distance of %.3g is outside the range of mixed precision; "
            "convert to N-body units, or use --precision double",
            mass, extent);
    }
    return STATUS_OK;
}

static Status read_input(Job *job)
{
    NbodySettings *settings = job->settings;
    Particles *particles = &state_of(job)->particles;

    if (settings->particles > 0 || settings->seed > 0) {
        return FAIL(
            STATUS_BAD_INPUT,
            "particles and seed describe a generated sphere, and cannot go with the file %s",
            settings->input);
    }
    TRY(particles_read(particles, settings->input, &job->report));
    settings->particles = particles->count;
    if (settings->precision == 1) {
        TRY(check_mixed_range(particles));
    }
    return settings->eps == 0 ? particles_refuse_coincident(particles) : STATUS_OK;
}

static Status find_particles(Job *job)
{
    NbodySettings *settings = job->settings;

    if (settings->input != NULL) {
        return read_input(job);
    }
    settings->seed = larger(settings->seed, 1);
    return settings->particles > 0
               ? STATUS_OK
               : FAIL(STATUS_BAD_INPUT, "give a file of particles, or their number as particles");
}

Status problem_plan(Job *job, Plan *plan)
{
    const NbodySettings *settings = job->settings;
    Problem *problem = job->state;
    Cluster *cluster = &problem->integrator.cluster;

    if (settings->order == 5) {
        return FAIL(STATUS_BAD_INPUT, "order must be 4 or 6");
    }
    TRY(find_particles(job));
    cluster->order = (int)settings->order;
    cluster->mixed = settings->precision == 1;
    cluster->eps2 = settings->eps * settings->eps;
    cluster->eta = settings->eta;
    cluster->count = settings->particles;
    cluster->massive =
        settings->input != NULL ? count_massive(&problem->particles) : cluster->count;
    storage_lay_out(cluster, plan->ranks, 0);

    const double force_bytes = force_words(cluster->order) * (double)sizeof(double);
    plan->device_bytes = storage_bytes(cluster);
    plan->host_bytes =
        (double)cluster->count * (sizeof(Particle) + 2 * sizeof(Body) + 5 * sizeof(double) +
                                  (plan->ranks > 1 ? 3 : 1) * force_bytes);
    snprintf(plan->problem, PLAN_TEXT, "%lld particles %s", (long long)cluster->count,
             settings->input != NULL ? "from a file" : "in a Plummer sphere");
    snprintf(plan->decomposition, PLAN_TEXT,
             "each rank holds all particles, and sums over %s%lld sources",
             cluster->massive % plan->ranks != 0 ? "at most " : "",
             (long long)cluster->sources.count);
    return STATUS_OK;
}

/* Massless particles go last, so that the sources are a range. */
static void arrange_bodies(Problem *problem, Perturbation perturbation)
{
    int64_t next[2] = {0, problem->integrator.cluster.massive};

    for (int64_t place = 0; place < problem->particles.count; place++) {
        const Particle *particle = &problem->particles.list[place];
        const int64_t i = next[particle->mass == 0]++;
        problem->input_place[i] = place;
        problem->initial[i].mass = particle->mass;
        for (int axis = 0; axis < 3; axis++) {
            problem->initial[i].motion[POSITION][axis] = particle->position[axis];
            problem->initial[i].motion[VELOCITY][axis] = particle->velocity[axis];
        }
        perturb(perturbation, problem->initial[i].motion[POSITION], 3);
        perturb(perturbation, problem->initial[i].motion[VELOCITY], 3);
    }
}

static void weigh(Cluster *cluster, const Body *bodies)
{
    const Totals totals = reference_totals(bodies, cluster->massive);
    const double inverse_mass = totals.mass > 0 ? 1 / totals.mass : 0;
    double centre[3];
    double lightest = INFINITY;

    for (int axis = 0; axis < 3; axis++) {
        centre[axis] = totals.moment[axis] * inverse_mass;
        cluster->frame_velocity[axis] = totals.momentum[axis] * inverse_mass;
    }
    for (int64_t i = 0; i < cluster->massive; i++) {
        lightest = fmin(lightest, bodies[i].mass);
        cluster->radius +=
            bodies[i].mass * inverse_mass * reference_distance(bodies[i].motion[POSITION], centre);
    }
    cluster->total_mass = totals.mass;
    /* A speck of dust should not set everyone's first step. */
    cluster->lightest_mass = fmax(lightest, 1e-12 * totals.mass);
}

static Status set_up_locally(Job *job, double era)
{
    const NbodySettings *settings = job->settings;
    Problem *problem = job->state;
    Cluster *cluster = &problem->integrator.cluster;
    const size_t count = (size_t)cluster->count;

    if (settings->input == NULL) {
        TRY(particles_plummer(&problem->particles, (uint64_t)settings->seed, cluster->count));
    }
    problem->input_place = memory_large(count, sizeof(int64_t));
    problem->initial = memory_large(count, sizeof(Body));
    problem->final = memory_large(count, sizeof(Body));
    problem->forces = memory_large(count, (size_t)force_words(cluster->order) * sizeof(double));
    if (problem->input_place == NULL || problem->initial == NULL || problem->final == NULL ||
        problem->forces == NULL) {
        return STATUS_CANNOT_RUN;
    }
    arrange_bodies(problem, job->common->perturb);
    weigh(cluster, problem->initial);
    cluster->tick = era / (double)ERA_TICKS;
    storage_lay_out(cluster, job->team->size, job->team->rank);
    TRY(integrator_create(&problem->integrator, job->comm, job->machine->hybrid, job->kernels,
                          job->phases));
    TRY(integrator_load(&problem->integrator, problem->initial));
    TRY(integrator_balance(&problem->integrator));
    return integrator_load(&problem->integrator, problem->initial);
}

Status problem_setup(Job *job, double era)
{
    return team_agree(job->team, set_up_locally(job, era));
}

void problem_destroy(Job *job)
{
    Problem *problem = job->state;

    particles_destroy(&problem->particles);
    free(problem->input_place);
    free(problem->initial);
    free(problem->final);
    free(problem->forces);
}

Status problem_download(const Job *job)
{
    Problem *problem = job->state;
    const Cluster *cluster = &problem->integrator.cluster;

    TRY(storage_download(cluster, job->device, problem->final));
    return device_copy_now(job->device, problem->forces, cluster->forces,
                           (size_t)(cluster->count * force_words(cluster->order)) * sizeof(double));
}

Status problem_check_fault(const Job *job, double era_start)
{
    const Problem *problem = job->state;

    if (problem->integrator.schedule->fault == 0) {
        return STATUS_OK;
    }
    TRY(problem_download(job));
    return encounters_explain_fault(&problem->integrator, problem->final, problem->input_place,
                                    era_start);
}

Status problem_checksum(Job *job, double *sum)
{
    const Cluster *cluster = &state_of(job)->integrator.cluster;

    *sum = device_absolute_sum(job->device, cluster->motion, 6 * cluster->stride);
    return device_status(job->device);
}
