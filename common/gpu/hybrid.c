#include "gpu/hybrid.h"

#include "base/memory.h"
#include "base/units.h"
#include "gpu/shares.h"

#include <math.h>
#include <stdlib.h>

/* A CPU's speed wavers, and every moment that it is late, the GPUs idle. So it aims to be early. */
static const double CPU_CAUTION = 1.35;

/* Several times what it costs to wait for all sides, where the host could have gone on queueing. */
static const double WORTHWHILE_SECONDS = 1e-4;

/* More sides must be this much faster than fewer, to tell a gain from noise. */
static const double LEAST_GAIN = 0.005;

enum { TRIALS = 3 };

typedef struct {
    Device *device;
    DeviceEvent *start, *stop;
    bool unread; /* the events hold a part whose time is not yet in the tally */
    SideTally tally;
} Side;

struct Hybrid {
    Sides wish;
    int sides;
    Side side[MOST_SIDES];
    int paced; /* the first sides, which have been measured and found to pay */
    Pace pace[MOST_SIDES];
};

Hybrid *hybrid_create(Sides sides)
{
    Hybrid *hybrid = memory_small(1, sizeof *hybrid);

    hybrid->wish = sides;
    hybrid->sides = sides.gpus + (sides.cpu != NULL);
    for (int k = 0; k < hybrid->sides; k++) {
        Device *device = k < sides.gpus ? sides.gpu[k] : sides.cpu;
        hybrid->side[k] =
            (Side){device, device_event_create(device, true), device_event_create(device, true)};
        if (k != HOME) {
            device_enable_peer_access(hybrid->side[HOME].device, device);
        }
    }
    return hybrid;
}

void hybrid_destroy(Hybrid *hybrid)
{
    for (int k = 0; hybrid != NULL && k < hybrid->sides; k++) {
        device_event_destroy(hybrid->side[k].device, hybrid->side[k].start);
        device_event_destroy(hybrid->side[k].device, hybrid->side[k].stop);
    }
    free(hybrid);
}

int hybrid_sides(const Hybrid *hybrid)
{
    return hybrid->sides;
}

Device *hybrid_device(const Hybrid *hybrid, int side)
{
    return hybrid->side[side].device;
}

bool hybrid_insists_on_cpu(const Hybrid *hybrid)
{
    return hybrid->wish.cpu != NULL && !hybrid->wish.balanced;
}

Status hybrid_status(const Hybrid *hybrid)
{
    for (int k = 0; k < hybrid->sides; k++) {
        TRY(device_status(hybrid->side[k].device));
    }
    return STATUS_OK;
}

/* ---- Memory */

static bool is_on_cpu(const Hybrid *hybrid, int side)
{
    return device_backend(hybrid->side[side].device) == BACKEND_CPU;
}

void *hybrid_allocate(Hybrid *hybrid, int side, size_t bytes)
{
    return side != HOME && is_on_cpu(hybrid, side)
               ? device_allocate(hybrid->side[HOME].device, MEMORY_PINNED, bytes)
               : device_allocate(hybrid->side[side].device, MEMORY_DEVICE, bytes);
}

/* The CPU borrows one of home's copying streams, beside home's own part. */
static void copy(Hybrid *hybrid, int side, Stream borrowed, void *to, const void *from,
                 size_t bytes)
{
    if (is_on_cpu(hybrid, side)) {
        device_copy(hybrid->side[HOME].device, borrowed, to, from, bytes);
        (void)device_wait_for_stream(hybrid->side[HOME].device, borrowed);
    } else {
        device_copy(hybrid->side[side].device, STREAM_COMPUTE, to, from, bytes);
    }
}

void hybrid_fetch(Hybrid *hybrid, int side, void *to, const void *from_home, size_t bytes)
{
    copy(hybrid, side, STREAM_DOWNLOAD, to, from_home, bytes);
}

void hybrid_deliver(Hybrid *hybrid, int side, void *to_home, const void *from, size_t bytes)
{
    copy(hybrid, side, STREAM_TRANSFER, to_home, from, bytes);
}

/* ---- Running */

static void read_events(Side *side)
{
    if (side->unread) {
        side->tally.seconds += device_event_seconds(side->device, side->start, side->stop);
        side->unread = false;
    }
}

static void start_part(Hybrid *hybrid, Loop loop, int index, Range part)
{
    Side *side = &hybrid->side[index];

    read_events(side);
    device_event_record(side->device, side->start, STREAM_COMPUTE);
    loop.body(loop.context, index, part);
    device_event_record(side->device, side->stop, STREAM_COMPUTE);
    side->unread = true;
}

static Status wait_for_all(const Hybrid *hybrid)
{
    for (int k = 0; k < hybrid->sides; k++) {
        TRY(device_wait_for_stream(hybrid->side[k].device, STREAM_COMPUTE));
    }
    return STATUS_OK;
}

/* The CPU is the last side, so every GPU is at work by the time that it starts. */
static Status run_parts(Hybrid *hybrid, Loop loop, const Range *parts)
{
    TRY(device_wait_for_stream(hybrid->side[HOME].device, STREAM_COMPUTE));
    for (int k = 0; k < hybrid->sides; k++) {
        if (parts[k].count > 0) {
            start_part(hybrid, loop, k, parts[k]);
        }
    }
    return wait_for_all(hybrid);
}

void hybrid_divide(const Hybrid *hybrid, int64_t count, Range parts[MOST_SIDES])
{
    const Sides *wish = &hybrid->wish;

    for (int k = 0; k < MOST_SIDES; k++) {
        parts[k] = (Range){count, 0};
    }
    if (hybrid->paced > 0) {
        shares_by_pace(count, hybrid->paced, hybrid->pace, WORTHWHILE_SECONDS, parts);
    } else {
        shares_fixed(count, wish->gpus + 1, wish->balanced ? 0 : wish->cpu_share, parts);
    }
}

Status hybrid_run(Hybrid *hybrid, Loop loop)
{
    Range parts[MOST_SIDES];

    hybrid_divide(hybrid, loop.count, parts);
    if (parts[HOME].count < loop.count) {
        return run_parts(hybrid, loop, parts);
    }
    if (loop.count > 0 && hybrid->sides == 1) {
        loop.body(loop.context, HOME, parts[HOME]);
    } else if (loop.count > 0) {
        start_part(hybrid, loop, HOME, parts[HOME]);
    }
    return device_status(hybrid->side[HOME].device);
}

void hybrid_declare(Hybrid *hybrid, int side, SideTally more)
{
    hybrid->side[side].tally.work += more.work;
    hybrid->side[side].tally.seconds += more.seconds;
}

SideTally hybrid_tally(Hybrid *hybrid, int side)
{
    read_events(&hybrid->side[side]);
    return hybrid->side[side].tally;
}

void hybrid_clear_tallies(Hybrid *hybrid)
{
    for (int k = 0; k < hybrid->sides; k++) {
        hybrid->side[k].unread = false;
        hybrid->side[k].tally = (SideTally){0, 0};
    }
}

/* ---- Balancing. A failure meanwhile stays with its device. */

/* The median. One long run says as much as several short ones. */
static double time_parts(Hybrid *hybrid, Loop loop, const Range *parts)
{
    double sum = 0, least = INFINITY, most = 0;

    for (int trial = 0; trial < TRIALS; trial++) {
        const double start = wall_seconds();
        (void)run_parts(hybrid, loop, parts);
        const double seconds = wall_seconds() - start;
        if (trial == 0 && seconds > 1) {
            return seconds;
        }
        sum += seconds;
        least = fmin(least, seconds);
        most = fmax(most, seconds);
    }
    return sum - least - most;
}

static double time_side(Hybrid *hybrid, Loop loop, int side, int64_t count)
{
    Range parts[MOST_SIDES] = {{0, 0}};

    parts[side] = (Range){loop.count - count, count};
    return time_parts(hybrid, loop, parts);
}

/* From one index, and from about as many as the side does in `enough` seconds. */
static Pace measure_pace(Hybrid *hybrid, Loop loop, int side, double enough)
{
    const double first = time_side(hybrid, loop, side, 1);
    double seconds = first;
    int64_t count = 1;

    while (count < loop.count && seconds < enough / 2) {
        count = smaller(loop.count, (int64_t)ceil((double)count * fmin(16, enough / seconds)));
        seconds = time_side(hybrid, loop, side, count);
    }
    const double caution = is_on_cpu(hybrid, side) ? CPU_CAUTION : 1;
    const double each = fmax(seconds - first, seconds / 2) / (double)larger(count - 1, 1);
    return (Pace){caution * first, caution * each};
}

/* Sides can slow each other, as two on one card do. So try all, the GPUs, and home alone. */
static void keep_sides_that_pay(Hybrid *hybrid, Loop loop, double home_seconds)
{
    double best_seconds = home_seconds;
    int best = 1;

    for (int sides = (int)larger(hybrid->wish.gpus, 2); sides <= hybrid->sides; sides++) {
        Range parts[MOST_SIDES];
        hybrid->paced = sides;
        hybrid_divide(hybrid, loop.count, parts);
        const double seconds =
            parts[HOME].count < loop.count ? time_parts(hybrid, loop, parts) : INFINITY;
        if (seconds < best_seconds * (1 - LEAST_GAIN)) {
            best_seconds = seconds;
            best = sides;
        }
    }
    hybrid->paced = best;
}

Status hybrid_balance(Hybrid *hybrid, Loop loop)
{
    if (hybrid->wish.balanced && hybrid->sides > 1 && loop.count > 0) {
        const double home_seconds = time_side(hybrid, loop, HOME, loop.count);
        hybrid->pace[HOME] = (Pace){0, home_seconds / (double)loop.count};
        for (int side = HOME + 1; side < hybrid->sides; side++) {
            hybrid->pace[side] = measure_pace(hybrid, loop, side, home_seconds / hybrid->wish.gpus);
        }
        keep_sides_that_pay(hybrid, loop, home_seconds);
    }
    return hybrid_status(hybrid);
}
