#include "fft/tasks/problem.h"

#include "base/memory.h"
#include "cube/cell.h"
#include "fft/verify/checks.h"

#include <stdlib.h>
#include <string.h>

static const double MOLECULE_VOLUME = 202; /* of liquid water, in bohr^3 */
static const double USUAL_SPACING = 0.188; /* CP2K's cutoff of 280 Ry, in bohr */
static const double MAX_ELONGATION = 1e4;
static const GaussianKind CHARGE = {
    .noun = "charge", .strength = "q", .headings = "q charge charges", .units = "e au"};

static Status grid_from_cube(Job *job, Problem *problem)
{
    const FftSettings *settings = job->settings;

    if (settings->grid.count > 0 || settings->cell.count > 0) {
        return FAIL(STATUS_BAD_INPUT,
                    "%s brings its grid and cell; leave out the case, --grid and --cell",
                    settings->cube);
    }
    TRY(cube_read(job->team, settings->cube, !job->common->dry_run, &problem->cube));
    cube_cell(&problem->cube, problem->solver.levels.cell);
    return STATUS_OK;
}

/* Of the grid, the cell and the molecules, any one implies the others. */
static Status grid_from_options(FftSettings *settings, Problem *problem)
{
    double(*cell)[3] = problem->solver.levels.cell;
    NumberList *grid = &settings->grid;

    if (settings->cell.count == 0 &&
        (settings->charges != NULL || settings->molecules + grid->count == 0)) {
        return FAIL(STATUS_BAD_INPUT,
                    "give a cube file or --cell; or, with no --charges, --grid or --molecules");
    }
    if (grid->count > 0) {
        TRY(list_for_axes("grid", grid, true));
    }
    if (settings->cell.count > 0) {
        TRY(list_as_cell(&settings->cell, cell));
    }
    for (int c = 0; c < 3 && settings->cell.count == 0; c++) {
        cell[c][c] = settings->molecules > 0 ? cbrt(MOLECULE_VOLUME * (double)settings->molecules)
                                             : USUAL_SPACING * grid->value[c];
    }
    for (int c = 0; c < 3; c++) {
        const int size =
            grid->count > 0
                ? (int)grid->value[c]
                : friendly_size(fmin(vector_length(cell[c]) / USUAL_SPACING, MAX_AXIS_POINTS));
        problem->cube.size[c] = size;
        for (int k = 0; k < 3; k++) {
            problem->cube.voxel[c][k] = cell[c][k] / size;
        }
    }
    return STATUS_OK;
}

static Status check_cell(const double cell[3][3])
{
    for (int c = 0; c < 3; c++) {
        const double length = vector_length(cell[c]);
        if (!(length >= 1e-3 && length <= 1e6)) {
            return FAIL(STATUS_BAD_INPUT,
                        "lattice vector %d is %g bohr long, and must be from 1e-3 to 1e6", c + 1,
                        length);
        }
    }
    for (int c = 0; c < 3; c++) {
        if (!(cell_volume(cell) > 0 &&
              vector_length(cell[c]) <= MAX_ELONGATION * cell_narrowest_width(cell))) {
            return FAIL(STATUS_BAD_INPUT,
                        "the cell is flat, or over %g times as long as it is wide", MAX_ELONGATION);
        }
    }
    return STATUS_OK;
}

static Status make_charges(Job *job, Problem *problem)
{
    FftSettings *settings = job->settings;
    const Levels *levels = &problem->solver.levels;
    const double widest = charges_widest_sigma(levels);

    if (settings->cube == NULL && settings->charges == NULL) {
        const double fitting = fmin(round(cell_volume(levels->cell) / MOLECULE_VOLUME),
                                    (double)MAX_GAUSSIANS / CHARGES_A_MOLECULE);
        const int molecules =
            (int)(settings->molecules > 0 ? (double)settings->molecules : fmax(fitting, 1));
        problem->charges = charges_of_waters(levels, molecules, (uint64_t)settings->seed);
        return STATUS_OK;
    }
    if (settings->molecules > 0) {
        return FAIL(STATUS_BAD_INPUT,
                    "--molecules, which every case has, cannot go with a cube or --charges");
    }
    if (settings->charges != NULL) {
        TRY(gaussians_read(job->team, settings->charges, &CHARGE, &problem->charges));
    }
    for (int k = 0; k < problem->charges.count; k++) {
        if (problem->charges.list[k].sigma > widest) {
            return FAIL(
                STATUS_BAD_INPUT,
                "%s: charge %d has sigma %g, and the limit is half the cell's width, %g bohr",
                settings->charges, k + 1, problem->charges.list[k].sigma, widest);
        }
    }
    return STATUS_OK;
}

static void describe(const Job *job, Plan *plan)
{
    const Problem *problem = job->state;
    const Levels *levels = &problem->solver.levels;
    const Level *finest = &levels->level[0];
    const int *parts = levels->layout.parts;
    double points = 0;

    for (int level = 0; level < levels->count; level++) {
        points += level_points(&levels->level[level]);
    }
    snprintf(plan->problem, PLAN_TEXT, "%d x %d x %d points, %d level%s, %s%d Gaussian charges",
             finest->size[0], finest->size[1], finest->size[2], levels->count,
             levels->count == 1 ? "" : "s", settings_of(job)->cube != NULL ? "a cube and " : "",
             problem->charges.count);
    if (plan->ranks == 1) {
        snprintf(plan->decomposition, PLAN_TEXT, "one 3D plan");
    } else {
        snprintf(plan->decomposition, PLAN_TEXT, "%s, %d x %d, in %d chunks",
                 parts[1] == 1 ? "slabs" : "pencils", parts[0], parts[1], finest->chunks);
    }
    snprintf(plan->work, PLAN_TEXT, "%lld transforms of each level; %.3g points in all levels",
             1 + (long long)solver_outputs(problem->solver.task).count, points);
}

Status problem_plan(Job *job, Plan *plan, Task task)
{
    Problem *problem = job->state;
    FftSettings *settings = job->settings;
    Solver *solver = &problem->solver;
    Levels *levels = &solver->levels;
    const int *size = problem->cube.size;

    TRY(potential_check_path(job));
    TRY(settings->cube != NULL ? grid_from_cube(job, problem)
                               : grid_from_options(settings, problem));
    TRY(check_cell(levels->cell));
    if (settings->decomposition == DIVIDE_AUTO) {
        settings->decomposition =
            plan->ranks > smaller(size[0], size[1]) ? DIVIDE_PENCILS : DIVIDE_SLABS;
    }
    if (settings->chunks == 0) {
        /* Ranks that take turns on a GPU can overlap nothing, and each exchange costs them a turn.
         */
        settings->chunks = job->comm != NULL && job->comm->shares_gpus ? 1 : 8;
    }
    solver->task = task;
    solver->resident = settings->resident;
    levels->count = task == TASK_STEP ? (int)settings->levels : 1;
    levels->layout =
        layout_create(size, (int)plan->ranks, job->common->dry_run ? 0 : job->team->rank,
                      settings->decomposition == DIVIDE_PENCILS);
    levels_divide(levels, size, isnan(settings->cutoff) ? INFINITY : settings->cutoff,
                  (int)settings->chunks);
    TRY(make_charges(job, problem));
    describe(job, plan);

    const double waves = (double)box_waves(&levels->level[0].waves);
    solver_bytes(solver, &plan->host_bytes, &plan->device_bytes);
    plan->host_bytes +=
        waves * (double)larger(LISTING_BYTES, CHECKING_BYTES) +
        (settings->cube != NULL ? level_points(&levels->level[0]) * sizeof(double) : 0);
    if (!job->common->dry_run &&
        fmax(waves, (double)transposition_capacity(levels)) >= UINT32_MAX) {
        return FAIL(STATUS_CANNOT_RUN,
                    "a rank would hold %.3g waves, in %s, and the limit is 2^32; use more ranks",
                    waves, units_si(plan->device_bytes, "B").text);
    }
    return STATUS_OK;
}

static void take_from_cube(const Cube *cube, const Level *level, double *density)
{
    const int64_t row = level->own[1].count * level->size[2];

    for (int64_t x = 0; x < level->own[0].count; x++) {
        const double *from =
            cube->values +
            ((level->own[0].first + x) * level->size[1] + level->own[1].first) * level->size[2];
        memcpy(density + x * row, from, (size_t)row * sizeof *from);
    }
}

Status problem_fill(Job *job)
{
    const Problem *problem = job->state;
    const Solver *solver = &problem->solver;

    for (int level = 0; level < solver->levels.count; level++) {
        const size_t points = (size_t)level_own_points(&solver->levels.level[level]);
        const Field *field = &solver->input[level];
        double *density = memory_large(points + 1, sizeof *density);
        if (density == NULL) {
            return STATUS_CANNOT_RUN;
        }
        if (level == 0 && problem->cube.values != NULL) {
            take_from_cube(&problem->cube, &solver->levels.level[0], density);
        }
        charges_collocate(&problem->charges, &solver->levels, level, density);
        perturb(job->common->perturb, density, (int64_t)points);
        device_write(solver->device, field->on_device, density, points * sizeof *density);
        if (!solver->resident) {
            device_write(solver->storage, field->stored, density, points * sizeof *density);
        }
        free(density);
    }
    return device_status(solver->device);
}
