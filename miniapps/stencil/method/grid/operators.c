/* Stencils and transfers on a decomposed grid, with the halo exchange overlapped. The kernel
 * first runs over the whole box as if the halo were zero, while the messages travel. The
 * operators are linear, so the halo's terms can then be added along the rim, in six thin slabs. */
#include "stencil/method/grid/operators.h"

#include "stencil/method/grid/halo.h"
#include "stencil/method/grid/stencils.h"

enum { RIM_SLABS = 6 };

/* What is left of a box without `inner`, as slabs that do not overlap. Some may be empty. */
static Region rim_slab(const Box *box, const Region *inner, int slab)
{
    const int axis = slab / 2;
    const int inner_end = inner->first[axis] + inner->count[axis];
    Region region = box_region(box);

    for (int c = 0; c < axis; c++) {
        region.first[c] = inner->first[c];
        region.count[c] = inner->count[c];
    }
    region.first[axis] = slab % 2 == 0 ? 0 : inner_end;
    region.count[axis] = slab % 2 == 0 ? inner->first[axis] : region.count[axis] - inner_end;
    return region;
}

static Region away_from_halo(const Box *box, const Halo *halo)
{
    Region inner;

    for (int c = 0; c < 3; c++) {
        inner.first[c] = halo->width[c];
        inner.count[c] = (int)larger(box->axis[c].count - 2 * halo->width[c], 0);
    }
    return inner;
}

static Work sweep_work(const Stencil *stencil, const Sweep *sweep)
{
    const double words = (double)box_words(&sweep->box) * sweep->bands;
    const int extra = (sweep->addend != NULL) + sweep->accumulate;
    const double potential = sweep->potential != NULL ? (double)box_points(&sweep->box) : 0;

    return memory_work((2 + extra) * words + potential,
                       (1 + 3 * stencil->pairs + 2 * extra) * words);
}

void apply_stencil(Engine *engine, const char *name, const Stencil *stencil, Sweep sweep)
{
    HaloExchange exchange;

    engine_begin(engine, name);
    halo_start(engine, &exchange, &sweep.box, stencil->reach, !stencil->star, sweep.in,
               sweep.bands);
    engine->kernels->stencil(engine->device, stencil, &sweep);
    if (halo_finish(engine, &exchange)) {
        const Region inner = away_from_halo(&sweep.box, &exchange.halo);
        for (int slab = 0; slab < RIM_SLABS; slab++) {
            stencil_by_points(engine->device, stencil, &sweep, &exchange.halo,
                              rim_slab(&sweep.box, &inner, slab));
        }
    }
    engine_end(engine, sweep_work(stencil, &sweep));
}

static Work move_work(const Transfer *transfer, const TransferArgs *move)
{
    const double in = (double)box_words(&transfer->from) * move->bands;
    const double out = (double)box_words(&transfer->to) * move->bands;

    /* One axis after another, the flops are about the taps for each fine point. */
    return memory_work(in + (move->addend != NULL ? 2 : 1) * out,
                       transfer->rule[0].taps * (in > out ? in : out));
}

void apply_transfer(Engine *engine, const char *name, const Transfer *transfer, TransferArgs move)
{
    const Box *to = &transfer->to;
    HaloExchange exchange;

    engine_begin(engine, name);
    halo_start(engine, &exchange, &transfer->from, transfer->reach, true, move.in, move.bands);
    engine->kernels->transfer(engine->device, transfer, &move);
    if (halo_finish(engine, &exchange)) {
        for (int slab = 0; slab < RIM_SLABS; slab++) {
            transfer_by_points(engine->device, transfer, &move, &exchange.halo,
                               rim_slab(to, &transfer->inner, slab));
        }
    }
    if (transfer->partial) {
        engine_allreduce(engine, engine->same_bands, move.out, box_words(to) * move.bands);
    }
    engine_end(engine, move_work(transfer, &move));
}

void apply_jacobi(Engine *engine, const Stencil *a, double step, const Box *box, int bands,
                  const double *b, const double *x, double *out)
{
    const Stencil sweep = stencil_affine(a, -step, 1);

    apply_stencil(
        engine, "jacobi", &sweep,
        (Sweep){
            .box = *box, .bands = bands, .in = x, .out = out, .addend = b, .addend_scale = step});
}
