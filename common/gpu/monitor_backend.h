/* What each management library supplies to monitor.c. Private to this folder.
 *
 * A machine that builds Assay may lack these libraries' headers, so each file restates the few
 * types that it needs. In all three libraries a call returns 0 on success. */
#pragma once

#include "gpu/monitor.h"

#include <dlfcn.h>
#include <stddef.h>

typedef struct {
    const char *name;
    const char *sonames[2]; /* the second may be NULL */
    bool (*start)(const Monitor *);
    bool (*find_card)(Monitor *, const GpuSurvey *);
    double (*joules)(const Monitor *);
    void (*read)(const Monitor *, GpuReading *);
    const char *shut_down; /* the call that ends its use, or NULL */
} MonitorOperations;

extern const MonitorOperations monitor_nvml, monitor_rocm_smi, monitor_sysman;

struct Monitor {
    const MonitorOperations *operations;
    void *library;
    void *card;     /* the library's handle */
    uint32_t index; /* ROCm SMI's number of the card, or Sysman's of the tile */
    bool is_tile;
    void *power_domain; /* Sysman's, or NULL */
};

enum {
    THROTTLE_APPLICATION_CLOCKS = 1 << 1,
    THROTTLE_POWER_CAP = 1 << 2,
    THROTTLE_HARDWARE = 1 << 3,
    THROTTLE_HARDWARE_THERMAL = 1 << 6,
    THROTTLE_POWER_BRAKE = 1 << 7,
};

/* Whether the library has the function of this name and type, and a call of it succeeds. */
#define SUCCEEDS(monitor, Type, name, ...)      \
    (dlsym((monitor)->library, name) != NULL && \
     ((Type)dlsym((monitor)->library, name))(__VA_ARGS__) == 0)
