/* Residual minimisation, as GPAW does it. With R = (H - e S) psi and the preconditioner K:
 *
 *     psi' = psi + l K R         l makes the residual R' = R + l (H - e S) K R least
 *     psi'' = psi' + l K R'      a second step of the same length
 *
 * K is linear, so both are taken at once. Each band is on its own, and heads for the nearest
 * eigenvector, which need not be a low one. */
#include "stencil/method/eigensolver/states.h"

#include <math.h>
#include <string.h>

static void improve(States *states, Batch batch)
{
    const Box *box = &states->hamiltonian.box;
    const double *psi = states->psi.mine.data + batch.offset;
    double *residual = states->scratch;
    double *change = states->scratch + states->batch * box_words(box);
    double *direction = states->spare.mine.data;
    DotProducts sums[batch.count];
    double factors[batch.count][2];

    states_apply_shifted(states, batch, psi, residual);
    states_precondition(states, batch, residual, direction);
    states_apply_shifted(states, batch, direction, change);
    engine_dot_products(states->engine, box, batch.count, residual, change, sums);
    for (int k = 0; k < batch.count; k++) {
        const double length = sums[k].yy > 0 ? -sums[k].xy / sums[k].yy : 0;
        factors[k][0] = 2 * length;
        factors[k][1] = length * length;
        states->residuals[states_global_band(states, batch.first + k)] =
            sqrt(sums[k].xx * states_point_volume(states));
    }
    engine_axpby(states->engine, (AxpbyArgs){.words = box_words(box),
                                             .bands = batch.count,
                                             .out = residual,
                                             .x = residual,
                                             .y = change,
                                             .each = factors[0]});
    states_step_along(states, batch, residual);
}

void states_rmm_diis(States *states)
{
    engine_begin(states->engine, "rmm-diis");
    memset(states->residuals, 0, (size_t)states->count * sizeof(double));
    for (Batch batch = states_batch(states, 0); batch.count > 0;
         batch = states_batch(states, batch.first + batch.count)) {
        improve(states, batch);
    }
    states_share_residuals(states);
    engine_end(states->engine, NO_WORK);
}
