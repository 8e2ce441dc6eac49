/* A fixed number of SCF iterations: the same work on every machine. */
#include "stencil/tasks/problem.h"

#include "base/memory.h"
#include "stencil/verify/checks.h"

#include <math.h>

static double work_of(const Job *job)
{
    const StencilSettings *settings = job->settings;
    return (double)grid_unknowns(&state_of(job)->model.grid) * (double)settings->bands *
           (double)settings->iterations;
}

static Status plan(Job *job, Plan *plan)
{
    Problem *problem = job->state;
    const StencilSettings *settings = job->settings;
    const int radius = (int)settings->radius;

    TRY(problem_read(job, true, &problem->model));
    TRY(problem_check_bands(job));
    TRY(problem_plan(job, plan, (int)settings->bands, true, SCF_TRANSFER_WIDTH));
    Scf *scf = &problem->scf;
    states_plan(&scf->states, &problem->engine.layout, &problem->mesh, radius, (int)settings->bands,
                CYCLE_KINETIC);
    problem_plan_states(job, plan, &scf->states);
    plan->device_bytes += scf_plan(scf, &problem->mesh, radius, (int)settings->cycles);
    plan->host_bytes += 16.0 * (double)box_points(&problem->mesh.box) * sizeof(double);
    plan->root_bytes = global_bytes(&problem->model.grid, 3 * 8 + 4);
    snprintf(plan->work, PLAN_TEXT, "%lld iterations: %.3g points of bands",
             (long long)settings->iterations, work_of(job));
    return STATUS_OK;
}

static Status setup(Job *job)
{
    Problem *problem = job->state;

    if (problem_idle(job)) {
        return STATUS_OK;
    }
    TRY(problem_setup(job, state_of(job)->scf.states.batch));
    return scf_create(&state_of(job)->scf, &problem->engine, &problem->model,
                      (uint64_t)settings_of(job)->seed);
}

/* The guess is made anew each time, because keeping it would take one more copy of the bands. */
static Status reset(Job *job)
{
    const StencilSettings *settings = job->settings;
    return problem_agree(job, problem_idle(job)
                                  ? STATUS_OK
                                  : scf_start(&state_of(job)->scf, (int)settings->davidson));
}

static Status iterate(Job *job)
{
    const int64_t iterations = settings_of(job)->iterations;

    for (int64_t k = 1; k <= iterations; k++) {
        TRY(scf_iterate(&state_of(job)->scf, k == iterations));
        progress_update(&job->progress, (double)k / (double)iterations);
    }
    return STATUS_OK;
}

static Status run(Job *job, double *work)
{
    *work = work_of(job);
    return problem_agree(job, problem_idle(job) ? STATUS_OK : iterate(job));
}

static Status checksum(Job *job, double *sum)
{
    const Matrix *psi = &state_of(job)->scf.states.psi.mine;
    return problem_checksum(job, psi->data, psi->rows * psi->columns * psi->words, sum);
}

static Status corrupt(Job *job)
{
    const Matrix *psi = &state_of(job)->scf.states.psi.mine;
    return job_corrupt(job, psi->data + psi->rows * psi->columns * psi->words - 1);
}

static void make_checks(Job *job)
{
    const States *states = &state_of(job)->scf.states;

    problem_report_energies(job, states, states->count);
    check_scf(&job->report, &state_of(job)->scf);
}

static Status verify(Job *job)
{
    return problem_verify(job, make_checks);
}

static Status write_fields(Job *job, Result *result)
{
    const Scf *scf = &state_of(job)->scf;

    if (job->common->fields) {
        problem_write(job, result, "density", &scf->mesh, scf->density, 0);
        problem_write(job, result, "hartree_potential", poisson_mesh(&scf->poisson),
                      scf->poisson.potential, 0);
        problem_write(job, result, "potential", &scf->mesh, scf->states.hamiltonian.potential, 0);
        problem_write(job, result, "states", &state_of(job)->mesh, scf->states.psi.mine.data,
                      scf->states.count);
    }
    return device_status(job->device);
}

static void destroy(Job *job)
{
    states_destroy(&state_of(job)->scf.states);
    problem_destroy(job);
}

const Workload task_scf = {
    .name = "scf",
    .about = "fixed iterations of RMM-DIIS, density, Poisson and subspace rotation",
    .figure = "points times bands times iterations",
    .unit = "point/s",
    .variants = stencil_variants,
    .plan = plan,
    .setup = setup,
    .reset = reset,
    .run = run,
    .checksum = checksum,
    .checksum_tolerance = STENCIL_CHECKSUM_TOLERANCE,
    .corrupt = corrupt,
    .verify = verify,
    .write = write_fields,
    .destroy = destroy,
};
