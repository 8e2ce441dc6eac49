/* Pulay's direct inversion in the iterative subspace (DIIS). It keeps the latest Fock matrices
 * with their errors, and takes the mixture whose error is least. That needs only the errors' dot
 * products, and a small linear system on the host. */
#include "eri/method/scf/scf.h"

#include <math.h>

/* Gauss's elimination on a small positive definite system, whose right side is the last column. The
 * vectors go from newest to oldest, and one that adds nothing to those before it gets no share. */
static void solve(int count, double system[DIIS_DEPTH][DIIS_DEPTH + 1], double *solution)
{
    const double dependent = 1e-12;

    for (int k = 0; k < count; k++) {
        for (int row = k + 1; row < count && system[k][k] > dependent; row++) {
            const double factor = system[row][k] / system[k][k];
            for (int column = k; column <= count; column++) {
                system[row][column] -= factor * system[k][column];
            }
        }
    }
    for (int done = 0; done < count; done++) {
        const int k = count - 1 - done;
        double rest = system[k][count];
        for (int column = k + 1; column < count; column++) {
            rest -= system[k][column] * solution[column];
        }
        solution[k] = system[k][k] > dependent ? rest / system[k][k] : 0;
    }
}

/* The weights, of sum 1, that make the mixed error least. Errors are scaled to unit length first.
 */
static void choose_weights(const Diis *diis, int count, int newest, double *weights)
{
    double system[DIIS_DEPTH][DIIS_DEPTH + 1] = {{0}};
    double solution[DIIS_DEPTH] = {0};
    double inverse[DIIS_DEPTH];
    int slot[DIIS_DEPTH];
    double total = 0;

    for (int k = 0; k < count; k++) {
        slot[k] = (newest - k + DIIS_DEPTH) % DIIS_DEPTH;
        inverse[k] = 1 / sqrt(diis->overlap[slot[k]][slot[k]] + 1e-60);
    }
    for (int row = 0; row < count; row++) {
        for (int column = 0; column < count; column++) {
            system[row][column] = row == column ? 1
                                                : diis->overlap[slot[row]][slot[column]] *
                                                      inverse[row] * inverse[column];
        }
        system[row][count] = inverse[row];
    }
    solve(count, system, solution);
    for (int k = 0; k < count; k++) {
        total += solution[k] * inverse[k];
    }
    for (int k = 0; k < count; k++) {
        weights[slot[k]] = solution[k] * inverse[k] / total;
    }
}

double diis_extrapolate(Diis *diis, const Communicator *comm, Matrix fock, Matrix error)
{
    Device *device = comm->device;
    const int newest = diis->count++ % DIIS_DEPTH;
    const Range held = {0, smaller(diis->count, DIIS_DEPTH)};
    const Matrix numbers = matrix_rows(diis->numbers, held);
    double values[DIIS_DEPTH] = {NAN};

    dense_copy(device, matrix_columns(diis->focks, (Range){newest, 1}), as_column(fock));
    dense_copy(device, matrix_columns(diis->errors, (Range){newest, 1}), as_column(error));
    dense_gemm(device, 1, TRANSPOSE_A, matrix_columns(diis->errors, held), as_column(error), 0,
               numbers);
    if (device_copy_now(device, values, numbers.data, matrix_bytes(numbers)) != STATUS_OK) {
        return NAN;
    }
    /* The broadcast makes all ranks stop together, whatever their rounding. */
    team_broadcast(comm->team, values, sizeof values);
    for (int k = 0; k < held.count; k++) {
        diis->overlap[newest][k] = diis->overlap[k][newest] = values[k];
    }
    choose_weights(diis, (int)held.count, newest, values);
    device_write(device, numbers.data, values, matrix_bytes(numbers));
    dense_gemm(device, 1, NO_TRANSPOSE, matrix_columns(diis->focks, held), numbers, 0,
               as_column(fock));
    return sqrt(diis->overlap[newest][newest]);
}
