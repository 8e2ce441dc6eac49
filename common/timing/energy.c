#include "timing/energy.h"

#include "base/json.h"
#include "base/platform.h"

#include <limits.h>
#include <math.h>
#include <stdio.h>
#include <string.h>

static const double SHORTEST_SECONDS = 1;     /* NVML's counter is coarse */
static const double MOST_PACKAGE_WATTS = 700; /* tells when a counter may have wrapped twice */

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

void energy_start(EnergyMeter *meter, double now)
{
    for (int zone = 0; meter->rapl_folder != NULL && zone < MOST_PACKAGES; zone++) {
        if (is_package(meter, zone)) {
            meter->zone[meter->packages] = zone;
            meter->last_microjoules[meter->packages++] = read_zone(meter, zone, "energy_uj");
        }
    }
    meter->cpu_joules = meter->rapl_folder != NULL && meter->packages == 0 ? NAN : 0;
    meter->gpu_start_joules = read_gpus(meter);
    meter->start = meter->polled = now;
}

void energy_poll(EnergyMeter *meter, double now)
{
    for (int k = 0; k < meter->packages; k++) {
        const double range = read_zone(meter, meter->zone[k], "max_energy_range_uj");
        const double reading = read_zone(meter, meter->zone[k], "energy_uj");
        const double used = reading - meter->last_microjoules[k];
        const bool ambiguous = (now - meter->polled) * MOST_PACKAGE_WATTS > 1e-6 * range;

        meter->cpu_joules += ambiguous ? NAN : 1e-6 * (used < 0 ? used + range : used);
        meter->last_microjoules[k] = reading;
    }
    meter->polled = now;
}

json_t *energy_stop(EnergyMeter *meter, double now, const Team *team, int repetitions)
{
    const double own_gpu = read_gpus(meter) - meter->gpu_start_joules;

    energy_poll(meter, now);
    /* One unreadable counter makes its sum NaN, and a sum over no counters is 0. */
    const double gpu = team_sum(team, own_gpu) / repetitions;
    const double cpu = team_sum(team, meter->cpu_joules) / repetitions;
    const double seconds = team_sum(team, now - meter->start) / team->size;
    const bool has_gpu = gpu > 0;
    const bool has_cpu = cpu > 0;
    if (seconds < SHORTEST_SECONDS || !(has_gpu || has_cpu)) {
        return json_null();
    }

    const double joules = (has_gpu ? gpu : 0) + (has_cpu ? cpu : 0);
    const char *scope = !has_cpu  ? "GPU boards (NVML)"
                        : has_gpu ? "GPU boards (NVML) and CPU packages (RAPL)"
                                  : "CPU packages (RAPL)";
    return JSON_OBJECT({"joules", json_number_or_null(joules)},
                       {"watts", json_number_or_null(joules * repetitions / seconds)},
                       {"scope", json_string(scope)},
                       {"gpu_joules", json_number_or_null(has_gpu ? gpu : NAN)},
                       {"cpu_joules", json_number_or_null(has_cpu ? cpu : NAN)});
}
