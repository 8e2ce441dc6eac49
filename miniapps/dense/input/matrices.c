#include "dense/input/matrices.h"

#include "base/random.h"

#include <math.h>

Patch whole_patch(const Product *product)
{
    const Distributed *c = &product->c;

    return (Patch){.shape = product->shape,
                   .axis = {c->axis[0], c->axis[1]},
                   .place = {product->grid.place[0], product->grid.place[1]},
                   .local = {{0, c->local.rows}, {0, c->local.columns}}};
}

static void generate(const Distributed *matrix, const int place[2], uint64_t seed, uint64_t which)
{
    const Matrix local = matrix->local;

#pragma omp parallel for
    for (int64_t j = 0; j < local.columns; j++) {
        const uint64_t column = (uint64_t)cyclic_global(&matrix->axis[1], place[1], j);
        Uniforms four = {{0}};
        for (int64_t i = 0, row = 0, left = 0; i < local.rows; i++, row++, left--) {
            const bool new_block = left == 0;
            if (new_block) {
                row = cyclic_global(&matrix->axis[0], place[0], i);
                left = matrix->axis[0].block;
            }
            if (new_block || row % 4 == 0) {
                four = random_uniforms(seed, (uint64_t)row / 4, MATRICES * column + which);
            }
            local.data[i + j * local.stride] = four.value[row % 4] - 0.5;
        }
    }
}

void products_generate(Product *product, uint64_t seed)
{
    const Patch patch = whole_patch(product);
    const Matrix c = product->c.local;

    for (int matrix = 0; matrix < MATRICES; matrix++) {
        if (has_own_data(product, matrix)) {
            generate(operand(product, matrix), product->grid.place, seed, (uint64_t)matrix);
        }
    }
    for (int64_t j = 0; j < c.columns && product->beta == 0; j++) {
        const Range rows = patch_rows(&patch, j);
        for (int64_t i = rows.first; i < rows.first + rows.count; i++) {
            c.data[i + j * c.stride] = NAN;
        }
    }
}

void products_call_scalapack(const Products *products, const Product *product, Range rows,
                             Range columns)
{
    const Range part[2] = {rows, columns};
    const int size[3] = {(int)rows.count, (int)columns.count, (int)product->size[2]};
    const char *form[2];
    int corner[MATRICES][2] = {{1, 1}, {1, 1}, {(int)rows.first + 1, (int)columns.first + 1}};

    for (int side = 0; side < 2; side++) {
        form[side] = product->transposed[side] ? "T" : "N";
        corner[side][outer_axis(product, side)] += (int)part[side].first;
    }
    const double *a = product->factor[0].local.data, *b = product->factor[1].local.data;
    const int(*descriptor)[9] = products->descriptor;
    if (product->shape == SHAPE_FULL) {
        pdgemm_(form[0], form[1], &size[0], &size[1], &size[2], &product->alpha, a, &corner[0][0],
                &corner[0][1], descriptor[0], b, &corner[1][0], &corner[1][1], descriptor[1],
                &product->beta, product->c.local.data, &corner[2][0], &corner[2][1], descriptor[2]);
    } else {
        pdsyrk_(product->shape == SHAPE_UPPER ? "U" : "L", form[0], &size[0], &size[2],
                &product->alpha, a, &corner[0][0], &corner[0][1], descriptor[0], &product->beta,
                product->c.local.data, &corner[2][0], &corner[2][1], descriptor[2]);
    }
}
