/* The steps as parallel loops, and the plain walk; enclosing, scanning and sorting. */
#include "cpu/language.h"

#include "base/memory.h"
#include "build_steps.h"
#include "export_steps.h"
#include "particle_steps.h"

#include <omp.h>
#include <stdlib.h>

typedef float Real;

STEP float inverse_root(float x)
{
    return 1 / sqrtf(x);
}

#include "terms.inc"

#include "plain_walk.h"

/* Below this many items, starting the threads costs more than they save. */
enum { THREADED_ITEMS = 1024 };

#define AS_LOOP(name, Call)                                                                     \
    static void loop_##name(Device *device, const Call *call, int64_t items)                    \
    {                                                                                           \
        if (device_status(device) == STATUS_OK) {                                               \
            _Pragma("omp parallel for if (items >= THREADED_ITEMS)") for (int64_t item = 0;     \
                                                                          item < items; item++) \
            {                                                                                   \
                name(call, item);                                                               \
            }                                                                                   \
        }                                                                                       \
    }
#define LOOP_OF(name, Call) loop_##name,

EACH_STEP(AS_LOOP)

static void enclose(Device *device, const Body *bodies, int64_t count, Box *box)
{
    (void)device;
    *box = box_of_nothing();
#pragma omp parallel if (count >= THREADED_ITEMS)
    {
        Box mine = box_of_nothing();
#pragma omp for nowait
        for (int64_t i = 0; i < count; i++) {
            mine = box_union(mine, box_around(bodies[i].position));
        }
#pragma omp critical
        *box = box_union(*box, mine);
    }
}

static void scan(Device *device, int64_t *items, int64_t count)
{
    for (int64_t k = 0, before = 0, end = device_status(device) == STATUS_OK ? count : 0; k < end;
         k++) {
        before += items[k];
        items[k] = before - items[k];
    }
}

enum { DIGIT_BITS = 9, DIGITS = 1 << DIGIT_BITS };

/* Each thread counts and moves its own stretch of the keys. */
static void sort_by_digit(int64_t count, int shift, const uint64_t *keys, const uint32_t *order,
                          uint64_t *sorted_keys, uint32_t *sorted_order)
{
    int64_t(*next)[DIGITS] = memory_small((size_t)omp_get_max_threads(), sizeof *next);

#pragma omp parallel if (count >= 16 * THREADED_ITEMS)
    {
        const int threads = omp_get_num_threads();
        const Range part = range_part(count, threads, omp_get_thread_num());
        int64_t *mine = next[omp_get_thread_num()];
        for (int64_t k = part.first; k < part.first + part.count; k++) {
            mine[keys[k] >> shift & (DIGITS - 1)]++;
        }
#pragma omp barrier
#pragma omp single
        for (int64_t bin = 0, before = 0; bin < (int64_t)threads * DIGITS; bin++) {
            int64_t *entry = &next[bin % threads][bin / threads];
            before += *entry;
            *entry = before - *entry;
        }
        for (int64_t k = part.first; k < part.first + part.count; k++) {
            const int64_t place = mine[keys[k] >> shift & (DIGITS - 1)]++;
            sorted_keys[place] = keys[k];
            sorted_order[place] = order[k];
        }
    }
    free(next);
}

static int sort(Device *device, int64_t count, int bits, uint64_t *const keys[2],
                uint32_t *const order[2])
{
    int from = 0;

    for (int shift = 0; shift < bits && device_status(device) == STATUS_OK;
         shift += DIGIT_BITS, from = !from) {
        sort_by_digit(count, shift, keys[from], order[from], keys[!from], order[!from]);
    }
    return from;
}

const TreeSteps tree_cpu_steps = {EACH_STEP(LOOP_OF) enclose, scan, sort};

void walk_cpu_plain(Device *device, const Walk *walk)
{
    (void)device;
#pragma omp parallel for schedule(dynamic, GROUP_SIZE)
    for (int sink = 0; sink < walk->count; sink++) {
        walk_alone(walk, sink);
    }
}
