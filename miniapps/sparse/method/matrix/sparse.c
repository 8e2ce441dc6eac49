/* Builds a rank's part of a new matrix. Its index is the sorted union of its terms' tile keys. A
 * scan over the blocks' sizes then gives each block its place in one array of values. */
#include "sparse/method/matrix/matrix.h"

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

void sparse_shape(Algebra *algebra, AddArgs *addition, TileOwner share, uint64_t *extra,
                  int64_t extra_count)
{
    Device *device = algebra->device;
    int64_t count = extra_count;

    for (int k = 0; k < addition->count; k++) {
        count += addition->term[k].matrix.tiles;
    }
    uint64_t *keys = algebra_allocate(algebra, count, sizeof *keys);
    device_copy(device, STREAM_COMPUTE, keys, extra, (size_t)extra_count * sizeof *keys);
    device_free(device, extra);
    for (int64_t k = 0, first = extra_count; k < addition->count;
         first += addition->term[k++].matrix.tiles) {
        FOR_EACH(device, list_keys, addition->term[k].matrix.tiles,
                 &(KeyArgs){addition->term[k], share, keys + first});
    }
    algebra_sort(algebra, count, &keys, NULL);

    const Runs runs = algebra_find_runs(algebra, keys, count);
    addition->out = (Sparse){.format = algebra->format, .tiles = runs.count};
    index_lay_out(&addition->out,
                  algebra_allocate(algebra, 1, index_bytes(algebra->format, runs.count)));
    device_copy(device, STREAM_COMPUTE, addition->out.key, runs.run_key,
                (size_t)runs.count * sizeof *keys);
    FOR_EACH(device, shape_blocks, sparse_slots(&addition->out), addition);
    device_free(device, keys);
    device_free(device, runs.run_key);
    device_free(device, runs.run_start);
}

void sparse_place(Algebra *algebra, Sparse *matrix)
{
    const int64_t slots = sparse_slots(matrix);
    const PlaceArgs args = {.matrix = *matrix,
                            .units = algebra_allocate(algebra, slots + 1, sizeof(int64_t))};

    FOR_EACH(algebra->device, measure_blocks, slots, &args);
    matrix->units = algebra_scan(algebra, args.units, slots);
    FOR_EACH(algebra->device, place_blocks, slots, &args);
    device_free(algebra->device, args.units);
    /* A block's start has 32 bits, for 2 TB. More than that is made to fail here. */
    matrix->data = algebra_allocate(
        algebra, 1, matrix->units > UINT32_MAX ? SIZE_MAX / 2 : sparse_data_bytes(matrix));
}

int64_t sparse_trim(Algebra *algebra, Sparse *matrix, double filter)
{
    const TrimArgs args = {.matrix = *matrix,
                           .filter = filter,
                           .kept = algebra_allocate_zeros(algebra, 2, sizeof(int64_t))};
    int64_t kept[2];

    FOR_EACH(algebra->device, trim_tiles, matrix->tiles, &args);
    device_read(algebra->device, kept, args.kept, (size_t)(2) * sizeof *kept);
    device_free(algebra->device, args.kept);
    matrix->blocks = kept[0];
    return kept[1];
}

void sparse_free(Algebra *algebra, Sparse *matrix)
{
    device_free(algebra->device, matrix->key);
    device_free(algebra->device, matrix->data);
    *matrix = (Sparse){.format = algebra->format};
}

Sparse sparse_add(Algebra *algebra, AddArgs addition, TileOwner share)
{
    sparse_shape(algebra, &addition, share, NULL, 0);
    sparse_place(algebra, &addition.out);
    FOR_EACH(algebra->device, add_blocks, sparse_slots(&addition.out), &addition);
    sparse_trim(algebra, &addition.out, 0);
    return addition.out;
}
