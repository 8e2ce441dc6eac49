/* Energy, clocks and throttling of each maker's cards, from the made-up libraries in fakes/. Each
 * has a card with the same readings, in its own units. */
#include "unit.h"

#include "gpu/monitor.h"

#include <math.h>
#include <stdlib.h>

static GpuSurvey card(GpuApi api, unsigned char last_byte)
{
    const unsigned char uuid[16] = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, last_byte};
    GpuSurvey gpu = {.api = api, .bus_id = "0001:C1:02.1"};

    gpu_set_uuid(&gpu, uuid);
    return gpu;
}

static bool is_near(double value, double expected)
{
    return fabs(value - expected) <= 1e-12 * expected;
}

static double joules_of(GpuSurvey gpu)
{
    Monitor *monitor = monitor_open(&gpu);
    const double joules = monitor_joules(monitor);

    monitor_close(monitor);
    return joules;
}

static GpuReading expect_the_readings(GpuSurvey gpu)
{
    Monitor *monitor = monitor_open(&gpu);
    const GpuReading reading = monitor_read(monitor);

    monitor_close(monitor);
    assert_true(is_near(joules_of(gpu), 1500));
    assert_true(is_near(reading.processor_hertz, 1.4e9));
    assert_true(is_near(reading.highest_processor_hertz, 1.7e9));
    assert_true(is_near(reading.memory_hertz, 1.6e9));
    assert_true(is_near(reading.power_limit_watts, 500));
    assert_true(is_near(reading.celsius, 61));
    return reading;
}

static void expect_the_power_cap(GpuReading reading)
{
    assert_int_equal(reading.throttle_bits, 1 << 2);
    assert_string_equal(monitor_throttle_name(2), "power cap");
}

static void nvidia(void **state)
{
    const GpuReading reading = expect_the_readings(card(API_CUDA, 0xff));

    expect_the_power_cap(reading);
    assert_string_equal(reading.driver, "1.2.3");
    assert_true(isnan(joules_of(card(API_CUDA, 0))));
}

static void amd(void **state)
{
    GpuSurvey gpu = card(API_HIP, 0);

    if (!HAS_FAKE_ROCM_SMI) {
        print_message("skipped: AMD's header is missing (librocm-smi-dev)\n");
        skip();
    }
    assert_string_equal(expect_the_readings(gpu).driver, "1.2.3");
    setenv("FAKE_ROCM_6", "1", 1);
    expect_the_readings(gpu);
    strcpy(gpu.bus_id, "0000:c1:02.1");
    assert_true(isnan(joules_of(gpu)));
}

static void intel(void **state)
{
    if (!HAS_FAKE_SYSMAN) {
        print_message("skipped: Intel's header is missing (libze-dev)\n");
        skip();
    }
    expect_the_power_cap(expect_the_readings(card(API_SYCL, 1)));
    /* A tile is charged its own energy or none, and never the card's. */
    assert_true(is_near(joules_of(card(API_SYCL, 0)), 2000));
    assert_true(is_near(joules_of(card(API_SYCL, 0xff)), 4000));
    assert_true(isnan(joules_of(card(API_SYCL, 2))));
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(nvidia), cmocka_unit_test(amd),
                                       cmocka_unit_test(intel)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
