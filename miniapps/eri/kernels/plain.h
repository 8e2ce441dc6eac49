/* The plain variants, for the CPU and the GPU: each root of each quartet of primitives goes
 * straight into J and K, one integral at a time. */
#pragma once

#include "eri/kernels/rys.h"

#ifdef GPU_SOURCE
#include "gpu/portability.cuh"
#define PLAIN static __device__ inline
#define ADD_TO(element, term) gpu::atomic_add(element, term)
#else
#define PLAIN static inline

PLAIN void add_atomically(double *element, double term)
{
#pragma omp atomic
    *element += term;
}
#define ADD_TO(element, term) add_atomically(element, term)
#endif

/* (ab|cd) stands for eight integrals. These six terms and their transposes cover all of them. */
PLAIN void add_integral(const Matrices *m, int a, int b, int c, int d, double value)
{
    ADD_TO(m->coulomb + element_at(m, a, b), 2 * value * m->density[element_at(m, c, d)]);
    ADD_TO(m->coulomb + element_at(m, c, d), 2 * value * m->density[element_at(m, a, b)]);
    ADD_TO(m->exchange + element_at(m, a, c), value * m->density[element_at(m, b, d)]);
    ADD_TO(m->exchange + element_at(m, a, d), value * m->density[element_at(m, b, c)]);
    ADD_TO(m->exchange + element_at(m, b, c), value * m->density[element_at(m, a, d)]);
    ADD_TO(m->exchange + element_at(m, b, d), value * m->density[element_at(m, a, c)]);
}

PLAIN void add_root(const ClassBuild *build, const ShellPair *bra, const ShellPair *ket,
                    const double *tables, double scale)
{
    const Momenta l = momenta_of(build);

    for (int n = 0; n < integrals_of(l); n++) {
        const int a = n % COMPONENTS(l.a);
        const int b = n / COMPONENTS(l.a) % COMPONENTS(l.b);
        const int c = n / (COMPONENTS(l.a) * COMPONENTS(l.b)) % COMPONENTS(l.c);
        const int d = n / (COMPONENTS(l.a) * COMPONENTS(l.b) * COMPONENTS(l.c));
        double value = scale;
        for (int axis = 0; axis < 3; axis++) {
            /* NOLINTNEXTLINE(clang-analyzer-core.uninitialized.Assign): the tables are filled. */
            value *= tables[axis * MAX_TABLE + table_index(l, a, b, c, d, axis)];
        }
        add_integral(&build->matrices, bra->function[0] + a, bra->function[1] + b,
                     ket->function[0] + c, ket->function[1] + d, value);
    }
}

/* Returns the quartets of primitives that it has taken; -1 if the quartet is screened out. */
PLAIN int add_quartet_plain(const ClassBuild *build, int bra_index, int ket_index)
{
    const Momenta l = momenta_of(build);
    const ShellPair *bra = &build->bra.pair[bra_index];
    const ShellPair *ket = &build->ket.pair[ket_index];
    const PairBound bounds[2] = {build->bra.bound[bra_index], build->ket.bound[ket_index]};
    double tables[3 * MAX_TABLE];

    if (bounds[0].bound * bounds[1].bound * density_weight(&build->matrices, bounds[0], bounds[1]) <
        build->screen) {
        return -1;
    }
    for (int k = 0; k < bra->primitives * ket->primitives; k++) {
        const Primitive *p = &build->primitives[bra->primitive + k % bra->primitives];
        const Primitive *q = &build->primitives[ket->primitive + k / bra->primitives];
        const QuartetGeometry geometry = meet(p, q, roots_of(l));
        for (int root = 0; root < roots_of(l); root++) {
            tabulate_root(l, bra, ket, p, q, &geometry,
                          root_at(&build->roots, &geometry, roots_of(l), root), tables, MAX_TABLE);
            add_root(build, bra, ket, tables, bra == ket ? 0.5 : 1);
        }
    }
    return bra->primitives * ket->primitives;
}
