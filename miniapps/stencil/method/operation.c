/* Runs one operator alone on a batch of bands, as GPAW's own kernel benchmarks do: a stencil,
 * Jacobi sweeps, a transfer, the preconditioner or the whole Hamiltonian. */
#include "stencil/method/operation.h"

#include "stencil/method/grid/halo.h"
#include "stencil/method/grid/operators.h"
#include "stencil/method/grid/stencils.h"
#include "stencil/method/grid/transfers.h"

#include <math.h>

static const double POISSON_SCALE = -1 / (4 * M_PI);
static const double JACOBI_WEIGHT = 2.0 / 3;

Status operation_check(Operator kind, const Grid *grid)
{
    const int factor = kind == OPERATOR_PRECONDITION ? 4 : kind == OPERATOR_RESTRICT ? 2 : 1;
    const int64_t shortest = smaller(grid->size[0], smaller(grid->size[1], grid->size[2]));

    if (!grid_divisible_by(grid, factor) || shortest < 2 * factor) {
        return FAIL(STATUS_BAD_INPUT,
                    "this operator needs grid sizes that are multiples of %d, from %d up", factor,
                    2 * factor);
    }
    if ((kind == OPERATOR_MEHRSTELLEN_A || kind == OPERATOR_MEHRSTELLEN_B) &&
        !stencil_laplacian(grid, 1).star) {
        return FAIL(STATUS_BAD_INPUT, "the Mehrstellen operators need a rectangular cell");
    }
    return STATUS_OK;
}

static Stencil stencil_for(const Operation *operation)
{
    const Grid *grid = &operation->model->grid;
    const Stencil laplacian = stencil_laplacian(grid, operation->model->radius);

    switch (operation->kind) {
    case OPERATOR_MEHRSTELLEN_A:
        return stencil_mehrstellen_a(grid);
    case OPERATOR_MEHRSTELLEN_B:
        return stencil_mehrstellen_b();
    default:
        return stencil_affine(&laplacian, operation->kind == OPERATOR_JACOBI ? POISSON_SCALE : 1,
                              0);
    }
}

double operation_plan(Operation *operation, const Mesh *mesh)
{
    const Operator kind = operation->kind;
    const int fields = kind == OPERATOR_JACOBI ? 3 : kind == OPERATOR_PRECONDITION ? 2 : 1;
    double bytes = 0;

    operation->from = *mesh;
    operation->to =
        mesh_scaled(mesh, kind == OPERATOR_INTERPOLATE ? 2 : 1, kind == OPERATOR_RESTRICT ? 2 : 1);
    operation->stencil = stencil_for(operation);
    if (kind == OPERATOR_PRECONDITION) {
        multigrid_plan(&operation->multigrid, CYCLE_GPAW_KINETIC, mesh, operation->model->radius,
                       operation->max_bands);
    } else if (kind == OPERATOR_HAMILTONIAN) {
        bytes = hamiltonian_bytes(operation->model, &mesh->box, operation->bands);
    }
    const int64_t words = fields * box_words(&mesh->box) + box_words(&operation->to.box) +
                          2 * halo_points(&mesh->box, operation->stencil.reach) * mesh->box.words +
                          multigrid_words(&operation->multigrid);
    return bytes + (double)words * operation->bands * sizeof(double);
}

Status operation_create(Operation *operation)
{
    Engine *engine = operation->engine;
    const int64_t words = operation->bands * box_words(&operation->from.box);

    operation->in = engine_allocate(engine, words);
    operation->out = engine_allocate(engine, operation->bands * box_words(&operation->to.box));
    switch (operation->kind) {
    case OPERATOR_JACOBI:
        operation->work = engine_allocate(engine, words);
        operation->right_side = engine_allocate(engine, words);
        break;
    case OPERATOR_RESTRICT:
    case OPERATOR_INTERPOLATE:
        operation->transfer =
            transfer_create(engine->device, &operation->from, &operation->to, operation->width);
        break;
    case OPERATOR_PRECONDITION:
        multigrid_allocate(&operation->multigrid, engine, operation->bands,
                           engine_allocate(engine, words), NULL);
        break;
    case OPERATOR_HAMILTONIAN:
        return hamiltonian_create(&operation->hamiltonian, engine, operation->model,
                                  &operation->from.box, operation->bands);
    default:
        break;
    }
    return device_status(engine->device);
}

/* Between two fields by turns, so that the last sweep ends in `out`. */
static void run_jacobi(const Operation *operation)
{
    const double *x = operation->in;

    for (int left = operation->sweeps; left > 0; left--) {
        double *next = left % 2 == 1 ? operation->out : operation->work;
        apply_jacobi(operation->engine, &operation->stencil,
                     JACOBI_WEIGHT / operation->stencil.centre, &operation->from.box,
                     operation->bands, operation->right_side, x, next);
        x = next;
    }
}

void operation_run(const Operation *operation)
{
    Engine *engine = operation->engine;
    const int bands = operation->bands;

    switch (operation->kind) {
    case OPERATOR_JACOBI:
        run_jacobi(operation);
        break;
    case OPERATOR_RESTRICT:
    case OPERATOR_INTERPOLATE:
        apply_transfer(engine, "transfer", &operation->transfer,
                       (TransferArgs){.bands = bands, .in = operation->in, .out = operation->out});
        break;
    case OPERATOR_PRECONDITION:
        multigrid_cycle(&operation->multigrid, engine, bands, operation->in, operation->out, false);
        break;
    case OPERATOR_HAMILTONIAN:
        hamiltonian_apply(&operation->hamiltonian, bands, NULL, operation->in, operation->out);
        break;
    default:
        apply_stencil(engine, "stencil", &operation->stencil,
                      (Sweep){.box = operation->from.box,
                              .bands = bands,
                              .in = operation->in,
                              .out = operation->out});
    }
}

double operation_points(const Operation *operation)
{
    const int64_t points =
        larger(grid_unknowns(&operation->from.grid), grid_unknowns(&operation->to.grid));
    return (double)points * (operation->kind == OPERATOR_JACOBI ? operation->sweeps : 1);
}

double operation_bytes(const Operation *operation)
{
    const bool transfer =
        operation->kind == OPERATOR_RESTRICT || operation->kind == OPERATOR_INTERPOLATE;
    const int bytes = transfer ? 9 : operation->kind == OPERATOR_JACOBI ? 24 : 16;
    return operation_points(operation) * bytes * operation->from.box.words;
}
