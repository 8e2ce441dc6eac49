#include "timing/phases.h"

#include "base/json.h"
#include "base/memory.h"
#include "timing/statistics.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { TOP = -1, PENDING_CAPACITY = 512 };

typedef struct {
    const char *name;
    int parent;
    double *seconds; /* for each sample */
    int64_t calls;   /* this and the work are summed over the samples */
    Work work;
    bool on_host; /* of the call now open */
    double host_start;
    DeviceEvent *start;
} Phase;

/* A finished call whose events the device may not have reached yet. */
typedef struct {
    int phase;
    DeviceEvent *start;
    DeviceEvent *stop;
} Pending;

struct Phases {
    Device *device;
    int samples;
    int sample; /* how many have been taken */
    bool timing;
    Phase *list;
    int count;
    int open;
    Pending pending[PENDING_CAPACITY];
    int pending_count;
};

Phases *phases_create(Device *device, int samples)
{
    Phases *phases = memory_small(1, sizeof *phases);

    phases->device = device;
    phases->samples = samples;
    phases->open = TOP;
    for (int k = 0; k < PENDING_CAPACITY; k++) {
        phases->pending[k].start = device_event_create(device, true);
        phases->pending[k].stop = device_event_create(device, true);
    }
    return phases;
}

void phases_clear(Phases *phases)
{
    for (int k = 0; k < phases->count; k++) {
        device_event_destroy(phases->device, phases->list[k].start);
        free(phases->list[k].seconds);
    }
    phases->count = phases->sample = 0;
}

void phases_destroy(Phases *phases)
{
    if (phases == NULL) {
        return;
    }
    for (int k = 0; k < PENDING_CAPACITY; k++) {
        device_event_destroy(phases->device, phases->pending[k].start);
        device_event_destroy(phases->device, phases->pending[k].stop);
    }
    phases_clear(phases);
    free(phases->list);
    free(phases);
}

static int find(const Phases *phases, int parent, const char *name)
{
    int k = 0;

    while (k < phases->count &&
           (phases->list[k].parent != parent || strcmp(phases->list[k].name, name) != 0)) {
        k++;
    }
    return k;
}

static int find_or_add(Phases *phases, const char *name)
{
    const int k = find(phases, phases->open, name);

    if (k == phases->count) {
        phases->list = memory_resize(phases->list, (size_t)++phases->count, sizeof(Phase));
        phases->list[k] = (Phase){
            .name = name,
            .parent = phases->open,
            .seconds = memory_small((size_t)phases->samples, sizeof(double)),
            .work = NO_WORK,
            .start = device_event_create(phases->device, true),
        };
    }
    return k;
}

static void settle_oldest(Phases *phases, int count)
{
    Pending settled[PENDING_CAPACITY];
    const size_t left = (size_t)(phases->pending_count - count);

    for (int k = 0; k < count; k++) {
        settled[k] = phases->pending[k];
        phases->list[settled[k].phase].seconds[phases->sample] +=
            device_event_seconds(phases->device, settled[k].start, settled[k].stop);
    }
    /* Their events go to the back, to be used again. */
    memmove(phases->pending, phases->pending + count, left * sizeof(Pending));
    memcpy(phases->pending + left, settled, (size_t)count * sizeof(Pending));
    phases->pending_count -= count;
}

void phases_start_sample(Phases *phases)
{
    phases->timing = true;
}

void phases_stop_sample(Phases *phases)
{
    settle_oldest(phases, phases->pending_count);
    phases->timing = false;
    phases->sample++;
}

static void begin(Phases *phases, const char *name, bool on_host)
{
    device_range_push(phases->device, name);
    if (!phases->timing) {
        return;
    }
    phases->open = find_or_add(phases, name);

    Phase *phase = &phases->list[phases->open];
    phase->on_host = on_host;
    if (on_host) {
        phase->host_start = wall_seconds();
    } else {
        device_event_record(phases->device, phase->start, STREAM_COMPUTE);
    }
}

void phase_begin(Phases *phases, const char *name)
{
    begin(phases, name, false);
}

void phase_begin_on_host(Phases *phases, const char *name)
{
    begin(phases, name, true);
}

static void count_calls(Phase *phase, int64_t calls, Work work)
{
    phase->calls += calls;
    phase->work = (Work){.flops = phase->work.flops + work.flops,
                         .bytes = phase->work.bytes + work.bytes,
                         .limit = work.limit};
}

static void queue_open_call(Phases *phases)
{
    Phase *phase = &phases->list[phases->open];
    Pending *pending = &phases->pending[phases->pending_count++];
    DeviceEvent *spare = pending->start;

    device_event_record(phases->device, pending->stop, STREAM_COMPUTE);
    pending->phase = phases->open;
    pending->start = phase->start;
    phase->start = spare;
    /* The older half is long done, so reading it does not drain the device's queue. */
    if (phases->pending_count == PENDING_CAPACITY) {
        settle_oldest(phases, PENDING_CAPACITY / 2);
    }
}

void phase_end(Phases *phases, Work work)
{
    device_range_pop(phases->device);
    if (!phases->timing) {
        return;
    }
    Phase *phase = &phases->list[phases->open];
    if (phase->on_host) {
        phase->seconds[phases->sample] += wall_seconds() - phase->host_start;
    } else {
        queue_open_call(phases);
    }
    count_calls(phase, 1, work);
    phases->open = phase->parent;
}

void phase_add(Phases *phases, const char *name, double seconds, int64_t calls, Work work)
{
    if (phases->timing) {
        const int k = find_or_add(phases, name);
        phases->list[k].seconds[phases->sample] += seconds;
        count_calls(&phases->list[k], calls, work);
    }
}

double phases_median_seconds(const Phases *phases, const char *name)
{
    const int k = find(phases, TOP, name);
    return k < phases->count ? statistics_estimate(phases->list[k].seconds, phases->sample).median
                             : NAN;
}

static void append_children(const Phases *phases, int parent, const char *prefix, json_t *list)
{
    const double samples = phases->sample;

    for (int k = 0; k < phases->count; k++) {
        const Phase *phase = &phases->list[k];
        if (phase->parent != parent) {
            continue;
        }
        char *path = memory_printf("%s%s%s", prefix, parent == TOP ? "" : "/", phase->name);
        json_object_set_new(
            list, path,
            MAKE_OBJECT({"seconds", numbers_to_json(phase->seconds, phases->sample)},
                        {"calls", number_to_json((double)phase->calls / samples)},
                        {"flops", number_to_json(phase->work.flops / samples)},
                        {"bytes", number_to_json(phase->work.bytes / samples)},
                        {"limit", json_integer((int)phase->work.limit)}));
        append_children(phases, k, path, list);
        free(path);
    }
}

json_t *phases_to_json(const Phases *phases)
{
    json_t *list = json_object();

    append_children(phases, TOP, "", list);
    return list;
}
