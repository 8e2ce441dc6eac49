/* Scans, sorts and run-length encoding of tile keys, from which every matrix operation builds
 * its index. Their arrays come from the device's pool, so no operation waits for an allocation. */
#include "sparse/method/matrix/algebra.h"

void algebra_start(Algebra *algebra, Dimension *dimensions, int count)
{
    int shortest = MAX_BLOCK_SIZE;
    int64_t max_blocks = 0;

    algebra->device = algebra->comm->device;
    for (int k = 0; k < count; k++) {
        algebra->longest = (int)larger(algebra->longest, dimension_longest(&dimensions[k]));
        shortest = (int)smaller(shortest, dimensions[k].class_size[0]);
        max_blocks = larger(max_blocks, dimensions[k].count);
    }
    algebra->uniform = in_units(shortest) == in_units(algebra->longest);
    algebra->launch = algebra->kernels->launches(algebra->device, algebra->longest);
    algebra->format = (Format){.side = side_for(algebra->longest),
                               .shift = 1,
                               .for_tensors = device_backend(algebra->device) == BACKEND_GPU};
    /* One tile more than there are, so that a row's end has a key. */
    while (divide_up(max_blocks, algebra->format.side) >> algebra->format.shift > 0) {
        algebra->format.shift++;
    }
    for (int k = 0; k < count; k++) {
        dimension_distribute(&dimensions[k], algebra->device, algebra->format, &algebra->grid);
    }
}

void algebra_stop(Algebra *algebra)
{
    statistics_destroy(&algebra->statistics);
}

void *algebra_allocate(Algebra *algebra, int64_t count, size_t size)
{
    return device_allocate(algebra->device, MEMORY_POOLED, (size_t)count * size);
}

void *algebra_allocate_zeros(Algebra *algebra, int64_t count, size_t size)
{
    void *memory = algebra_allocate(algebra, count, size);

    device_fill(algebra->device, memory, 0, (size_t)count * size);
    return memory;
}

int64_t algebra_scan(Algebra *algebra, int64_t *items, int64_t count)
{
    int64_t total = 0;

    device_fill(algebra->device, items + count, 0, sizeof *items);
    device_exclusive_scan(algebra->device, items, count + 1);
    device_read(algebra->device, &total, items + count, sizeof total);
    return total;
}

void algebra_sort(Algebra *algebra, int64_t count, uint64_t **keys, TilePair **pairs)
{
    const SortBuffers buffers = {
        .keys = {*keys, algebra_allocate(algebra, count, sizeof(uint64_t))},
        .values = {pairs != NULL ? *pairs
                                 : algebra_allocate_zeros(algebra, count, sizeof(TilePair)),
                   algebra_allocate(algebra, count, sizeof(TilePair))},
        .value_size = sizeof(TilePair)};
    const int sorted =
        device_sort_pairs(algebra->device, count, 2 * algebra->format.shift + 1, buffers);

    *keys = buffers.keys[sorted];
    device_free(algebra->device, buffers.keys[!sorted]);
    device_free(algebra->device, buffers.values[!sorted]);
    if (pairs != NULL) {
        *pairs = buffers.values[sorted];
    } else {
        device_free(algebra->device, buffers.values[sorted]);
    }
}

Runs algebra_find_runs(Algebra *algebra, const uint64_t *keys, int64_t count)
{
    Runs runs = {.keys = keys,
                 .count = count,
                 .none = no_key(algebra->format),
                 .number = algebra_allocate(algebra, count + 1, sizeof(int64_t))};

    FOR_EACH(algebra->device, mark_runs, count, &runs);
    const int64_t found = algebra_scan(algebra, runs.number, count);
    runs.run_key = algebra_allocate(algebra, found, sizeof(uint64_t));
    runs.run_start = algebra_allocate(algebra, found + 1, sizeof(int64_t));
    FOR_EACH(algebra->device, list_runs, count + 1, &runs);
    device_free(algebra->device, runs.number);
    return (Runs){.count = found, .run_key = runs.run_key, .run_start = runs.run_start};
}
