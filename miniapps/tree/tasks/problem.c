#include "tree/tasks/problem.h"

#include "base/memory.h"
#include "tree/input/galaxies.h"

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
             "a Hilbert-curve domain decomposition, with about %.0f particles a rank", each);
    if (most > MAX_RANK_PARTICLES && !job->common->dry_run) {
        return FAIL(
            STATUS_CANNOT_RUN,
            "a rank would hold %.3g particles, in %s, and the limit is %.3g; use more ranks", most,
            units_si(plan->device_bytes, "B").text, (double)MAX_RANK_PARTICLES);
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

static Status arrange_start(Job *job, long double *mass)
{
    const TreeSettings *settings = job->settings;
    Problem *problem = job->state;
    const Range own = range_part(settings->particles, job->team->size, job->team->rank);

    TRY(settings->input == NULL ? generate(settings, own, &problem->share) : STATUS_OK);
    problem->start.total = problem->end.total = settings->particles;
    TRY(host_resize(&problem->start, (int)own.count, false));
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
    problem->gravity = (Gravity){.comm = job->comm,
                                 .kernels = job->variant->kernels,
                                 .phases = job->phases,
                                 .theta = settings->theta,
                                 .eps = settings->eps};
    return gravity_create(&problem->gravity);
}

static Status evaluate_start(Problem *problem)
{
    TRY(gravity_load(&problem->gravity, problem->start.bodies, problem->start.motions,
                     problem->start.count));
    TRY(gravity_evaluate(&problem->gravity));
    TRY(host_download(&problem->gravity, &problem->end));
    problem->at_start = host_totals(&problem->gravity, &problem->end);
    return STATUS_OK;
}

Status problem_setup(Job *job)
{
    Problem *problem = job->state;
    long double own_mass = 0;

    TRY(team_agree(job->team, arrange_start(job, &own_mass)));
    const double mass = problem->gravity.total_mass =
        team_allreduce_sum(job->team, (double)own_mass);
    if (mass != 0 && !(mass > 1e-80 && mass < 1e80)) {
        return FAIL(
            STATUS_BAD_INPUT,
            "the total mass is %g, and the limits are 1e-80 and 1e80; convert to N-body units",
            mass);
    }
    return evaluate_start(problem);
}

void problem_destroy(Job *job)
{
    Problem *problem = job->state;

    particles_destroy(&problem->share);
    host_free(&problem->start);
    host_free(&problem->end);
}
