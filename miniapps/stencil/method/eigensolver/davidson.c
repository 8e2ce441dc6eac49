/* Block Davidson: the lowest states in the space of the bands and their preconditioned residuals W.
 * No energy can rise, so unlike RMM-DIIS it heads for the lowest states from any start. */
#include "stencil/method/eigensolver/states.h"

#include "base/memory.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* A mixture of unit directions whose squared norm is below this is mostly rounding. */
static const double NEGLIGIBLE = 1e-8;

static void find_directions_of(States *states, Batch batch, double *directions)
{
    const Box *box = &states->hamiltonian.box;
    DotProducts sums[batch.count];
    double factors[batch.count][2];

    states_apply_shifted(states, batch, states->psi.mine.data + batch.offset, states->scratch);
    states_precondition(states, batch, states->scratch, directions);
    engine_dot_products(states->engine, box, batch.count, states->scratch, directions, sums);
    for (int k = 0; k < batch.count; k++) {
        factors[k][0] = sums[k].yy > 0 ? 1 / sqrt(sums[k].yy * states_point_volume(states)) : 0;
        factors[k][1] = 0;
        states->residuals[states_global_band(states, batch.first + k)] =
            sqrt(sums[k].xx * states_point_volume(states));
    }
    engine_axpby(states->engine, (AxpbyArgs){.words = box_words(box),
                                             .bands = batch.count,
                                             .out = directions,
                                             .x = directions,
                                             .each = factors[0]});
}

static Bands find_directions(States *states, int first)
{
    const Layout *layout = &states->engine->layout;
    const Bands w = bands_part(layout, states->spare, (Range){first, states->count - first});

    memset(states->residuals, 0, (size_t)states->count * sizeof(double));
    for (Batch batch = states_batch(states, first / layout->groups); batch.count > 0;
         batch = states_batch(states, batch.first + batch.count)) {
        find_directions_of(states, batch, states->spare.mine.data + batch.offset);
    }
    states_share_residuals(states);
    return w;
}

/* Divides each column by the root of its square, or clears it. Returns how many it has cleared. */
static int normalise_columns(const States *states, Matrix matrix, const double *squares)
{
    double *factors = memory_small(2 * (size_t)matrix.columns, sizeof *factors);
    int cleared = 0;

    for (int k = 0; k < matrix.columns; k++) {
        factors[2 * k] = squares[k] > NEGLIGIBLE ? 1 / sqrt(squares[k]) : 0;
        cleared += factors[2 * k] == 0;
    }
    for (int64_t first = 0; first < matrix.columns; first += states->batch) {
        const Matrix part =
            matrix_columns(matrix, (Range){first, smaller(states->batch, matrix.columns - first)});
        engine_axpby(states->engine, (AxpbyArgs){.words = part.rows * part.words,
                                                 .bands = (int)part.columns,
                                                 .out = part.data,
                                                 .x = part.data,
                                                 .each = factors + 2 * first});
    }
    free(factors);
    return cleared;
}

/* Makes W orthonormal, and orthogonal to the bands. Directions that are not independent become
 * zero; they come first, and `dropped` counts them. */
static Status orthonormalise_directions(States *states, Bands w, int *dropped)
{
    const int words = w.mine.words;
    const Matrix cross = matrix_at(states->matrix[0], states->count, w.count, words);
    const Matrix gram = matrix_at(states->matrix[1], w.count, w.count, words);
    double *squares = states->energies + states->count;

    states_overlap(states, states->psi, w, cross);
    bands_mix(&states->algebra, w, true,
              &(MixTerm){.bands = states->psi, .weights = cross, .scale = -1}, 1);
    states_overlap(states, w, w, gram);
    TRY(states_eigen(states, gram, squares));
    if (squares[0] < -NEGLIGIBLE) {
        return FAIL(STATUS_BAD_INPUT, "S is not positive definite; make Q less negative");
    }
    *dropped = normalise_columns(states, gram, squares);
    bands_mix(&states->algebra, w, false, &(MixTerm){.bands = w, .weights = gram, .scale = 1}, 1);
    return STATUS_OK;
}

/* The upper triangle of H in the bands and W. There is room for H W two batches at a time. */
static void fill_hamiltonian(States *states, Bands w, Matrix h)
{
    const Layout *layout = &states->engine->layout;
    const int piece = 2 * states->batch * layout->groups;

    for (int first = 0; first < w.count; first += piece) {
        const Range range = {first, smaller(piece, w.count - first)};
        const Matrix part = bands_part(layout, w, range).mine;
        const Bands applied =
            bands_at(layout, states->scratch, part.rows, part.words, (int)range.count);
        const Matrix columns = matrix_columns(h, (Range){states->count + first, range.count});
        for (int64_t k = 0; k < part.columns; k += states->batch) {
            const Range batch = {k, smaller(states->batch, part.columns - k)};
            hamiltonian_apply(&states->hamiltonian, (int)batch.count, NULL,
                              matrix_columns(part, batch).data,
                              matrix_columns(applied.mine, batch).data);
        }
        bands_overlap(&states->algebra, states_point_volume(states), states->psi, applied,
                      states->count, matrix_rows(columns, (Range){0, states->count}));
        bands_overlap(&states->algebra, states_point_volume(states), w, applied, first,
                      matrix_rows(columns, (Range){states->count, w.count}));
    }
}

static Status take_lowest(States *states, Bands w, int dropped)
{
    Engine *engine = states->engine;
    const int count = states->count;
    const Matrix h = matrix_at(states->matrix[2], count + w.count, count + w.count, w.mine.words);
    const Range known = {0, count + dropped};

    device_fill(engine->device, h.data, 0, matrix_bytes(h));
    fill_hamiltonian(states, w, h);
    engine_allreduce(engine, engine->workers, h.data, h.rows * h.columns * h.words);
    /* A dropped direction gets an energy above every band's, so that it is not taken. */
    for (int k = 0; k < dropped; k++) {
        states->energies[count + k] = states->energies[count - 1] +
                                      fabs(states->energies[count - 1]) +
                                      states->hamiltonian.kinetic.centre;
    }
    dense_set_diagonal(engine->device, matrix_columns(h, known), states->energies);
    TRY(states_eigen(states, h, states->energies));

    const Matrix lowest = matrix_columns(h, (Range){0, count});
    const MixTerm terms[] = {
        {.bands = states->psi, .weights = matrix_rows(lowest, (Range){0, count}), .scale = 1},
        {.bands = w, .weights = matrix_rows(lowest, (Range){count, w.count}), .scale = 1}};
    bands_mix(&states->algebra, states->psi, false, terms, COUNT_OF(terms));
    return STATUS_OK;
}

Status states_davidson(States *states, int first)
{
    int dropped = 0;

    engine_begin(states->engine, "davidson");
    const Bands w = find_directions(states, first - first % states->engine->layout.groups);
    Status status = orthonormalise_directions(states, w, &dropped);
    if (status == STATUS_OK) {
        status = take_lowest(states, w, dropped);
    }
    engine_end(states->engine, NO_WORK);
    return status;
}
