/* A made-up NVML with one card. Its calls have the types of nvml.h, which not every machine has. */
#include <stdio.h>
#include <string.h>

static int card;

int nvmlInit_v2(void)
{
    return 0;
}

int nvmlDeviceGetHandleByUUID(const char *uuid, void **handle)
{
    *handle = &card;
    return strcmp(uuid, "GPU-00010203-0405-0607-0809-0a0b0c0d0eff") != 0;
}

int nvmlDeviceGetTotalEnergyConsumption(void *handle, unsigned long long *millijoules)
{
    *millijoules = 1500000;
    return handle != &card;
}

int nvmlDeviceGetClockInfo(void *handle, int clock, unsigned *megahertz)
{
    *megahertz = clock == 1 ? 1400 : 1600;
    return clock != 1 && clock != 2;
}

int nvmlDeviceGetMaxClockInfo(void *handle, int clock, unsigned *megahertz)
{
    *megahertz = 1700;
    return clock != 1;
}

int nvmlDeviceGetEnforcedPowerLimit(void *handle, unsigned *milliwatts)
{
    *milliwatts = 500000;
    return 0;
}

int nvmlDeviceGetTemperature(void *handle, int sensor, unsigned *celsius)
{
    *celsius = 61;
    return sensor != 0;
}

int nvmlDeviceGetCurrentClocksThrottleReasons(void *handle, unsigned long long *reasons)
{
    *reasons = 0x4;
    return 0;
}

int nvmlSystemGetDriverVersion(char *text, unsigned size)
{
    snprintf(text, size, "1.2.3");
    return 0;
}
