/* The pairs of shells that matter, by kind, with their primitives pruned and sorted. In host
 * memory. */
#pragma once

#include "eri/input/basis.h"
#include "eri/kernels/kernels.h"

typedef struct {
    int start[KINDS + 1]; /* of each kind's pairs */
    ShellPair *pair;
    PairBound *bound;
    int64_t primitives;
    Primitive *primitive;
} Pairs;

/* Within a kind, pairs with more primitives come first, then those with a bound some powers of ten
 * higher, and then they go by their shells. So the threads of a warp do about equal work, on
 * elements of the matrices that are near each other. */
Pairs pairs_create(const Basis *basis, const RootTables *roots, double screen);
void pairs_free(Pairs *pairs);

/* Returns a PairList's interleaved data, which the caller frees. */
Quarter *pairs_interleave(const Pairs *pairs, int kind, int64_t *length);

/* Before pruning: about how many pairs and primitive pairs there will be. */
void pairs_estimate(const Basis *basis, double *pairs, double *primitives);
