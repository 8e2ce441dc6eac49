/* AMD's cards, through ROCm SMI. It has run only against a fake of that library. */
#include "gpu/monitor_backend.h"

#include <math.h>
#include <stdio.h>
#include <strings.h>

enum { MAX_LEVELS = 33 };

/* rsmi_frequencies_t, which gained a first member in ROCm 6. */
typedef union {
    struct {
        uint32_t count, current;
        uint64_t hertz[MAX_LEVELS];
    } before_6;
    struct {
        uint32_t has_deep_sleep, count, current;
        uint64_t hertz[MAX_LEVELS];
    } since_6;
} Levels;

typedef int (*Start)(uint64_t flags);
typedef int (*CountCards)(uint32_t *count);
typedef int (*ReadAddress)(uint32_t card, uint64_t *address);
typedef int (*ReadEnergy)(uint32_t card, uint64_t *count, float *microjoules_each, uint64_t *time);
typedef int (*ReadLevels)(uint32_t card, int clock, Levels *levels);
typedef int (*ReadCap)(uint32_t card, uint32_t sensor, uint64_t *microwatts);
typedef int (*ReadTemperature)(uint32_t card, uint32_t sensor, int metric, int64_t *millidegrees);
typedef int (*ReadVersion)(int component, char *text, uint32_t size);

enum { CLOCK_PROCESSOR = 0, CLOCK_MEMORY = 4, SENSOR_JUNCTION = 1, CURRENT = 0, DRIVER = 0 };

static bool start(const Monitor *monitor)
{
    return SUCCEEDS(monitor, Start, "rsmi_init", 0);
}

/* By PCI address, since the library also numbers the cards that HIP hides. */
static bool find_card(Monitor *monitor, const GpuSurvey *gpu)
{
    uint32_t count = 0;

    if (!SUCCEEDS(monitor, CountCards, "rsmi_num_monitor_devices", &count)) {
        return false;
    }
    for (monitor->index = 0; monitor->index < count; monitor->index++) {
        uint64_t address = 0;
        char bus_id[32] = "";
        if (SUCCEEDS(monitor, ReadAddress, "rsmi_dev_pci_id_get", monitor->index, &address)) {
            snprintf(bus_id, sizeof bus_id, "%04x:%02x:%02x.%x", (unsigned)(address >> 32),
                     (unsigned)(address >> 8 & 0xff), (unsigned)(address >> 3 & 0x1f),
                     (unsigned)(address & 7));
            if (strcasecmp(bus_id, gpu->bus_id) == 0) {
                return true;
            }
        }
    }
    return false;
}

static double joules(const Monitor *monitor)
{
    uint64_t count = 0, time = 0;
    float microjoules_each = 0;

    return SUCCEEDS(monitor, ReadEnergy, "rsmi_dev_energy_count_get", monitor->index, &count,
                    &microjoules_each, &time)
               ? 1e-6 * microjoules_each * (double)count
               : NAN;
}

typedef struct {
    double hertz, highest_hertz;
} Clock;

static Clock read_clock(const Monitor *monitor, int clock)
{
    Levels levels = {.since_6 = {0}};

    if (SUCCEEDS(monitor, ReadLevels, "rsmi_dev_gpu_clk_freq_get", monitor->index, clock,
                 &levels)) {
        /* Where the older layout has its first frequency, the newer has an index. */
        const bool older = levels.before_6.hertz[0] > MAX_LEVELS;
        const uint32_t count = older ? levels.before_6.count : levels.since_6.count;
        const uint32_t current = older ? levels.before_6.current : levels.since_6.current;
        const uint64_t *hertz = older ? levels.before_6.hertz : levels.since_6.hertz;
        if (current < count && count <= MAX_LEVELS) {
            return (Clock){.hertz = (double)hertz[current],
                           .highest_hertz = (double)hertz[count - 1]};
        }
    }
    return (Clock){.hertz = NAN, .highest_hertz = NAN};
}

static void read_card(const Monitor *monitor, GpuReading *reading)
{
    const Clock processor = read_clock(monitor, CLOCK_PROCESSOR);
    uint64_t microwatts = 0;
    int64_t millidegrees = 0;

    reading->processor_hertz = processor.hertz;
    reading->highest_processor_hertz = processor.highest_hertz;
    reading->memory_hertz = read_clock(monitor, CLOCK_MEMORY).hertz;
    if (SUCCEEDS(monitor, ReadCap, "rsmi_dev_power_cap_get", monitor->index, 0, &microwatts)) {
        reading->power_limit_watts = 1e-6 * (double)microwatts;
    }
    if (SUCCEEDS(monitor, ReadTemperature, "rsmi_dev_temp_metric_get", monitor->index,
                 SENSOR_JUNCTION, CURRENT, &millidegrees)) {
        reading->celsius = 1e-3 * (double)millidegrees;
    }
    (void)SUCCEEDS(monitor, ReadVersion, "rsmi_version_str_get", DRIVER, reading->driver,
                   sizeof reading->driver);
}

const MonitorOperations monitor_rocm_smi = {.name = "ROCm SMI",
                                            .sonames = {"librocm_smi64.so", "librocm_smi64.so.1"},
                                            .start = start,
                                            .find_card = find_card,
                                            .joules = joules,
                                            .read = read_card,
                                            .shut_down = "rsmi_shut_down"};
