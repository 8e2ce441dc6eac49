/* A made-up Level Zero with one card of two tiles. It is built against Intel's own header, so it
 * checks the types that monitor_sysman.c restates. */
#include <level_zero/zes_api.h>

#include <string.h>

/* Every handle points to one of these. */
typedef struct {
    int tile; /* -1 for the card */
    int kind;
} Component;

static Component power[] = {{.tile = 0}, {.tile = -1}, {.tile = 1}};
static Component clocks[] = {{0, ZES_FREQ_DOMAIN_MEMORY},
                             {0, ZES_FREQ_DOMAIN_GPU},
                             {1, ZES_FREQ_DOMAIN_MEMORY},
                             {1, ZES_FREQ_DOMAIN_GPU}};
static Component sensors[] = {
    {0, ZES_TEMP_SENSORS_GPU}, {1, ZES_TEMP_SENSORS_MEMORY}, {1, ZES_TEMP_SENSORS_GPU}};

static ze_result_t list(Component *all, uint32_t count, uint32_t *room, void *handles)
{
    *room = count < *room ? count : *room;
    for (uint32_t k = 0; k < *room; k++) {
        ((Component **)handles)[k] = &all[k];
    }
    return ZE_RESULT_SUCCESS;
}

static ze_result_t succeed_if(int condition)
{
    return condition ? ZE_RESULT_SUCCESS : ZE_RESULT_ERROR_INVALID_ARGUMENT;
}

/* Older headers lack the first three calls. */
#ifndef ZES_MAX_UUID_SIZE
typedef ze_device_uuid_t zes_uuid_t;
#endif

ze_result_t zesInit(uint32_t flags)
{
    return ZE_RESULT_SUCCESS;
}

ze_result_t zesDriverGet(uint32_t *pCount, zes_driver_handle_t *phDrivers)
{
    return list(power, 2, pCount, phDrivers);
}

/* The second driver has the card. A UUID's last byte is 0xff for all of it, or else a tile. */
ze_result_t zesDriverGetDeviceByUuidExp(zes_driver_handle_t hDriver, zes_uuid_t uuid,
                                        zes_device_handle_t *phDevice, ze_bool_t *onSubdevice,
                                        uint32_t *subdeviceId)
{
    const uint8_t start[] = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14};

    *phDevice = (zes_device_handle_t)power;
    *onSubdevice = uuid.id[15] != 0xff;
    *subdeviceId = *onSubdevice ? uuid.id[15] : 0;
    return succeed_if((Component *)hDriver == &power[1] &&
                      memcmp(uuid.id, start, sizeof start) == 0);
}

ze_result_t zesDeviceEnumPowerDomains(zes_device_handle_t hDevice, uint32_t *pCount,
                                      zes_pwr_handle_t *phPower)
{
    return list(power, 3, pCount, phPower);
}

ze_result_t zesPowerGetProperties(zes_pwr_handle_t hPower, zes_power_properties_t *pProperties)
{
    const int tile = ((Component *)hPower)->tile;

    *pProperties = (zes_power_properties_t){.stype = pProperties->stype,
                                            .onSubdevice = tile >= 0,
                                            .subdeviceId = tile >= 0 ? (uint32_t)tile : 0};
    return succeed_if(pProperties->stype == ZES_STRUCTURE_TYPE_POWER_PROPERTIES);
}

ze_result_t zesPowerGetEnergyCounter(zes_pwr_handle_t hPower, zes_power_energy_counter_t *pEnergy)
{
    const uint64_t joules[] = {4000, 2000, 1500};

    *pEnergy = (zes_power_energy_counter_t){
        .energy = 1000000 * joules[((Component *)hPower)->tile + 1], .timestamp = 1};
    return ZE_RESULT_SUCCESS;
}

ze_result_t zesPowerGetLimits(zes_pwr_handle_t hPower, zes_power_sustained_limit_t *pSustained,
                              zes_power_burst_limit_t *pBurst, zes_power_peak_limit_t *pPeak)
{
    *pSustained = (zes_power_sustained_limit_t){.enabled = 1, .power = 500000, .interval = 1};
    return ZE_RESULT_SUCCESS;
}

ze_result_t zesDeviceEnumFrequencyDomains(zes_device_handle_t hDevice, uint32_t *pCount,
                                          zes_freq_handle_t *phFrequency)
{
    return list(clocks, 4, pCount, phFrequency);
}

ze_result_t zesFrequencyGetProperties(zes_freq_handle_t hFrequency,
                                      zes_freq_properties_t *pProperties)
{
    const Component *clock = (Component *)hFrequency;

    *pProperties = (zes_freq_properties_t){.stype = pProperties->stype,
                                           .type = clock->kind,
                                           .onSubdevice = 1,
                                           .subdeviceId = (uint32_t)clock->tile,
                                           .min = 200,
                                           .max = 1700};
    return succeed_if(pProperties->stype == ZES_STRUCTURE_TYPE_FREQ_PROPERTIES);
}

ze_result_t zesFrequencyGetState(zes_freq_handle_t hFrequency, zes_freq_state_t *pState)
{
    const Component *clock = (Component *)hFrequency;

    *pState = (zes_freq_state_t){.stype = pState->stype,
                                 .actual = clock->tile == 0                     ? 900
                                           : clock->kind == ZES_FREQ_DOMAIN_GPU ? 1400
                                                                                : 1600,
                                 .throttleReasons = ZES_FREQ_THROTTLE_REASON_FLAG_BURST_PWR_CAP};
    return succeed_if(pState->stype == ZES_STRUCTURE_TYPE_FREQ_STATE);
}

ze_result_t zesDeviceEnumTemperatureSensors(zes_device_handle_t hDevice, uint32_t *pCount,
                                            zes_temp_handle_t *phTemperature)
{
    return list(sensors, 3, pCount, phTemperature);
}

ze_result_t zesTemperatureGetProperties(zes_temp_handle_t hTemperature,
                                        zes_temp_properties_t *pProperties)
{
    const Component *sensor = (Component *)hTemperature;

    *pProperties = (zes_temp_properties_t){.stype = pProperties->stype,
                                           .type = sensor->kind,
                                           .onSubdevice = 1,
                                           .subdeviceId = (uint32_t)sensor->tile};
    return succeed_if(pProperties->stype == ZES_STRUCTURE_TYPE_TEMP_PROPERTIES);
}

ze_result_t zesTemperatureGetState(zes_temp_handle_t hTemperature, double *pTemperature)
{
    *pTemperature = (Component *)hTemperature == &sensors[2] ? 61 : 40;
    return ZE_RESULT_SUCCESS;
}
