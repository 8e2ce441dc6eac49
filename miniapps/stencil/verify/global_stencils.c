#include "stencil/verify/global.h"

#include "stencil/method/grid/stencils.h"

#include <math.h>
#include <stdlib.h>

static Number *row_of(GlobalField u, int64_t i, int64_t j)
{
    return u.at + (i * u.grid.size[1] + j) * u.grid.size[2];
}

typedef struct {
    int step[3];
    double weight;
} Term;

static void add_term(GlobalField u, const Term *term, int i, int j, Number *sum)
{
    const Image x = image_of(&u.grid, 0, i + term->step[0]);
    const Image y = image_of(&u.grid, 1, j + term->step[1]);
    const Number *row = row_of(u, x.stored, y.stored);
    const Number weight = term->weight * x.factor * y.factor;

    for (int k = !u.grid.periodic[2]; k < u.grid.size[2]; k++) {
        const int shifted = k + term->step[2];
        if (shifted >= 0 && shifted < u.grid.size[2]) {
            sum[k] += weight * row[shifted];
        } else {
            const Image z = image_of(&u.grid, 2, shifted);
            sum[k] += weight * z.factor * row[z.stored];
        }
    }
}

static GlobalField sum_of_terms(GlobalField u, const Term *terms, int count)
{
    const GlobalField sum = global_zero(&u.grid);

#pragma omp parallel for collapse(2)
    for (int i = !u.grid.periodic[0]; i < u.grid.size[0]; i++) {
        for (int j = !u.grid.periodic[1]; j < u.grid.size[1]; j++) {
            for (int t = 0; t < count; t++) {
                add_term(u, &terms[t], i, j, row_of(sum, i, j));
            }
        }
    }
    return sum;
}

/* 2 (-1)^(m+1) R!^2 / (m^2 (R-m)! (R+m)!) */
static double difference_weight(int radius, int m)
{
    double weight = -2.0 / (m * m);

    for (int k = 1; k <= m; k++) {
        weight *= -(double)(radius + 1 - k) / (radius + k);
    }
    return weight;
}

/* The centre comes first. */
static int laplacian_terms(const Grid *grid, int radius, double scale, Term *terms)
{
    const Directions directions = grid_directions(grid);
    int count = 1;

    terms[0] = (Term){0};
    for (int d = 0; d < directions.count; d++) {
        const int *step = directions.along[d].step;
        for (int m = -radius; m <= radius; m += m == -1 ? 2 : 1) {
            const double weight =
                scale * directions.along[d].weight * difference_weight(radius, abs(m));
            terms[count++] =
                (Term){.step = {m * step[0], m * step[1], m * step[2]}, .weight = weight};
            terms[0].weight -= weight;
        }
    }
    return count;
}

GlobalField global_laplacian(GlobalField u, int radius, double scale)
{
    Term terms[2 * MAX_PAIRS + 1];
    return sum_of_terms(u, terms, laplacian_terms(&u.grid, radius, scale, terms));
}

double global_laplacian_diagonal(const Grid *grid, int radius, double scale)
{
    Term terms[2 * MAX_PAIRS + 1];

    laplacian_terms(grid, radius, scale, terms);
    return terms[0].weight;
}

static GlobalField second_difference(GlobalField u, int axis)
{
    Term terms[3] = {{.weight = -2}, {.weight = 1}, {.weight = 1}};

    terms[1].step[axis] = 1;
    terms[2].step[axis] = -1;
    return sum_of_terms(u, terms, 3);
}

GlobalField global_mehrstellen_a(GlobalField u)
{
    const GlobalField sum = global_zero(&u.grid);

    for (int c = 0; c < 3; c++) {
        const double weight = pow(grid_spacing(&u.grid, c), -2);
        const GlobalField once = second_difference(u, c);
        global_add(sum, weight, once);
        for (int e = c + 1; e < 3; e++) {
            const GlobalField twice = second_difference(once, e);
            global_add(sum, (weight + pow(grid_spacing(&u.grid, e), -2)) / 12, twice);
            global_free(twice);
        }
        global_free(once);
    }
    return sum;
}

GlobalField global_mehrstellen_b(GlobalField u)
{
    const GlobalField sum = global_zero(&u.grid);

    global_add(sum, 1, u);
    for (int c = 0; c < 3; c++) {
        const GlobalField once = second_difference(u, c);
        global_add(sum, 1.0 / 12, once);
        global_free(once);
    }
    return sum;
}

void global_jacobi(GlobalField x, GlobalField b, int radius, double scale, double step)
{
    const GlobalField applied = global_laplacian(x, radius, scale);

    global_add(x, step, b);
    global_add(x, -step, applied);
    global_free(applied);
}
