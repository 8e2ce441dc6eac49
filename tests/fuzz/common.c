#include "fuzz.h"

#include "cube/cube.h"
#include "harness/request.h"
#include "input/gaussians.h"
#include "particles/particles.h"

#include <stdlib.h>

static void read_particles(const Team *team, const char *path)
{
    Report report = report_create(team);
    Particles particles = {0};

    if (particles_read(&particles, path, &report) == STATUS_OK) {
        (void)particles_refuse_coincident(&particles);
    }
    particles_destroy(&particles);
    report_destroy(&report);
}

static void read_cube(const Team *team, const char *path)
{
    Cube cube = {0};

    (void)cube_read(team, path, true, &cube);
    free(cube.values);
    free(cube.atoms);
}

static void read_gaussians(const Team *team, const char *path)
{
    const GaussianKind kind = {.noun = "well",
                               .strength = "amplitude",
                               .headings = "amplitude a",
                               .units = "au",
                               .fractional = true};
    Gaussians gaussians = {0};

    (void)gaussians_read(team, path, &kind, &gaussians);
    free(gaussians.list);
}

static void read_case(const Team *team, const char *path)
{
    static const Option options[] = {{0}};
    static const Workload only = {.name = "only"};
    static const Workload *const workloads[] = {&only, NULL};
    static const App app = {
        .name = "fuzz", .options = options, .workloads = workloads, .split_work = "any"};
    Request request;

    (void)request_parse(&request, &app, 2, (char *[]){"fuzz", (char *)path, NULL});
    request_destroy(&request);
}

const FuzzedReader fuzzed_readers[] = {
    {.name = "particles", .suffix = ".txt", .read = read_particles},
    {.name = "cube", .suffix = ".cube", .read = read_cube},
    {.name = "gaussians", .suffix = ".txt", .read = read_gaussians},
    {.name = "case", .suffix = ".ini", .read = read_case},
    {0},
};
