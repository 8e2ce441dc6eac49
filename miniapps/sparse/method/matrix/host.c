/* Builds a rank's part of a matrix in host memory from a list of blocks, and copies it to and
 * from the device. */
#include "sparse/method/matrix/host.h"

#include "base/memory.h"

#include <stdlib.h>

bool pattern_owns(const Pattern *pattern, int row, int column)
{
    const RankGrid *grid = &pattern->algebra->grid;
    const int side = pattern->algebra->format.side;

    return pattern->rows->place[row / side] / grid->size[1] == grid->place[0] &&
           pattern->columns->place[column / side] / grid->size[0] == grid->place[1];
}

void pattern_add(Pattern *pattern, int row, int column)
{
    const int64_t count = pattern->count;

    if (!pattern_owns(pattern, row, column) || (count > 0 && pattern->list[count - 1].row == row &&
                                                pattern->list[count - 1].column == column)) {
        return;
    }
    if ((count & (count - 1)) == 0) {
        pattern->list = memory_resize(pattern->list, 2 * (size_t)count + 1, sizeof(BlockPlace));
    }
    pattern->list[pattern->count++] = (BlockPlace){.row = row, .column = column};
}

static int compare_keys(const void *first, const void *second)
{
    const uint64_t a = *(const uint64_t *)first;
    const uint64_t b = *(const uint64_t *)second;
    return (a > b) - (a < b);
}

static Status create_index(const Pattern *pattern, Sparse *matrix)
{
    const Format format = matrix->format;
    uint64_t *keys = memory_small((size_t)pattern->count, sizeof *keys);

    for (int64_t k = 0; k < pattern->count; k++) {
        keys[k] = key_of(format, pattern->list[k].row / format.side,
                         pattern->list[k].column / format.side);
    }
    qsort(keys, (size_t)pattern->count, sizeof *keys, compare_keys);
    for (int64_t k = 0; k < pattern->count; k++) {
        if (k == 0 || keys[k] != keys[matrix->tiles - 1]) {
            keys[matrix->tiles++] = keys[k];
        }
    }
    index_lay_out(matrix, memory_large(index_bytes(format, matrix->tiles) + 1, 1));
    for (int64_t tile = 0; tile < matrix->tiles && matrix->key != NULL; tile++) {
        matrix->key[tile] = keys[tile];
    }
    free(keys);
    return matrix->key != NULL ? STATUS_OK : STATUS_CANNOT_RUN;
}

Status host_create(Pattern *pattern, BlockMatrix *host)
{
    Sparse *matrix = &host->local;

    *host = (BlockMatrix){.local = {.format = pattern->algebra->format},
                          .rows = pattern->rows,
                          .columns = pattern->columns};
    const Status status = create_index(pattern, matrix);
    for (int64_t k = 0; k < pattern->count && status == STATUS_OK; k++) {
        const BlockPlace place = pattern->list[k];
        matrix->block[slot_at(matrix, place.row, place.column)] =
            (Block){.start = 0,
                    .rows = (uint16_t)host->rows->size[place.row],
                    .columns = (uint16_t)host->columns->size[place.column]};
    }
    free(pattern->list);
    pattern->list = NULL;
    TRY(status);
    for (int64_t slot = 0; slot < sparse_slots(matrix); slot++) {
        matrix->block[slot].start = (uint32_t)matrix->units;
        matrix->units += block_units(matrix->block[slot]);
    }
    if (matrix->units > UINT32_MAX) {
        return FAIL(STATUS_CANNOT_RUN, "one rank's part of a matrix is over 2 TB; use more ranks");
    }
    matrix->data = memory_large(sparse_data_bytes(matrix) + 1, 1);
    return matrix->data != NULL ? STATUS_OK : STATUS_CANNOT_RUN;
}

void host_fill(const BlockMatrix *host, FillBlock *fill, const void *context)
{
    const Sparse *matrix = &host->local;

#pragma omp parallel for schedule(dynamic, 64)
    for (int64_t slot = 0; slot < sparse_slots(matrix); slot++) {
        if (matrix->block[slot].rows > 0) {
            fill(host,
                 (BlockPlace){.row = (int)row_of_slot(matrix, slot),
                              .column = (int)column_of_slot(matrix, slot)},
                 matrix->block[slot], context);
        }
    }
}

static Status copy_part(Device *device, const Sparse *to, const Sparse *from)
{
    TRY(device_copy_now(device, to->key, from->key, index_bytes(from->format, from->tiles)));
    return device_copy_now(device, to->data, from->data, sparse_data_bytes(from));
}

Status host_upload(Algebra *algebra, BlockMatrix *host, BlockMatrix *matrix)
{
    Sparse *local = &matrix->local;

    perturb(algebra->perturbation, host->local.data, host->local.units * UNIT_WORDS);
    *matrix = *host;
    index_lay_out(local, algebra_allocate(algebra, 1, index_bytes(local->format, local->tiles)));
    local->data = algebra_allocate(algebra, 1, sparse_data_bytes(local));
    const Status copied = copy_part(algebra->device, local, &host->local);
    host_free(host);
    TRY(copied);
    FOR_EACH(algebra->device, measure_norms, sparse_slots(local), local);
    sparse_trim(algebra, local, 0);
    return device_status(algebra->device);
}

Status host_generate(Algebra *algebra, Pattern *pattern, FillBlock *fill, const void *context,
                     BlockMatrix *matrix)
{
    BlockMatrix host;
    const Status status = host_create(pattern, &host);

    if (status != STATUS_OK) {
        host_free(&host);
        return status;
    }
    host_fill(&host, fill, context);
    return host_upload(algebra, &host, matrix);
}

static void fill_identity(const BlockMatrix *host, BlockPlace place, Block block,
                          const void *context)
{
    (void)place, (void)context;
    for (int k = 0; k < block.rows; k++) {
        *element_of(&host->local, block, k, k) = 1;
    }
}

Status matrix_identity(Algebra *algebra, const Dimension *dimension, BlockMatrix *identity)
{
    Pattern pattern = {.algebra = algebra, .rows = dimension, .columns = dimension};

    for (int block = 0; block < dimension->count; block++) {
        pattern_add(&pattern, block, block);
    }
    return host_generate(algebra, &pattern, fill_identity, NULL, identity);
}

Status host_download(Algebra *algebra, const BlockMatrix *matrix, BlockMatrix *host)
{
    Sparse *local = &host->local;

    *host = *matrix;
    index_lay_out(local, memory_large(index_bytes(local->format, local->tiles) + 1, 1));
    local->data = memory_large(sparse_data_bytes(local) + 1, 1);
    return local->key == NULL || local->data == NULL
               ? STATUS_CANNOT_RUN
               : copy_part(algebra->device, local, &matrix->local);
}

void host_free(BlockMatrix *host)
{
    free(host->local.key);
    free(host->local.data);
    host->local = (Sparse){.format = host->local.format};
}
