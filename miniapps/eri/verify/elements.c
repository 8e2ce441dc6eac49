#include "eri/verify/checks.h"

#include "eri/input/hermite.h"

/* The potential on the bra, at one of its primitives, of c times the sum over d of weight[d] d. */
static void add_shell_pair(const Product *bra, const Shell *c, const Shell *d,
                           const double *weights, int64_t stride, Range components,
                           Derivatives potential)
{
    Product ket;
    Derivatives source;

    for (int k = 0; k < c->primitives * d->primitives; k++) {
        if (!product_of(c, k / d->primitives, d, k % d->primitives, 0, &ket)) {
            continue;
        }
        derivatives_clear(c->l + d->l, source);
        for (int64_t i = components.first; i < components.first + components.count; i++) {
            for (int j = 0; j < COMPONENTS(d->l); j++) {
                product_spread(&ket, (int)i, j, weights[i * stride + d->first + j], source);
            }
        }
        add_potential_of(bra, &ket, source, potential);
    }
}

double coulomb_element(const Team *team, const Basis *basis, const double *density,
                       const Shell *const shell[2], const int component[2])
{
    double sum = 0;

#pragma omp parallel for schedule(dynamic) reduction(+ : sum)
    for (int index = team->rank; index < basis->shells; index += team->size) {
        const Shell *c = &basis->shell[index];
        Product bra;
        Derivatives potential;
        for (int k = 0; k < shell[0]->primitives * shell[1]->primitives; k++) {
            const bool present = product_of(shell[0], k / shell[1]->primitives, shell[1],
                                            k % shell[1]->primitives, 0, &bra);
            for (const Shell *d = basis->shell; d <= c && present; d++) {
                derivatives_clear(bra.l[0] + bra.l[1], potential);
                add_shell_pair(&bra, c, d, density + (int64_t)c->first * basis->working,
                               basis->working, (Range){0, COMPONENTS(c->l)}, potential);
                sum +=
                    (d == c ? 1 : 2) * product_apply(&bra, component[0], component[1], potential);
            }
        }
    }
    return sum;
}

double exchange_element(const Team *team, const Basis *basis, const double *density,
                        const Shell *const shell[2], const int component[2])
{
    double sum = 0;

#pragma omp parallel for schedule(dynamic) reduction(+ : sum)
    for (int index = team->rank; index < basis->shells; index += team->size) {
        const Shell *b = &basis->shell[index];
        Product bra;
        Derivatives potential;
        for (int k = 0; k < shell[0]->primitives * b->primitives; k++) {
            const bool present =
                product_of(shell[0], k / b->primitives, b, k % b->primitives, 0, &bra);
            for (int j = 0; j < COMPONENTS(b->l) && present; j++) {
                derivatives_clear(bra.l[0] + bra.l[1], potential);
                for (const Shell *d = basis->shell; d < basis->shell + basis->shells; d++) {
                    add_shell_pair(&bra, shell[1], d,
                                   density + (int64_t)(b->first + j) * basis->working, 0,
                                   (Range){component[1], 1}, potential);
                }
                sum += product_apply(&bra, component[0], j, potential);
            }
        }
    }
    return sum;
}
