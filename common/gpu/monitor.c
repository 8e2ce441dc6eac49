#include "gpu/monitor.h"

#include "base/inline.h"
#include "base/memory.h"

#include <dlfcn.h>
#include <math.h>
#include <stdlib.h>

/* Toolkits may come without nvml.h, so its few types are restated here. Calls return 0 on success.
 */
typedef int (*Plain)(void);
typedef int (*FindCard)(const char *uuid, void **card);
typedef int (*ReadText)(char *text, unsigned size);
typedef int (*ReadCounter)(void *card, unsigned long long *value);
typedef int (*ReadNumber)(void *card, unsigned *value);
typedef int (*ReadSensor)(void *card, int sensor, unsigned *value);

enum { CLOCK_PROCESSOR = 1, CLOCK_MEMORY = 2, TEMPERATURE_DIE = 0 };

struct Monitor {
    void *library;
    void *card;
};

Monitor *monitor_open(const char *uuid)
{
    void *library = dlopen("libnvidia-ml.so.1", RTLD_NOW);
    if (library == NULL) {
        return NULL;
    }
    const Plain start = (Plain)dlsym(library, "nvmlInit_v2");
    const FindCard find = (FindCard)dlsym(library, "nvmlDeviceGetHandleByUUID");
    if (start == NULL || find == NULL || start() != 0) {
        dlclose(library);
        return NULL;
    }

    Monitor *monitor = memory_small(1, sizeof *monitor);
    monitor->library = library;
    if (find(uuid, &monitor->card) != 0) {
        monitor_close(monitor);
        return NULL;
    }
    return monitor;
}

static void *symbol(const Monitor *monitor, const char *name)
{
    return monitor != NULL ? dlsym(monitor->library, name) : NULL;
}

void monitor_close(Monitor *monitor)
{
    const Plain stop = (Plain)symbol(monitor, "nvmlShutdown");

    if (stop != NULL) {
        stop();
    }
    free(monitor);
}

static bool read_counter(const Monitor *monitor, const char *name, unsigned long long *value)
{
    const ReadCounter read = (ReadCounter)symbol(monitor, name);
    return read != NULL && read(monitor->card, value) == 0;
}

static double read_number(const Monitor *monitor, const char *name)
{
    const ReadNumber read = (ReadNumber)symbol(monitor, name);
    unsigned value = 0;
    return read != NULL && read(monitor->card, &value) == 0 ? (double)value : NAN;
}

static double read_sensor(const Monitor *monitor, const char *name, int sensor)
{
    const ReadSensor read = (ReadSensor)symbol(monitor, name);
    unsigned value = 0;
    return read != NULL && read(monitor->card, sensor, &value) == 0 ? (double)value : NAN;
}

double monitor_joules(const Monitor *monitor)
{
    unsigned long long millijoules = 0;

    return read_counter(monitor, "nvmlDeviceGetTotalEnergyConsumption", &millijoules)
               ? 1e-3 * (double)millijoules
               : NAN;
}

GpuReading monitor_read(const Monitor *monitor)
{
    const ReadText read_driver = (ReadText)symbol(monitor, "nvmlSystemGetDriverVersion");
    GpuReading reading = {
        .processor_hertz = 1e6 * read_sensor(monitor, "nvmlDeviceGetClockInfo", CLOCK_PROCESSOR),
        .highest_processor_hertz =
            1e6 * read_sensor(monitor, "nvmlDeviceGetMaxClockInfo", CLOCK_PROCESSOR),
        .memory_hertz = 1e6 * read_sensor(monitor, "nvmlDeviceGetClockInfo", CLOCK_MEMORY),
        .power_limit_watts = 1e-3 * read_number(monitor, "nvmlDeviceGetEnforcedPowerLimit"),
        .celsius = read_sensor(monitor, "nvmlDeviceGetTemperature", TEMPERATURE_DIE),
    };

    read_counter(monitor, "nvmlDeviceGetCurrentClocksThrottleReasons", &reading.throttle_bits);
    if (read_driver != NULL) {
        read_driver(reading.driver, sizeof reading.driver);
    }
    return reading;
}

const char *monitor_throttle_name(int bit)
{
    static const char *const names[] = {
        NULL /* idle */, "application clocks", "power cap",        "hardware slowdown",
        "sync boost",    "software thermal",   "hardware thermal", "power brake",
    };
    return bit < COUNT_OF(names) ? names[bit] : NULL;
}
