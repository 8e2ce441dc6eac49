#include "multiply/multiply.h"

#include <stdlib.h>

static Work count_work(const Product *product)
{
    Statistics *statistics = &product->algebra->statistics;
    const double flops = statistics_flops(statistics, product->products);
    const size_t bytes =
        sparse_data_bytes(&product->call.a->local) + sparse_data_bytes(&product->blend.out);

    for (int shape = 0; shape < statistics_shapes(statistics); shape++) {
        statistics->products[shape] += product->products[shape];
    }
    for (int turn = 0; turn < product->panels.turns; turn++) {
        statistics->batches += (double)product->lists[turn].batches;
    }
    statistics->flops += flops;
    statistics->candidates += product->candidates;
    statistics->multiplications++;
    return (Work){flops,
                  (double)bytes + (product->call.a != product->call.b
                                       ? (double)sparse_data_bytes(&product->call.b->local)
                                       : 0),
                  LIMIT_DGEMM};
}

void product_compute(Product *product)
{
    Algebra *algebra = product->algebra;
    Panels *panels = &product->panels;
    const Sparse *c = &product->blend.out;
    /* In a single turn with no old C, each block is written once, and never read. */
    const bool accumulate = panels->turns > 1 || product->blend.count > 0;
    bool has_norms = false;

    phase_begin(algebra->job->phases, "products");
    if (accumulate) {
        algebra->steps->blend_blocks(algebra->device, &product->blend, sparse_slots(c));
    }
    panels_begin(panels);
    for (int turn = 0; turn < panels->turns; turn++) {
        panels_request_next(panels, turn);
        const Products products = {product->lists[turn],
                                   *panel_of(panels, turn, LEFT),
                                   *panel_of(panels, turn, RIGHT),
                                   *c,
                                   product->call.alpha,
                                   accumulate,
                                   algebra->longest,
                                   algebra->uniform,
                                   product->counter};
        has_norms = algebra->kernels->products(algebra->device, &products, algebra->launch);
        panels_await_next(panels, turn);
    }
    if (!has_norms) {
        algebra->steps->measure_norms(algebra->device, c, sparse_slots(c));
    }
    phase_end(algebra->job->phases, count_work(product));
}

void product_discard(Product *product)
{
    Algebra *algebra = product->algebra;

    if (algebra == NULL) {
        return;
    }
    for (int turn = 0; turn < product->panels.turns; turn++) {
        const ProductList *list = &product->lists[turn];
        void *const arrays[] = {list->pair, list->mask, list->batch_key, list->batch_start,
                                list->batch_tile};
        for (int k = 0; k < COUNT_OF(arrays); k++) {
            device_free(algebra->device, arrays[k]);
        }
    }
    device_free(algebra->device, product->counter);
    sparse_free(algebra, &product->blend.out);
    panels_close(&product->panels);
    free(product->lists);
    free(product->products);
    *product = (Product){0};
}

BlockMatrix product_finish(Product *product)
{
    Algebra *algebra = product->algebra;
    BlockMatrix c = {product->blend.out, product->call.a->rows, product->call.b->columns};
    const double filter = product->call.filter;

    product->blend.out = (Sparse){0};
    product_discard(product);
    phase_begin(algebra->job->phases, "filter");
    /* Dropped blocks leave gaps, which are worth a copy once they are a tenth of the memory. */
    if (sparse_trim(algebra, &c.local, filter) < c.local.units - c.local.units / 10) {
        const Sparse packed =
            sparse_blend(algebra, (Blend){.count = 1, .term = {{c.local, 1}}}, (Share){0});
        sparse_free(algebra, &c.local);
        c.local = packed;
    }
    phase_end(algebra->job->phases, NO_WORK);
    return c;
}

BlockMatrix multiply(Algebra *algebra, Multiplication call)
{
    const BlockMatrix **operands[2] = {&call.a, &call.b};
    BlockMatrix transposes[2] = {{{{0}}}};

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
