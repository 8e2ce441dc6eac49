/* The schedule of a distributed product; pipeline.h has the scheme. Three streams overlap: one
 * brings the next panels to the device, one multiplies, and one copies finished strips of C
 * back. Two buffers alternate for each factor, and events keep the streams in order. */
#include "dense/method/pblas/feed.h"

/* Sizes in whole tiles of the library's kernels. */
enum { GRAIN = 128, FIRST_DEPTH = 2 * GRAIN, NARROWEST_STRIP = 4 * GRAIN };

static void begin(const Pipeline *pipeline, const char *name, bool on_host)
{
    if (pipeline->phases != NULL) {
        (on_host ? phase_begin_on_host : phase_begin)(pipeline->phases, name);
    }
}

static void end(const Pipeline *pipeline, Work work)
{
    if (pipeline->phases != NULL) {
        phase_end(pipeline->phases, work);
    }
}

/* One process on the diagonal needs one factor, and no strips. */
static bool is_syrk(const Tile *tile)
{
    return tile->shape != SHAPE_FULL && is_alone(tile->product);
}

static int sides_of(const Tile *tile)
{
    return is_syrk(tile) ? 1 : 2;
}

static bool sums_in_place(const Pipeline *pipeline, const Tile *tile)
{
    return pipeline_is_resident(pipeline) && (tile->shape == SHAPE_FULL || is_syrk(tile));
}

static bool merges_on_host(const Pipeline *pipeline, const Tile *tile)
{
    return !pipeline_is_resident(pipeline) &&
           (tile->shape != SHAPE_FULL || tile->product->beta != 0);
}

static Matrix sum_of(const Pipeline *pipeline, const Tile *tile)
{
    return sums_in_place(pipeline, tile)
               ? matrix_part(tile->product->c.local, tile->local[0], tile->local[1])
               : matrix_at(pipeline->sum.data, tile->local[0].count, tile->local[1].count, 1);
}

static int64_t strip_width(const Tile *tile)
{
    return smaller(
        tile->local[1].count,
        larger(NARROWEST_STRIP, round_up(divide_up(tile->local[1].count, STRIPS), GRAIN)));
}

static int strip_count(const Tile *tile)
{
    return (int)divide_up(tile->local[1].count, larger(strip_width(tile), 1));
}

/* Some columns, without the rows that lie outside a triangle in all of them. */
static Patch strip_of(const Tile *tile, int strip)
{
    const Product *product = tile->product;
    const int64_t first = strip * strip_width(tile);
    Patch patch = {.shape = tile->shape,
                   .axis = {product->c.axis[0], product->c.axis[1]},
                   .place = {product->grid.place[0], product->grid.place[1]},
                   .local = {tile->local[0],
                             {tile->local[1].first + first,
                              smaller(strip_width(tile), tile->local[1].count - first)}}};
    const Range rows =
        patch_rows(&patch, tile->shape == SHAPE_UPPER ? patch.local[1].count - 1 : 0);

    patch.local[0] = (Range){tile->local[0].first + rows.first, rows.count};
    return patch;
}

static Range in_tile(const Tile *tile, const Range local[2], int axis)
{
    return (Range){local[axis].first - tile->local[axis].first, local[axis].count};
}

static void multiply_part(Pipeline *pipeline, const Tile *tile, const Matrix panels[2], double beta,
                          const Range local[2])
{
    const Product *product = tile->product;
    Matrix parts[2];

    for (int side = 0; side < 2; side++) {
        parts[side] = (outer_axis(product, side) == 0 ? matrix_rows : matrix_columns)(
            panels[side], in_tile(tile, local, side));
    }
    dense_gemm(
        pipeline->worker, product->alpha, product_form(product), parts[0], parts[1], beta,
        matrix_part(sum_of(pipeline, tile), in_tile(tile, local, 0), in_tile(tile, local, 1)));
}

static void multiply(Pipeline *pipeline, const Tile *tile, Panel panel)
{
    const Product *product = tile->product;
    Device *worker = pipeline->worker;
    const bool in_place = sums_in_place(pipeline, tile);
    const bool last = panel.terms.first + panel.terms.count == product->size[2];
    const bool by_strips = !is_syrk(tile) && !in_place && (last || tile->shape != SHAPE_FULL);
    const double beta = panel.terms.first > 0 ? 1 : in_place ? product->beta : 0;
    Matrix panels[2] = {0};

    begin(pipeline, "waiting for panels", false);
    device_stream_wait(worker, STREAM_COMPUTE, pipeline->landed[panel.slot]);
    for (int side = 0; side < sides_of(tile); side++) {
        panels[side] = feed_take(pipeline, tile, side, panel);
    }
    end(pipeline, NO_WORK);

    begin(pipeline, "products", false);
    if (is_syrk(tile)) {
        dense_syrk(worker, product->alpha, product->transposed[0] ? TRANSPOSE_A : NO_TRANSPOSE,
                   panels[0], beta, tile->shape == SHAPE_UPPER ? TRIANGLE_UPPER : TRIANGLE_LOWER,
                   sum_of(pipeline, tile));
    } else if (!by_strips) {
        multiply_part(pipeline, tile, panels, beta, tile->local);
    }
    for (int strip = 0; strip < strip_count(tile) && !in_place; strip++) {
        if (by_strips) {
            multiply_part(pipeline, tile, panels, beta, strip_of(tile, strip).local);
        }
        device_event_record(worker, pipeline->summed[strip], STREAM_COMPUTE);
    }
    const double elements = (double)tile->local[0].count * (double)tile->local[1].count;
    end(pipeline,
        (Work){.flops = (tile->shape == SHAPE_FULL ? 2 : 1) * elements * (double)panel.terms.count,
               .bytes = 0,
               .limit = LIMIT_DGEMM});
    device_event_record(worker, pipeline->used[panel.slot], STREAM_COMPUTE);
}

/* Nothing hides the first panel's transfer, so it is shallow. Each then adds about half of the
 * terms so far, and the last is the deepest, since it has to hide the copy of C back. */
static Panel panel_from(const Pipeline *pipeline, const Tile *tile, int64_t first, int slot)
{
    const int64_t terms = tile->product->size[2], depth = tile->depth;
    const bool rises =
        pipeline->tuned && !(pipeline_is_resident(pipeline) && is_alone(tile->product));
    int64_t stop = terms - larger(terms - first - 3 * depth, 0) / depth * depth;

    for (;;) {
        const int64_t step =
            rises ? smaller(depth, larger(stop / 3 / GRAIN * GRAIN, FIRST_DEPTH)) : depth;
        if (stop - step <= first) {
            return (Panel){.terms = {first, stop - first}, .slot = slot};
        }
        stop -= step;
    }
}

/* Brings `next` to the device while `ready` is multiplied. Either may be empty. */
static Status advance(Pipeline *pipeline, const Tile *tile, Panel ready, Panel next)
{
    Device *worker = pipeline->worker;
    const bool fetches = next.terms.count > 0;

    if (fetches && !is_alone(tile->product)) {
        TRY(device_event_wait(worker, pipeline->landed[next.slot])); /* its pinned buffer is free */
    }
    for (int side = 0; side < sides_of(tile) && fetches; side++) {
        feed_post(pipeline, tile, side, next);
    }
    if (ready.terms.count > 0) {
        multiply(pipeline, tile, ready);
    }
    TRY(pipeline->tuned ? STATUS_OK : device_wait(worker));
    if (fetches) {
        comm_start(pipeline->comm);
        begin(pipeline, "messages and copies", true);
        if (!pipeline_is_resident(pipeline)) {
            device_stream_wait(worker, STREAM_TRANSFER, pipeline->used[next.slot]);
        }
        for (int side = 0; side < sides_of(tile); side++) {
            feed_land(pipeline, tile, side, next);
        }
        device_event_record(worker, pipeline->landed[next.slot], STREAM_TRANSFER);
        end(pipeline, NO_WORK);
    }
    return STATUS_OK;
}

static Matrix staged(const Pipeline *pipeline, const Patch *patch, int strip)
{
    return matrix_at(pipeline->staging[strip % 2].data, patch->local[0].count,
                     patch->local[1].count, 1);
}

/* Where the old C counts, the host adds it, and it never crosses the link. */
static Status store(Pipeline *pipeline, const Tile *tile)
{
    const Product *product = tile->product;
    Device *worker = pipeline->worker, *storage = pipeline->comm->device;
    const bool on_host = merges_on_host(pipeline, tile);

    for (int strip = 0; strip <= strip_count(tile); strip++) {
        if (strip < strip_count(tile)) {
            const Patch patch = strip_of(tile, strip);
            const Matrix sum = matrix_part(sum_of(pipeline, tile), in_tile(tile, patch.local, 0),
                                           in_tile(tile, patch.local, 1));
            const Matrix c = matrix_part(product->c.local, patch.local[0], patch.local[1]);
            if (storage == worker) {
                FOR_EACH(
                    storage, merge_column, c.columns,
                    &(MergeArgs){.patch = patch, .product = sum, .c = c, .beta = product->beta});
                continue;
            }
            device_stream_wait(worker, STREAM_DOWNLOAD, pipeline->summed[strip]);
            dense_copy_on(worker, STREAM_DOWNLOAD, on_host ? staged(pipeline, &patch, strip) : c,
                          sum);
            device_event_record(worker, pipeline->fetched[strip % 2], STREAM_DOWNLOAD);
        }
        if (strip > 0 && on_host) {
            const Patch patch = strip_of(tile, strip - 1);
            TRY(device_event_wait(worker, pipeline->fetched[(strip - 1) % 2]));
            FOR_EACH(
                storage, merge_column, patch.local[1].count,
                &(MergeArgs){.patch = patch,
                             .product = staged(pipeline, &patch, strip - 1),
                             .c = matrix_part(product->c.local, patch.local[0], patch.local[1]),
                             .beta = product->beta});
        }
    }
    return device_wait(worker);
}

static Status run_tile(Pipeline *pipeline, const Tile *tile)
{
    Panel ready = {.terms = {0, 0}, .slot = 1};

    for (int side = 0; side < sides_of(tile); side++) {
        feed_begin_tile(pipeline, tile, side);
    }
    do {
        const Panel next =
            panel_from(pipeline, tile, ready.terms.first + ready.terms.count, !ready.slot);
        TRY(advance(pipeline, tile, ready, next));
        ready = next;
    } while (ready.terms.count > 0);
    if (sums_in_place(pipeline, tile)) {
        return device_wait(pipeline->worker);
    }
    begin(pipeline, "storing", false);
    const Status status = store(pipeline, tile);
    end(pipeline, NO_WORK);
    return status;
}

static Status reserve_tile(Pipeline *pipeline, const Tile *tile)
{
    Device *worker = pipeline->worker;
    const int64_t rows = tile->local[0].count;

    for (int side = 0; side < sides_of(tile); side++) {
        feed_reserve(pipeline, tile, side);
    }
    buffer_reserve(worker, MEMORY_DEVICE, &pipeline->sum,
                   sums_in_place(pipeline, tile) ? 0 : rows * tile->local[1].count, sizeof(double));
    for (int slot = 0; slot < 2 && merges_on_host(pipeline, tile); slot++) {
        buffer_reserve(worker, MEMORY_PINNED, &pipeline->staging[slot], rows * strip_width(tile),
                       sizeof(double));
    }
    TRY(device_status(pipeline->comm->device));
    return device_status(worker);
}

static Status for_each_tile(Pipeline *pipeline, const Product *product,
                            Status (*visit)(Pipeline *, const Tile *))
{
    const Tiling tiling = pipeline_tiling(product, pipeline_is_resident(pipeline), pipeline->budget,
                                          pipeline->deepest_panel);
    int64_t corner[2];

    for (corner[1] = 0; corner[1] < product->size[1]; corner[1] += tiling.extent[1]) {
        for (corner[0] = 0; corner[0] < product->size[0]; corner[0] += tiling.extent[0]) {
            const bool on_diagonal = corner[0] == corner[1];
            Tile tile = {.product = product,
                         .shape = on_diagonal ? product->shape : SHAPE_FULL,
                         .depth = tiling.depth};
            for (int c = 0; c < 2; c++) {
                tile.global[c] =
                    (Range){corner[c], smaller(tiling.extent[c], product->size[c] - corner[c])};
                tile.local[c] =
                    cyclic_local(&product->c.axis[c], product->grid.place[c], tile.global[c]);
            }
            if (on_diagonal ||
                product->shape != (corner[0] < corner[1] ? SHAPE_LOWER : SHAPE_UPPER)) {
                TRY(visit(pipeline, &tile));
            }
        }
    }
    return STATUS_OK;
}

static void for_each_event(Pipeline *pipeline, bool creating)
{
    const struct {
        DeviceEvent **events;
        int count;
    } lists[] = {{pipeline->landed, 2},
                 {pipeline->used, 2},
                 {pipeline->fetched, 2},
                 {pipeline->summed, STRIPS}};

    for (int list = 0; list < COUNT_OF(lists); list++) {
        for (DeviceEvent **event = lists[list].events;
             event != lists[list].events + lists[list].count; event++) {
            if (!creating) {
                device_event_destroy(pipeline->worker, *event);
            } else if (*event == NULL) {
                *event = device_event_create(pipeline->worker, false);
            }
        }
    }
}

Status pipeline_prepare(Pipeline *pipeline, const Product *product)
{
    for_each_event(pipeline, true);
    return for_each_tile(pipeline, product, reserve_tile);
}

Status pipeline_run(Pipeline *pipeline, const Product *product)
{
    return for_each_tile(pipeline, product, run_tile);
}

void pipeline_destroy(Pipeline *pipeline)
{
    for_each_event(pipeline, false);
    feed_destroy(&pipeline->feed[0]);
    feed_destroy(&pipeline->feed[1]);
    comm_destroy(pipeline->comm);
}
