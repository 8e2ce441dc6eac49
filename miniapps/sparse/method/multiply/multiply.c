/* The numeric stage of a multiplication, and the filter after it. At each shift of Cannon's
 * algorithm the kernel runs through that shift's list of block products, and accumulates into C.
 * Blocks of C whose norm ends under the filter are then dropped, which keeps the matrices
 * sparse. */
#include "sparse/method/multiply/multiply.h"

#include <stdlib.h>

static Work count_work(const Product *product)
{
    Statistics *statistics = &product->algebra->statistics;
    const double flops = statistics_flops(statistics, product->products);
    const size_t bytes =
        sparse_data_bytes(&product->call.a->local) + sparse_data_bytes(&product->addition.out);

    for (int shape = 0; shape < statistics_shapes(statistics); shape++) {
        statistics->products[shape] += product->products[shape];
    }
    for (int shift = 0; shift < product->panels.shifts; shift++) {
        statistics->batches += (double)product->lists[shift].batches;
    }
    statistics->flops += flops;
    statistics->candidates += product->candidates;
    statistics->multiplications++;
    return (Work){.flops = flops,
                  .bytes = (double)bytes + (product->call.a != product->call.b
                                                ? (double)sparse_data_bytes(&product->call.b->local)
                                                : 0),
                  .limit = LIMIT_DGEMM};
}

void product_compute(Product *product)
{
    Algebra *algebra = product->algebra;
    Panels *panels = &product->panels;
    const Sparse *c = &product->addition.out;
    /* In a single shift with no old C, each block is written once, and never read. */
    const bool accumulate = panels->shifts > 1 || product->addition.count > 0;
    bool has_norms = false;

    phase_begin(algebra->phases, "products");
    if (accumulate) {
        FOR_EACH(algebra->device, add_blocks, sparse_slots(c), &product->addition);
    }
    panels_begin(panels);
    for (int shift = 0; shift < panels->shifts; shift++) {
        panels_request_next(panels, shift);
        const Products products = {.list = product->lists[shift],
                                   .a = *panel_of(panels, shift, LEFT),
                                   .b = *panel_of(panels, shift, RIGHT),
                                   .c = *c,
                                   .alpha = product->call.alpha,
                                   .accumulate = accumulate,
                                   .longest = algebra->longest,
                                   .uniform = algebra->uniform,
                                   .counter = product->counter};
        has_norms = algebra->kernels->products(algebra->device, &products, algebra->launch);
        panels_await_next(panels, shift);
    }
    if (!has_norms) {
        FOR_EACH(algebra->device, measure_norms, sparse_slots(c), c);
    }
    phase_end(algebra->phases, count_work(product));
}

void product_discard(Product *product)
{
    Algebra *algebra = product->algebra;

    if (algebra == NULL) {
        return;
    }
    for (int shift = 0; shift < product->panels.shifts; shift++) {
        const ProductList *list = &product->lists[shift];
        void *const arrays[] = {list->pair, list->mask, list->batch_key, list->batch_start,
                                list->batch_tile};
        for (int k = 0; k < COUNT_OF(arrays); k++) {
            device_free(algebra->device, arrays[k]);
        }
    }
    device_free(algebra->device, product->counter);
    sparse_free(algebra, &product->addition.out);
    panels_close(&product->panels);
    free(product->lists);
    free(product->products);
    *product = (Product){0};
}

BlockMatrix product_finish(Product *product)
{
    Algebra *algebra = product->algebra;
    BlockMatrix c = {.local = product->addition.out,
                     .rows = product->call.a->rows,
                     .columns = product->call.b->columns};
    const double filter = product->call.filter;

    product->addition.out = (Sparse){0};
    product_discard(product);
    phase_begin(algebra->phases, "filter");
    /* Dropped blocks leave gaps, which are worth a copy once they are a tenth of the memory. */
    if (sparse_trim(algebra, &c.local, filter) < c.local.units - c.local.units / 10) {
        const Sparse packed =
            sparse_add(algebra, (AddArgs){.count = 1, .term = {{.matrix = c.local, .scale = 1}}},
                       (TileOwner){0});
        sparse_free(algebra, &c.local);
        c.local = packed;
    }
    phase_end(algebra->phases, NO_WORK);
    return c;
}

BlockMatrix multiply(Algebra *algebra, Multiplication call)
{
    const BlockMatrix **operands[2] = {&call.a, &call.b};
    BlockMatrix transposes[2] = {{.local = {{0}}}};

    for (int k = 0; k < 2; k++) {
        if (call.transposed[k]) {
            transposes[k] = matrix_transposed(algebra, *operands[k]);
            *operands[k] = &transposes[k];
        }
    }
    Product product = product_prepare(algebra, call);
    product_compute(&product);
    const BlockMatrix c = product_finish(&product);
    matrix_free(algebra, &transposes[0]);
    matrix_free(algebra, &transposes[1]);
    return c;
}
