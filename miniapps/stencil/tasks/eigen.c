/* The lowest eigenstates, to a tolerance. */
#include "stencil/tasks/problem.h"

#include "base/memory.h"
#include "stencil/method/eigensolver/lowest_states.h"
#include "stencil/verify/checks.h"

#include <math.h>

static Status plan(Job *job, Plan *plan)
{
    Problem *problem = job->state;
    StencilSettings *settings = job->settings;
    const Grid *grid = &problem->model.grid;

    TRY(problem_read(job, true, &problem->model));
    TRY(problem_check_bands(job));
    settings->tolerance = isnan(settings->tolerance) ? 1e-6 : settings->tolerance;
    settings->max_steps = settings->max_steps > 0 ? settings->max_steps : 3000;
    settings->spare_bands =
        settings->spare_bands > 0 ? settings->spare_bands : 6 + settings->bands / 8;

    const int count = (int)smaller(settings->bands + settings->spare_bands, grid_unknowns(grid));
    TRY(problem_plan(job, plan, count, true, 2));
    Eigen *eigen = &problem->eigen;
    eigen->search = (Search){.wanted = (int)settings->bands,
                             .tolerance = settings->tolerance,
                             .first_davidson = (int)settings->davidson,
                             .max_steps = (int)settings->max_steps,
                             .progress = &job->progress};
    states_plan(&eigen->states, &problem->engine.layout, &problem->mesh, problem->model.radius,
                count, CYCLE_DEEP_KINETIC);
    problem_plan_states(job, plan, &eigen->states);
    plan->device_bytes += BARRIER_FIELDS * sizeof(double) * (double)box_points(&problem->mesh.box);
    plan->root_bytes = global_bytes(grid, 5);
    snprintf(plan->work, PLAN_TEXT, "steps on %d bands, %d of them spare, until the tolerance",
             count, count - eigen->search.wanted);
    return STATUS_OK;
}

static Status setup(Job *job)
{
    Problem *problem = job->state;
    States *states = &state_of(job)->eigen.states;

    if (problem_idle(job)) {
        return STATUS_OK;
    }
    TRY(problem_setup(job, states->batch));
    return states_create(states, &problem->engine, &problem->model,
                         (uint64_t)settings_of(job)->seed);
}

static Status reset(Job *job)
{
    const Matrix *psi = &state_of(job)->eigen.states.psi.mine;

    device_fill(job->device, psi->data, NAN_BYTE, matrix_bytes(*psi));
    return STATUS_OK;
}

static Status run(Job *job, double *work)
{
    Problem *problem = job->state;
    Eigen *eigen = &state_of(job)->eigen;

    *work = (double)grid_unknowns(&problem->model.grid) * eigen->search.wanted;
    return problem_agree(
        job, problem_idle(job) ? STATUS_OK : find_lowest_states(&eigen->states, &eigen->search));
}

static Status checksum(Job *job, double *sum)
{
    const Matrix *psi = &state_of(job)->eigen.states.psi.mine;
    return problem_checksum(job, psi->data, psi->rows * psi->columns * psi->words, sum);
}

static Status corrupt(Job *job)
{
    const Matrix *psi = &state_of(job)->eigen.states.psi.mine;
    return job_corrupt(job, psi->data + (psi->rows - 1) * psi->words);
}

static void report_search(Report *report, const Search *search)
{
    report_value(report, "residual", search->residual);
    report_value(report, "rmm_diis_steps", search->rmm_steps);
    report_value(report, "davidson_steps", search->davidson_steps);
    report_value(report, "missed_states_found", search->missed);
    report_compare(report, "converged",
                   "the largest residual of the wanted bands, against the tolerance",
                   search->residual, 0, (Tolerance){.absolute = search->tolerance});
    report_compare(report, "lowest_states",
                   "a fresh search from noise has settled above the wanted bands",
                   search->unsettled, 0, (Tolerance){.absolute = 1});
    if (!(search->residual <= search->tolerance && search->unsettled <= 1)) {
        report_note(
            report,
            "the solver did not converge in %d steps, so these may not be the lowest states; "
            "raise --max-steps, --spare-bands or --tolerance",
            search->max_steps);
    }
}

static void make_checks(Job *job)
{
    Problem *problem = job->state;
    const Eigen *eigen = &state_of(job)->eigen;
    const GlobalField potential =
        is_root(&problem->engine) ? global_model(&problem->model) : (GlobalField){0};

    problem_report_energies(job, &eigen->states, eigen->search.wanted);
    report_search(&job->report, &eigen->search);
    check_states(&job->report, &eigen->states, potential);
    check_residuals(&job->report, &eigen->states, potential, eigen->search.wanted,
                    eigen->search.tolerance);
    global_free(potential);
}

static Status verify(Job *job)
{
    return problem_verify(job, make_checks);
}

static Status write_fields(Job *job, Result *result)
{
    const Problem *problem = job->state;
    const Eigen *eigen = &state_of(job)->eigen;
    const Mesh real = mesh_real(&problem->mesh);

    if (job->common->fields) {
        problem_write(job, result, "potential", &real, eigen->states.hamiltonian.potential, 0);
        problem_write(job, result, "states", &problem->mesh, eigen->states.psi.mine.data,
                      eigen->search.wanted);
    }
    return device_status(job->device);
}

static void destroy(Job *job)
{
    states_destroy(&state_of(job)->eigen.states);
    problem_destroy(job);
}

const Workload task_eigen = {
    .name = "eigen",
    .about = "the lowest states of H psi = e S psi, by Davidson and RMM-DIIS",
    .figure = "points of converged bands",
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
