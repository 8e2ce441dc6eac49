/* Generated matrices. Their numbers are keyed by block, so they are the same on any ranks. */
#pragma once

#include "sparse/method/matrix/host.h"

enum { MOLECULE_FUNCTIONS = 23, MOLECULE_ELECTRONS = 8, ATOMS_A_MOLECULE = 3 };

/* A periodic box of water-like molecules, each with 23 functions of which four are occupied. A
 * block is a molecule, or an atom: 13, 5 and 5. */
typedef struct {
    int molecules;
    bool by_atoms;
    uint64_t seed;
} Water;

Status water_dimension(const Water *water, Dimension *dimension);
Status water_create(Algebra *algebra, const Water *water, const Dimension *dimension,
                    BlockMatrix *hamiltonian, BlockMatrix *overlap);

/* About how many molecules a row of H has; and a row of the density matrix, at a filter. */
double water_hamiltonian_fill(const Water *water);
double water_density_fill(const Water *water, double filter);

/* `width` random blocks a row, around the diagonal and wrapping round. */
Status band_create(Algebra *algebra, const Dimension *dimension, int width, uint64_t seed,
                   BlockMatrix *matrix);
