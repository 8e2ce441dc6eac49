#include "eri/input/one_electron.h"

#include "eri/input/hermite.h"

#include <math.h>

/* -1/2 d^2/dx^2 acts on the second function, whose exponent is given. */
static void overlap_and_kinetic(const Product *product, double exponent, int a, int b,
                                double *overlap, double *kinetic)
{
    double s[3], t[3];

    for (int axis = 0; axis < 3; axis++) {
        const int i = power_of(product->l[0], a, axis);
        const int j = power_of(product->l[1], b, axis);
        s[axis] = product->e[axis][i][j][0];
        t[axis] =
            exponent * ((2 * j + 1) * s[axis] - 2 * exponent * product->e[axis][i][j + 2][0]) -
            (j > 1 ? 0.5 * j * (j - 1) * product->e[axis][i][j - 2][0] : 0);
    }
    const double scale = product->weight * pow(M_PI / product->exponent, 1.5);
    *overlap = scale * s[0] * s[1] * s[2];
    *kinetic = scale * (t[0] * s[1] * s[2] + s[0] * t[1] * s[2] + s[0] * s[1] * t[2]);
}

static void nuclear_potential(const Product *product, const Atom *atoms, int count,
                              Derivatives potential)
{
    const int order = product->l[0] + product->l[1];

    derivatives_clear(order, potential);
    for (const Atom *atom = atoms; atom < atoms + count; atom++) {
        const double offset[3] = {product->centre[0] - atom->at[0],
                                  product->centre[1] - atom->at[1],
                                  product->centre[2] - atom->at[2]};
        add_coulomb_derivatives(order, product->exponent, offset,
                                -2 * M_PI * atom->element / product->exponent, potential);
    }
}

static void add_shell_pair(const Basis *basis, const Shell *a, const Shell *b, const Atom *atoms,
                           int count, double *const matrices[2])
{
    Product product;
    Derivatives potential;

    for (int k = 0; k < a->primitives * b->primitives; k++) {
        if (!product_of(a, k / b->primitives, b, k % b->primitives, 2, &product)) {
            continue;
        }
        nuclear_potential(&product, atoms, count, potential);
        for (int n = 0; n < COMPONENTS(a->l) * COMPONENTS(b->l); n++) {
            const int i = n / COMPONENTS(b->l);
            const int j = n % COMPONENTS(b->l);
            double value[2];
            overlap_and_kinetic(&product, b->exponent[k % b->primitives], i, j, &value[0],
                                &value[1]);
            value[1] += product_apply(&product, i, j, potential);
            for (int m = 0; m < 2; m++) {
                matrices[m][(int64_t)(a->first + i) * basis->working + b->first + j] += value[m];
                matrices[m][(int64_t)(b->first + j) * basis->working + a->first + i] +=
                    a != b ? value[m] : 0;
            }
        }
    }
}

void one_electron_integrals(const Team *team, const Basis *basis, const Atom *atoms, int count,
                            double *overlap, double *core)
{
#pragma omp parallel for schedule(dynamic)
    for (int a = basis->shells - 1 - team->rank; a >= 0; a -= team->size) {
        for (int b = 0; b <= a; b++) {
            add_shell_pair(basis, &basis->shell[a], &basis->shell[b], atoms, count,
                           (double *[]){overlap, core});
        }
    }
    team_allreduce(team, REDUCE_SUM, overlap, (int64_t)basis->working * basis->working);
    team_allreduce(team, REDUCE_SUM, core, (int64_t)basis->working * basis->working);
}
