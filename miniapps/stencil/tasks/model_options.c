/* Turns the options into a model. */
#include "stencil/tasks/problem.h"

#include "cube/cube.h"
#include "stencil/method/grid/stencils.h"

#include <math.h>
#include <stdlib.h>

/* Of a cell that is given no grid, in bohr: GPAW's usual 0.2 angstrom. */
static const double USUAL_SPACING = 0.378;

static const GaussianKind WELL = {.noun = "well",
                                  .strength = "amplitude",
                                  .headings = "amplitude amp depth strength height a v",
                                  .units = "au ha hartree eh",
                                  .fractional = true};

static Status grid_from_cube(Job *job, Model *model)
{
    const StencilSettings *settings = job->settings;
    Cube cube;

    if (settings->grid.count > 0 || settings->cell.count > 0) {
        return FAIL(STATUS_BAD_INPUT,
                    "%s has its own grid and cell, so it cannot go with a case, --grid or --cell",
                    settings->cube);
    }
    const Status status = cube_read(job->team, settings->cube, !job->common->dry_run, &cube);
    model->tabulated = cube.values;
    free(cube.atoms);
    TRY(status);
    for (int c = 0; c < 3; c++) {
        if (cube.size[c] < 2) {
            return FAIL(STATUS_BAD_INPUT, "%s needs two points or more along each axis",
                        settings->cube);
        }
        model->grid.size[c] = cube.size[c];
    }
    cube_cell(&cube, model->grid.cell);
    return STATUS_OK;
}

static Status grid_from_options(StencilSettings *settings, Grid *grid)
{
    TRY(list_as_cell(&settings->cell, grid->cell));
    for (int c = 0; c < 3 && settings->grid.count == 0; c++) {
        grid->size[c] = 1;
        settings->grid.value[c] =
            fmin(4 * ceil(grid_spacing(grid, c) / USUAL_SPACING / 4 + 1e-9), MAX_AXIS_POINTS);
        settings->grid.count = c == 2 ? 3 : 0;
    }
    TRY(list_for_axes("grid", &settings->grid, true));
    for (int c = 0; c < 3; c++) {
        grid->size[c] = (int)settings->grid.value[c];
    }
    return STATUS_OK;
}

static Status check_cell(const Grid *grid)
{
    double box_volume = 1;

    for (int c = 0; c < 3; c++) {
        if (!(grid_spacing(grid, c) >= 1e-6 && grid_spacing(grid, c) <= 1e6)) {
            return FAIL(STATUS_BAD_INPUT,
                        "the grid's spacing along axis %d is %g, and must be from 1e-6 to 1e6 bohr",
                        c + 1, grid_spacing(grid, c));
        }
        box_volume *= grid_spacing(grid, c);
    }
    if (!(grid_point_volume(grid) > 1e-6 * box_volume) || grid_directions(grid).count == 0) {
        return FAIL(STATUS_BAD_INPUT,
                    "the cell is flat, or too skew for this grid; choose lattice vectors "
                    "nearer to right angles, and like spacings along them");
    }
    return STATUS_OK;
}

static Status set_boundaries(StencilSettings *settings, bool with_bands, Grid *grid)
{
    TRY(list_for_axes("periodic", &settings->periodic, true));
    grid->bloch = with_bands && settings->kpoint.count > 0;
    if (grid->bloch) {
        TRY(list_for_axes("kpoint", &settings->kpoint, false));
    }
    for (int c = 0; c < 3; c++) {
        grid->periodic[c] = settings->periodic.value[c] == 1;
        grid->k[c] = grid->bloch ? settings->kpoint.value[c] : 0;
        if (!grid->periodic[c] && grid->k[c] != 0) {
            return FAIL(STATUS_BAD_INPUT, "kpoint must be 0 along axis %d, which is not periodic",
                        c + 1);
        }
    }
    return STATUS_OK;
}

/* A potential of the user's own replaces a case's structure. */
static Status set_potential(Job *job, Model *model)
{
    StencilSettings *settings = job->settings;

    model->harmonic = settings->harmonic.count > 0;
    if (model->harmonic) {
        TRY(list_for_axes("harmonic", &settings->harmonic, false));
        for (int c = 0; c < 3; c++) {
            model->omega[c] = settings->harmonic.value[c];
        }
    }
    if (settings->wells != NULL || model->harmonic) {
        settings->structure = STRUCTURE_NONE;
    }
    if (settings->structure != STRUCTURE_NONE) {
        model->wells = wells_generate((Structure)settings->structure, (int)settings->atoms,
                                      &model->grid, (uint64_t)settings->seed);
    }
    return settings->wells != NULL
               ? gaussians_read(job->team, settings->wells, &WELL, &model->wells)
               : STATUS_OK;
}

static Status set_projectors(StencilSettings *settings, Model *model)
{
    static const NumberList of_structures = {.count = 6,
                                             .value = {0.55, 2.0, 1.5, -0.6, 0.3, -0.1}};
    const double *value = settings->projectors.value;

    if (settings->projector_count != 4 && settings->projector_count != 13 &&
        settings->projector_count != MAX_PROJECTORS) {
        return FAIL(STATUS_BAD_INPUT, "projector-count must be 4, 13 or 18");
    }
    if (settings->projectors.count == 0 && settings->structure != STRUCTURE_NONE) {
        settings->projectors = of_structures;
    }
    if (settings->projectors.count == 0) {
        return STATUS_OK;
    }
    if (settings->projectors.count != 6 || !(value[0] >= 1e-6) || value[1] < 0) {
        return FAIL(STATUS_BAD_INPUT, "projectors needs sigma,cutoff,D0,D1,Q0,Q1, with sigma above "
                                      "0 and a cutoff of 0 or more");
    }
    if (value[4] <= -1 || value[5] <= -1) {
        return FAIL(STATUS_BAD_INPUT,
                    "the projectors' Q must be above -1, or S is not positive definite");
    }
    if (model->wells.count == 0) {
        return FAIL(STATUS_BAD_INPUT, "projectors sit on wells, and there are none; give --wells");
    }
    model->projectors = (ProjectorShape){.count = (int)settings->projector_count,
                                         .sigma = value[0],
                                         .cutoff = value[1],
                                         .d = {value[2], value[3]},
                                         .q = {value[4], value[5]}};
    return STATUS_OK;
}

Status problem_read(Job *job, bool with_bands, Model *model)
{
    StencilSettings *settings = job->settings;

    model->radius = (int)settings->radius;
    model->perturbation = job->common->perturb;
    TRY(settings->cube != NULL ? grid_from_cube(job, model)
                               : grid_from_options(settings, &model->grid));
    TRY(set_boundaries(settings, with_bands, &model->grid));
    TRY(check_cell(&model->grid));
    TRY(set_potential(job, model));
    return with_bands ? set_projectors(settings, model) : STATUS_OK;
}
