/* The generated structures of the frozen cases. */
#include "stencil/input/wells.h"

#include "base/memory.h"
#include "base/random.h"

#include <math.h>
#include <stdlib.h>

typedef struct {
    int64_t distance; /* from the middle, across the walls; whole, so that every machine agrees */
    int index;
} Site;

static int nearest_first(const void *first, const void *second)
{
    const Site *a = first;
    const Site *b = second;
    return a->distance != b->distance ? (a->distance > b->distance) - (a->distance < b->distance)
                                      : a->index - b->index;
}

static int digit(int index, int side, int c)
{
    return (c == 0 ? index / (side * side) : c == 1 ? index / side : index) % side;
}

/* Of side^3 sites, those nearest the middle. Between walls they fill a round shape. */
static void place_on_lattice(const Wells *wells, const Grid *grid)
{
    const int walls = !grid->periodic[0] + !grid->periodic[1] + !grid->periodic[2];
    const double filled = walls == 3 ? M_PI / 6 : walls == 2 ? M_PI / 4 : 1;
    int side = 1;

    while (side * side * side * filled < wells->count) {
        side++;
    }
    Site *sites = memory_small((size_t)side * side * side, sizeof *sites);
    for (int index = 0; index < side * side * side; index++) {
        sites[index].index = index;
        for (int c = 0; c < 3; c++) {
            const int64_t offset = grid->periodic[c] ? 0 : 2 * digit(index, side, c) + 1 - side;
            sites[index].distance += offset * offset;
        }
    }
    qsort(sites, (size_t)side * side * side, sizeof *sites, nearest_first);
    for (int k = 0; k < wells->count; k++) {
        for (int c = 0; c < 3; c++) {
            const double fraction = (digit(sites[k].index, side, c) + 0.5) / side;
            wells->list[k].centre[c] = grid->periodic[c] ? fraction : 0.15 + 0.7 * fraction;
        }
    }
    free(sites);
}

/* A (6,6) armchair tube: rings of six pairs, each turned by half the pairs' spacing. */
static void place_on_tube(const Wells *wells)
{
    enum { RING = 12 };
    const int rings = (int)divide_up(wells->count, RING);

    for (int k = 0; k < wells->count; k++) {
        const int ring = k / RING;
        const int pair = k % RING / 2;
        const double angle = M_PI / 3 * (pair + k % 2 / 3.0 + ring % 2 / 2.0);
        double *centre = wells->list[k].centre;
        centre[0] = 0.5 + 0.255 * cos(angle);
        centre[1] = 0.5 + 0.255 * sin(angle);
        centre[2] = (ring + 0.5) / rings;
    }
}

Wells wells_generate(Structure structure, int count, const Grid *grid, uint64_t seed)
{
    const double shake = 0.3; /* bohr; it lifts the degeneracies */
    const Wells wells = {.count = count, .list = memory_small((size_t)count, sizeof(Well))};

    if (structure == STRUCTURE_TUBE) {
        place_on_tube(&wells);
    } else {
        place_on_lattice(&wells, grid);
    }
    for (int k = 0; k < count; k++) {
        const Uniforms random = random_uniforms(seed, (uint64_t)k, 0);
        Well *well = &wells.list[k];
        well->strength = -3 - 0.5 * random.value[3];
        well->sigma = 0.8;
        for (int c = 0; c < 3; c++) {
            well->centre[c] +=
                shake * (random.value[c] - 0.5) / (grid_spacing(grid, c) * grid->size[c]);
        }
    }
    return wells;
}
