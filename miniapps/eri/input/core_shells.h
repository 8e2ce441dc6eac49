/* A basis that was made for a core potential has no functions for the core. Given all the
 * electrons, it still yields an energy, which means nothing. */
#pragma once

#include "eri/input/basis.h"

/* Refuses an atom past helium whose s shells cannot hold a 1s orbital. */
Status basis_check_core_shells(const Basis *basis, const Molecule *molecule, const char *path);
