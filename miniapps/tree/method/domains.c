/* The Hilbert-curve domain decomposition, which balances the load.
 *
 * Each rank owns one range of keys. The splitters between the ranges are chosen so that all
 * ranks have an equal share of the work that the particles took in their last walk. They are
 * found by histogramming: each round tries 128 keys for every splitter, and an allreduce gives
 * the cost below each of them. An alltoallv then moves the particles. */
#include "tree/method/gravity.h"

#include "base/memory.h"
#include "gpu/algorithms.h"
#include "tree/kernels/particles.h"

#include <stdlib.h>

/* A round finds this many more bits of every splitter's key. */
enum { ROUND_BITS = 7, CHOICES = 1 << ROUND_BITS, ROUNDS_A_HALF = 3 * KEY_LEVELS / ROUND_BITS };
static const double IMBALANCE = 1e-3;

typedef struct {
    SplitterArgs args;
    int splitters;
    SplitterProbe *chosen; /* the highest key so far that is not past its splitter */
    SplitterProbe *probes;
    double *costs; /* below each probe, summed over the ranks */
    double share;
} Search;

/* Sets `found` if every splitter is now near enough. */
static Status search_round(Gravity *gravity, Search *search, int round, bool *found)
{
    const int count = search->splitters * CHOICES;
    const int shift = (ROUNDS_A_HALF - 1 - round % ROUNDS_A_HALF) * ROUND_BITS;

    for (int k = 0; k < count; k++) {
        search->probes[k].key = search->chosen[k / CHOICES].key;
        search->probes[k].key.half[round / ROUNDS_A_HALF] |= (uint64_t)(k % CHOICES) << shift;
    }
    device_copy(device_of(gravity), STREAM_COMPUTE, search->args.probes, search->probes,
                (size_t)count * sizeof(SplitterProbe));
    FOR_EACH(device_of(gravity), locate_probe, count, &search->args);
    TRY(device_copy_now(device_of(gravity), search->probes, search->args.probes,
                        (size_t)count * sizeof(SplitterProbe)));
    for (int k = 0; k < count; k++) {
        search->costs[k] = (double)search->probes[k].cost;
    }
    team_allreduce(gravity->comm->team, REDUCE_SUM, search->costs, count);

    *found = true;
    for (int splitter = 0; splitter < search->splitters; splitter++) {
        const double wanted = search->share * (splitter + 1);
        int k = splitter * CHOICES;
        while (k + 1 < (splitter + 1) * CHOICES && search->costs[k + 1] <= wanted) {
            k++;
        }
        search->chosen[splitter] = search->probes[k];
        *found = *found && wanted - search->costs[k] <= IMBALANCE * search->share;
    }
    return STATUS_OK;
}

/* Counts this rank's particles that belong to each rank. */
static Status find_splitters(Gravity *gravity, int64_t *leaving)
{
    const Team *team = gravity->comm->team;
    const size_t probes = (size_t)(team->size - 1) * CHOICES;
    Search search = {.args = {.particles = gravity_sorted(gravity),
                              .motions = gravity->motions.data,
                              .costs = gravity->keys[1].data,
                              .probes = gravity_reserve(gravity, &gravity->probes, (int64_t)probes,
                                                        sizeof(SplitterProbe))},
                     .splitters = team->size - 1,
                     .chosen = memory_small((size_t)team->size, sizeof(SplitterProbe)),
                     .probes = memory_small(probes, sizeof(SplitterProbe)),
                     .costs = memory_small(probes, sizeof(double))};
    int64_t own_cost = 0;
    bool found = false;

    FOR_EACH(device_of(gravity), list_cost, gravity->count + 1, &search.args);
    device_exclusive_scan(device_of(gravity), search.args.costs, gravity->count + 1);
    Status status = device_copy_now(device_of(gravity), &own_cost,
                                    search.args.costs + gravity->count, sizeof own_cost);
    search.share =
        status == STATUS_OK ? team_allreduce_sum(team, (double)own_cost) / team->size : 0;
    for (int round = 0; round < 2 * ROUNDS_A_HALF && !found && status == STATUS_OK; round++) {
        status = search_round(gravity, &search, round, &found);
    }
    search.chosen[team->size - 1].before = gravity->count;
    for (int64_t rank = 0, given = 0; rank < team->size; rank++) {
        leaving[rank] = larger(search.chosen[rank].before - given, 0);
        given += leaving[rank];
    }
    free(search.chosen);
    free(search.probes);
    free(search.costs);
    return status;
}

/* The particles are sorted, so those for each rank are already side by side. */
static void move_records(Gravity *gravity, Buffer *records, const int64_t *leaving_bytes,
                         const int64_t *arriving_bytes, int64_t count)
{
    void *arrived = gravity_reserve(gravity, &gravity->spare, count, sizeof(Record));

    comm_wait(
        comm_ialltoallv(gravity->comm, records->data, leaving_bytes, arrived, arriving_bytes));
    swap_buffers(records, &gravity->spare);
}

static Status redistribute(Gravity *gravity, int64_t *leaving, int64_t *arriving)
{
    const Team *team = gravity->comm->team;
    int64_t count = 0;

    TRY(find_splitters(gravity, leaving));
    team_alltoall(team, leaving, arriving, sizeof *leaving);
    for (int rank = 0; rank < team->size; rank++) {
        count += arriving[rank];
        leaving[rank] *= (int64_t)sizeof(Record);
        arriving[rank] *= (int64_t)sizeof(Record);
    }
    if (count > MAX_RANK_PARTICLES) {
        return FAIL(STATUS_CANNOT_RUN,
                    "this rank's domain has %lld particles, and the limit is %d; use more ranks",
                    (long long)count, MAX_RANK_PARTICLES);
    }
    move_records(gravity, &gravity->bodies, leaving, arriving, count);
    move_records(gravity, &gravity->motions, leaving, arriving, count);
    gravity->count = (int)count;
    return device_status(device_of(gravity));
}

Status domains_exchange(Gravity *gravity)
{
    const size_t ranks = (size_t)gravity->comm->team->size;
    int64_t *counts = memory_small(2 * ranks, sizeof *counts);
    const Status status = redistribute(gravity, counts, counts + ranks);

    free(counts);
    return status;
}
