/* A GPU's energy counter, clocks and throttling, from NVML, which is opened at run time. */
#pragma once

#include <stdbool.h>

typedef struct Monitor Monitor;

/* NaN, or empty, where the driver does not say. */
typedef struct {
    char driver[80];
    double processor_hertz;
    double highest_processor_hertz;
    double memory_hertz;
    double power_limit_watts;
    double celsius;
    unsigned long long throttle_bits;
} GpuReading;

/* NULL where NVML or the card is not to be had. The other calls take NULL. */
Monitor *monitor_open(const char *uuid);
void monitor_close(Monitor *monitor);

/* Since the driver was loaded, or NaN. The counter moves only some ten times a second. */
double monitor_joules(const Monitor *monitor);

GpuReading monitor_read(const Monitor *monitor);

/* The meaning of a throttle bit; NULL for one that does not slow a busy card. */
const char *monitor_throttle_name(int bit);
