/* Turns the arguments of a PBLAS call into a Product, and validates them as ScaLAPACK would. A
 * matrix is block-cyclic: its blocks go round-robin to the rows and columns of a process grid. */
#include "dense/method/pblas/product.h"

enum { BLOCK_CYCLIC = 1, WITH_FIRST_BLOCK = 2 };

/* A descriptor is its type and context; pairs for the extent, the first block if it has one, the
 * block and the source; and the leading dimension. */
static bool describe(Distributed *matrix, const Processes *grid, Argument given, int64_t rows,
                     int64_t columns)
{
    const int type = given.descriptor[0];
    const int *extent = given.descriptor + 2;
    const int *block = extent + (type == WITH_FIRST_BLOCK ? 4 : 2);
    const int64_t size[2] = {rows, columns};
    const int64_t offset[2] = {(int64_t)given.row - 1, (int64_t)given.column - 1};
    int64_t local[2];

    if (type != BLOCK_CYCLIC && type != WITH_FIRST_BLOCK) {
        return false;
    }
    for (int c = 0; c < 2; c++) {
        const Cyclic axis = {.first_block = extent[2 + c],
                             .block = block[c],
                             .source = block[2 + c],
                             .processes = grid->parts[c],
                             .offset = offset[c]};
        if (size[c] < 0 || offset[c] < 0 || offset[c] + size[c] > extent[c] ||
            axis.first_block < 1 || axis.block < 1 || axis.source < 0 ||
            axis.source >= axis.processes) {
            return false;
        }
        matrix->axis[c] = axis;
        local[c] = cyclic_before(&axis, grid->place[c], extent[c] - offset[c]);
    }
    matrix->local = (Matrix){.data = (double *)given.data,
                             .rows = local[0],
                             .columns = local[1],
                             .stride = block[4],
                             .words = 1};
    return true;
}

bool product_describe(Product *product, Argument a, Argument b, Argument c)
{
    const Argument factors[2] = {a, b};

    for (int side = 0; side < 2; side++) {
        int64_t size[2] = {product->size[2], product->size[2]};
        size[outer_axis(product, side)] = product->size[side];
        if (factors[side].descriptor[DESCRIPTOR_CONTEXT] != c.descriptor[DESCRIPTOR_CONTEXT] ||
            !describe(&product->factor[side], &product->grid, factors[side], size[0], size[1])) {
            return false;
        }
    }
    return describe(&product->c, &product->grid, c, product->size[0], product->size[1]);
}

static bool fits(Matrix local)
{
    return local.stride >= larger(local.columns > 0 ? local.rows : 0, 1);
}

bool product_fits(const Product *product)
{
    return fits(product->factor[0].local) && fits(product->factor[1].local) &&
           fits(product->c.local);
}

double product_flops(const Product *product)
{
    const double columns = (double)product->size[1];

    return (double)product->size[0] * (product->shape == SHAPE_FULL ? 2 * columns : columns + 1) *
           (double)product->size[2];
}
