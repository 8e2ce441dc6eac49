/* Solves Poisson's equation by conjugate gradients, preconditioned with one V-cycle. The variant
 * `gpaw` repeats bare V-cycles instead, as GPAW does. */
#include "stencil/method/multigrid/poisson.h"

#include "stencil/method/grid/operators.h"
#include "stencil/method/grid/stencils.h"

#include <math.h>

void poisson_plan(Poisson *poisson, CycleKind kind, const Mesh *mesh, int radius)
{
    poisson->kind = kind;
    multigrid_plan(&poisson->multigrid, kind, mesh, radius, 1);
}

static int64_t words_of(const Poisson *poisson)
{
    return box_words(&poisson_mesh(poisson)->box);
}

double poisson_bytes(const Poisson *poisson)
{
    return (double)(POISSON_FIELDS * words_of(poisson) + multigrid_words(&poisson->multigrid)) *
           sizeof(double);
}

void poisson_allocate(Poisson *poisson, Engine *engine)
{
    double **fields[POISSON_FIELDS] = {&poisson->charge,    &poisson->potential, &poisson->residual,
                                       &poisson->direction, &poisson->work[0],   &poisson->work[1]};

    poisson->engine = engine;
    for (int k = 0; k < POISSON_FIELDS; k++) {
        *fields[k] = engine_allocate(engine, words_of(poisson));
    }
    multigrid_allocate(&poisson->multigrid, engine, 1, poisson->work[0], poisson->work[1]);
}

static DotProducts products(const Poisson *poisson, const double *x, const double *y)
{
    DotProducts sums;

    engine_dot_products(poisson->engine, &poisson_mesh(poisson)->box, 1, x, y, &sums);
    return sums;
}

static double residual_norm(const Poisson *poisson)
{
    return sqrt(products(poisson, poisson->residual, poisson->residual).xx *
                grid_point_volume(&poisson_mesh(poisson)->grid));
}

/* x = keep x + factor y */
static void update(const Poisson *poisson, double keep, double *x, double factor, const double *y)
{
    engine_axpby(poisson->engine, (AxpbyArgs){.words = words_of(poisson),
                                              .bands = 1,
                                              .out = x,
                                              .x = x,
                                              .y = y,
                                              .a = keep,
                                              .b = factor});
}

static void remove_mean(const Poisson *poisson, double *x)
{
    const Grid *grid = &poisson_mesh(poisson)->grid;

    if (grid_all_periodic(grid)) {
        const double mean = products(poisson, x, x).x / (double)grid_points(grid);
        engine_axpby(
            poisson->engine,
            (AxpbyArgs){
                .words = words_of(poisson), .bands = 1, .out = x, .x = x, .a = 1, .offset = -mean});
    }
}

/* Computes the residual from the potential itself, and not by recurrence. */
static void measure_residual(Poisson *poisson)
{
    const Stencil minus_a = stencil_affine(&poisson->multigrid.level[0].a, -1, 0);

    apply_stencil(poisson->engine, "residual", &minus_a,
                  (Sweep){.box = poisson_mesh(poisson)->box,
                          .bands = 1,
                          .in = poisson->potential,
                          .out = poisson->residual,
                          .addend = poisson->charge,
                          .addend_scale = 1});
    remove_mean(poisson, poisson->residual);
    poisson->norm[poisson->cycles] = residual_norm(poisson);
}

static bool unfinished(const Poisson *poisson, double tolerance, int cycles)
{
    return poisson->cycles < cycles && poisson->norm[poisson->cycles] > tolerance &&
           isfinite(poisson->norm[poisson->cycles]);
}

static void bare_cycles(Poisson *poisson, double tolerance, int cycles)
{
    while (unfinished(poisson, tolerance, cycles)) {
        multigrid_cycle(&poisson->multigrid, poisson->engine, 1, poisson->residual,
                        poisson->potential, true);
        poisson->cycles++;
        measure_residual(poisson);
    }
}

static void conjugate_gradients(Poisson *poisson, double tolerance, int cycles)
{
    /* The cycle's last sweep reads its second field, so the first is free. */
    double *z = poisson->work[0];
    double *p = poisson->direction;
    double before = 0;

    for (bool first = true; unfinished(poisson, tolerance, cycles); first = false) {
        multigrid_cycle(&poisson->multigrid, poisson->engine, 1, poisson->residual, first ? p : z,
                        false);
        const double rz = products(poisson, poisson->residual, first ? p : z).xy;
        if (!first) {
            update(poisson, rz / before, p, 1, z);
        }
        before = rz;
        apply_stencil(poisson->engine, "laplacian", &poisson->multigrid.level[0].a,
                      (Sweep){.box = poisson_mesh(poisson)->box, .bands = 1, .in = p, .out = z});
        const double length = rz / products(poisson, p, z).xy;
        update(poisson, 1, poisson->potential, length, p);
        update(poisson, 1, poisson->residual, -length, z);
        poisson->norm[++poisson->cycles] = residual_norm(poisson);
    }
}

/* The recurrence drifts from the true residual, so it is trusted for only so many digits. */
static void restarted_gradients(Poisson *poisson, double tolerance, int cycles)
{
    const double trusted = 1e-11;

    while (unfinished(poisson, tolerance, cycles)) {
        const double start = poisson->norm[poisson->cycles];
        conjugate_gradients(poisson, fmax(tolerance, trusted * start), cycles);
        measure_residual(poisson);
        if (poisson->norm[poisson->cycles] > start / 2) {
            return;
        }
    }
}

void poisson_solve(Poisson *poisson, double tolerance, int cycles)
{
    poisson->cycles = 0;
    remove_mean(poisson, poisson->charge);
    measure_residual(poisson);
    (poisson->kind == CYCLE_POISSON ? restarted_gradients : bare_cycles)(poisson, tolerance,
                                                                         cycles);
    remove_mean(poisson, poisson->potential);
}
