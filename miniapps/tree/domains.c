/* Each rank has one stretch of the curve. The borders give all an equal share of the work that the
 * particles took in their last walk. */
#include "gravity.h"

#include "base/memory.h"

#include <stdlib.h>

/* A round finds this many more bits of every border's key. */
enum { ROUND_BITS = 7, CHOICES = 1 << ROUND_BITS, ROUNDS_A_HALF = 3 * KEY_LEVELS / ROUND_BITS };
static const double IMBALANCE = 1e-3;

typedef struct {
    Searching call;
    int borders;
    Sounding *chosen; /* the highest key so far that is not past its border */
    Sounding *soundings;
    double *costs; /* before each sounding, on all ranks */
    double share;
} Search;

/* Returns whether every border is now near enough. */
static Status search_round(Gravity *gravity, Search *search, int round, bool *found)
{
    const int count = search->borders * CHOICES;
    const int shift = (ROUNDS_A_HALF - 1 - round % ROUNDS_A_HALF) * ROUND_BITS;

    for (int k = 0; k < count; k++) {
        search->soundings[k].key = search->chosen[k / CHOICES].key;
        search->soundings[k].key.half[round / ROUNDS_A_HALF] |= (uint64_t)(k % CHOICES) << shift;
    }
    device_copy(device_of(gravity), STREAM_COMPUTE, search->call.soundings, search->soundings,
                (size_t)count * sizeof(Sounding));
    gravity->kernels->steps->sound_key(device_of(gravity), &search->call, count);
    TRY(device_copy_now(device_of(gravity), search->soundings, search->call.soundings,
                        (size_t)count * sizeof(Sounding)));
    for (int k = 0; k < count; k++) {
        search->costs[k] = (double)search->soundings[k].cost;
    }
    team_sum_each(gravity->exchange->team, search->costs, count);

    *found = true;
    for (int border = 0; border < search->borders; border++) {
        const double wanted = search->share * (border + 1);
        int k = border * CHOICES;
        while (k + 1 < (border + 1) * CHOICES && search->costs[k + 1] <= wanted) {
            k++;
        }
        search->chosen[border] = search->soundings[k];
        *found = *found && wanted - search->costs[k] <= IMBALANCE * search->share;
    }
    return STATUS_OK;
}

/* How many of this rank's particles are for each rank. */
static Status find_borders(Gravity *gravity, int64_t *leaving)
{
    const Team *team = gravity->exchange->team;
    const size_t soundings = (size_t)(team->size - 1) * CHOICES;
    Search search = {
        {gravity_sorted(gravity), gravity->motions.data, gravity->keys[1].data,
         gravity_reserve(gravity, &gravity->soundings, (int64_t)soundings, sizeof(Sounding))},
        team->size - 1,
        memory_small((size_t)team->size, sizeof(Sounding)),
        memory_small(soundings, sizeof(Sounding)),
        memory_small(soundings, sizeof(double))};
    int64_t own_cost = 0;
    bool found = false;

    gravity->kernels->steps->list_cost(device_of(gravity), &search.call, gravity->count + 1);
    gravity->kernels->steps->scan(device_of(gravity), search.call.costs, gravity->count + 1);
    Status status = device_copy_now(device_of(gravity), &own_cost,
                                    search.call.costs + gravity->count, sizeof own_cost);
    search.share = status == STATUS_OK ? team_sum(team, (double)own_cost) / team->size : 0;
    for (int round = 0; round < 2 * ROUNDS_A_HALF && !found && status == STATUS_OK; round++) {
        status = search_round(gravity, &search, round, &found);
    }
    search.chosen[team->size - 1].before = gravity->count;
    for (int64_t rank = 0, given = 0; rank < team->size; rank++) {
        leaving[rank] = larger(search.chosen[rank].before - given, 0);
        given += leaving[rank];
    }
    free(search.chosen);
    free(search.soundings);
    free(search.costs);
    return status;
}

/* Those for lower ranks lie before the ones that stay, and those for higher ranks after them. So
 * two rounds of mail move them all, with no packing. */
static Status move_records(Gravity *gravity, Buffer *records, const int64_t *leaving,
                           const int64_t *arriving, int64_t count)
{
    const Team *team = gravity->exchange->team;
    char *from = records->data,
         *to = gravity_reserve(gravity, &gravity->spare, count, sizeof(Record));
    int64_t *bytes = memory_small(2 * (size_t)team->size, sizeof *bytes);
    Status status = device_status(device_of(gravity));

    for (int upwards = 0; upwards < 2 && status == STATUS_OK; upwards++) {
        int64_t sent = 0, received = 0;
        for (int rank = 0; rank < team->size; rank++) {
            const bool above = rank > team->rank, below = rank < team->rank;
            sent += bytes[rank] =
                (upwards ? above : below) ? leaving[rank] * (int64_t)sizeof(Record) : 0;
            received += bytes[team->size + rank] =
                (upwards ? below : above) ? arriving[rank] * (int64_t)sizeof(Record) : 0;
        }
        status = mail_post(&gravity->mail, from, bytes, to, bytes + team->size);
        status = status == STATUS_OK ? mail_send(&gravity->mail) : status;
        if (status == STATUS_OK) {
            const size_t staying = upwards ? 0 : (size_t)leaving[team->rank] * sizeof(Record);
            device_copy(device_of(gravity), STREAM_COMPUTE, to + received, from + sent, staying);
            mail_finish(&gravity->mail);
            from += (size_t)sent + staying;
            to += (size_t)received + staying;
        }
    }
    free(bytes);
    swap_buffers(records, &gravity->spare);
    return status;
}

static Status share_out(Gravity *gravity, int64_t *leaving, int64_t *arriving)
{
    const Team *team = gravity->exchange->team;
    int64_t count = 0;

    TRY(find_borders(gravity, leaving));
    MPI_Alltoall(leaving, 1, MPI_INT64_T, arriving, 1, MPI_INT64_T, team->all);
    for (int rank = 0; rank < team->size; rank++) {
        count += arriving[rank];
    }
    if (count > MOST_A_RANK) {
        return FAIL(STATUS_CANNOT_RUN,
                    "this rank's domain has %lld particles, and the limit is %d; use more ranks",
                    (long long)count, MOST_A_RANK);
    }
    TRY(move_records(gravity, &gravity->bodies, leaving, arriving, count));
    TRY(move_records(gravity, &gravity->motions, leaving, arriving, count));
    gravity->count = (int)count;
    return STATUS_OK;
}

Status domains_exchange(Gravity *gravity)
{
    const size_t ranks = (size_t)gravity->exchange->team->size;
    int64_t *counts = memory_small(2 * ranks, sizeof *counts);
    const Status status = share_out(gravity, counts, counts + ranks);

    free(counts);
    return status;
}
