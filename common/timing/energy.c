#include "timing/energy.h"

#include "base/json.h"
#include "base/platform.h"

#include <limits.h>
#include <math.h>
#include <stdio.h>
#include <string.h>

static const double SHORTEST_SECONDS = 1;    /* NVML's counter is coarse */
static const double MAX_PACKAGE_WATTS = 700; /* tells when a counter may have wrapped twice */

static double read_zone(const EnergyMeter *meter, int zone, const char *file)
{
    char path[PATH_MAX];

    snprintf(path, sizeof path, "%s/intel-rapl:%d/%s", meter->rapl_folder, zone, file);
    return platform_read_number(path);
}

/* A laptop also has a zone for the whole platform, which would count the package twice. */
static bool is_package(const EnergyMeter *meter, int zone)
{
    char path[PATH_MAX];
    char name[sizeof "package"] = "";

    snprintf(path, sizeof path, "%s/intel-rapl:%d/name", meter->rapl_folder, zone);
    FILE *file = fopen(path, "r");
    if (file == NULL) {
        return false;
    }
    const bool found = fgets(name, sizeof name, file) != NULL && strcmp(name, "package") == 0;
    fclose(file);
    return found;
}

static double read_gpus(const EnergyMeter *meter)
{
    double joules = 0;

    for (int k = 0; k < meter->gpus; k++) {
        joules += monitor_joules(meter->gpu[k]);
    }
    return joules;
}

void energy_resume(EnergyMeter *meter, double now)
{
    meter->packages = 0;
    for (int zone = 0; meter->rapl_folder != NULL && zone < MAX_PACKAGES; zone++) {
        if (is_package(meter, zone)) {
            meter->zone[meter->packages] = zone;
            meter->microjoules[meter->packages++] = read_zone(meter, zone, "energy_uj");
        }
    }
    meter->cpu_joules += meter->rapl_folder != NULL && meter->packages == 0 ? NAN : 0;
    meter->gpu_counter = read_gpus(meter);
    meter->time = now;
}

void energy_poll(EnergyMeter *meter, double now)
{
    const double gpu_counter = read_gpus(meter);

    for (int k = 0; k < meter->packages; k++) {
        const double range = read_zone(meter, meter->zone[k], "max_energy_range_uj");
        const double reading = read_zone(meter, meter->zone[k], "energy_uj");
        const double used = reading - meter->microjoules[k];
        const bool ambiguous = (now - meter->time) * MAX_PACKAGE_WATTS > 1e-6 * range;

        meter->cpu_joules += ambiguous ? NAN : 1e-6 * (used < 0 ? used + range : used);
        meter->microjoules[k] = reading;
    }
    meter->gpu_joules += gpu_counter - meter->gpu_counter;
    meter->gpu_counter = gpu_counter;
    meter->seconds += now - meter->time;
    meter->time = now;
}

json_t *energy_of(const EnergyMeter *meter, const Team *team, double seconds)
{
    /* One unreadable counter makes its sum NaN, and a sum over no counters is 0. */
    const double gpu_watts = team_allreduce_sum(team, meter->gpu_joules / meter->seconds);
    const double cpu_watts = team_allreduce_sum(team, meter->cpu_joules / meter->seconds);
    const bool has_gpu = gpu_watts > 0;
    const bool has_cpu = cpu_watts > 0;

    if (!team_allreduce_and(team, meter->seconds >= SHORTEST_SECONDS) || !(has_gpu || has_cpu)) {
        return json_null();
    }
    const double watts = (has_gpu ? gpu_watts : 0) + (has_cpu ? cpu_watts : 0);
    json_t *scope = has_gpu ? json_sprintf("GPU boards (%s)%s", monitor_source(),
                                           has_cpu ? " and CPU packages (RAPL)" : "")
                            : json_string("CPU packages (RAPL)");
    return MAKE_OBJECT({"joules", number_to_json(watts * seconds)},
                       {"watts", number_to_json(watts)}, {"scope", scope},
                       {"gpu_joules", number_to_json(has_gpu ? gpu_watts * seconds : NAN)},
                       {"cpu_joules", number_to_json(has_cpu ? cpu_watts * seconds : NAN)});
}
