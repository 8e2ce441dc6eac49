#include "verify/whole.h"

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
            Link link = {fine, image_of(coarse, axis, below + node)};
            for (int other = 1 - width; other <= width; other++) {
                link.coarse.factor *= other == node ? 1 : (offset - other) / (node - other);
            }
            links[count++] = link;
        }
    }
    return count;
}

static Whole transfer_along(Whole u, int axis, int size, int width)
{
    Grid grid = u.grid;
    const int from = grid.size[axis];
    const int64_t outer = axis == 0 ? 1 : grid.size[0] * (axis == 2 ? (int64_t)grid.size[1] : 1);
    const int64_t inner = grid_points(&grid) / outer / from;
    Link *links = memory_small((size_t)larger(size, from) * 2 * width, sizeof *links);

    grid.size[axis] = size;
    const Whole moved = whole_zero(&grid);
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

Whole whole_transfer(Whole u, const Grid *to, int width)
{
    Whole moved = transfer_along(u, 0, to->size[0], width);

    whole_replace(&moved, transfer_along(moved, 1, to->size[1], width));
    whole_replace(&moved, transfer_along(moved, 2, to->size[2], width));
    return moved;
}

/* `unit` is the step times the diagonal of the radius-1 kinetic operator, the same on each level.
 */
static Whole precondition(Whole b, int radius, double unit, bool finest, const Grid *coarser,
                          int count)
{
    const double step = unit / whole_laplacian_diagonal(&b.grid, 1, -0.5);
    const Whole x = whole_zero(&b.grid);

    whole_add(x, finest && count > 0 ? 0 : step, b);
    if (count > 0) {
        Whole part = whole_laplacian(x, radius, -0.5);
        whole_add(part, -1, b);
        whole_replace(&part, whole_transfer(part, coarser, 1));
        whole_replace(&part, precondition(part, 1, unit, false, coarser + 1, count - 1));
        whole_replace(&part, whole_transfer(part, &b.grid, 1));
        whole_add(x, -1, part);
        whole_free(part);
    }
    whole_jacobi(x, b, radius, -0.5, step);
    return x;
}

Whole whole_precondition(Whole b, int radius, const Grid *coarser, int count)
{
    const double unit = 0.66666666 * whole_laplacian_diagonal(&b.grid, 1, 1) /
                        whole_laplacian_diagonal(&b.grid, radius, 1);
    return precondition(b, radius, unit, true, coarser, count);
}
