/* Wells on the grid. */
#include "stencil/input/wells.h"

#include "base/memory.h"

#include <math.h>
#include <stdlib.h>

/* A plane of the box that a sphere reaches. */
typedef struct {
    int index;
    double fraction; /* of the lattice vector, from the centre's nearest image */
    double image;
} Plane;

static int planes_near(const Axis *axis, double centre, double reach, Plane *planes)
{
    int count = 0;

    for (int index = 0; index < axis->count; index++) {
        const double fraction = (double)(axis->first + index) / axis->size - centre;
        const double image = axis->walls ? 0 : floor(fraction + 0.5);
        if (fabs(fraction - image) <= reach && !in_wall(axis, index)) {
            planes[count++] = (Plane){.index = index, .fraction = fraction - image, .image = image};
        }
    }
    return count;
}

static Nearby crossing(const Grid *grid, const Box *box, const Plane *plane[3])
{
    Nearby nearby = {.point = box_index(box, 0, plane[0]->index, plane[1]->index, plane[2]->index)};

    for (int v = 0; v < 3; v++) {
        for (int c = 0; c < 3; c++) {
            nearby.offset[v] += plane[c]->fraction * grid->cell[c][v];
        }
        nearby.square += nearby.offset[v] * nearby.offset[v];
        nearby.turns += grid->k[v] * plane[v]->image;
    }
    return nearby;
}

void visit_nearby(const Grid *grid, const Box *box, const double centre[3], double radius,
                  void (*visit)(const Nearby *, void *context), void *context)
{
    Plane *planes[3];
    int count[3];
    double dual[3][3];

    cell_dual(grid->cell, dual);
    for (int c = 0; c < 3; c++) {
        planes[c] = memory_small((size_t)box->axis[c].count, sizeof(Plane));
        count[c] =
            planes_near(&box->axis[c], centre[c], radius * vector_length(dual[c]), planes[c]);
    }
    for (int x = 0; x < count[0]; x++) {
        for (int y = 0; y < count[1]; y++) {
            for (int z = 0; z < count[2]; z++) {
                const Nearby nearby = crossing(
                    grid, box, (const Plane *[]){&planes[0][x], &planes[1][y], &planes[2][z]});
                if (nearby.square < radius * radius) {
                    visit(&nearby, context);
                }
            }
        }
    }
    for (int c = 0; c < 3; c++) {
        free(planes[c]);
    }
}

typedef struct {
    const Well *well;
    const double *omega;
    double *field;
} FieldSampler;

static void add_well(const Nearby *nearby, void *context)
{
    const FieldSampler *sampler = context;
    const Well *well = sampler->well;

    sampler->field[nearby->point] +=
        well->strength * exp(-nearby->square / (2 * well->sigma * well->sigma));
}

void wells_add_to(const Wells *wells, const Grid *grid, const Box *box, double *field)
{
    const double reach = 9; /* sigmas: the Gaussian is then under 3e-18 */

    for (int k = 0; k < wells->count; k++) {
        const Well *well = &wells->list[k];
        visit_nearby(grid, box, well->centre, reach * well->sigma, add_well,
                     &(FieldSampler){.well = well, .field = field});
    }
}

static void add_harmonic(const Nearby *nearby, void *context)
{
    const FieldSampler *sampler = context;

    for (int v = 0; v < 3; v++) {
        sampler->field[nearby->point] += pow(sampler->omega[v] * nearby->offset[v], 2) / 2;
    }
}

void harmonic_add_to(const double omega[3], const Grid *grid, const Box *box, double *field)
{
    visit_nearby(grid, box, (double[]){0.5, 0.5, 0.5}, INFINITY, add_harmonic,
                 &(FieldSampler){.omega = omega, .field = field});
}
