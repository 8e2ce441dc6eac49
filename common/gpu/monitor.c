#include "gpu/monitor_backend.h"

#include "base/memory.h"
#include "build_info.h"

#include <math.h>
#include <stdlib.h>

static const MonitorOperations *operations_for(GpuApi api)
{
    return api == API_HIP ? &monitor_rocm_smi : api == API_SYCL ? &monitor_sysman : &monitor_nvml;
}

const char *monitor_source(void)
{
    return operations_for(ASSAY_HIP ? API_HIP : ASSAY_SYCL ? API_SYCL : API_CUDA)->name;
}

Monitor *monitor_open(const GpuSurvey *gpu)
{
    const MonitorOperations *operations = operations_for(gpu->api);
    void *library = NULL;

    for (int k = 0; k < 2 && library == NULL && operations->sonames[k] != NULL; k++) {
        library = dlopen(operations->sonames[k], RTLD_NOW);
    }
    const Monitor loaded = {.operations = operations, .library = library};
    if (library == NULL || !operations->start(&loaded)) {
        return NULL;
    }
    Monitor *monitor = memory_small(1, sizeof *monitor);
    *monitor = loaded;
    if (!operations->find_card(monitor, gpu)) {
        monitor_close(monitor);
        return NULL;
    }
    return monitor;
}

void monitor_close(Monitor *monitor)
{
    typedef int (*ShutDown)(void);

    if (monitor != NULL && monitor->operations->shut_down != NULL) {
        (void)SUCCEEDS(monitor, ShutDown, monitor->operations->shut_down, );
    }
    free(monitor);
}

double monitor_joules(const Monitor *monitor)
{
    return monitor != NULL ? monitor->operations->joules(monitor) : NAN;
}

GpuReading monitor_read(const Monitor *monitor)
{
    GpuReading reading = {.processor_hertz = NAN,
                          .highest_processor_hertz = NAN,
                          .memory_hertz = NAN,
                          .power_limit_watts = NAN,
                          .celsius = NAN};

    if (monitor != NULL) {
        monitor->operations->read(monitor, &reading);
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
