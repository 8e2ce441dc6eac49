/* The multigrid V-cycle. Jacobi sweeps remove the short waves of the error. The residual is then
 * restricted to a coarser grid, where the long waves are short, and that grid's correction is
 * interpolated back before more sweeps. Each sweep is one fused pass over memory. */
#include "stencil/method/multigrid/multigrid.h"

#include "stencil/method/grid/operators.h"
#include "stencil/method/grid/stencils.h"
#include "stencil/method/grid/transfers.h"

#include <math.h>

typedef struct {
    const Multigrid *multigrid;
    Engine *engine;
    int bands;
} Cycle;

/* scale times field; zero if there is no field. A first sweep from zero gives step times b, which
 * is thus never stored. */
typedef struct {
    const double *field;
    double scale;
} Iterate;

int64_t multigrid_words(const Multigrid *multigrid)
{
    int64_t words = 0;

    for (int l = 1; l < multigrid->levels; l++) {
        words += 3 * box_words(&multigrid->level[l].mesh.box);
    }
    return words;
}

void multigrid_allocate(Multigrid *multigrid, Engine *engine, int bands, double *first,
                        double *second)
{
    multigrid->level[0].x[0] = first;
    multigrid->level[0].x[1] = second;
    for (int l = 1; l < multigrid->levels; l++) {
        Level *finer = &multigrid->level[l - 1];
        Level *level = &multigrid->level[l];
        const int64_t words = box_words(&level->mesh.box) * bands;
        finer->down = transfer_create(engine->device, &finer->mesh, &level->mesh, 1);
        finer->up = transfer_create(engine->device, &level->mesh, &finer->mesh, 1);
        level->b = engine_allocate(engine, words);
        level->x[0] = engine_allocate(engine, words);
        level->x[1] = engine_allocate(engine, words);
    }
}

static double *other_than(const Level *level, const double *field)
{
    return level->x[field == level->x[0]];
}

/* out = keep x + step (b - A x), in one pass */
static void relax(const Cycle *cycle, const char *name, const Level *level, const double *b,
                  Iterate x, double keep, double step, Sweep into)
{
    const bool folded = x.field == b;
    const Stencil stencil =
        stencil_affine(&level->a, -step * x.scale, keep * x.scale + (folded ? step : 0));

    apply_stencil(cycle->engine, name, &stencil,
                  (Sweep){.box = level->mesh.box,
                          .bands = cycle->bands,
                          .in = x.field,
                          .out = into.out,
                          .addend = folded ? NULL : b,
                          .addend_scale = step,
                          .accumulate = into.accumulate});
}

static Iterate descend(const Cycle *cycle, int l, const double *b, Sweep into);

static Iterate correct(const Cycle *cycle, int l, const double *b, Iterate x)
{
    /* Below this many words, a kernel is too short to be timed on its own. */
    enum { SHORT_KERNEL = 1 << 22 };
    const Level *level = &cycle->multigrid->level[l];
    const Level *next = level + 1;
    const double *residual = b;
    double *out = level->x[x.field != NULL && x.field == level->x[1]];

    if (x.field != NULL) {
        residual = other_than(level, x.field);
        relax(cycle, "residual", level, b, x, 0, 1, (Sweep){.out = other_than(level, x.field)});
    }
    apply_transfer(cycle->engine, "restrict", &level->down,
                   (TransferArgs){.bands = cycle->bands, .in = residual, .out = next->b});

    const bool merged = grid_points(&next->mesh.grid) * cycle->bands < SHORT_KERNEL;
    (merged ? engine_begin_merged : engine_begin)(cycle->engine, "coarser levels");
    const Iterate coarse = descend(cycle, l + 1, next->b, (Sweep){0});
    if (merged) {
        engine_end_merged(cycle->engine);
    } else {
        engine_end(cycle->engine, NO_WORK);
    }
    apply_transfer(cycle->engine, "interpolate", &level->up,
                   (TransferArgs){.bands = cycle->bands,
                                  .in = coarse.field,
                                  .out = out,
                                  .addend = x.field,
                                  .addend_scale = x.scale});
    return (Iterate){.field = out, .scale = 1};
}

/* The last sweep goes `into` the caller's field, if one is given. */
static Iterate descend(const Cycle *cycle, int l, const double *b, Sweep into)
{
    const Level *level = &cycle->multigrid->level[l];
    const int sweeps = level->before + level->after;
    Iterate x = {.field = NULL, .scale = 0};

    for (int k = 0; k < sweeps; k++) {
        if (k == level->before && l + 1 < cycle->multigrid->levels) {
            x = correct(cycle, l, b, x);
        }
        if (x.field == NULL) {
            x = (Iterate){.field = b, .scale = level->step[k]};
            continue;
        }
        const Sweep next =
            k + 1 == sweeps && into.out != NULL ? into : (Sweep){.out = other_than(level, x.field)};
        relax(cycle, "jacobi", level, b, x, 1, level->step[k], next);
        x = (Iterate){.field = next.out, .scale = 1};
    }
    return x;
}

void multigrid_cycle(const Multigrid *multigrid, Engine *engine, int bands, const double *b,
                     double *x, bool accumulate)
{
    descend(&(Cycle){.multigrid = multigrid, .engine = engine, .bands = bands}, 0, b,
            (Sweep){.out = x, .accumulate = accumulate});
}
