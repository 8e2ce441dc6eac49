#include "cube/cell.h"

static double cofactor(const double cell[3][3], int row, int column)
{
    const double *a = cell[(row + 1) % 3];
    const double *b = cell[(row + 2) % 3];
    return a[(column + 1) % 3] * b[(column + 2) % 3] - a[(column + 2) % 3] * b[(column + 1) % 3];
}

static double determinant(const double cell[3][3])
{
    const double *a = cell[0];
    return a[0] * cofactor(cell, 0, 0) + a[1] * cofactor(cell, 0, 1) + a[2] * cofactor(cell, 0, 2);
}

double cell_volume(const double cell[3][3])
{
    return fabs(determinant(cell));
}

void cell_dual(const double cell[3][3], double dual[3][3])
{
    for (int k = 0; k < 9; k++) {
        dual[k / 3][k % 3] = cofactor(cell, k / 3, k % 3) / determinant(cell);
    }
}

double cell_narrowest_width(const double cell[3][3])
{
    double dual[3][3];

    cell_dual(cell, dual);
    return 1 / fmax(fmax(vector_length(dual[0]), vector_length(dual[1])), vector_length(dual[2]));
}
