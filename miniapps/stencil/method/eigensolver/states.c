/* The storage of the bands, and the steps that treat each band alone: residuals and
 * preconditioning. Bands go through those in batches, which bounds the scratch memory and makes
 * each kernel and each halo message large. */
#include "stencil/method/eigensolver/states.h"

#include "base/memory.h"
#include "stencil/input/fields.h"
#include "stencil/method/grid/halo.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

static const Box *box_of(const States *states)
{
    return &states->preconditioner.level[0].mesh.box;
}

double states_point_volume(const States *states)
{
    return grid_point_volume(&states->hamiltonian.model->grid);
}

/* Batches of a quarter keep all the memory under three copies of the bands. A small problem is
 * better off with fewer calls. */
void states_plan(States *states, const Layout *layout, const Mesh *mesh, int radius, int count,
                 CycleKind preconditioner)
{
    enum { SMALL_WORDS = 1 << 20 };
    const int most = layout_bands_of(layout, 0, count);
    const bool small = grid_points(&mesh->grid) * count * mesh->box.words <= SMALL_WORDS;

    states->count = count;
    states->batch = small ? most : (int)divide_up(most, 4);
    multigrid_plan(&states->preconditioner, preconditioner, mesh, radius, states->batch);
}

static int64_t matrix_words(const States *states)
{
    return (int64_t)states->count * states->count * box_of(states)->words;
}

double states_bytes(const States *states, const Layout *layout, const Model *model)
{
    const Box *box = box_of(states);
    const int most = layout_bands_of(layout, 0, states->count);
    const double halos = 2.0 * (double)halo_points(box, states->preconditioner.level[0].a.reach);
    const double batch = 2 * (double)box_words(box) + halos * box->words +
                         (double)multigrid_words(&states->preconditioner);
    /* Our six, and the library's workspace: some four times the largest, and a fixed part. */
    const double matrices =
        (6 + 4 * 4) * (double)matrix_words(states) + SOLVER_FIXED_BYTES / sizeof(double);

    return (2.0 * most * (double)box_words(box) + states->batch * batch + matrices) *
               sizeof(double) +
           hamiltonian_bytes(model, box, most) + bands_bytes(layout, box, states->count) +
           engine_bytes(states->batch);
}

static Bands allocate_bands(const States *states)
{
    const Box *box = box_of(states);
    Bands bands =
        bands_at(&states->engine->layout, NULL, box_points(box), box->words, states->count);

    bands.mine.data = engine_allocate(states->engine, bands.mine.columns * box_words(box));
    return bands;
}

Status states_create(States *states, Engine *engine, const Model *model, uint64_t seed)
{
    const Box *box = box_of(states);
    const int64_t batch_words = states->batch * box_words(box);

    states->engine = engine;
    states->seed = seed;
    states->solver = matrix_solver_create(
        engine->workers, 4 * (size_t)matrix_words(states) * sizeof(double), states->distributed);
    states->algebra = bands_start(engine, box, states->count);
    states->psi = allocate_bands(states);
    states->spare = allocate_bands(states);
    states->scratch = engine_allocate(engine, 2 * batch_words);
    for (int k = 0; k < 3; k++) {
        states->matrix[k] = engine_allocate(engine, (k == 2 ? 4 : 1) * matrix_words(states));
    }
    states->energies = memory_small(2 * (size_t)states->count, sizeof(double));
    states->residuals = memory_small((size_t)states->count, sizeof(double));
    multigrid_allocate(&states->preconditioner, engine, states->batch,
                       states->scratch + batch_words, NULL);
    return hamiltonian_create(&states->hamiltonian, engine, model, box,
                              (int)states->psi.mine.columns);
}

void states_destroy(States *states)
{
    matrix_solver_destroy(states->solver);
    free(states->energies);
    free(states->residuals);
}

/* ---- Batches */

Batch states_batch(const States *states, int first)
{
    return (Batch){.first = first,
                   .count =
                       (int)larger(smaller(states->batch, states->psi.mine.columns - first), 0),
                   .offset = first * box_words(box_of(states))};
}

int states_global_band(const States *states, int local)
{
    return local * states->engine->layout.groups + states->engine->layout.group;
}

void states_apply_shifted(const States *states, Batch batch, const double *in, double *out)
{
    double energies[batch.count];

    for (int k = 0; k < batch.count; k++) {
        energies[k] = states->energies[states_global_band(states, batch.first + k)];
    }
    hamiltonian_apply(&states->hamiltonian, batch.count, energies, in, out);
}

void states_precondition(const States *states, Batch batch, double *in, double *out)
{
    engine_begin(states->engine, "precondition");
    if (states->barrier.high) {
        barrier_precondition(&states->barrier, &states->preconditioner, states->engine, batch.count,
                             in, out);
    } else {
        multigrid_cycle(&states->preconditioner, states->engine, batch.count, in, out, false);
    }
    engine_end(states->engine, NO_WORK);
}

void states_step_along(const States *states, Batch batch, double *in)
{
    double *psi = states->psi.mine.data + batch.offset;
    double *step = states->spare.mine.data;

    if (states->barrier.high) {
        states_precondition(states, batch, in, step);
        engine_axpby(states->engine, (AxpbyArgs){.words = box_words(box_of(states)),
                                                 .bands = batch.count,
                                                 .out = psi,
                                                 .x = psi,
                                                 .y = step,
                                                 .a = 1,
                                                 .b = 1});
    } else {
        engine_begin(states->engine, "precondition");
        multigrid_cycle(&states->preconditioner, states->engine, batch.count, in, psi, true);
        engine_end(states->engine, NO_WORK);
    }
}

void states_share_residuals(States *states)
{
    team_allreduce(&states->engine->layout.same_box, REDUCE_SUM, states->residuals, states->count);
}

void states_measure_residuals(States *states)
{
    DotProducts sums[states->batch];

    memset(states->residuals, 0, (size_t)states->count * sizeof(double));
    for (Batch batch = states_batch(states, 0); batch.count > 0;
         batch = states_batch(states, batch.first + batch.count)) {
        states_apply_shifted(states, batch, states->psi.mine.data + batch.offset, states->scratch);
        engine_dot_products(states->engine, box_of(states), batch.count, states->scratch,
                            states->scratch, sums);
        for (int k = 0; k < batch.count; k++) {
            states->residuals[states_global_band(states, batch.first + k)] =
                sqrt(sums[k].xx * states_point_volume(states));
        }
    }
    states_share_residuals(states);
}

/* Noise is nearly all kinetic energy; the preconditioner takes most of that out. */
Status states_randomise(States *states, int first)
{
    Engine *engine = states->engine;
    const int64_t words = box_words(box_of(states));
    double *host = device_allocate(engine->device, MEMORY_PINNED, (size_t)words * sizeof *host);

    TRY(device_status(engine->device));
    states->draws = first == 0 ? 1 : states->draws + (uint64_t)states->count;
    for (Batch batch =
             states_batch(states, layout_bands_of(&engine->layout, engine->layout.group, first));
         batch.count > 0; batch = states_batch(states, batch.first + batch.count)) {
        for (int k = 0; k < batch.count; k++) {
            field_at_random(box_of(states), states->seed,
                            states->draws + (uint64_t)states_global_band(states, batch.first + k),
                            host);
            perturb(states->hamiltonian.model->perturbation, host, words);
            device_write(engine->device, states->scratch + k * words, host,
                         (size_t)words * sizeof *host);
        }
        states_precondition(states, batch, states->scratch, states->psi.mine.data + batch.offset);
    }
    device_free(engine->device, host);
    TRY(states_orthonormalise(states));
    return states_diagonalise(states);
}
