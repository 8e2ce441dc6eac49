/* The dense algebra on bands. The bands are the columns of a tall matrix, so an overlap matrix
 * is one GEMM over the points, and a rotation is one GEMM over the bands. bands.h explains how
 * band groups take part. */
#include "stencil/method/eigensolver/bands.h"

/* A Hermitian or triangular product is done in panels of columns, each down to the diagonal. For
 * 540 real bands that is 1.4 times as fast as cuBLAS's syrk. Narrower panels wait for memory. */
enum { PANEL = 128 };

/* The buffers are then a small part of the bands' memory, and still long enough for GEMM. */
enum { CHUNKS = 64, SHORTEST_CHUNK_WORDS = 1 << 18 };

static int64_t slice_of(const Layout *layout, const Box *box, int count)
{
    const int64_t chunk = larger(divide_up(box_points(box), CHUNKS), SHORTEST_CHUNK_WORDS / count);
    return round_up(divide_up(smaller(chunk, box_points(box)), layout->groups), 16);
}

static int64_t buffer_words(const Layout *layout, const Box *box, int count)
{
    return slice_of(layout, box, count) * round_up(count, layout->groups) * box->words;
}

double bands_bytes(const Layout *layout, const Box *box, int count)
{
    return (layout->groups > 1 ? 5.0 : 1.0) * (double)buffer_words(layout, box, count) *
           sizeof(double);
}

BandAlgebra bands_start(Engine *engine, const Box *box, int count)
{
    const Layout *layout = &engine->layout;
    BandAlgebra algebra = {.engine = engine, .slice = slice_of(layout, box, count)};

    for (int k = 0; k < (layout->groups > 1 ? 3 : 1); k++) {
        algebra.buffer[k] = engine_allocate(engine, buffer_words(layout, box, count));
    }
    if (layout->groups > 1) {
        engine_reserve_alltoallv(engine, buffer_words(layout, box, count));
    }
    return algebra;
}

Bands bands_at(const Layout *layout, double *data, int64_t rows, int words, int count)
{
    return (Bands){.mine =
                       matrix_at(data, rows, layout_bands_of(layout, layout->group, count), words),
                   .count = count};
}

Bands bands_part(const Layout *layout, Bands bands, Range range)
{
    const Range columns = {range.first / layout->groups,
                           layout_bands_of(layout, layout->group, range.count)};
    return (Bands){.mine = matrix_columns(bands.mine, columns), .count = (int)range.count};
}

/* ---- Chunks, with all their bands */

static Range chunk_from(const BandAlgebra *algebra, Bands bands, int64_t first)
{
    return (Range){
        first, smaller(algebra->slice * algebra->engine->layout.groups, bands.mine.rows - first)};
}

static Matrix slice_in(const BandAlgebra *algebra, Bands bands, Range chunk, int buffer)
{
    const Layout *layout = &algebra->engine->layout;
    return matrix_at(algebra->buffer[buffer],
                     range_part(chunk.count, layout->groups, layout->group).count, bands.count,
                     bands.mine.words);
}

/* Across the ranks that share a box, this rank's bands on the chunk become all bands on its slice,
 * or the reverse. */
static void transpose(const BandAlgebra *algebra, Matrix chunk, Matrix slice, bool to_slice)
{
    Engine *engine = algebra->engine;
    const int groups = engine->layout.groups;
    Matrix on_chunk[groups];
    Matrix on_slice[groups];

    for (int group = 0; group < groups; group++) {
        on_chunk[group] = matrix_rows(chunk, range_part(chunk.rows, groups, group));
        on_slice[group] = matrix_columns(
            slice, (Range){group, layout_bands_of(&engine->layout, group, slice.columns)});
        on_slice[group].stride *= groups;
    }
    engine_alltoallv(engine, to_slice ? on_chunk : on_slice, to_slice ? on_slice : on_chunk);
}

static Matrix take_slice(const BandAlgebra *algebra, Bands bands, Range chunk, int buffer)
{
    if (algebra->engine->layout.groups == 1) {
        return matrix_rows(bands.mine, chunk);
    }
    const Matrix slice = slice_in(algebra, bands, chunk, buffer);
    transpose(algebra, matrix_rows(bands.mine, chunk), slice, true);
    return slice;
}

static void put_slice(const BandAlgebra *algebra, Bands bands, Range chunk, Matrix slice)
{
    if (algebra->engine->layout.groups == 1) {
        dense_copy(algebra->engine->device, matrix_rows(bands.mine, chunk), slice);
    } else {
        transpose(algebra, matrix_rows(bands.mine, chunk), slice, false);
    }
}

/* ---- Products */

static Work gemm_work(double elements, Matrix tall, double columns_moved)
{
    const double words = (double)tall.rows * tall.words;
    return (Work){.flops = 2 * elements * words * tall.words,
                  .bytes = columns_moved * words * sizeof(double),
                  .limit = LIMIT_DGEMM};
}

static void overlap(Engine *engine, double scale, Matrix left, Matrix right, int64_t below_diagonal,
                    Matrix out)
{
    double needed = 0;

    for (int64_t column = 0; column < out.columns; column++) {
        needed += (double)smaller(column + 1 + below_diagonal, out.rows);
    }
    engine_begin(engine, "overlap matrix");
    for (Range panel = {0, 0}; (panel.first += panel.count) < out.columns;) {
        /* The narrow panel goes first, where it is short. */
        panel.count =
            below_diagonal >= out.rows ? out.columns : (out.columns - panel.first - 1) % PANEL + 1;
        const Range rows = {0, smaller(panel.first + panel.count + below_diagonal, out.rows)};
        dense_gemm(engine->device, scale, TRANSPOSE_A, matrix_columns(left, rows),
                   matrix_columns(right, panel), 1, matrix_rows(matrix_columns(out, panel), rows));
    }
    engine_end(engine,
               gemm_work(needed, left,
                         (double)(left.columns + (left.data != right.data) * right.columns)));
}

void bands_overlap(const BandAlgebra *algebra, double scale, Bands left, Bands right,
                   int64_t below_diagonal, Matrix out)
{
    if (algebra->engine->layout.groups == 1) {
        overlap(algebra->engine, scale, left.mine, right.mine, below_diagonal, out);
        return;
    }
    for (Range chunk = {0, 0}; chunk.first + chunk.count < left.mine.rows;) {
        chunk = chunk_from(algebra, left, chunk.first + chunk.count);
        const bool same = left.mine.data == right.mine.data && left.count == right.count;
        const Matrix slice = take_slice(algebra, left, chunk, 1);
        overlap(algebra->engine, scale, slice, same ? slice : take_slice(algebra, right, chunk, 2),
                below_diagonal, out);
    }
}

static void mix(Engine *engine, const MixTerm *term, Matrix in, bool accumulate, Matrix out)
{
    const double columns = (double)out.columns;

    engine_begin(engine, "mix bands");
    for (Range panel = {0, 0}; (panel.first += panel.count) < out.columns;) {
        panel.count = term->upper ? (out.columns - panel.first - 1) % PANEL + 1 : out.columns;
        const Range rows = {0, term->upper ? panel.first + panel.count : in.columns};
        dense_gemm(engine->device, term->scale, NO_TRANSPOSE, matrix_columns(in, rows),
                   matrix_rows(matrix_columns(term->weights, panel), rows), accumulate,
                   matrix_columns(out, panel));
    }
    engine_end(engine, gemm_work(columns * (term->upper ? (columns + 1) / 2 : (double)in.columns),
                                 in, (double)in.columns + (1 + accumulate) * columns));
}

void bands_mix(const BandAlgebra *algebra, Bands out, bool accumulate, const MixTerm *terms,
               int count)
{
    Engine *engine = algebra->engine;

    if (engine->layout.groups == 1 && count == 1 && terms[0].bands.mine.data != out.mine.data) {
        mix(engine, terms, terms[0].bands.mine, accumulate, out.mine);
        return;
    }
    for (Range chunk = {0, 0}; chunk.first + chunk.count < out.mine.rows;) {
        chunk = chunk_from(algebra, out, chunk.first + chunk.count);
        const Matrix result = slice_in(algebra, out, chunk, 0);
        if (accumulate) {
            dense_copy(engine->device, result, take_slice(algebra, out, chunk, 1));
        }
        for (int k = 0; k < count; k++) {
            mix(engine, &terms[k], take_slice(algebra, terms[k].bands, chunk, 1),
                accumulate || k > 0, result);
        }
        put_slice(algebra, out, chunk, result);
    }
}
