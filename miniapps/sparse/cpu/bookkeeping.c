/* The steps as parallel loops; and scanning, summing and sorting. */
#include "cpu/bookkeeping.h"

/* Below this many items, starting the threads costs more than they save. */
enum { THREADED_ITEMS = 512 };

#define LOOP(name, Call, ...)                                                      \
    static void run_##name(Device *device, const Call *call, int64_t items)        \
    {                                                                              \
        items = device_status(device) == STATUS_OK ? items : 0;                    \
        PRAGMA(omp parallel for schedule(guided, 64) if (items >= THREADED_ITEMS)) \
        for (int64_t item = 0; item < items; item++) {                             \
            name(call, __VA_ARGS__);                                               \
        }                                                                          \
    }
#define NARROW_LOOP(name, Call) LOOP(name, Call, item)
#define WIDE_LOOP(name, Call) LOOP(name, Call, item, 0)
#define ENTRY(name, Call) run_##name,

EACH_STEP(NARROW_LOOP)
EACH_WIDE_STEP(WIDE_LOOP)

static void scan(Device *device, int64_t *items, int64_t count)
{
    int64_t sum = 0;

    count = device_status(device) == STATUS_OK ? count : 0;
    for (int64_t k = 0; k < count; k++) {
        const int64_t item = items[k];
        items[k] = sum;
        sum += item;
    }
}

static void sum(Device *device, const double *items, int64_t count, double *total)
{
    long double running = 0;

    if (device_status(device) == STATUS_OK) {
        for (int64_t k = 0; k < count; k++) {
            running += items[k];
        }
        *total = (double)running;
    }
}

/* By digits, from the lowest: qsort is neither stable nor linear. */
static int sort(Device *device, int64_t count, int bits, uint64_t *const keys[2],
                TilePair *const pairs[2])
{
    enum { DIGIT_BITS = 11, DIGITS = 1 << DIGIT_BITS };
    int from = 0;

    for (int shift = 0; shift < bits && device_status(device) == STATUS_OK; shift += DIGIT_BITS) {
        int64_t next[DIGITS] = {0};
        for (int64_t k = 0; k < count; k++) {
            next[keys[from][k] >> shift & (DIGITS - 1)]++;
        }
        scan(device, next, DIGITS);
        for (int64_t k = 0; k < count; k++) {
            const int64_t place = next[keys[from][k] >> shift & (DIGITS - 1)]++;
            keys[!from][place] = keys[from][k];
            pairs[!from][place] = pairs[from][k];
        }
        from = !from;
    }
    return from;
}

const Bookkeeping cpu_bookkeeping = {EACH_STEP(ENTRY) EACH_WIDE_STEP(ENTRY) scan, sum, sort};
