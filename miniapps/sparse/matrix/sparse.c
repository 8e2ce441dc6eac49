/* Making a rank's part of a matrix. */
#include "matrix/matrix.h"

size_t index_bytes(Format format, int64_t tiles)
{
    return (size_t)tiles * (sizeof(uint64_t) + sizeof(double) +
                            (size_t)tile_slots(format) * (sizeof(Block) + sizeof(double)));
}

void index_lay_out(Sparse *matrix, void *memory)
{
    matrix->key = memory;
    matrix->largest = (double *)(matrix->key + matrix->tiles);
    matrix->norm = matrix->largest + matrix->tiles;
    matrix->block = (Block *)(matrix->norm + sparse_slots(matrix));
}

void sparse_shape(Algebra *algebra, Blend *blend, Share share, uint64_t *extra, int64_t extra_count)
{
    Device *device = algebra->device;
    int64_t count = extra_count;

    for (int k = 0; k < blend->count; k++) {
        count += blend->term[k].matrix.tiles;
    }
    uint64_t *keys = algebra_take(algebra, count, sizeof *keys);
    device_copy(device, STREAM_COMPUTE, keys, extra, (size_t)extra_count * sizeof *keys);
    device_free(device, extra);
    for (int64_t k = 0, first = extra_count; k < blend->count;
         first += blend->term[k++].matrix.tiles) {
        algebra->steps->list_keys(device, &(KeyListing){blend->term[k], share, keys + first},
                                  blend->term[k].matrix.tiles);
    }
    algebra_sort(algebra, count, &keys, NULL);

    const Runs runs = algebra_find_runs(algebra, keys, count);
    blend->out = (Sparse){algebra->format, runs.count};
    index_lay_out(&blend->out, algebra_take(algebra, 1, index_bytes(algebra->format, runs.count)));
    device_copy(device, STREAM_COMPUTE, blend->out.key, runs.run_key,
                (size_t)runs.count * sizeof *keys);
    algebra->steps->shape_blocks(device, blend, sparse_slots(&blend->out));
    device_free(device, keys);
    device_free(device, runs.run_key);
    device_free(device, runs.run_start);
}

void sparse_place(Algebra *algebra, Sparse *matrix)
{
    const int64_t slots = sparse_slots(matrix);
    const Placing placing = {*matrix, algebra_take(algebra, slots + 1, sizeof(int64_t))};

    algebra->steps->measure_blocks(algebra->device, &placing, slots);
    matrix->units = algebra_scan(algebra, placing.units, slots);
    algebra->steps->place_blocks(algebra->device, &placing, slots);
    device_free(algebra->device, placing.units);
    /* A block's start has 32 bits, for 2 TB. More than that is made to fail here. */
    matrix->data = algebra_take(
        algebra, 1, matrix->units > UINT32_MAX ? SIZE_MAX / 2 : sparse_data_bytes(matrix));
}

int64_t sparse_trim(Algebra *algebra, Sparse *matrix, double filter)
{
    const Trimming trimming = {*matrix, filter, algebra_take_zeros(algebra, 2, sizeof(int64_t))};
    int64_t kept[2];

    algebra->steps->trim_tiles(algebra->device, &trimming, matrix->tiles);
    algebra_read(algebra, kept, trimming.kept, 2, sizeof *kept);
    device_free(algebra->device, trimming.kept);
    matrix->blocks = kept[0];
    return kept[1];
}

void sparse_free(Algebra *algebra, Sparse *matrix)
{
    device_free(algebra->device, matrix->key);
    device_free(algebra->device, matrix->data);
    *matrix = (Sparse){algebra->format};
}

Sparse sparse_blend(Algebra *algebra, Blend blend, Share share)
{
    sparse_shape(algebra, &blend, share, NULL, 0);
    sparse_place(algebra, &blend.out);
    algebra->steps->blend_blocks(algebra->device, &blend, sparse_slots(&blend.out));
    sparse_trim(algebra, &blend.out, 0);
    return blend.out;
}
