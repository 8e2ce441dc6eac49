/* The symbolic stage of a multiplication. The host learns only how long the lists are. */
#include "multiply/multiply.h"

#include "base/memory.h"

#include <stdlib.h>

static int64_t padded_count(const Algebra *algebra, const Dimension *dimension)
{
    return round_up(dimension->count, algebra->format.side);
}

/* Returns the blocks in each row of A. Adds up the products that there would be with no filter. */
static int64_t *count_blocks(const Product *product, int64_t *candidates)
{
    Algebra *algebra = product->algebra;
    const Panels *panels = &product->panels;
    const int64_t m = padded_count(algebra, product->call.a->rows);
    const int64_t k = padded_count(algebra, product->call.a->columns);
    int64_t *in_a_row = algebra_take_zeros(algebra, m + 2 * k, sizeof(int64_t));
    int64_t *in_a_column = in_a_row + m;
    int64_t *in_b_row = in_a_column + k;

    for (int operand = LEFT; operand <= RIGHT; operand++) {
        for (int index = 0; index < panels->count[operand]; index++) {
            const Sparse *part = &panels->part[operand][index];
            const LineCounts counts = {*part, operand == LEFT ? in_a_row : in_b_row,
                                       operand == LEFT ? in_a_column : NULL};
            algebra->steps->count_lines(algebra->device, &counts, part->tiles * part->format.side);
        }
    }
    algebra->steps->count_candidates(algebra->device,
                                     &(Candidates){in_a_column, in_b_row, candidates}, k);
    return in_a_row;
}

static ProductList list_products(const Product *product, int turn, const int64_t *in_a_row)
{
    Algebra *algebra = product->algebra;
    Pairing pairing = {*panel_of(&product->panels, turn, LEFT),
                       *panel_of(&product->panels, turn, RIGHT), product->call.filter, in_a_row};
    ProductList *list = &pairing.list;

    pairing.start = algebra_take(algebra, pairing.a.tiles + 1, sizeof(int64_t));
    algebra->steps->pair_tiles(algebra->device, &pairing, pairing.a.tiles);
    list->pairs = algebra_scan(algebra, pairing.start, pairing.a.tiles);
    pairing.keys = algebra_take(algebra, list->pairs, sizeof(uint64_t));
    list->pair = algebra_take(algebra, list->pairs, sizeof(TilePair));
    algebra->steps->pair_tiles(algebra->device, &pairing, pairing.a.tiles);
    device_free(algebra->device, pairing.start);

    algebra_sort(algebra, list->pairs, &pairing.keys, &list->pair);
    const Runs runs = algebra_find_runs(algebra, pairing.keys, list->pairs);
    device_free(algebra->device, pairing.keys);
    list->batches = runs.count;
    list->batch_key = runs.run_key;
    list->batch_start = runs.run_start;
    list->batch_tile = algebra_take(algebra, list->batches, sizeof(int64_t));
    list->mask = algebra_take(algebra, list->pairs * algebra->format.side, sizeof(uint64_t));
    algebra->steps->filter_products(algebra->device, &pairing, list->pairs * algebra->format.side);
    return *list;
}

static void shape_result(Product *product)
{
    Algebra *algebra = product->algebra;
    int64_t count = 0;

    for (int turn = 0; turn < product->panels.turns; turn++) {
        count += product->lists[turn].batches;
    }
    uint64_t *keys = algebra_take(algebra, count, sizeof *keys);
    for (int64_t turn = 0, first = 0; turn < product->panels.turns;
         first += product->lists[turn++].batches) {
        device_copy(algebra->device, STREAM_COMPUTE, keys + first, product->lists[turn].batch_key,
                    (size_t)product->lists[turn].batches * sizeof *keys);
    }
    if (product->call.beta != 0) {
        product->blend.term[product->blend.count++] =
            (Term){product->call.c->local, product->call.beta};
    }
    sparse_shape(algebra, &product->blend, (Share){0}, keys, count);
}

/* Also gives C its blocks. `counts` has a table of the shapes for each copy. */
static void tally(Product *product, int64_t *counts, int copies)
{
    Algebra *algebra = product->algebra;
    const Multiplication *call = &product->call;

    for (int turn = 0; turn < product->panels.turns; turn++) {
        const Tally tally = {product->lists[turn],
                             *panel_of(&product->panels, turn, LEFT),
                             product->blend.out,
                             call->a->rows->on_device,
                             call->b->columns->on_device,
                             call->a->columns->on_device,
                             counts,
                             copies};
        algebra->steps->find_batch_tiles(algebra->device, &tally, tally.list.batches);
        algebra->steps->tally_products(algebra->device, &tally,
                                       tally.list.batches * tile_slots(algebra->format));
    }
}

Product product_prepare(Algebra *algebra, Multiplication call)
{
    enum { COUNTERS = 1024 };
    const int shapes = statistics_shapes(&algebra->statistics);
    const int copies = (int)divide_up(COUNTERS, shapes);
    const int64_t last = (int64_t)copies * shapes; /* counts the candidates */

    phase_begin(algebra->job->phases, "lists and pattern");
    Product product = {algebra, call, panels_open(algebra, &call.a->local, &call.b->local)};
    int64_t *counts = algebra_take_zeros(algebra, last + 1, sizeof *counts);
    int64_t *in_a_row = count_blocks(&product, counts + last);
    product.lists = memory_small((size_t)product.panels.turns, sizeof(ProductList));
    for (int turn = 0; turn < product.panels.turns; turn++) {
        product.lists[turn] = list_products(&product, turn, in_a_row);
    }
    device_free(algebra->device, in_a_row);
    shape_result(&product);
    tally(&product, counts, copies);
    sparse_place(algebra, &product.blend.out);
    product.counter = algebra_take(algebra, 1, sizeof(int64_t));

    int64_t *host = memory_small((size_t)last + 1, sizeof *host);
    algebra_read(algebra, host, counts, last + 1, sizeof *host);
    product.products = memory_small((size_t)shapes, sizeof(double));
    for (int64_t k = 0; k < last; k++) {
        product.products[k % shapes] += (double)host[k];
    }
    product.candidates = (double)host[last];
    free(host);
    device_free(algebra->device, counts);
    phase_end(algebra->job->phases, NO_WORK);
    return product;
}
