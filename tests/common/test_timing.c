/* Phases, and energy from a made-up RAPL folder. */
#include "unit.h"

#include "base/json.h"
#include "timing/energy.h"
#include "timing/phases.h"

#include <stdio.h>
#include <sys/stat.h>

static Team team;

static void phases_nest_and_keep_every_call(void **state)
{
    Device *device = device_open_cpu();
    Phases *phases = phases_create(device, 2);

    phase_begin(phases, "warm-up");
    phase_end(phases, NO_WORK);
    for (int sample = 0; sample < 2; sample++) {
        phases_start_sample(phases);
        phase_begin(phases, "outer");
        for (int call = 0; call < 2000; call++) {
            phase_begin(phases, "inner");
            phase_end(phases, (Work){.flops = 3, .limit = LIMIT_FP64});
        }
        phase_end(phases, NO_WORK);
        phase_add(phases, "inner", 1.0 + sample, 5, NO_WORK);
        phases_stop_sample(phases);
    }

    json_t *record = phases_to_json(phases);
    const json_t *inner = json_object_get(record, "outer/inner");
    assert_int_equal(json_object_size(record), 3);
    assert_close(member_number(inner, "calls"), 2000);
    assert_close(member_number(inner, "flops"), 6000);
    assert_close(phases_median_seconds(phases, "inner"), 1.5);
    json_decref(record);
    phases_destroy(phases);
    device_close(device);
}

static void put(int zone, const char *name, const char *text)
{
    char path[128];

    mkdir("rapl", 0777);
    snprintf(path, sizeof path, "rapl/intel-rapl:%d", zone);
    mkdir(path, 0777);
    snprintf(path, sizeof path, "rapl/intel-rapl:%d/%s", zone, name);
    FILE *file = fopen(path, "w");
    assert_non_null(file);
    fputs(text, file);
    fclose(file);
}

/* Two packages, of which one wraps, and a platform zone that must be left out. So must the long gap
 * between the two timed regions. */
static json_t *measure(const char *folder, double seconds)
{
    const char *const zones[][3] = {
        {"package-0", "1e9", "1.3e9"}, {"psys", "0", "5e9"}, {"package-1", "9.95e9", "0.05e9"}};
    EnergyMeter meter = {.rapl_folder = folder};

    for (int zone = 0; zone < 3; zone++) {
        put(zone, "name", zones[zone][0]);
        put(zone, "max_energy_range_uj", "1e10");
    }
    for (int region = 0; region < 2; region++) {
        const double start = 100 + 5000 * region;
        for (int zone = 0; zone < 3; zone++) {
            put(zone, "energy_uj", zones[zone][1]);
        }
        energy_resume(&meter, start);
        for (int zone = 0; zone < 3; zone++) {
            put(zone, "energy_uj", zones[zone][2]);
        }
        energy_poll(&meter, start + seconds);
    }
    return energy_of(&meter, &team, seconds / 4);
}

static void energy_sums_the_packages(void **state)
{
    json_t *energy = measure("rapl", 2);

    assert_close(member_number(energy, "joules"), 100);
    assert_close(member_number(energy, "watts"), 200);
    assert_string_equal(member_text(energy, "scope"), "CPU packages (RAPL)");
    assert_true(json_is_null(json_object_get(energy, "gpu_joules")));
    json_decref(energy);
}

static void energy_is_null_where_it_cannot_be_known(void **state)
{
    assert_true(json_is_null(measure("no-such-folder", 2)));
    assert_true(json_is_null(measure("rapl", 0.4)));
    assert_true(json_is_null(measure("rapl", 1000))); /* it may have wrapped twice */
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(phases_nest_and_keep_every_call),
        cmocka_unit_test(energy_sums_the_packages),
        cmocka_unit_test(energy_is_null_where_it_cannot_be_known),
    };

    team = team_start(&argc, &argv);
    const int failures = cmocka_run_group_tests(tests, NULL, NULL);
    team_finish(&team);
    return failures;
}
