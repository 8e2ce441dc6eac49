/* A quartet's integrals on the CPU. The lanes of a vector are roots and quartets of primitives, so
 * one set of loops serves every class and every contraction. */
#pragma once

#include "eri/kernels/rys.h"

typedef struct Quartets Quartets;

/* One thread's workspace for a class. */
Quartets *quartets_create(Momenta l, const RootTables *roots);
void quartets_destroy(Quartets *quartets);

/* Gives the integrals as [d][c][b][a], valid until the next call. Quartets of primitives whose
 * bounds multiply to less than `least` are skipped, and the others are counted. */
const double *quartet_integrals(Quartets *quartets, const ShellPair *bra, const ShellPair *ket,
                                const Primitive *primitives, double least, int64_t *taken);
