#include "matrix/algebra.h"

#include <string.h>

void algebra_start(Algebra *algebra, Job *job, Dimension *dimensions, int count)
{
    int shortest = LONGEST_BLOCK;
    int64_t most_blocks = 0;

    algebra->job = job;
    algebra->device = job->device;
    algebra->kernels = job->variant->kernels;
    algebra->steps = algebra->kernels->steps;
    for (int k = 0; k < count; k++) {
        algebra->longest = (int)larger(algebra->longest, dimension_longest(&dimensions[k]));
        shortest = (int)smaller(shortest, dimensions[k].class_size[0]);
        most_blocks = larger(most_blocks, dimensions[k].count);
    }
    algebra->uniform = in_units(shortest) == in_units(algebra->longest);
    algebra->launch = algebra->kernels->launches(job->device, algebra->longest);
    algebra->format =
        (Format){side_for(algebra->longest), 1, device_backend(job->device) == BACKEND_GPU};
    /* One tile more than there are, so that a row's end has a key. */
    while (divide_up(most_blocks, algebra->format.side) >> algebra->format.shift > 0) {
        algebra->format.shift++;
    }
    for (int k = 0; k < count; k++) {
        dimension_distribute(&dimensions[k], job->device, algebra->format, &algebra->grid);
    }
}

void algebra_stop(Algebra *algebra)
{
    for (int k = 0; k < 2; k++) {
        channel_destroy(algebra->out[k].channel);
        channel_destroy(algebra->in[k].channel);
    }
    statistics_destroy(&algebra->statistics);
}

bool algebra_check(Algebra *algebra, Status status)
{
    return job_abort_if_alone(algebra->job, status) == STATUS_OK;
}

void *algebra_take(Algebra *algebra, int64_t count, size_t size)
{
    void *memory = device_allocate(algebra->device, MEMORY_POOLED, (size_t)count * size);

    algebra_check(algebra, device_status(algebra->device));
    return memory;
}

void *algebra_take_zeros(Algebra *algebra, int64_t count, size_t size)
{
    void *memory = algebra_take(algebra, count, size);

    device_fill(algebra->device, memory, 0, (size_t)count * size);
    return memory;
}

void algebra_read(Algebra *algebra, void *host, const void *from, int64_t count, size_t size)
{
    if (!algebra_check(algebra,
                       device_copy_now(algebra->device, host, from, (size_t)count * size))) {
        memset(host, 0, (size_t)count * size);
    }
}

int64_t algebra_scan(Algebra *algebra, int64_t *items, int64_t count)
{
    int64_t total = 0;

    device_fill(algebra->device, items + count, 0, sizeof *items);
    algebra->steps->scan(algebra->device, items, count + 1);
    algebra_read(algebra, &total, items + count, 1, sizeof total);
    return total;
}

void algebra_sort(Algebra *algebra, int64_t count, uint64_t **keys, TilePair **pairs)
{
    uint64_t *const key_buffers[2] = {*keys, algebra_take(algebra, count, sizeof(uint64_t))};
    TilePair *const pair_buffers[2] = {
        pairs != NULL ? *pairs : algebra_take_zeros(algebra, count, sizeof(TilePair)),
        algebra_take(algebra, count, sizeof(TilePair))};
    const int sorted = algebra->steps->sort(algebra->device, count, 2 * algebra->format.shift + 1,
                                            key_buffers, pair_buffers);

    *keys = key_buffers[sorted];
    device_free(algebra->device, key_buffers[!sorted]);
    device_free(algebra->device, pair_buffers[!sorted]);
    if (pairs != NULL) {
        *pairs = pair_buffers[sorted];
    } else {
        device_free(algebra->device, pair_buffers[sorted]);
    }
}

Runs algebra_find_runs(Algebra *algebra, const uint64_t *keys, int64_t count)
{
    Runs runs = {keys, count, no_key(algebra->format),
                 algebra_take(algebra, count + 1, sizeof(int64_t))};

    algebra->steps->mark_runs(algebra->device, &runs, count);
    const int64_t found = algebra_scan(algebra, runs.number, count);
    runs.run_key = algebra_take(algebra, found, sizeof(uint64_t));
    runs.run_start = algebra_take(algebra, found + 1, sizeof(int64_t));
    algebra->steps->list_runs(algebra->device, &runs, count + 1);
    device_free(algebra->device, runs.number);
    return (Runs){.count = found, .run_key = runs.run_key, .run_start = runs.run_start};
}

Channel *algebra_channel(Algebra *algebra, Link *link, size_t bytes)
{
    if (link->channel == NULL || bytes > link->bytes) {
        device_wait(algebra->device);
        channel_destroy(link->channel);
        link->bytes = bytes + bytes / 4;
        link->channel = channel_create(&algebra->job->machine->exchange, link->bytes);
        algebra_check(algebra, device_status(algebra->device));
    }
    return link->channel;
}
