/* Cuts a product so that it fits in a budget of device memory. Panels are made shallower first,
 * down to the depth that DGEMM needs to reach its speed. Only then is C cut into tiles, since
 * every tile needs its panels brought again. */
#include "dense/method/pblas/pipeline.h"

/* Shallower panels would leave DGEMM bound by reading and writing C. */
enum { EFFICIENT_DEPTH = 512 };

/* cuBLAS does a very long sum about 5% faster in several calls than in one. */
enum { DEEPEST_CALL = 28672 };

static double max_local(const Cyclic *axis, int64_t extent)
{
    return (double)smaller(extent,
                           extent / axis->processes + larger(axis->first_block, axis->block));
}

Tiling pipeline_tiling(const Product *product, bool resident, double budget, int64_t deepest_panel)
{
    const bool alone = product->grid.parts[0] * product->grid.parts[1] == 1;
    const bool has_sum = !resident || product->shape != SHAPE_FULL;
    const int panel_copies = alone ? 2 : 3 + resident;
    Tiling tiling = {.extent = {product->size[0], product->size[1]}, .depth = product->size[2]};

    if (alone && resident) {
        tiling.depth = smaller(tiling.depth, DEEPEST_CALL);
        return tiling;
    }
    for (tiling.depth = smaller(tiling.depth, deepest_panel);;) {
        const double rows = max_local(&product->c.axis[0], tiling.extent[0]);
        const double columns = max_local(&product->c.axis[1], tiling.extent[1]);
        const double panels =
            panel_copies * (rows + columns) * (double)tiling.depth * sizeof(double);
        const int longer = columns > rows;

        tiling.bytes = panels + (has_sum ? rows * columns * sizeof(double) : 0);
        if (tiling.bytes <= budget || (rows * columns == 1 && tiling.depth == 1)) {
            return tiling;
        }
        if (2 * panels > budget &&
            tiling.depth > smaller(EFFICIENT_DEPTH, (int64_t)(rows + columns) / 2)) {
            tiling.depth = divide_up(tiling.depth, 2);
        } else if (rows * columns == 1) {
            tiling.depth = 1;
        } else {
            tiling.extent[longer] = divide_up(tiling.extent[longer], 2);
            tiling.extent[!longer] = tiling.extent[product->shape == SHAPE_FULL ? !longer : longer];
        }
    }
}
