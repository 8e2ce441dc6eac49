/* The Hartree potential of a charge, to a tolerance. */
#include "stencil/tasks/problem.h"

#include "base/memory.h"
#include "stencil/verify/checks.h"

#include <math.h>
#include <string.h>

/* Of the charge's norm. Rounding allows about 1e-11 on a grid of 320^3. */
static const double USUAL_TOLERANCE = 1e-9;

static Status plan(Job *job, Plan *plan)
{
    Problem *problem = job->state;
    StencilSettings *settings = job->settings;
    const Model *model = &problem->model;
    const bool gpaw = job->variant != NULL && strcmp(job->variant->name, "gpaw") == 0;

    TRY(problem_read(job, false, &problem->model));
    if (model->wells.count == 0 && settings->cube == NULL && !model->harmonic) {
        return FAIL(STATUS_BAD_INPUT,
                    "there is no charge; give --wells, --structure or a cube file");
    }
    TRY(problem_plan(job, plan, 1, false, 2));
    poisson_plan(&state_of(job)->poisson, gpaw ? CYCLE_GPAW_POISSON : CYCLE_POISSON, &problem->mesh,
                 model->radius);
    if (gpaw && state_of(job)->poisson.multigrid.levels == 1) {
        return FAIL(STATUS_BAD_INPUT,
                    "GPAW's cycle needs even grid sizes of 4 or more; the other variants take any");
    }
    settings->max_steps = settings->max_steps > 0 ? settings->max_steps : 1000;
    settings->max_steps = smaller(settings->max_steps, MAX_CYCLES);
    plan->device_bytes = poisson_bytes(&state_of(job)->poisson) + engine_bytes(1);
    plan->root_bytes = global_bytes(&model->grid, 4);
    snprintf(plan->work, PLAN_TEXT, "V-cycles on %d levels, until the tolerance",
             state_of(job)->poisson.multigrid.levels);
    return STATUS_OK;
}

static Status setup(Job *job)
{
    Problem *problem = job->state;

    if (!problem_idle(job)) {
        TRY(problem_setup(job, 1));
        poisson_allocate(&state_of(job)->poisson, &problem->engine);
    }
    return device_status(job->device);
}

static Status reset(Job *job)
{
    Problem *problem = job->state;
    StencilSettings *settings = job->settings;
    const Poisson *poisson = &state_of(job)->poisson;
    const Box *box = &problem->mesh.box;
    DotProducts charge;

    if (problem_idle(job)) {
        return STATUS_OK;
    }
    engine_clear(&problem->engine, poisson->potential, box_points(box));
    TRY(upload_model(job->device, &problem->model, box, poisson->charge));
    if (isnan(settings->tolerance)) {
        engine_dot_products(&problem->engine, box, 1, poisson->charge, poisson->charge, &charge);
        settings->tolerance =
            USUAL_TOLERANCE * sqrt(charge.xx * grid_point_volume(&problem->model.grid));
    }
    return STATUS_OK;
}

static Status run(Job *job, double *points)
{
    const StencilSettings *settings = job->settings;

    *points = (double)grid_unknowns(&state_of(job)->model.grid);
    if (!problem_idle(job)) {
        poisson_solve(&state_of(job)->poisson, settings->tolerance, (int)settings->max_steps);
    }
    return STATUS_OK;
}

static int64_t words_of(const Job *job)
{
    return box_points(&poisson_mesh(&state_of(job)->poisson)->box);
}

static Status checksum(Job *job, double *sum)
{
    return problem_checksum(job, state_of(job)->poisson.potential, words_of(job), sum);
}

static Status corrupt(Job *job)
{
    return job_corrupt(job, state_of(job)->poisson.potential + words_of(job) - 1);
}

static void make_checks(Job *job)
{
    Problem *problem = job->state;
    const StencilSettings *settings = job->settings;
    const Poisson *poisson = &state_of(job)->poisson;
    const GlobalField potential =
        gather_field(&problem->engine, &problem->mesh, poisson->potential);
    const GlobalField charge =
        is_root(&problem->engine) ? global_model(&problem->model) : (GlobalField){0};

    report_value(&job->report, "hartree_energy",
                 check_poisson(&job->report, poisson, problem->model.radius, charge, potential,
                               settings->tolerance));
    report_value(&job->report, "levels", poisson->multigrid.levels);
    report_value(&job->report, "cycles", poisson->cycles);
    report_list(&job->report, "residuals", poisson->norm, poisson->cycles + 1);
    if (!(poisson->norm[poisson->cycles] <= settings->tolerance)) {
        report_note(
            &job->report, "the solver did not converge: after %d cycles the residual is %.2g; %s",
            poisson->cycles, poisson->norm[poisson->cycles],
            poisson->cycles == settings->max_steps ? "raise --max-steps or --tolerance"
                                                   : "it no longer falls, so raise --tolerance");
    }
    global_free(potential);
    global_free(charge);
}

static Status verify(Job *job)
{
    return problem_verify(job, make_checks);
}

static Status write_fields(Job *job, Result *result)
{
    const Poisson *poisson = &state_of(job)->poisson;

    if (job->common->fields) {
        problem_write(job, result, "charge", poisson_mesh(poisson), poisson->charge, 0);
        problem_write(job, result, "hartree_potential", poisson_mesh(poisson), poisson->potential,
                      0);
    }
    return device_status(job->device);
}

const Workload task_poisson = {
    .name = "poisson",
    .about = "the Hartree potential of the wells or the cube, by multigrid",
    .figure = "points solved",
    .unit = "point/s",
    .variants = poisson_variants,
    .plan = plan,
    .setup = setup,
    .reset = reset,
    .run = run,
    .checksum = checksum,
    .checksum_tolerance = STENCIL_CHECKSUM_TOLERANCE,
    .corrupt = corrupt,
    .verify = verify,
    .write = write_fields,
    .destroy = problem_destroy,
};
