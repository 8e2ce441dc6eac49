/* A made-up ROCm SMI with two cards. It is built against AMD's own header, so it checks the types
 * that monitor_rocm_smi.c restates. */
#include <rocm_smi/rocm_smi.h>

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

rsmi_status_t rsmi_init(uint64_t init_flags)
{
    return RSMI_STATUS_SUCCESS;
}

rsmi_status_t rsmi_num_monitor_devices(uint32_t *num_devices)
{
    *num_devices = 2;
    return RSMI_STATUS_SUCCESS;
}

rsmi_status_t rsmi_dev_pci_id_get(uint32_t dv_ind, uint64_t *bdfid)
{
    *bdfid = dv_ind == 0 ? 0xc100 : UINT64_C(1) << 32 | 0xc1 << 8 | 2 << 3 | 1;
    return RSMI_STATUS_SUCCESS;
}

rsmi_status_t rsmi_dev_energy_count_get(uint32_t dv_ind, uint64_t *power, float *counter_resolution,
                                        uint64_t *timestamp)
{
    *power = dv_ind * UINT64_C(100000000);
    *counter_resolution = 15;
    *timestamp = 1;
    return RSMI_STATUS_SUCCESS;
}

rsmi_status_t rsmi_dev_gpu_clk_freq_get(uint32_t dv_ind, rsmi_clk_type_t clk_type,
                                        rsmi_frequencies_t *f)
{
    const uint64_t now = clk_type == RSMI_CLK_TYPE_SYS ? 1400000000 : 1600000000;
    /* The layout of ROCm 6, whichever this header has. */
    const struct {
        uint32_t has_deep_sleep, num_supported, current, padding;
        uint64_t frequency[3];
    } newer = {1, 3, 1, 0, {500000000, now, 1700000000}};

    *f = (rsmi_frequencies_t){
        .num_supported = 3, .current = 1, .frequency = {500000000, now, 1700000000}};
    if (getenv("FAKE_ROCM_6") != NULL) {
        memcpy(f, &newer, sizeof newer);
    }
    return clk_type == RSMI_CLK_TYPE_SYS || clk_type == RSMI_CLK_TYPE_MEM
               ? RSMI_STATUS_SUCCESS
               : RSMI_STATUS_NOT_SUPPORTED;
}

rsmi_status_t rsmi_dev_power_cap_get(uint32_t dv_ind, uint32_t sensor_ind, uint64_t *cap)
{
    *cap = 500000000;
    return RSMI_STATUS_SUCCESS;
}

/* Like an MI300, it has no sensor at its edge. */
rsmi_status_t rsmi_dev_temp_metric_get(uint32_t dv_ind, uint32_t sensor_type,
                                       rsmi_temperature_metric_t metric, int64_t *temperature)
{
    *temperature = 61000;
    return sensor_type == RSMI_TEMP_TYPE_JUNCTION && metric == RSMI_TEMP_CURRENT
               ? RSMI_STATUS_SUCCESS
               : RSMI_STATUS_NOT_SUPPORTED;
}

rsmi_status_t rsmi_version_str_get(rsmi_sw_component_t component, char *ver_str, uint32_t len)
{
    snprintf(ver_str, len, "%s", component == RSMI_SW_COMP_DRIVER ? "1.2.3" : "");
    return RSMI_STATUS_SUCCESS;
}
