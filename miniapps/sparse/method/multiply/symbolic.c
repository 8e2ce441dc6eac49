/* The symbolic stage of a multiplication, which finds the block products and the pattern of C
 * before any arithmetic.
 *
 * It follows expand, sort and compress: every pair of tiles that meet is listed, the pairs are
 * sorted by their tile of C, and each run of equal keys becomes a batch. All of it runs on the
 * device, and the host learns only how long the lists are. */
#include "sparse/method/multiply/multiply.h"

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
    int64_t *in_a_row = algebra_allocate_zeros(algebra, m + 2 * k, sizeof(int64_t));
    int64_t *in_a_column = in_a_row + m;
    int64_t *in_b_row = in_a_column + k;

    for (int operand = LEFT; operand <= RIGHT; operand++) {
        for (int index = 0; index < panels->count[operand]; index++) {
            const Sparse *part = &panels->part[operand][index];
            const LineCountArgs counts = {.matrix = *part,
                                          .in_row = operand == LEFT ? in_a_row : in_b_row,
                                          .in_column = operand == LEFT ? in_a_column : NULL};
            FOR_EACH(algebra->device, count_lines, part->tiles * part->format.side, &counts);
        }
    }
    FOR_EACH(algebra->device, count_candidates, k,
             &(CandidateArgs){in_a_column, in_b_row, candidates});
    return in_a_row;
}

static ProductList list_products(const Product *product, int shift, const int64_t *in_a_row)
{
    Algebra *algebra = product->algebra;
    PairArgs pair_args = {.a = *panel_of(&product->panels, shift, LEFT),
                          .b = *panel_of(&product->panels, shift, RIGHT),
                          .filter = product->call.filter,
                          .in_a_row = in_a_row};
    ProductList *list = &pair_args.list;

    pair_args.start = algebra_allocate(algebra, pair_args.a.tiles + 1, sizeof(int64_t));
    FOR_EACH(algebra->device, pair_tiles, pair_args.a.tiles, &pair_args);
    list->pairs = algebra_scan(algebra, pair_args.start, pair_args.a.tiles);
    pair_args.keys = algebra_allocate(algebra, list->pairs, sizeof(uint64_t));
    list->pair = algebra_allocate(algebra, list->pairs, sizeof(TilePair));
    FOR_EACH(algebra->device, pair_tiles, pair_args.a.tiles, &pair_args);
    device_free(algebra->device, pair_args.start);

    algebra_sort(algebra, list->pairs, &pair_args.keys, &list->pair);
    const Runs runs = algebra_find_runs(algebra, pair_args.keys, list->pairs);
    device_free(algebra->device, pair_args.keys);
    list->batches = runs.count;
    list->batch_key = runs.run_key;
    list->batch_start = runs.run_start;
    list->batch_tile = algebra_allocate(algebra, list->batches, sizeof(int64_t));
    list->mask = algebra_allocate(algebra, list->pairs * algebra->format.side, sizeof(uint64_t));
    FOR_EACH(algebra->device, filter_products, list->pairs * algebra->format.side, &pair_args);
    return *list;
}

static void shape_result(Product *product)
{
    Algebra *algebra = product->algebra;
    int64_t count = 0;

    for (int shift = 0; shift < product->panels.shifts; shift++) {
        count += product->lists[shift].batches;
    }
    uint64_t *keys = algebra_allocate(algebra, count, sizeof *keys);
    for (int64_t shift = 0, first = 0; shift < product->panels.shifts;
         first += product->lists[shift++].batches) {
        device_copy(algebra->device, STREAM_COMPUTE, keys + first, product->lists[shift].batch_key,
                    (size_t)product->lists[shift].batches * sizeof *keys);
    }
    if (product->call.beta != 0) {
        product->addition.term[product->addition.count++] =
            (Term){.matrix = product->call.c->local, .scale = product->call.beta};
    }
    sparse_shape(algebra, &product->addition, (TileOwner){0}, keys, count);
}

/* Also gives C its blocks. `counts` has a table of the shapes for each copy. */
static void tally(Product *product, int64_t *counts, int copies)
{
    Algebra *algebra = product->algebra;
    const Multiplication *call = &product->call;

    for (int shift = 0; shift < product->panels.shifts; shift++) {
        const TallyArgs tally = {.list = product->lists[shift],
                                 .a = *panel_of(&product->panels, shift, LEFT),
                                 .c = product->addition.out,
                                 .m = call->a->rows->on_device,
                                 .n = call->b->columns->on_device,
                                 .k = call->a->columns->on_device,
                                 .products = counts,
                                 .copies = copies};
        FOR_EACH(algebra->device, find_batch_tiles, tally.list.batches, &tally);
        FOR_EACH(algebra->device, tally_products, tally.list.batches * tile_slots(algebra->format),
                 &tally);
    }
}

Product product_prepare(Algebra *algebra, Multiplication call)
{
    enum { COUNTERS = 1024 };
    const int shapes = statistics_shapes(&algebra->statistics);
    const int copies = (int)divide_up(COUNTERS, shapes);
    const int64_t last = (int64_t)copies * shapes; /* counts the candidates */

    phase_begin(algebra->phases, "lists and pattern");
    Product product = {.algebra = algebra,
                       .call = call,
                       .panels = panels_open(algebra, &call.a->local, &call.b->local)};
    int64_t *counts = algebra_allocate_zeros(algebra, last + 1, sizeof *counts);
    int64_t *in_a_row = count_blocks(&product, counts + last);
    product.lists = memory_small((size_t)product.panels.shifts, sizeof(ProductList));
    for (int shift = 0; shift < product.panels.shifts; shift++) {
        product.lists[shift] = list_products(&product, shift, in_a_row);
    }
    device_free(algebra->device, in_a_row);
    shape_result(&product);
    tally(&product, counts, copies);
    sparse_place(algebra, &product.addition.out);
    product.counter = algebra_allocate(algebra, 1, sizeof(int64_t));

    int64_t *host = memory_small((size_t)last + 1, sizeof *host);
    device_read(algebra->device, host, counts, (size_t)(last + 1) * sizeof *host);
    product.products = memory_small((size_t)shapes, sizeof(double));
    for (int64_t k = 0; k < last; k++) {
        product.products[k % shapes] += (double)host[k];
    }
    product.candidates = (double)host[last];
    free(host);
    device_free(algebra->device, counts);
    phase_end(algebra->phases, NO_WORK);
    return product;
}
