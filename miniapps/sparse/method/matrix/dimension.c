/* The block sizes along one dimension, and the random distribution of its tiles over the ranks,
 * which balances the load as in DBCSR. */
#include "sparse/method/matrix/dimension.h"

#include "base/memory.h"
#include "base/random.h"

#include <stdlib.h>

Status dimension_append(Dimension *dimension, int size)
{
    const int count = dimension->count;

    if (count == MAX_BLOCKS) {
        return FAIL(STATUS_BAD_INPUT, "there are more blocks than the limit of %d; use larger ones",
                    MAX_BLOCKS);
    }
    if ((count & (count - 1)) == 0) {
        dimension->size =
            memory_resize(dimension->size, 2 * (size_t)count + MAX_TILE_SIDE, sizeof(int));
    }
    dimension->size[dimension->count++] = size;
    return STATUS_OK;
}

Status dimension_finish(Dimension *dimension)
{
    bool used[MAX_BLOCK_SIZE + 1] = {false};

    dimension->start = memory_small((size_t)dimension->count + 1, sizeof(int64_t));
    for (int block = 0; block < dimension->count; block++) {
        dimension->start[block + 1] = dimension->start[block] + dimension->size[block];
        used[dimension->size[block]] = true;
    }
    for (int block = dimension->count; block % MAX_TILE_SIDE != 0; block++) {
        dimension->size[block] = dimension->size[0];
    }
    for (int size = 1; size <= MAX_BLOCK_SIZE; size++) {
        if (used[size] && dimension->classes == MAX_CLASSES) {
            return FAIL(STATUS_BAD_INPUT, "the blocks have more than %d different sizes",
                        MAX_CLASSES);
        }
        if (used[size]) {
            dimension->class_size[dimension->classes++] = size;
        }
    }
    return STATUS_OK;
}

void dimension_distribute(Dimension *dimension, Device *device, Format format, const RankGrid *grid)
{
    const int64_t tiles = divide_up(dimension->count, format.side);
    const int64_t padded = tiles * format.side;
    int *size_class = memory_small((size_t)padded, sizeof *size_class);

    /* Equal numbers of each place, shuffled by Fisher and Yates's method. */
    dimension->place = memory_small((size_t)tiles, sizeof(int));
    for (int64_t tile = 0; tile < tiles; tile++) {
        const int64_t other =
            (int64_t)(random_uniforms(0, (uint64_t)tile, 0).value[0] * (double)(tile + 1));
        dimension->place[tile] = dimension->place[other];
        dimension->place[other] = (int)(tile * grid->size[0] * grid->size[1] / tiles);
    }
    for (int64_t block = 0; block < padded; block++) {
        while (dimension->class_size[size_class[block]] != dimension->size[block]) {
            size_class[block]++;
        }
    }
    dimension->place_on_device = device_upload(device, dimension->place, tiles, sizeof(int));
    dimension->on_device =
        (Sizes){.size = device_upload(device, dimension->size, padded, sizeof(int)),
                .size_class = device_upload(device, size_class, padded, sizeof(int)),
                .classes = dimension->classes};
    free(size_class);
}

void dimension_destroy(Dimension *dimension)
{
    free(dimension->size);
    free(dimension->start);
    free(dimension->place);
}

int dimension_block_of(const Dimension *dimension, int64_t element)
{
    int low = 0;

    for (int high = dimension->count - 1; low < high;) {
        const int middle = (low + high + 1) / 2;
        if (dimension->start[middle] <= element) {
            low = middle;
        } else {
            high = middle - 1;
        }
    }
    return low;
}
