/* The integrals of one shell quartet by Rys quadrature, on the CPU. An integral is a sum over
 * roots of a product of three one-dimensional integrals. The roots of all the quartets of
 * primitives fill the SIMD lanes, so one recurrence builds the tables for many of them at once. */
#include "eri/kernels/cpu/quartet.h"

#include "base/memory.h"
#include "base/simd.h"

#include <stdlib.h>

#define REAL Doubles
#define NAMED(name) wide_##name
#include "eri/kernels/axis.inc"

/* What the lanes wait with, until there are enough to fill a vector. */
typedef struct {
    Doubles weight, node;
    Doubles bra_exponent, ket_exponent;
    Doubles bra_half, ket_half;
    Doubles bra_centre[3], ket_centre[3];
} Lanes;

struct Quartets {
    Lanes lanes;
    Doubles table[3][MAX_TABLE];
    Momenta l;
    const RootTables *roots;
    int count;
    int filled;
    bool started;
    uint8_t (*index)[3];
    double *integrals;
    void *memory;
    Doubles sums[];
};

Quartets *quartets_create(Momenta l, const RootTables *roots)
{
    const int count = integrals_of(l);
    char *memory = memory_small(sizeof(Quartets) + (size_t)(count + 1) * sizeof(Doubles), 1);
    Quartets *quartets = (Quartets *)(memory + (SIMD_BYTES - (uintptr_t)memory % SIMD_BYTES));

    quartets->memory = memory;
    quartets->l = l;
    quartets->roots = roots;
    quartets->count = count;
    quartets->index = memory_small((size_t)count, sizeof *quartets->index);
    quartets->integrals = memory_small((size_t)count, sizeof(double));
    for (int n = 0; n < count; n++) {
        const int bra = n % (COMPONENTS(l.a) * COMPONENTS(l.b));
        const int ket = n / (COMPONENTS(l.a) * COMPONENTS(l.b));
        for (int axis = 0; axis < 3; axis++) {
            quartets->index[n][axis] =
                (uint8_t)table_index(l, bra % COMPONENTS(l.a), bra / COMPONENTS(l.a),
                                     ket % COMPONENTS(l.c), ket / COMPONENTS(l.c), axis);
        }
    }
    return quartets;
}

void quartets_destroy(Quartets *quartets)
{
    free(quartets->index);
    free(quartets->integrals);
    free(quartets->memory);
}

/* Lanes that are not filled keep old numbers, with a weight of zero. */
static void take_lanes(Quartets *quartets, const ShellPair *bra, const ShellPair *ket)
{
    Lanes *lanes = &quartets->lanes;
    const Doubles towards_ket = lanes->ket_exponent * lanes->node;
    const Doubles towards_bra = lanes->bra_exponent * lanes->node;
    wide_AxisTerms terms = {.bra_variance = lanes->bra_half - lanes->bra_half * towards_ket,
                            .ket_variance = lanes->ket_half - lanes->ket_half * towards_bra,
                            .covariance = lanes->node / 2};

    for (int axis = 0; axis < 3; axis++) {
        const Doubles between = lanes->bra_centre[axis] - lanes->ket_centre[axis];
        terms.mass = axis == 2 ? lanes->weight : (Doubles){0} + 1;
        terms.bra_mean = lanes->bra_centre[axis] - bra->origin[axis] - towards_ket * between;
        terms.ket_mean = lanes->ket_centre[axis] - ket->origin[axis] + towards_bra * between;
        wide_tabulate_axis(quartets->l, &terms, bra->span[axis], ket->span[axis],
                           quartets->table[axis]);
    }
    for (int n = 0; n < quartets->count; n++) {
        const uint8_t *index = quartets->index[n];
        const Doubles term = quartets->table[0][index[0]] * quartets->table[1][index[1]] *
                             quartets->table[2][index[2]];
        quartets->sums[n] = quartets->started ? quartets->sums[n] + term : term;
    }
    lanes->weight = (Doubles){0};
    quartets->filled = 0;
    quartets->started = true;
}

static inline void fill_lane(Quartets *quartets, const Primitive *bra, const Primitive *ket,
                             Root root)
{
    Lanes *lanes = &quartets->lanes;
    const int lane = quartets->filled++;

    lanes->weight[lane] = root.weight;
    lanes->node[lane] = root.node;
    lanes->bra_exponent[lane] = bra->exponent;
    lanes->ket_exponent[lane] = ket->exponent;
    lanes->bra_half[lane] = bra->half_inverse;
    lanes->ket_half[lane] = ket->half_inverse;
    for (int axis = 0; axis < 3; axis++) {
        lanes->bra_centre[axis][lane] = bra->centre[axis];
        lanes->ket_centre[axis][lane] = ket->centre[axis];
    }
}

const double *quartet_integrals(Quartets *quartets, const ShellPair *bra, const ShellPair *ket,
                                const Primitive *primitives, double least, int64_t *taken)
{
    const int roots = roots_of(quartets->l);
    const Primitive *first = primitives + bra->primitive;

    quartets->started = false;
    for (const Primitive *q = primitives + ket->primitive;
         q < primitives + ket->primitive + ket->primitives; q++) {
        for (const Primitive *p = first;
             p < first + bra->primitives && p->bound * q->bound >= least; p++) {
            const QuartetGeometry geometry = meet(p, q, roots);
            ++*taken;
            for (int root = 0; root < roots; root++) {
                fill_lane(quartets, p, q, root_at(quartets->roots, &geometry, roots, root));
                if (quartets->filled == DOUBLE_LANES) {
                    take_lanes(quartets, bra, ket);
                }
            }
        }
    }
    if (quartets->filled > 0 || !quartets->started) {
        take_lanes(quartets, bra, ket);
    }
    for (int n = 0; n < quartets->count; n++) {
        quartets->integrals[n] = doubles_sum(quartets->sums[n]);
    }
    return quartets->integrals;
}
