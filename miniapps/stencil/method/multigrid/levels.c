/* Plans the levels of a V-cycle: their grids, their operators and their Jacobi sweeps. Only the
 * finest axes are halved, so that any grid has a hierarchy. A level that is too small to be
 * worth its messages is replicated on every rank. */
#include "stencil/method/multigrid/multigrid.h"

#include "stencil/method/grid/stencils.h"

#include <math.h>

/* A level with fewer points, over all bands, is not worth its messages. */
enum { FEWEST_DIVIDED_POINTS = 8192 };

/* The deep preconditioner stops at this spacing, in bohr. Longer waves have less kinetic than
 * potential energy, so the kinetic operator says nothing about them. */
static const double COARSEST_SPACING = 1.0;

static bool is_kinetic(CycleKind kind)
{
    return kind != CYCLE_POISSON && kind != CYCLE_GPAW_POISSON;
}

static Stencil operator_on(const Grid *grid, CycleKind kind, int radius)
{
    const Stencil laplacian = stencil_laplacian(grid, radius);
    return stencil_affine(&laplacian, is_kinetic(kind) ? -0.5 : -1 / (4 * M_PI), 0);
}

static bool halve_evenly(Grid *grid, int shortest)
{
    bool possible = grid_divisible_by(grid, 2);

    for (int c = 0; c < 3; c++) {
        grid->size[c] /= 2;
        possible = possible && grid->size[c] >= shortest;
    }
    return possible;
}

/* Jacobi smooths only along the finest axes, so only those are halved, odd sizes rounding up. For
 * Poisson a periodic axis shrinks to one point: left at two, it would stop all smoothing along a
 * longer one. Returns the finest spacing that could be halved, or infinity. */
static double halve_finest_axes(Grid *grid, CycleKind kind)
{
    const bool long_axis = grid->size[0] > 2 || grid->size[1] > 2 || grid->size[2] > 2;
    double spacing[3];
    double finest = INFINITY;

    for (int c = 0; c < 3; c++) {
        const int shortest = kind == CYCLE_POISSON && grid->periodic[c] && long_axis ? 1 : 2;
        spacing[c] = grid->size[c] > shortest ? grid_spacing(grid, c) : INFINITY;
        finest = fmin(finest, spacing[c]);
    }
    for (int c = 0; c < 3; c++) {
        grid->size[c] = spacing[c] < 1.5 * finest ? (grid->size[c] + 1) / 2 : grid->size[c];
    }
    return finest;
}

/* Whether there is a level after the first `levels`; if so, `grid` becomes it. */
static bool coarsen(Grid *grid, CycleKind kind, int levels)
{
    if (kind == CYCLE_GPAW_POISSON || kind == CYCLE_GPAW_KINETIC) {
        return (kind == CYCLE_GPAW_POISSON || levels < 3) && halve_evenly(grid, 2);
    }
    const double spacing = halve_finest_axes(grid, kind);
    const bool wanted = kind == CYCLE_POISSON || levels < 3 ||
                        (kind == CYCLE_DEEP_KINETIC && spacing < COARSEST_SPACING);
    return wanted && isfinite(spacing) && grid_directions(grid).count > 0;
}

static void set_sweeps(Level *level, int before, int after, double step)
{
    level->before = before;
    level->after = after;
    for (int k = 0; k < before + after; k++) {
        level->step[k] = step;
    }
}

/* Two Chebyshev steps damp the upper part of the spectrum, which the coarse grid cannot see. */
static void set_chebyshev_sweeps(Level *level)
{
    const double highest = stencil_bound(&level->a);
    const double lowest = highest / 7;
    const double spread = (highest - lowest) / 2 * M_SQRT1_2;

    level->before = level->after = 2;
    level->step[0] = level->step[3] = 1 / ((highest + lowest) / 2 + spread);
    level->step[1] = level->step[2] = 1 / ((highest + lowest) / 2 - spread);
}

static void choose_sweeps(Multigrid *multigrid, CycleKind kind, int l)
{
    const Level *finest = &multigrid->level[0];
    Level *level = &multigrid->level[l];

    if (kind == CYCLE_POISSON) {
        set_chebyshev_sweeps(level);
    } else if (kind == CYCLE_GPAW_POISSON) {
        set_sweeps(level, l == 0 ? 2 : 4, l == 0 ? 1 : 4, (l == 0 ? 2.0 / 3 : 1) / level->a.centre);
    } else {
        /* GPAW's eight digits. The step grows with the square of the spacing. */
        const double growth = operator_on(&finest->mesh.grid, kind, 1).centre /
                              operator_on(&level->mesh.grid, kind, 1).centre;
        set_sweeps(level, l > 0 || multigrid->levels == 1, 1,
                   growth * 0.66666666 / finest->a.centre);
    }
}

static Level level_below(const Level *finer, const Grid *grid, CycleKind kind, int bands)
{
    Level level = {.mesh = mesh_resized(&finer->mesh, grid->size), .a = operator_on(grid, kind, 1)};
    int width[3];

    for (int c = 0; c < 3; c++) {
        width[c] = (int)larger(level.a.reach[c], 2); /* transfers reach two points */
    }
    if (!mesh_holds(&level.mesh, width) || grid_points(grid) * bands < FEWEST_DIVIDED_POINTS) {
        level.mesh = mesh_whole(grid);
    }
    return level;
}

void multigrid_plan(Multigrid *multigrid, CycleKind kind, const Mesh *mesh, int radius, int bands)
{
    Grid grid = mesh->grid;
    int levels = 1;

    multigrid->level[0] = (Level){.mesh = *mesh, .a = operator_on(&grid, kind, radius)};
    for (; levels < MAX_LEVELS && coarsen(&grid, kind, levels); levels++) {
        multigrid->level[levels] = level_below(&multigrid->level[levels - 1], &grid, kind, bands);
    }
    multigrid->levels = levels;
    for (int l = 0; l < levels; l++) {
        choose_sweeps(multigrid, kind, l);
    }
}
