/* Whole fields, and their algebra. */
#include "stencil/verify/global.h"

#include "base/memory.h"

#include <math.h>
#include <stdlib.h>

/* The plan has counted this memory, and the harness has found it free. */
GlobalField global_zero(const Grid *grid)
{
    return (GlobalField){.grid = *grid,
                         .at = memory_small((size_t)grid_points(grid), sizeof(Number))};
}

void global_free(GlobalField field)
{
    free(field.at);
}

void global_replace(GlobalField *field, GlobalField next)
{
    global_free(*field);
    *field = next;
}

void global_add(GlobalField x, Number factor, GlobalField y)
{
    const int64_t points = grid_points(&x.grid);

#pragma omp parallel for
    for (int64_t k = 0; k < points; k++) {
        x.at[k] += factor * y.at[k];
    }
}

Number global_dot(GlobalField x, GlobalField y)
{
    long double complex sum = 0;

    for (int64_t k = 0, points = grid_points(&x.grid); k < points; k++) {
        sum += conj(x.at[k]) * y.at[k];
    }
    return (Number)sum * grid_point_volume(&x.grid);
}

double global_norm(GlobalField x)
{
    return sqrt(creal(global_dot(x, x)));
}

double global_largest(GlobalField x)
{
    double largest = 0;

    for (int64_t k = 0, points = grid_points(&x.grid); k < points; k++) {
        largest = fmax(largest, fmax(fabs(creal(x.at[k])), fabs(cimag(x.at[k]))));
    }
    return largest;
}

void global_remove_mean(GlobalField x)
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

GlobalField global_model(const Model *model)
{
    const Grid grid = grid_real(&model->grid);
    const Box box = grid_box(&grid);
    const GlobalField field = global_zero(&grid);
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
        return (Image){.stored = index, .factor = 1};
    }
    const int64_t cells = (int64_t)floor((double)index / (double)size);
    return (Image){
        .stored = index - cells * size,
        .factor = grid->periodic[axis] ? cexp(2 * M_PI * I * grid->k[axis] * (double)cells) : 0};
}
