/* A limit may stand on our own group or on any above it: Slurm puts it on the job, two or three
 * levels above a task. Here fmin() passes over the NaN of a file that a level lacks. */
#include "base/cgroup.h"

#include "base/memory.h"
#include "base/platform.h"

#include <limits.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static double read_in(const char *folder, const char *file, const char *prefix, int position)
{
    char *path = memory_printf("%s/%s", folder, file);
    const double value = platform_read_field(path, prefix, position);

    free(path);
    return value;
}

/* The page cache also counts against a limit, but gives way; so only anonymous memory is taken off.
 * The first name of each pair is that of cgroup v2, and the second that of v1. */
static double memory_in(const char *folder)
{
    const double limit =
        fmin(read_in(folder, "memory.max", "", 0), read_in(folder, "memory.limit_in_bytes", "", 0));
    const double used = fmin(read_in(folder, "memory.stat", "anon ", 0),
                             read_in(folder, "memory.stat", "total_rss ", 0));

    return limit - fmax(used, 0);
}

static double cores_in(const char *folder)
{
    const double v1 =
        read_in(folder, "cpu.cfs_quota_us", "", 0) / read_in(folder, "cpu.cfs_period_us", "", 0);

    return v1 > 0 ? v1 : read_in(folder, "cpu.max", "", 0) / read_in(folder, "cpu.max", "", 1);
}

/* A line of /proc/self/cgroup is "number:controllers:path", with no controllers in v2. */
static double min_on_path(const char *root, char *line, double (*limit_in)(const char *folder))
{
    strsep(&line, ":");
    const char *controllers = strsep(&line, ":");
    char *path = strsep(&line, "\n");
    double least = INFINITY;

    while (path != NULL) {
        char *folder = memory_printf("%s/sys/fs/cgroup/%s%s", root, controllers, path);
        char *slash = strrchr(path, '/');
        least = fmin(least, limit_in(folder));
        free(folder);
        if (slash == NULL) {
            break;
        }
        *slash = '\0';
    }
    return least;
}

static double min_limit(const char *root, double (*limit_in)(const char *folder))
{
    char *path = memory_printf("%s/proc/self/cgroup", root);
    FILE *groups = fopen(path, "r");
    char line[PATH_MAX];
    double least = INFINITY;

    free(path);
    if (groups != NULL) {
        while (fgets(line, sizeof line, groups) != NULL) {
            least = fmin(least, min_on_path(root, line, limit_in));
        }
        fclose(groups);
    }
    return least;
}

double cgroup_free_memory(const char *root)
{
    return min_limit(root, memory_in);
}

double cgroup_core_quota(const char *root)
{
    return min_limit(root, cores_in);
}
