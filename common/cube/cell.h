/* A periodic cell: its rows are the lattice vectors, in bohr. */
#pragma once

#include "base/vector.h"

static inline void cell_position(const double cell[3][3], const double fractions[3],
                                 double position[3])
{
    for (int c = 0; c < 3; c++) {
        position[c] =
            fractions[0] * cell[0][c] + fractions[1] * cell[1][c] + fractions[2] * cell[2][c];
    }
}

double cell_volume(const double cell[3][3]);

/* The rows of `dual` give a point's fractional coordinates: dual[i] . cell[j] = delta_ij. */
void cell_dual(const double cell[3][3], double dual[3][3]);

/* The least distance between opposite faces. */
double cell_narrowest_width(const double cell[3][3]);
