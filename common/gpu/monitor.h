/* A GPU's energy counter, clocks and throttling. They come from its maker's management library,
 * which is opened at run time: NVML, ROCm SMI, or Level Zero's Sysman. */
#pragma once

#include "gpu/survey.h"

typedef struct Monitor Monitor;

/* NaN, or empty, where the driver does not say. */
typedef struct {
    char driver[80];
    double processor_hertz;
    double highest_processor_hertz;
    double memory_hertz;
    double power_limit_watts;
    double celsius;
    unsigned long long throttle_bits; /* as NVML numbers them */
} GpuReading;

/* NULL where the library or the card is not to be had. The other calls take NULL. */
Monitor *monitor_open(const GpuSurvey *gpu);
void monitor_close(Monitor *monitor);

/* Since the driver was loaded, or NaN. NVML's counter moves only some ten times a second. */
double monitor_joules(const Monitor *monitor);

GpuReading monitor_read(const Monitor *monitor);

/* The name of the library that this build reads its cards through. */
const char *monitor_source(void);

/* The meaning of a throttle bit; NULL for one that does not slow a busy card. */
const char *monitor_throttle_name(int bit);
