#include "problem.h"

#include "base/memory.h"
#include "galaxies.h"

#include <stdlib.h>
#include <string.h>

static Status find_particles(Job *job, Particles *share)
{
    TreeSettings *settings = job->settings;

    if ((settings->input != NULL) == (settings->particles > 0)) {
        return FAIL(STATUS_BAD_INPUT,
                    "give either a file of particles, or a case or their number as particles");
    }
    if (settings->input != NULL) {
        TRY(particles_read_shares(share, settings->input, settings->eps == 0, &job->report));
        settings->particles = share->total;
    }
    share->total = settings->particles;
    return STATUS_OK;
}

Status problem_plan(Job *job, Plan *plan)
{
    const TreeSettings *settings = job->settings;
    Problem *problem = job->state;

    if (settings->snapshot != NULL && !job->common->dry_run) {
        TRY(particles_check_snapshot(job->team, settings->snapshot, job->common->output,
                                     job->common->overwrite));
    }
    TRY(find_particles(job, &problem->share));

    /* Where work is cheap, a domain has more than its share of the particles. */
    const double each = (double)divide_up(settings->particles, plan->ranks);
    const double most = plan->ranks > 1 ? 1.15 * each : each;
    plan->device_bytes = gravity_bytes(most, plan->ranks);
    plan->host_bytes =
        most * (2.0 * sizeof(Particle) + (plan->ranks > 1 ? 8.0 : 6.0) * sizeof(Record));
    snprintf(plan->problem, PLAN_TEXT, "%lld particles %s", (long long)settings->particles,
             settings->input != NULL            ? "from a file"
             : settings->model == MODEL_PLUMMER ? "in a Plummer sphere"
                                                : "in two colliding galaxies");
    snprintf(plan->decomposition, PLAN_TEXT,
             "stretches of a Hilbert curve, of about %.0f particles each", each);
    if (most > MOST_A_RANK && !job->common->dry_run) {
        return FAIL(
            STATUS_CANNOT_RUN,
            "a rank would hold %.3g particles, in %s, and the limit is %.3g; use more ranks", most,
            units_si(plan->device_bytes, "B").text, (double)MOST_A_RANK);
    }
    return STATUS_OK;
}

static Status generate(const TreeSettings *settings, Range own, Particles *share)
{
    TRY(particles_reserve(share, own.count));
    share->count = own.count;
#pragma omp parallel for
    for (int64_t i = 0; i < own.count; i++) {
        share->list[i] = (settings->model == MODEL_PLUMMER ? plummer_particle : galaxies_particle)(
            (uint64_t)settings->seed, share->total, own.first + i);
    }
    return STATUS_OK;
}

static void copy_free(Copy *copy)
{
    free(copy->bodies);
    free(copy->motions);
    free(copy->forces);
}

static Status copy_resize(Copy *copy, int count, bool with_forces)
{
    copy_free(copy);
    *copy = (Copy){count, memory_large((size_t)count + 1, sizeof(Body)),
                   memory_large((size_t)count + 1, sizeof(Motion)),
                   memory_large(with_forces ? (size_t)count + 1 : 1, sizeof(Force))};
    return copy->bodies != NULL && copy->motions != NULL && copy->forces != NULL
               ? STATUS_OK
               : STATUS_CANNOT_RUN;
}

static Status arrange_start(Job *job, long double *mass)
{
    const TreeSettings *settings = job->settings;
    Problem *problem = job->state;
    const Range own = range_part(settings->particles, job->team->size, job->team->rank);

    TRY(settings->input == NULL ? generate(settings, own, &problem->share) : STATUS_OK);
    TRY(copy_resize(&problem->start, (int)own.count, false));
    for (int64_t i = 0; i < own.count; i++) {
        const Particle *particle = &problem->share.list[i];
        problem->start.bodies[i].mass = particle->mass;
        problem->start.motions[i] = (Motion){.place = (uint64_t)(own.first + i), .cost = 1};
        memcpy(problem->start.bodies[i].position, particle->position, sizeof particle->position);
        memcpy(problem->start.motions[i].velocity, particle->velocity, sizeof particle->velocity);
        perturb(job->common->perturb, problem->start.bodies[i].position, 3);
        perturb(job->common->perturb, problem->start.motions[i].velocity, 3);
        *mass += particle->mass;
    }
    problem->gravity = (Gravity){&job->machine->exchange, job->variant->kernels, job->phases,
                                 settings->theta, settings->eps};
    return gravity_create(&problem->gravity);
}

static Status weigh_start(Problem *problem)
{
    TRY(gravity_load(&problem->gravity, problem->start.bodies, problem->start.motions,
                     problem->start.count));
    TRY(gravity_evaluate(&problem->gravity));
    TRY(problem_download(problem));
    problem->at_start = problem_totals(problem);
    return STATUS_OK;
}

Status problem_setup(Job *job)
{
    Problem *problem = job->state;
    long double own_mass = 0;

    TRY(team_agree(job->team, arrange_start(job, &own_mass)));
    const double mass = problem->gravity.total_mass = team_sum(job->team, (double)own_mass);
    if (mass != 0 && !(mass > 1e-80 && mass < 1e80)) {
        return FAIL(
            STATUS_BAD_INPUT,
            "the total mass is %g, and the limits are 1e-80 and 1e80; convert to N-body units",
            mass);
    }
    return job_abort_if_alone(job, weigh_start(problem));
}

void problem_destroy(Job *job)
{
    Problem *problem = job->state;

    gravity_destroy(&problem->gravity);
    particles_destroy(&problem->share);
    copy_free(&problem->start);
    copy_free(&problem->end);
}

Status problem_download(Problem *problem)
{
    const Gravity *gravity = &problem->gravity;
    const size_t count = (size_t)gravity->count;

    TRY(copy_resize(&problem->end, gravity->count, true));
    device_copy_now(device_of(gravity), problem->end.bodies, gravity->bodies.data,
                    count * sizeof(Body));
    device_copy_now(device_of(gravity), problem->end.motions, gravity->motions.data,
                    count * sizeof(Motion));
    return device_copy_now(device_of(gravity), problem->end.forces, gravity->forces.data,
                           count * sizeof(Force));
}

static double kinetic_energy(const Problem *problem, const double frame[3])
{
    const Copy *end = &problem->end;
    long double sum = 0; /* In a double, the sum's rounding would grow with the particles. */

#pragma omp parallel for reduction(+ : sum)
    for (int i = 0; i < end->count; i++) {
        for (int c = 0; c < 3; c++) {
            sum += end->bodies[i].mass * pow(end->motions[i].velocity[c] - frame[c], 2) / 2;
        }
    }
    return team_sum(problem->gravity.exchange->team, (double)sum);
}

Totals problem_totals(const Problem *problem)
{
    const Copy *end = &problem->end;
    double sums[5] = {0};
    double frame[3];

#pragma omp parallel for reduction(+ : sums[ : 5])
    for (int i = 0; i < end->count; i++) {
        const double mass = end->bodies[i].mass;
        sums[3] += mass;
        sums[4] += mass * end->forces[i].potential / 2;
        for (int c = 0; c < 3; c++) {
            sums[c] += mass * end->motions[i].velocity[c];
        }
    }
    team_sum_each(problem->gravity.exchange->team, sums, COUNT_OF(sums));
    for (int c = 0; c < 3; c++) {
        frame[c] = sums[3] > 0 ? sums[c] / sums[3] : 0;
    }
    return (Totals){.energies = {.kinetic = kinetic_energy(problem, (double[3]){0}),
                                 .potential = sums[4] * potential_unit(&problem->gravity.frame),
                                 .internal_kinetic = kinetic_energy(problem, frame)},
                    .mass = sums[3],
                    .momentum = {sums[0], sums[1], sums[2]}};
}
