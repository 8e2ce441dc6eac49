/* The steps that mix the bands among themselves. Orthonormalisation factorises the overlap
 * matrix as U^H U, and multiplies the bands by U^-1. The Rayleigh-Ritz step diagonalises H in
 * the space of the bands, and rotates them to its eigenvectors. Both cost bands^2 x points
 * flops, so they dominate large systems. */
#include "stencil/method/eigensolver/states.h"

#include <math.h>

static Matrix square(const States *states, int k)
{
    return matrix_at(states->matrix[k], states->count, states->count, states->psi.mine.words);
}

static void clear(Engine *engine, Matrix matrix)
{
    device_fill(engine->device, matrix.data, 0, matrix_bytes(matrix));
}

static void sum_over_ranks(Engine *engine, Matrix matrix)
{
    engine_allreduce(engine, engine->workers, matrix.data,
                     matrix.rows * matrix.columns * matrix.words);
}

/* sum <left|p> Q <p|right>. Every domain has all the projections, so only the first adds them. */
static void add_projected_overlap(States *states, Bands left, Bands right, bool same, Matrix out)
{
    const Hamiltonian *hamiltonian = &states->hamiltonian;
    const Layout *layout = &states->engine->layout;
    const int64_t rows = hamiltonian_projections(hamiltonian);

    if (!same) {
        hamiltonian_project_plain(hamiltonian, (int)left.mine.columns, left.mine.data);
    }
    hamiltonian_project_overlap(hamiltonian, (int)right.mine.columns, right.mine.data, same);
    if (layout->same_bands.rank == 0) {
        bands_overlap(
            &states->algebra, 1, bands_at(layout, hamiltonian->plain, rows, out.words, left.count),
            bands_at(layout, hamiltonian->weighted, rows, out.words, right.count), out.rows, out);
    }
}

void states_overlap(States *states, Bands left, Bands right, Matrix out)
{
    const Model *model = states->hamiltonian.model;
    const bool same = left.mine.data == right.mine.data;

    clear(states->engine, out);
    bands_overlap(&states->algebra, states_point_volume(states), left, right, same ? 0 : out.rows,
                  out);
    if (model_sites(model) > 0 && (model->projectors.q[0] != 0 || model->projectors.q[1] != 0)) {
        add_projected_overlap(states, left, right, same, out);
    }
    sum_over_ranks(states->engine, out);
}

/* `cubes` times the order cubed, for a real matrix. The ranks' shares add up to one decomposition.
 */
static Work decomposition_work(const States *states, Matrix a, double cubes)
{
    const double flops = cubes * pow((double)a.rows, 3) * a.words * a.words;
    return (Work){
        .flops = flops / states->engine->layout.workers.size, .bytes = 0, .limit = LIMIT_DGEMM};
}

Status states_eigen(States *states, Matrix a, double *eigenvalues)
{
    engine_begin(states->engine, "eigenvectors");
    const Status status = matrix_solver_eigen(states->solver, a, eigenvalues);
    /* 4/3 to reach a tridiagonal matrix, at most 4/3 to solve it, and 2 to come back. */
    engine_end(states->engine, decomposition_work(states, a, 14.0 / 3));
    return status;
}

static void rotate(States *states, Matrix weights, bool upper)
{
    const Bands before = states->psi;

    bands_mix(&states->algebra, states->spare, false,
              &(MixTerm){.bands = before, .weights = weights, .scale = 1, .upper = upper}, 1);
    states->psi = states->spare;
    states->spare = before;
}

Status states_orthonormalise(States *states)
{
    Engine *engine = states->engine;

    engine_begin(engine, "orthonormalise");
    states_overlap(states, states->psi, states->psi, square(states, 0));
    engine_begin(engine, "cholesky");
    const Status status =
        matrix_solver_inverse_cholesky(states->solver, square(states, 0), square(states, 1));
    engine_end(engine, decomposition_work(states, square(states, 0), 2.0 / 3));
    rotate(states, square(states, 1), true);
    engine_end(engine, NO_WORK);
    return status != STATUS_WRONG_ANSWER
               ? status
               : FAIL(status,
                      "the bands cannot be made orthonormal; with a negative Q, S may not be "
                      "positive definite where the projectors overlap");
}

Status states_diagonalise(States *states)
{
    Engine *engine = states->engine;
    const Matrix h = square(states, 0);

    engine_begin(engine, "subspace");
    for (Batch batch = states_batch(states, 0); batch.count > 0;
         batch = states_batch(states, batch.first + batch.count)) {
        hamiltonian_apply(&states->hamiltonian, batch.count, NULL,
                          states->psi.mine.data + batch.offset,
                          states->spare.mine.data + batch.offset);
    }
    clear(engine, h);
    bands_overlap(&states->algebra, states_point_volume(states), states->psi, states->spare, 0, h);
    sum_over_ranks(engine, h);
    const Status status = states_eigen(states, h, states->energies);
    rotate(states, h, false);
    engine_end(engine, NO_WORK);
    return status;
}
