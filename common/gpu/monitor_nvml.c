/* NVIDIA's cards, through NVML. */
#include "gpu/monitor_backend.h"

#include <math.h>

typedef int (*Start)(void);
typedef int (*FindCard)(const char *uuid, void **card);
typedef int (*ReadText)(char *text, unsigned size);
typedef int (*ReadCounter)(void *card, unsigned long long *value);
typedef int (*ReadNumber)(void *card, unsigned *value);
typedef int (*ReadSensor)(void *card, int sensor, unsigned *value);

enum { CLOCK_PROCESSOR = 1, CLOCK_MEMORY = 2, TEMPERATURE_DIE = 0 };

static bool start(const Monitor *monitor)
{
    return SUCCEEDS(monitor, Start, "nvmlInit_v2", );
}

static bool find_card(Monitor *monitor, const GpuSurvey *gpu)
{
    return SUCCEEDS(monitor, FindCard, "nvmlDeviceGetHandleByUUID", gpu->uuid, &monitor->card);
}

static double joules(const Monitor *monitor)
{
    unsigned long long millijoules = 0;

    return SUCCEEDS(monitor, ReadCounter, "nvmlDeviceGetTotalEnergyConsumption", monitor->card,
                    &millijoules)
               ? 1e-3 * (double)millijoules
               : NAN;
}

static double read_sensor(const Monitor *monitor, const char *name, int sensor)
{
    unsigned value = 0;

    return SUCCEEDS(monitor, ReadSensor, name, monitor->card, sensor, &value) ? (double)value : NAN;
}

static void read_card(const Monitor *monitor, GpuReading *reading)
{
    unsigned milliwatts = 0;

    reading->processor_hertz =
        1e6 * read_sensor(monitor, "nvmlDeviceGetClockInfo", CLOCK_PROCESSOR);
    reading->highest_processor_hertz =
        1e6 * read_sensor(monitor, "nvmlDeviceGetMaxClockInfo", CLOCK_PROCESSOR);
    reading->memory_hertz = 1e6 * read_sensor(monitor, "nvmlDeviceGetClockInfo", CLOCK_MEMORY);
    reading->celsius = read_sensor(monitor, "nvmlDeviceGetTemperature", TEMPERATURE_DIE);
    if (SUCCEEDS(monitor, ReadNumber, "nvmlDeviceGetEnforcedPowerLimit", monitor->card,
                 &milliwatts)) {
        reading->power_limit_watts = 1e-3 * milliwatts;
    }
    (void)SUCCEEDS(monitor, ReadCounter, "nvmlDeviceGetCurrentClocksThrottleReasons", monitor->card,
                   &reading->throttle_bits);
    (void)SUCCEEDS(monitor, ReadText, "nvmlSystemGetDriverVersion", reading->driver,
                   sizeof reading->driver);
}

const MonitorOperations monitor_nvml = {.name = "NVML",
                                        .sonames = {"libnvidia-ml.so.1"},
                                        .start = start,
                                        .find_card = find_card,
                                        .joules = joules,
                                        .read = read_card,
                                        .shut_down = "nvmlShutdown"};
