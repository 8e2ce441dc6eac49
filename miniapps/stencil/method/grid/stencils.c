/* The weights of finite-difference Laplacians. In a rectangular cell, a Laplacian is the sum of
 * central second differences along the axes. In a skew cell it needs up to six directions, which
 * Selling's reduction of the lattice finds. */
#include "stencil/method/grid/stencils.h"

#include <math.h>
#include <stdlib.h>

/* Second differences: the centre's weight, then those of the pairs. */
static const double SECOND_DIFFERENCE[MAX_RADIUS][MAX_RADIUS + 1] = {
    {-2.0, 1.0},
    {-5.0 / 2, 4.0 / 3, -1.0 / 12},
    {-49.0 / 18, 3.0 / 2, -3.0 / 20, 1.0 / 90},
    {-205.0 / 72, 8.0 / 5, -1.0 / 5, 8.0 / 315, -1.0 / 560},
    {-5269.0 / 1800, 5.0 / 3, -5.0 / 21, 5.0 / 126, -5.0 / 1008, 1.0 / 3150},
    {-5369.0 / 1800, 12.0 / 7, -15.0 / 56, 10.0 / 189, -1.0 / 112, 2.0 / 1925, -1.0 / 16632},
};

/* Four integer vectors that sum to zero, of which any three span the lattice. */
typedef struct {
    int vector[4][3];
    double metric[3][3]; /* vector v stands for the plane normal sum v[c] metric[c] */
} Superbase;

/* Two of the four vectors, and then the other two. */
static const int SPLITS[MAX_DIRECTIONS][4] = {{0, 3, 1, 2}, {1, 3, 2, 0}, {2, 3, 0, 1},
                                              {0, 1, 2, 3}, {0, 2, 1, 3}, {1, 2, 0, 3}};

static double inner_product(const Superbase *base, int i, int j)
{
    double sum = 0;

    for (int a = 0; a < 3; a++) {
        for (int b = 0; b < 3; b++) {
            const double *u = base->metric[a];
            const double *v = base->metric[b];
            sum +=
                base->vector[i][a] * base->vector[j][b] * (u[0] * v[0] + u[1] * v[1] + u[2] * v[2]);
        }
    }
    return sum;
}

/* -1, 0 or 1 for an obtuse, right or acute angle. Right is to within rounding. */
static int angle_between(const Superbase *base, int i, int j)
{
    const double product = inner_product(base, i, j);
    const double rounding = 1e-13 * fmin(inner_product(base, i, i), inner_product(base, j, j));
    return (product > rounding) - (product < -rounding);
}

static bool flip_an_acute_angle(Superbase *base)
{
    for (int k = 0; k < MAX_DIRECTIONS; k++) {
        const int *split = SPLITS[k];
        if (angle_between(base, split[0], split[1]) > 0) {
            for (int c = 0; c < 3; c++) {
                base->vector[split[2]][c] += base->vector[split[0]][c];
                base->vector[split[3]][c] += base->vector[split[0]][c];
                base->vector[split[0]][c] *= -1;
            }
            return true;
        }
    }
    return false;
}

/* Selling's reduction (1874). Once no two vectors of a superbase make an acute angle, each two give
 * a weight, and the cross product of the other two is its step. No weight is negative, so the
 * operator is definite in any cell. */
Directions grid_directions(const Grid *grid)
{
    enum { MAX_FLIPS = 24 };
    Superbase base = {.vector = {{1, 0, 0}, {0, 1, 0}, {0, 0, 1}, {-1, -1, -1}}};
    Directions directions = {0};

    cell_dual(grid->cell, base.metric);
    for (int c = 0; c < 3; c++) {
        for (int v = 0; v < 3; v++) {
            base.metric[c][v] *= grid->size[c];
        }
    }
    for (int flips = 0; flip_an_acute_angle(&base); flips++) {
        if (flips == MAX_FLIPS) {
            return directions;
        }
    }
    for (int k = 0; k < MAX_DIRECTIONS; k++) {
        const int *a = base.vector[SPLITS[k][2]];
        const int *b = base.vector[SPLITS[k][3]];
        if (angle_between(&base, SPLITS[k][0], SPLITS[k][1]) < 0) {
            directions.along[directions.count++] =
                (Pair){.step = {a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2],
                                a[0] * b[1] - a[1] * b[0]},
                       .weight = -inner_product(&base, SPLITS[k][0], SPLITS[k][1])};
        }
    }
    for (int k = 0; k < 3 * directions.count; k++) {
        if (abs(directions.along[k / 3].step[k % 3]) > MAX_STEP) {
            return (Directions){0};
        }
    }
    return directions;
}

static void add_pair(Stencil *stencil, Pair pair)
{
    int axes = 0;

    for (int c = 0; c < 3; c++) {
        stencil->reach[c] = (int)larger(stencil->reach[c], abs(pair.step[c]));
        axes += pair.step[c] != 0;
    }
    if (axes == 0) {
        stencil->centre += 2 * pair.weight;
    } else {
        stencil->pair[stencil->pairs++] = pair;
        stencil->star = stencil->star && axes == 1;
    }
}

Stencil stencil_laplacian(const Grid *grid, int radius)
{
    const Directions directions = grid_directions(grid);
    const double *difference = SECOND_DIFFERENCE[radius - 1];
    Stencil stencil = {.star = true};

    for (int d = 0; d < directions.count; d++) {
        const Pair *along = &directions.along[d];
        stencil.centre += along->weight * difference[0];
        for (int m = 1; m <= radius; m++) {
            Pair pair = {.weight = along->weight * difference[m]};
            for (int c = 0; c < 3; c++) {
                /* On the coarsest grids, a step along an axis of one point goes nowhere. */
                pair.step[c] = grid->size[c] > 1 ? m * along->step[c] : 0;
            }
            add_pair(&stencil, pair);
        }
    }
    return stencil;
}

static Pair along_axes(int first, int second, int sign, double weight)
{
    Pair pair = {.weight = weight};

    pair.step[second] = sign;
    pair.step[first] = 1;
    return pair;
}

/* sum D_c / h_c^2 + sum over c < e of (1 / h_c^2 + 1 / h_e^2) D_c D_e / 12 */
Stencil stencil_mehrstellen_a(const Grid *grid)
{
    Stencil stencil = {.star = true};
    double inverse_square[3];
    double total = 0;

    for (int c = 0; c < 3; c++) {
        inverse_square[c] = pow(grid_spacing(grid, c), -2);
        total += inverse_square[c];
    }
    stencil.centre = -4 * total / 3;
    for (int c = 0; c < 3; c++) {
        const int e = (c + 1) % 3;
        const double edge = (inverse_square[c] + inverse_square[e]) / 12;
        add_pair(&stencil, along_axes(c, c, 1, (5 * inverse_square[c] - total) / 6));
        add_pair(&stencil, along_axes(c, e, 1, edge));
        add_pair(&stencil, along_axes(c, e, -1, edge));
    }
    return stencil;
}

/* 1 + sum D_c / 12 */
Stencil stencil_mehrstellen_b(void)
{
    Stencil stencil = {.centre = 0.5, .star = true};

    for (int c = 0; c < 3; c++) {
        add_pair(&stencil, along_axes(c, c, 1, 1.0 / 12));
    }
    return stencil;
}

Stencil stencil_affine(const Stencil *stencil, double scale, double shift)
{
    Stencil result = *stencil;

    result.centre = scale * stencil->centre + shift;
    for (int k = 0; k < stencil->pairs; k++) {
        result.pair[k].weight *= scale;
    }
    return result;
}

double stencil_bound(const Stencil *stencil)
{
    double bound = fabs(stencil->centre);

    for (int k = 0; k < stencil->pairs; k++) {
        bound += 2 * fabs(stencil->pair[k].weight);
    }
    return bound;
}
