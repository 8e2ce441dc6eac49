#include "eri/input/basis.h"

#include "base/memory.h"

#include <math.h>
#include <stdlib.h>

/* Real solid harmonics, in Cartesian components; their norms are found below. */
static const int8_t PURE_D[5][MAX_COMPONENTS] = {
    {0, 1}, {0, 0, 0, 0, 1}, {-1, 0, 0, -1, 0, 2}, {0, 0, 1}, {1, 0, 0, -1}};
static const int8_t PURE_F[7][MAX_COMPONENTS] = {
    {0, 3, 0, 0, 0, 0, -1},
    {0, 0, 0, 0, 1},
    {0, -1, 0, 0, 0, 0, -1, 0, 4},
    {0, 0, -3, 0, 0, 0, 0, -3, 0, 2},
    {-1, 0, 0, -1, 0, 4},
    {0, 0, 1, 0, 0, 0, 0, -1},
    {1, 0, 0, -3},
};

/* (n - 1)!! for even n: the moment of a Gaussian. */
static double moment(int n)
{
    return n % 2 != 0 ? 0 : n == 0 ? 1 : (n - 1) * moment(n - 2);
}

static double component_overlap(int l, int first, int second)
{
    double overlap = 1 / moment(2 * l);

    for (int axis = 0; axis < 3; axis++) {
        overlap *= moment(power_of(l, first, axis) + power_of(l, second, axis));
    }
    return overlap;
}

static void normalise(const Contraction *contraction, Shell *shell)
{
    const int l = contraction->l;
    double square = 0;

    for (int i = 0; i < shell->primitives; i++) {
        for (int j = 0; j < shell->primitives; j++) {
            const double a = contraction->exponent[i];
            const double b = contraction->exponent[j];
            square += contraction->coefficient[i] * contraction->coefficient[j] *
                      pow(2 * sqrt(a * b) / (a + b), l + 1.5);
        }
    }
    for (int i = 0; i < shell->primitives; i++) {
        const double a = shell->exponent[i] = contraction->exponent[i];
        shell->coefficient[i] =
            contraction->coefficient[i] *
            sqrt(pow(2 * a / M_PI, 1.5) * pow(4 * a, l) / (moment(2 * l) * square));
    }
}

int shell_functions(const Shell *shell)
{
    return shell->pure ? 2 * shell->l + 1 : COMPONENTS(shell->l);
}

static void order_for_work(Basis *basis)
{
    int place = 0;

    for (int l = 0; l <= basis->highest_l; l++) {
        for (int primitives = MAX_PRIMITIVES; primitives > 0; primitives--) {
            for (Shell *shell = basis->shell; shell < basis->shell + basis->shells; shell++) {
                if (shell->l == l && shell->primitives == primitives) {
                    shell->place = place++;
                    shell->first = basis->working;
                    basis->working += COMPONENTS(l);
                }
            }
        }
    }
}

Basis basis_create(const Molecule *molecule, int only)
{
    Basis basis = {0};
    int *next = memory_small((size_t)molecule->atoms + 1, sizeof *next);

    for (int k = 0; k < molecule->contractions; k++) {
        next[molecule->contraction[k].atom + 1] +=
            only < 0 || molecule->contraction[k].atom == only;
    }
    for (int atom = 0; atom < molecule->atoms; atom++) {
        next[atom + 1] += next[atom];
    }
    basis.shells = next[molecule->atoms];
    basis.shell = memory_small((size_t)basis.shells, sizeof(Shell));
    for (const Contraction *each = molecule->contraction;
         each < molecule->contraction + molecule->contractions; each++) {
        if (only < 0 || each->atom == only) {
            const double *at = molecule->atom[each->atom].at;
            Shell *shell = &basis.shell[next[each->atom]++];
            *shell = (Shell){.l = each->l,
                             .atom = each->atom,
                             .pure = each->l >= 2 && molecule->form[each->l - 2] == SHELLS_PURE,
                             .primitives = each->primitives,
                             .centre = {at[0], at[1], at[2]}};
            normalise(each, shell);
        }
    }
    for (Shell *shell = basis.shell; shell < basis.shell + basis.shells; shell++) {
        shell->user_first = basis.functions;
        basis.functions += shell_functions(shell);
        basis.highest_l = (int)larger(basis.highest_l, shell->l);
    }
    order_for_work(&basis);
    free(next);
    return basis;
}

void basis_free(Basis *basis)
{
    free(basis->shell);
}

static void expand_function(const Shell *shell, int function, double *column)
{
    const int count = COMPONENTS(shell->l);
    double square = 0;

    for (int k = 0; k < count; k++) {
        column[k] = !shell->pure    ? k == function
                    : shell->l == 2 ? PURE_D[function][k]
                                    : PURE_F[function][k];
    }
    for (int k = 0; k < count * count; k++) {
        square += column[k / count] * column[k % count] *
                  component_overlap(shell->l, k / count, k % count);
    }
    for (int k = 0; k < count; k++) {
        column[k] /= sqrt(square);
    }
}

void basis_expansion(const Basis *basis, double *matrix)
{
    for (const Shell *shell = basis->shell; shell < basis->shell + basis->shells; shell++) {
        for (int function = 0; function < shell_functions(shell); function++) {
            expand_function(shell, function,
                            matrix + (int64_t)(shell->user_first + function) * basis->working +
                                shell->first);
        }
    }
}
