/* J and K on the CPU. A thread takes a bra, and goes through the kets that pass Schwarz
 * screening. Bras differ greatly in cost, so they are scheduled dynamically. quartet.c computes
 * each quartet's integrals, and they are contracted with the density here. */
#include "eri/kernels/cpu/quartet.h"
#include "eri/kernels/plain.h"

#include "base/memory.h"

#include <stdlib.h>

static int kets_for(const ClassBuild *build, int bra)
{
    return same_lists(build) ? bra + 1 : build->ket.count;
}

static void add_class_plain(Device *device, const ClassBuild *build)
{
    int64_t quartets = 0, primitives = 0;

    (void)device;
#pragma omp parallel for schedule(dynamic) reduction(+ : quartets, primitives)
    for (int turn = 0; turn < share_length(build->share, build->bra.count); turn++) {
        const int bra = share_bra(build->share, turn);
        for (int ket = 0; bra < build->bra.count && ket < kets_for(build, bra); ket++) {
            const int taken = add_quartet_plain(build, bra, ket);
            quartets += taken >= 0;
            primitives += larger(taken, 0);
        }
    }
    *build->tally = (Tally){.quartets = quartets, .primitives = primitives};
}

/* A thread's own sums, so that a bra's quartets need almost no atomic addition: its block of J, its
 * rows of K, and the blocks of J for all kets. */
typedef struct {
    const ClassBuild *build;
    int n[4];
    double bra_coulomb[MAX_COMPONENTS * MAX_COMPONENTS];
    double *rows;        /* [a, then b][function] */
    double *ket_coulomb; /* [ket][d][c] */
} Sums;

static void digest(Sums *sums, const ShellPair *bra, int ket_index, const double *integrals,
                   double scale)
{
    const Matrices *m = &sums->build->matrices;
    const ShellPair *ket = &sums->build->ket.pair[ket_index];
    const int64_t order = m->functions;
    const int *n = sums->n;
    const double *a_density = m->density + bra->function[0] * order;
    const double *b_density = m->density + bra->function[1] * order;

    for (int k = 0; k < n[2] * n[3]; k++) {
        const int c = ket->function[0] + k % n[2];
        const int d = ket->function[1] + k / n[2];
        const double ket_density = m->density[c * order + d];
        double coulomb = 0;
        for (int b = 0; b < n[1]; b++) {
            double with_c = 0, with_d = 0;
            for (int a = 0; a < n[0]; a++) {
                const double value = scale * *integrals++;
                sums->bra_coulomb[b * n[0] + a] += value * ket_density;
                coulomb += value * a_density[a * order + bra->function[1] + b];
                sums->rows[a * order + c] += value * b_density[b * order + d];
                sums->rows[a * order + d] += value * b_density[b * order + c];
                with_c += value * a_density[a * order + d];
                with_d += value * a_density[a * order + c];
            }
            sums->rows[(n[0] + b) * order + c] += with_c;
            sums->rows[(n[0] + b) * order + d] += with_d;
        }
        sums->ket_coulomb[(int64_t)ket_index * n[2] * n[3] + k] += coulomb;
    }
}

/* Adds a block to J, and clears it. */
static void add_coulomb_block(const Matrices *m, const ShellPair *pair, const int n[2],
                              double *block)
{
    for (int k = 0; k < n[0] * n[1]; k++) {
        ADD_TO(m->coulomb +
                   element_at(m, pair->function[0] + k % n[0], pair->function[1] + k / n[0]),
               2 * block[k]);
        block[k] = 0;
    }
}

static void finish_bra(Sums *sums, const ShellPair *bra)
{
    const Matrices *m = &sums->build->matrices;

    add_coulomb_block(m, bra, sums->n, sums->bra_coulomb);
    for (int k = 0; k < sums->n[0] + sums->n[1]; k++) {
        double *row = sums->rows + element_at(m, k, 0);
        double *to =
            m->exchange +
            element_at(m, k < sums->n[0] ? bra->function[0] + k : bra->function[1] + k - sums->n[0],
                       0);
        for (int column = 0; column < m->functions; column++) {
            if (row[column] != 0) {
                ADD_TO(to + column, row[column]);
                row[column] = 0;
            }
        }
    }
}

static void take_bra(Sums *sums, Quartets *quartets, int index, Tally *tally)
{
    const ClassBuild *build = sums->build;
    const ShellPair *bra = &build->bra.pair[index];
    const PairBound bound = build->bra.bound[index];

    for (int ket = 0; ket < kets_for(build, index); ket++) {
        const double weight = density_weight(&build->matrices, bound, build->ket.bound[ket]);
        if (!(bound.bound * build->ket.bound[ket].bound * weight < build->screen)) {
            const double least = build->screen > 0 ? PRIMITIVE_SCREEN * build->screen / weight : 0;
            digest(sums, bra, ket,
                   quartet_integrals(quartets, bra, &build->ket.pair[ket], build->primitives, least,
                                     &tally->primitives),
                   bra == &build->ket.pair[ket] ? 0.5 : 1);
            tally->quartets++;
        }
    }
    finish_bra(sums, bra);
}

static void add_class(Device *device, const ClassBuild *build)
{
    const Momenta l = momenta_of(build);
    int64_t quartets = 0, primitives = 0;

    (void)device;
#pragma omp parallel reduction(+ : quartets, primitives)
    {
        Sums sums = {.build = build,
                     .n = {COMPONENTS(l.a), COMPONENTS(l.b), COMPONENTS(l.c), COMPONENTS(l.d)}};
        const size_t block = (size_t)sums.n[2] * (size_t)sums.n[3];
        Quartets *workspace = quartets_create(l, &build->roots);
        Tally tally = {.quartets = 0, .primitives = 0};

        sums.rows = memory_small(
            (size_t)(sums.n[0] + sums.n[1]) * (size_t)build->matrices.functions, sizeof(double));
        sums.ket_coulomb = memory_small((size_t)build->ket.count * block, sizeof(double));
#pragma omp for schedule(dynamic) nowait
        for (int turn = 0; turn < share_length(build->share, build->bra.count); turn++) {
            const int bra = share_bra(build->share, turn);
            if (bra < build->bra.count) {
                take_bra(&sums, workspace, bra, &tally);
            }
        }
        for (int ket = 0; ket < build->ket.count && tally.quartets > 0; ket++) {
            add_coulomb_block(&build->matrices, &build->ket.pair[ket], sums.n + 2,
                              sums.ket_coulomb + (size_t)ket * block);
        }
        quartets += tally.quartets;
        primitives += tally.primitives;
        quartets_destroy(workspace);
        free(sums.rows);
        free(sums.ket_coulomb);
    }
    *build->tally = (Tally){.quartets = quartets, .primitives = primitives};
}

const Kernels kernels_cpu_plain = {.add_class = add_class_plain};
const Kernels kernels_cpu_tuned = {.add_class = add_class};
