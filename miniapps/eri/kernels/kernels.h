/* What a J and K build asks of a back end. Every entry queues its work and returns.
 *
 * Kernels work in Cartesian functions. A shell pair has the higher angular momentum first, and its
 * kind counts ss, ps, pp, ds, ... A class is a kind of bra with a kind of ket that is no higher. */
#pragma once

#include "eri/kernels/cartesian.h"
#include "eri/kernels/roots.h"
#include "eri/kernels/share.h"
#include "gpu/device.h"

/* The product of two primitives: a Gaussian between their centres. */
typedef struct __attribute__((aligned(16))) {
    double centre[3];
    double weight; /* coefficients, decay and constants; halved for a shell with itself */
    double exponent;
    double bound;        /* Schwarz's, on its integrals; falling within a pair */
    double half_inverse; /* of the exponent, so that a quartet needs no division */
} Primitive;

typedef struct __attribute__((aligned(16))) {
    double origin[3]; /* the first shell's centre */
    double span[3];   /* that minus the second's */
    int function[2];  /* the shells' first */
    int primitive;    /* its first */
    int primitives;
} ShellPair;

/* What screening reads, apart so that it is dense in memory. */
typedef struct __attribute__((aligned(16))) {
    int shell[2]; /* places in the working order */
    double bound;
} PairBound;

/* A GPU's cache serves one line of 128 bytes a cycle. So that threads on neighbouring kets share
 * lines, pairs and primitives have a second copy, in which the quarters of eight records are
 * interleaved. */
typedef struct __attribute__((aligned(16))) {
    int64_t bits[2];
} Quarter;

enum { QUARTERS = 4, INTERLEAVED = 8 };

SHARED_INLINE int64_t quarter_at(int slot, int quarter)
{
    return ((int64_t)((unsigned)slot / INTERLEAVED) * QUARTERS + quarter) * INTERLEAVED +
           (unsigned)slot % INTERLEAVED;
}

typedef struct {
    const ShellPair *pair;
    const PairBound *bound;
    const Quarter
        *interleaved; /* pair k is in slot k, and its primitives are INTERLEAVED slots apart */
    int count;
    int l[2];
} PairList;

typedef struct {
    int64_t quartets;
    int64_t primitives; /* quartets of them */
} Tally;

typedef struct {
    int functions;
    int shells;
    const int *shell_start; /* [shells + 1] */
    const double *density;
    float *largest; /* [shell][shell]: of |density| */

    /* Each unique quartet adds to one triangle or the other. The caller then adds the transposes.
     */
    double *coulomb, *exchange;
} Matrices;

typedef struct {
    PairList bra, ket;
    const Primitive *primitives;
    RootTables roots;
    Matrices matrices;
    double screen;
    BraShare share;              /* of the bras */
    int higher_kind, lower_kind; /* of the two lists, whichever is the bra */
    Tally *tally;
} ClassBuild;

/* (ab|cd) = (cd|ab), and a GPU wants the larger pair as the bra, which all its threads share;
 * except in (fs|dp), which it cuts into slices. The bras are what is shared out, so every variant
 * gets its lists swapped alike. */
#define IS_SWAPPED(a, b, c, d)                                        \
    (COMPONENTS(a) * COMPONENTS(b) < COMPONENTS(c) * COMPONENTS(d) && \
     !((a) == 3 && (b) == 0 && (c) == 2 && (d) == 1))

/* A quartet of primitives is skipped at this share of the threshold, as a quartet has many. */
#define PRIMITIVE_SCREEN (1.0 / 32)

SHARED_INLINE bool same_lists(const ClassBuild *build)
{
    return build->bra.pair == build->ket.pair;
}

SHARED_INLINE float larger_float(float a, float b)
{
#ifdef GPU_CODE
    return fmaxf(a, b);
#else
    return a > b ? a : b; /* a CPU would call a function for that */
#endif
}

SHARED_INLINE float largest_density(const Matrices *matrices, int row, int column)
{
    return matrices->largest[(unsigned)(row * matrices->shells + column)];
}

/* The largest density element that the quartet's integrals are multiplied by. */
SHARED_INLINE float density_weight(const Matrices *matrices, PairBound bra, PairBound ket)
{
    float weight = larger_float(largest_density(matrices, bra.shell[0], bra.shell[1]),
                                largest_density(matrices, ket.shell[0], ket.shell[1]));

    UNROLL
    for (int k = 0; k < 4; k++) {
        weight =
            larger_float(weight, largest_density(matrices, bra.shell[k / 2], ket.shell[k % 2]));
    }
    return weight;
}

/* A matrix has under 2^31 elements: the plan sees to that. */
SHARED_INLINE int element_at(const Matrices *matrices, int row, int column)
{
    return row * matrices->functions + column;
}

typedef struct {
    void (*add_class)(Device *, const ClassBuild *);
} Kernels;

C_LINKAGE const Kernels kernels_cpu_plain;
C_LINKAGE const Kernels kernels_cpu_tuned;
C_LINKAGE const Kernels kernels_gpu_plain;
C_LINKAGE const Kernels kernels_gpu_tuned;
