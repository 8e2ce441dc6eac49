/* The table of the kernel that MP2 needs beside BLAS, and the arithmetic that its variants
 * share. */
#pragma once

#include "gpu/dense.h"

#include <math.h>

/* Sums over a and b for one pair of occupied orbitals, with V = (ia|jb), X = (ib|ja), and D the sum
 * of the two gaps. */
typedef struct {
    double direct;     /* V^2 / D */
    double exchange;   /* V X / D */
    double projection; /* V w(a) w(b), for the checks */
} PairSums;

/* The integrals of some pairs, as blocks of virtuals x virtuals. All is in device memory. */
typedef struct {
    Matrix integrals;
    int virtuals;
    int count[2];
    const double *occupied[2]; /* the energies of the first i and j, and of those that follow */
    const double *virtual_energies;
    const double *weights;
    PairSums *sums;      /* of the first pair; they are added to */
    int64_t sums_stride; /* from one i to the next */
} PairBlock;

typedef struct {
    void (*sum_pairs)(Device *, const PairBlock *);
} EnergyKernels;

C_LINKAGE const EnergyKernels energy_cpu_plain, energy_cpu_tuned, energy_gpu_plain,
    energy_gpu_tuned;

/* One pair of a block. */
typedef struct {
    const double *v;
    int64_t stride;
    double occupied; /* the sum of the two energies */
    PairSums *sums;
} Pair;

SHARED_INLINE Pair pair_of(const PairBlock *block, int index)
{
    const int i = index % block->count[0], j = index / block->count[0];
    const Pair pair = {.v = block->integrals.data +
                            (i + j * block->integrals.stride) * block->virtuals,
                       .stride = block->integrals.stride,
                       .occupied = block->occupied[0][i] + block->occupied[1][j],
                       .sums = block->sums + i * block->sums_stride + j};
    return pair;
}

SHARED_INLINE void add_terms(const PairBlock *block, const Pair *pair, int a, int b, double v,
                             double x, PairSums *sums)
{
    /* The reciprocal serves (b, a) too. */
    const double over =
        v * (1 / (block->virtual_energies[a] + block->virtual_energies[b] - pair->occupied));

    sums->direct += over * v;
    sums->exchange += over * x;
    sums->projection += v * block->weights[a] * block->weights[b];
}
