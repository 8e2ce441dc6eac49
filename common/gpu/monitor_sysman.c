/* Intel's cards, through Level Zero's Sysman, 1.9 or later. It has run only against a fake of that
 * library.
 *
 * A card of two tiles can be two GPUs to SYCL. Sysman has components, such as power domains, for
 * the card and for each tile. Only a GPU's own are read, so that no joule is counted twice. */
#include "gpu/monitor_backend.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

typedef struct {
    uint8_t bytes[16];
} Uuid;

typedef struct {
    int structure_type;
    void *next;
    uint8_t on_tile;
    uint32_t tile;
    uint8_t can_control, has_threshold;
    int32_t default_limit, min_limit, max_limit;
} PowerProperties;

/* Frequency domains and temperature sensors begin alike. Only the former have the last members. */
typedef struct {
    int structure_type;
    void *next;
    int kind;
    uint8_t on_tile;
    uint32_t tile;
    uint8_t can_control, has_events;
    double min_megahertz, max_megahertz;
} Properties;

typedef struct {
    int structure_type;
    const void *next;
    double volts, requested, sustainable, efficient, megahertz;
    uint32_t throttle_reasons;
} FrequencyState;

typedef struct {
    uint64_t microjoules, microseconds;
} EnergyCounter;

typedef struct {
    uint8_t enabled;
    int32_t milliwatts, milliseconds;
} SustainedLimit;

typedef int (*Start)(uint32_t flags);
typedef int (*ListDrivers)(uint32_t *count, void **drivers);
typedef int (*FindCard)(void *driver, Uuid uuid, void **card, uint8_t *on_tile, uint32_t *tile);
typedef int (*ListComponents)(void *card, uint32_t *count, void **components);
typedef int (*Read)(void *component, void *answer);
typedef int (*ReadLimits)(void *domain, SustainedLimit *sustained, void *burst, void *peak);

enum { MAX_HANDLES = 32 };
enum {
    FREQUENCY_PROPERTIES = 0x9,
    POWER_PROPERTIES = 0xd,
    SENSOR_PROPERTIES = 0x14,
    FREQUENCY_STATE = 0x1b
};
enum { DOMAIN_GPU = 0, DOMAIN_MEMORY = 1, SENSOR_GPU = 1 };

/* The reverse of gpu_set_uuid(). */
static Uuid uuid_of(const GpuSurvey *gpu)
{
    const char *digits = gpu->uuid + strlen("GPU");
    Uuid uuid = {0};

    for (int k = 0; k < COUNT_OF(uuid.bytes) && strlen(digits) >= 2; k++, digits += 2) {
        digits += *digits == '-';
        uuid.bytes[k] = (uint8_t)strtoul((char[]){digits[0], digits[1], '\0'}, NULL, 16);
    }
    return uuid;
}

typedef struct {
    uint32_t count;
    void *handle[MAX_HANDLES];
} Components;

static Components list_components(const Monitor *monitor, const char *call)
{
    Components found = {.count = MAX_HANDLES};

    if (!SUCCEEDS(monitor, ListComponents, call, monitor->card, &found.count, found.handle)) {
        found.count = 0;
    }
    return found;
}

/* The GPU's own, or NULL. */
static void *power_domain(const Monitor *monitor)
{
    const Components domains = list_components(monitor, "zesDeviceEnumPowerDomains");

    for (uint32_t k = 0; k < domains.count; k++) {
        PowerProperties is = {.structure_type = POWER_PROPERTIES};
        if (SUCCEEDS(monitor, Read, "zesPowerGetProperties", domains.handle[k], &is) &&
            (is.on_tile != 0) == monitor->is_tile &&
            (!monitor->is_tile || is.tile == monitor->index)) {
            return domains.handle[k];
        }
    }
    return NULL;
}

static bool start(const Monitor *monitor)
{
    return SUCCEEDS(monitor, Start, "zesInit", 0);
}

static bool find_card(Monitor *monitor, const GpuSurvey *gpu)
{
    void *drivers[MAX_HANDLES];
    uint32_t count = MAX_HANDLES;
    uint8_t on_tile = 0;

    if (gpu->stand_in || !SUCCEEDS(monitor, ListDrivers, "zesDriverGet", &count, drivers)) {
        return false;
    }
    for (uint32_t k = 0; k < count; k++) {
        if (SUCCEEDS(monitor, FindCard, "zesDriverGetDeviceByUuidExp", drivers[k], uuid_of(gpu),
                     &monitor->card, &on_tile, &monitor->index)) {
            monitor->is_tile = on_tile != 0;
            monitor->power_domain = power_domain(monitor);
            return true;
        }
    }
    return false;
}

/* The first component with the kind of `wanted`, which then has its properties; or NULL. For a
 * whole card, any tile's will do. */
static void *component(const Monitor *monitor, const char *list, const char *describe,
                       Properties *wanted)
{
    const Components all = list_components(monitor, list);

    for (uint32_t k = 0; k < all.count; k++) {
        Properties is = {.structure_type = wanted->structure_type};
        if (SUCCEEDS(monitor, Read, describe, all.handle[k], &is) && is.kind == wanted->kind &&
            (!monitor->is_tile || (is.on_tile != 0 && is.tile == monitor->index))) {
            *wanted = is;
            return all.handle[k];
        }
    }
    return NULL;
}

static double joules(const Monitor *monitor)
{
    void *domain = monitor->power_domain;
    EnergyCounter counter = {0};

    return domain != NULL && SUCCEEDS(monitor, Read, "zesPowerGetEnergyCounter", domain, &counter)
               ? 1e-6 * (double)counter.microjoules
               : NAN;
}

/* Sysman gives a negative number for what it does not know. */
static double known(double value)
{
    return value >= 0 ? value : NAN;
}

static FrequencyState read_clock(const Monitor *monitor, int kind, double *highest_hertz)
{
    Properties is = {.structure_type = FREQUENCY_PROPERTIES, .kind = kind, .max_megahertz = NAN};
    FrequencyState state = {.structure_type = FREQUENCY_STATE};
    void *domain =
        component(monitor, "zesDeviceEnumFrequencyDomains", "zesFrequencyGetProperties", &is);

    *highest_hertz = 1e6 * known(is.max_megahertz);
    return domain != NULL && SUCCEEDS(monitor, Read, "zesFrequencyGetState", domain, &state)
               ? state
               : (FrequencyState){.megahertz = NAN};
}

static unsigned long long throttle_bits(uint32_t reasons)
{
    /* Sysman's, from its lowest bit: average power, burst power, current, heat, the power supply,
     * and a range that software has set. */
    static const unsigned ours[] = {THROTTLE_POWER_CAP,   THROTTLE_POWER_CAP,
                                    THROTTLE_HARDWARE,    THROTTLE_HARDWARE_THERMAL,
                                    THROTTLE_POWER_BRAKE, THROTTLE_APPLICATION_CLOCKS};
    unsigned long long bits = 0;

    for (int bit = 0; bit < COUNT_OF(ours); bit++) {
        bits |= (reasons >> bit & 1) != 0 ? ours[bit] : 0;
    }
    return bits;
}

static void read_card(const Monitor *monitor, GpuReading *reading)
{
    const FrequencyState processor =
        read_clock(monitor, DOMAIN_GPU, &reading->highest_processor_hertz);
    void *sensor =
        component(monitor, "zesDeviceEnumTemperatureSensors", "zesTemperatureGetProperties",
                  &(Properties){.structure_type = SENSOR_PROPERTIES, .kind = SENSOR_GPU});
    void *power = monitor->power_domain;
    SustainedLimit limit = {0};
    double celsius = NAN;

    reading->processor_hertz = 1e6 * known(processor.megahertz);
    reading->throttle_bits = throttle_bits(processor.throttle_reasons);
    reading->memory_hertz = 1e6 * known(read_clock(monitor, DOMAIN_MEMORY, &(double){0}).megahertz);
    if (sensor != NULL && SUCCEEDS(monitor, Read, "zesTemperatureGetState", sensor, &celsius)) {
        reading->celsius = celsius;
    }
    if (power != NULL &&
        SUCCEEDS(monitor, ReadLimits, "zesPowerGetLimits", power, &limit, NULL, NULL) &&
        limit.enabled) {
        reading->power_limit_watts = 1e-3 * known(limit.milliwatts);
    }
}

const MonitorOperations monitor_sysman = {.name = "Level Zero",
                                          .sonames = {"libze_loader.so.1"},
                                          .start = start,
                                          .find_card = find_card,
                                          .joules = joules,
                                          .read = read_card};
