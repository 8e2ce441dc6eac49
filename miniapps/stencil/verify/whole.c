/* Whole fields, and their algebra. */
#include "verify/whole.h"

#include "base/memory.h"

#include <math.h>
#include <stdlib.h>

/* The plan has counted this memory, and the harness has found it free. */
Whole whole_zero(const Grid *grid)
{
    return (Whole){*grid, memory_small((size_t)grid_points(grid), sizeof(Number))};
}

void whole_free(Whole field)
{
    free(field.at);
}

void whole_replace(Whole *field, Whole next)
{
    whole_free(*field);
    *field = next;
}

void whole_add(Whole x, Number factor, Whole y)
{
    const int64_t points = grid_points(&x.grid);

#pragma omp parallel for
    for (int64_t k = 0; k < points; k++) {
        x.at[k] += factor * y.at[k];
    }
}

Number whole_dot(Whole x, Whole y)
{
    long double complex sum = 0;

    for (int64_t k = 0, points = grid_points(&x.grid); k < points; k++) {
        sum += conj(x.at[k]) * y.at[k];
    }
    return (Number)sum * grid_point_volume(&x.grid);
}

double whole_norm(Whole x)
{
    return sqrt(creal(whole_dot(x, x)));
}

double whole_largest(Whole x)
{
    double largest = 0;

    for (int64_t k = 0, points = grid_points(&x.grid); k < points; k++) {
        largest = fmax(largest, fmax(fabs(creal(x.at[k])), fabs(cimag(x.at[k]))));
    }
    return largest;
}

void whole_remove_mean(Whole x)
{
    const int64_t points = grid_all_periodic(&x.grid) ? grid_points(&x.grid) : 0;
    long double sum = 0;

    for (int64_t k = 0; k < points; k++) {
        sum += creal(x.at[k]);
    }
    for (int64_t k = 0; k < points; k++) {
        x.at[k] -= (double)(sum / points);
    }
}

Whole whole_model(const Model *model)
{
    const Grid grid = grid_real(&model->grid);
    const Box box = grid_box(&grid);
    const Whole field = whole_zero(&grid);
    double *real = memory_small((size_t)grid_points(&grid), sizeof *real);

    model_sample(model, &box, real);
    for (int64_t k = 0, points = grid_points(&grid); k < points; k++) {
        field.at[k] = real[k];
    }
    free(real);
    return field;
}

Image image_of(const Grid *grid, int axis, int64_t index)
{
    const int64_t size = grid->size[axis];

    if (index > 0 && index < size) {
        return (Image){index, 1};
    }
    const int64_t cells = (int64_t)floor((double)index / (double)size);
    return (Image){index - cells * size,
                   grid->periodic[axis] ? cexp(2 * M_PI * I * grid->k[axis] * (double)cells) : 0};
}
