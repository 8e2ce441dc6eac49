/* The three tasks, which differ only in what the solver does. */
#include "fft/tasks/problem.h"

#include "cube/cell.h"
#include "fft/verify/checks.h"

#include <stdlib.h>

static Solver *solver_of(const Job *job)
{
    return &state_of(job)->solver;
}

static Status plan_step(Job *job, Plan *plan)
{
    return problem_plan(job, plan, TASK_STEP);
}

static Status plan_hartree(Job *job, Plan *plan)
{
    return problem_plan(job, plan, TASK_HARTREE);
}

static Status plan_transform(Job *job, Plan *plan)
{
    return problem_plan(job, plan, TASK_TRANSFORM);
}

static Status setup(Job *job)
{
    TRY(solver_create(solver_of(job), job->comm, job->variant->kernels, job->phases));
    return problem_fill(job);
}

static Status reset(Job *job)
{
    solver_reset(solver_of(job));
    return STATUS_OK;
}

/* A point counts once for a transform there and back. */
static double points_transformed(const Solver *solver)
{
    double points = 0;

    for (int level = 0; level < solver->levels.count; level++) {
        points += level_points(&solver->levels.level[level]);
    }
    return points * (double)(1 + solver_outputs(solver->task).count) / 2;
}

static Status run(Job *job, double *points)
{
    *points = points_transformed(solver_of(job));
    return solver_run(solver_of(job));
}

static Status baseline(Job *job, double *points)
{
    *points = points_transformed(solver_of(job));
    return solver_run_transforms(solver_of(job));
}

static Status checksum(Job *job, double *sum)
{
    const Solver *solver = solver_of(job);
    const Range outputs = solver_outputs(solver->task);

    *sum = solver->result->weighted_squares;
    for (int level = 0; level < solver->levels.count; level++) {
        for (int64_t k = 0; k < outputs.count; k++) {
            *sum += device_absolute_sum(solver->storage,
                                        solver->output[level][outputs.first + k].stored,
                                        level_own_points(&solver->levels.level[level]));
        }
    }
    return device_status(solver->storage);
}

static Status corrupt(Job *job)
{
    const Solver *solver = solver_of(job);
    double *field = solver->output[0][solver_outputs(solver->task).first].stored;

    return job_corrupt(job, field + level_own_points(&solver->levels.level[0]) / 2);
}

static Status verify(Job *job)
{
    const Problem *problem = job->state;
    Solver *solver = solver_of(job);
    const double volume = cell_volume(solver->levels.cell);

    if (solver->task == TASK_TRANSFORM) {
        report_value(&job->report, "mean_square", solver->result->weighted_squares);
    } else {
        report_value(&job->report, "hartree_energy", volume / 2 * solver->result->weighted_squares);
    }
    report_value(&job->report, "electrons", volume * solver->result->mean);
    TRY(check_all_points(&job->report, solver));
    return problem->cube.values == NULL && solver->task != TASK_TRANSFORM
               ? check_against_ewald(&job->report, solver, &problem->charges)
               : STATUS_OK;
}

static void destroy(Job *job)
{
    Problem *problem = job->state;

    solver_destroy(&problem->solver);
    free(problem->charges.list);
    free(problem->cube.values);
    free(problem->cube.atoms);
}

/* The tolerance is for atomic additions, which come in any order. */
#define WORKLOAD(task, description)     \
    {                                   \
        .name = #task,                  \
        .about = (description),         \
        .figure = "points transformed", \
        .unit = "point/s",              \
        .variants = fft_variants,       \
        .plan = plan_##task,            \
        .setup = setup,                 \
        .reset = reset,                 \
        .run = run,                     \
        .baseline = baseline,           \
        .checksum = checksum,           \
        .checksum_tolerance = 1e-12,    \
        .corrupt = corrupt,             \
        .verify = verify,               \
        .write = fields_write,          \
        .destroy = destroy,             \
    }

const Workload task_step =
    WORKLOAD(step, "densities on all levels, to the potential and gradient on each");
const Workload task_hartree = WORKLOAD(hartree, "one density, to its potential and energy");
const Workload task_transform =
    WORKLOAD(transform, "one density, to the sorted list of waves and back");
