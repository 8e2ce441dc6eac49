#include "stencil/verify/global.h"

#include "base/memory.h"

#include <stdlib.h>

/* One element of the matrix that interpolates along an axis. */
typedef struct {
    int fine;
    Image coarse;
} Link;

/* Lagrange's polynomial through the 2 width coarse points around each fine one. */
static int links_along(const Grid *coarse, int axis, int fine_size, int width, Link *links)
{
    int count = 0;

    for (int fine = !coarse->periodic[axis]; fine < fine_size; fine++) {
        const int64_t below = (int64_t)fine * coarse->size[axis] / fine_size;
        const double offset = (double)((int64_t)fine * coarse->size[axis] % fine_size) / fine_size;
        for (int node = 1 - width; node <= width; node++) {
            Link link = {.fine = fine, .coarse = image_of(coarse, axis, below + node)};
            for (int other = 1 - width; other <= width; other++) {
                link.coarse.factor *= other == node ? 1 : (offset - other) / (node - other);
            }
            links[count++] = link;
        }
    }
    return count;
}

static GlobalField transfer_along(GlobalField u, int axis, int size, int width)
{
    Grid grid = u.grid;
    const int from = grid.size[axis];
    const int64_t outer = axis == 0 ? 1 : grid.size[0] * (axis == 2 ? (int64_t)grid.size[1] : 1);
    const int64_t inner = grid_points(&grid) / outer / from;
    Link *links = memory_small((size_t)larger(size, from) * 2 * width, sizeof *links);

    grid.size[axis] = size;
    const GlobalField moved = global_zero(&grid);
    const int count =
        links_along(size < from ? &grid : &u.grid, axis, (int)larger(size, from), width, links);
#pragma omp parallel for
    for (int64_t o = 0; o < outer; o++) {
        for (const Link *link = links; link < links + count; link++) {
            const bool up = size >= from;
            const Number factor =
                up ? link->coarse.factor : conj(link->coarse.factor) * size / from;
            const Number *in = u.at + (o * from + (up ? link->coarse.stored : link->fine)) * inner;
            Number *out = moved.at + (o * size + (up ? link->fine : link->coarse.stored)) * inner;
            for (int64_t k = 0; k < inner; k++) {
                out[k] += factor * in[k];
            }
        }
    }
    free(links);
    return moved;
}

GlobalField global_transfer(GlobalField u, const Grid *to, int width)
{
    GlobalField moved = transfer_along(u, 0, to->size[0], width);

    global_replace(&moved, transfer_along(moved, 1, to->size[1], width));
    global_replace(&moved, transfer_along(moved, 2, to->size[2], width));
    return moved;
}

/* `unit` is the step times the diagonal of the radius-1 kinetic operator, the same on each level.
 */
static GlobalField precondition(GlobalField b, int radius, double unit, bool finest,
                                const Grid *coarser, int count)
{
    const double step = unit / global_laplacian_diagonal(&b.grid, 1, -0.5);
    const GlobalField x = global_zero(&b.grid);

    global_add(x, finest && count > 0 ? 0 : step, b);
    if (count > 0) {
        GlobalField part = global_laplacian(x, radius, -0.5);
        global_add(part, -1, b);
        global_replace(&part, global_transfer(part, coarser, 1));
        global_replace(&part, precondition(part, 1, unit, false, coarser + 1, count - 1));
        global_replace(&part, global_transfer(part, &b.grid, 1));
        global_add(x, -1, part);
        global_free(part);
    }
    global_jacobi(x, b, radius, -0.5, step);
    return x;
}

GlobalField global_precondition(GlobalField b, int radius, const Grid *coarser, int count)
{
    const double unit = 0.66666666 * global_laplacian_diagonal(&b.grid, 1, 1) /
                        global_laplacian_diagonal(&b.grid, radius, 1);
    return precondition(b, radius, unit, true, coarser, count);
}
