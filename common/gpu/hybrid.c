#include "gpu/hybrid.h"

#include "base/memory.h"
#include "base/units.h"
#include "gpu/shares.h"

#include <math.h>
#include <stdlib.h>

/* A CPU's speed wavers, and every moment that it is late, the GPUs idle. So it aims to be early. */
static const double CPU_CAUTION = 1.35;

/* Several times what it costs to wait for all devices, where the host could have gone on queueing.
 */
static const double WORTHWHILE_SECONDS = 1e-4;

/* More devices must be this much faster than fewer, to tell a gain from noise. */
static const double MIN_GAIN = 0.005;

enum { TRIALS = 3 };

typedef struct {
    Device *device;
    DeviceEvent *start, *stop;
    bool unread; /* the events hold a part whose time is not yet in the tally */
    DeviceTally tally;
} Member;

struct Hybrid {
    HybridConfig config;
    int devices;
    Member member[MAX_DEVICES];
    int balanced_devices; /* the first devices, which have been measured and found to pay */
    CostModel cost[MAX_DEVICES];
};

Hybrid *hybrid_create(HybridConfig config)
{
    Hybrid *hybrid = memory_small(1, sizeof *hybrid);

    hybrid->config = config;
    hybrid->devices = config.gpus + (config.cpu != NULL);
    for (int k = 0; k < hybrid->devices; k++) {
        Device *device = k < config.gpus ? config.gpu[k] : config.cpu;
        hybrid->member[k] = (Member){.device = device,
                                     .start = device_event_create(device, true),
                                     .stop = device_event_create(device, true)};
        if (k != PRIMARY) {
            device_enable_peer_access(hybrid->member[PRIMARY].device, device);
        }
    }
    return hybrid;
}

void hybrid_destroy(Hybrid *hybrid)
{
    for (int k = 0; hybrid != NULL && k < hybrid->devices; k++) {
        device_event_destroy(hybrid->member[k].device, hybrid->member[k].start);
        device_event_destroy(hybrid->member[k].device, hybrid->member[k].stop);
    }
    free(hybrid);
}

int hybrid_device_count(const Hybrid *hybrid)
{
    return hybrid->devices;
}

Device *hybrid_device(const Hybrid *hybrid, int index)
{
    return hybrid->member[index].device;
}

bool hybrid_insists_on_cpu(const Hybrid *hybrid)
{
    return hybrid->config.cpu != NULL && !hybrid->config.balanced;
}

Status hybrid_status(const Hybrid *hybrid)
{
    for (int k = 0; k < hybrid->devices; k++) {
        TRY(device_status(hybrid->member[k].device));
    }
    return STATUS_OK;
}

/* ---- Memory */

static bool is_on_cpu(const Hybrid *hybrid, int index)
{
    return device_backend(hybrid->member[index].device) == BACKEND_CPU;
}

void *hybrid_allocate(Hybrid *hybrid, int index, size_t bytes)
{
    return index != PRIMARY && is_on_cpu(hybrid, index)
               ? device_allocate(hybrid->member[PRIMARY].device, MEMORY_PINNED, bytes)
               : device_allocate(hybrid->member[index].device, MEMORY_DEVICE, bytes);
}

/* The CPU borrows a copy stream of the primary GPU, which computes its own part meanwhile. */
static void copy(Hybrid *hybrid, int index, Stream borrowed, void *to, const void *from,
                 size_t bytes)
{
    if (is_on_cpu(hybrid, index)) {
        device_copy(hybrid->member[PRIMARY].device, borrowed, to, from, bytes);
        device_synchronize(hybrid->member[PRIMARY].device, borrowed);
    } else {
        device_copy(hybrid->member[index].device, STREAM_COMPUTE, to, from, bytes);
    }
}

void hybrid_fetch(Hybrid *hybrid, int index, void *to, const void *from_primary, size_t bytes)
{
    copy(hybrid, index, STREAM_DOWNLOAD, to, from_primary, bytes);
}

void hybrid_deliver(Hybrid *hybrid, int index, void *to_primary, const void *from, size_t bytes)
{
    copy(hybrid, index, STREAM_TRANSFER, to_primary, from, bytes);
}

/* ---- Running */

static void read_events(Member *member)
{
    if (member->unread) {
        member->tally.seconds += device_event_seconds(member->device, member->start, member->stop);
        member->unread = false;
    }
}

static void start_part(Hybrid *hybrid, Loop loop, int index, Range part)
{
    Member *member = &hybrid->member[index];

    read_events(member);
    device_event_record(member->device, member->start, STREAM_COMPUTE);
    loop.body(loop.context, index, part);
    device_event_record(member->device, member->stop, STREAM_COMPUTE);
    member->unread = true;
}

static Status wait_for_all(const Hybrid *hybrid)
{
    for (int k = 0; k < hybrid->devices; k++) {
        TRY(device_wait_for_stream(hybrid->member[k].device, STREAM_COMPUTE));
    }
    return STATUS_OK;
}

/* The CPU is the last device, so every GPU is at work by the time that it starts. */
static Status run_parts(Hybrid *hybrid, Loop loop, const Range *parts)
{
    TRY(device_wait_for_stream(hybrid->member[PRIMARY].device, STREAM_COMPUTE));
    for (int k = 0; k < hybrid->devices; k++) {
        if (parts[k].count > 0) {
            start_part(hybrid, loop, k, parts[k]);
        }
    }
    return wait_for_all(hybrid);
}

void hybrid_divide(const Hybrid *hybrid, int64_t count, Range parts[MAX_DEVICES])
{
    const HybridConfig *config = &hybrid->config;

    for (int k = 0; k < MAX_DEVICES; k++) {
        parts[k] = (Range){count, 0};
    }
    if (hybrid->balanced_devices > 0) {
        shares_by_cost(count, hybrid->balanced_devices, hybrid->cost, WORTHWHILE_SECONDS, parts);
    } else {
        shares_fixed(count, config->gpus + 1, config->balanced ? 0 : config->cpu_share, parts);
    }
}

Status hybrid_run(Hybrid *hybrid, Loop loop)
{
    Range parts[MAX_DEVICES];

    hybrid_divide(hybrid, loop.count, parts);
    if (parts[PRIMARY].count < loop.count) {
        return run_parts(hybrid, loop, parts);
    }
    if (loop.count > 0 && hybrid->devices == 1) {
        loop.body(loop.context, PRIMARY, parts[PRIMARY]);
    } else if (loop.count > 0) {
        start_part(hybrid, loop, PRIMARY, parts[PRIMARY]);
    }
    return device_status(hybrid->member[PRIMARY].device);
}

void hybrid_declare(Hybrid *hybrid, int index, DeviceTally more)
{
    hybrid->member[index].tally.work += more.work;
    hybrid->member[index].tally.seconds += more.seconds;
}

DeviceTally hybrid_tally(Hybrid *hybrid, int index)
{
    read_events(&hybrid->member[index]);
    return hybrid->member[index].tally;
}

void hybrid_clear_tallies(Hybrid *hybrid)
{
    for (int k = 0; k < hybrid->devices; k++) {
        hybrid->member[k].unread = false;
        hybrid->member[k].tally = (DeviceTally){.work = 0, .seconds = 0};
    }
}

/* ---- Balancing. A failure meanwhile stays with its device. */

/* Returns the median of the trials. One long run says as much as several short ones. */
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

static double time_device(Hybrid *hybrid, Loop loop, int index, int64_t count)
{
    Range parts[MAX_DEVICES] = {{0, 0}};

    parts[index] = (Range){loop.count - count, count};
    return time_parts(hybrid, loop, parts);
}

/* Fits the model to one iteration, and to about as many as the device does in `enough` seconds. */
static CostModel measure_cost(Hybrid *hybrid, Loop loop, int index, double enough)
{
    const double first = time_device(hybrid, loop, index, 1);
    double seconds = first;
    int64_t count = 1;

    while (count < loop.count && seconds < enough / 2) {
        count = smaller(loop.count, (int64_t)ceil((double)count * fmin(16, enough / seconds)));
        seconds = time_device(hybrid, loop, index, count);
    }
    const double caution = is_on_cpu(hybrid, index) ? CPU_CAUTION : 1;
    const double each = fmax(seconds - first, seconds / 2) / (double)larger(count - 1, 1);
    return (CostModel){.start = caution * first, .each = caution * each};
}

/* Devices can slow each other, as two on one card do. So this tries all of them, the GPUs alone,
 * and the primary device alone. */
static void keep_devices_that_pay(Hybrid *hybrid, Loop loop, double primary_seconds)
{
    double best_seconds = primary_seconds;
    int best = 1;

    for (int devices = (int)larger(hybrid->config.gpus, 2); devices <= hybrid->devices; devices++) {
        Range parts[MAX_DEVICES];
        hybrid->balanced_devices = devices;
        hybrid_divide(hybrid, loop.count, parts);
        const double seconds =
            parts[PRIMARY].count < loop.count ? time_parts(hybrid, loop, parts) : INFINITY;
        if (seconds < best_seconds * (1 - MIN_GAIN)) {
            best_seconds = seconds;
            best = devices;
        }
    }
    hybrid->balanced_devices = best;
}

Status hybrid_balance(Hybrid *hybrid, Loop loop)
{
    if (hybrid->config.balanced && hybrid->devices > 1 && loop.count > 0) {
        const double primary_seconds = time_device(hybrid, loop, PRIMARY, loop.count);
        hybrid->cost[PRIMARY] =
            (CostModel){.start = 0, .each = primary_seconds / (double)loop.count};
        for (int index = PRIMARY + 1; index < hybrid->devices; index++) {
            hybrid->cost[index] =
                measure_cost(hybrid, loop, index, primary_seconds / hybrid->config.gpus);
        }
        keep_devices_that_pay(hybrid, loop, primary_seconds);
    }
    return hybrid_status(hybrid);
}
