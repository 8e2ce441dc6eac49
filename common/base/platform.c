#define _GNU_SOURCE /* NOLINT: the name is glibc's, for dl_iterate_phdr and fallocate */
#include "base/platform.h"

#include "base/cgroup.h"
#include "base/json.h"
#include "base/memory.h"

#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <limits.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/statvfs.h>
#include <unistd.h>

#ifdef __GLIBC__
#include <malloc.h>
#endif

#ifdef __APPLE__
#include <mach-o/dyld.h>
#else
#include <link.h>
#endif

double platform_read_field(const char *path, const char *prefix, int position)
{
    FILE *file = fopen(path, "r");
    char line[256];
    double value = NAN;

    if (file == NULL) {
        return NAN;
    }
    while (fgets(line, sizeof line, file) != NULL) {
        if (strncmp(line, prefix, strlen(prefix)) == 0) {
            char *end = line + strlen(prefix);
            for (int k = 0; k <= position; k++) {
                const char *start = end;
                value = strtod(start, &end);
                value = end == start ? NAN : value;
            }
            break;
        }
    }
    fclose(file);
    return value;
}

double platform_read_number(const char *path)
{
    return platform_read_field(path, "", 0);
}

/* fmin() passes over the NaN of a file that this system lacks. */
double platform_free_memory(void)
{
    const double installed = (double)sysconf(_SC_PHYS_PAGES) * (double)sysconf(_SC_PAGESIZE);
    const double available = 1024 * platform_read_field("/proc/meminfo", "MemAvailable:", 0);

    return fmin(installed > 0 ? installed : INFINITY, fmin(available, cgroup_free_memory("")));
}

char *platform_input_folder(const char *app)
{
    char program[PATH_MAX] = "/proc/self/exe";
    char resolved[PATH_MAX];

#ifdef __APPLE__
    uint32_t size = sizeof program;
    _NSGetExecutablePath(program, &size);
#endif
    return memory_printf("%s/../share/assay/inputs/%s",
                         realpath(program, resolved) != NULL ? dirname(resolved) : ".", app);
}

/* Results get passed around, and folders would give away user names. */
static json_t *file_name(const char *path)
{
    return text_to_json(strrchr(path, '/') != NULL ? strrchr(path, '/') + 1 : path);
}

#ifdef __APPLE__

json_t *platform_loaded_libraries(void)
{
    json_t *libraries = json_array();

    for (uint32_t image = 1; image < _dyld_image_count(); image++) {
        json_array_append_new(libraries, file_name(_dyld_get_image_name(image)));
    }
    return libraries;
}

#else

static int list_library(struct dl_phdr_info *library, size_t size, void *libraries)
{
    char resolved[PATH_MAX];

    (void)size;
    /* The resolved name carries the version, and shows which BLAS a link stands for. */
    if (realpath(library->dlpi_name, resolved) != NULL) {
        json_array_append_new(libraries, file_name(resolved));
    }
    return 0;
}

json_t *platform_loaded_libraries(void)
{
    json_t *libraries = json_array();

    dl_iterate_phdr(list_library, libraries);
    return libraries;
}

#endif

void platform_keep_freed_memory(void)
{
#ifdef __GLIBC__
    mallopt(M_MMAP_MAX, 0);
    mallopt(M_TRIM_THRESHOLD, -1);
#endif
}

/* Not posix_fallocate(), which would otherwise write to every block. */
bool platform_reserve(const char *path, int64_t first, int64_t bytes)
{
    struct statvfs disk;

#ifdef __linux__
    const int descriptor = open(path, O_WRONLY);
    const int error = fallocate(descriptor, 0, first, bytes) == 0 ? 0 : errno;

    close(descriptor);
    if (error != EOPNOTSUPP && error != ENOSYS) {
        return error == 0;
    }
#endif
    (void)first;
    return statvfs(path, &disk) != 0 || disk.f_blocks == 0 ||
           (double)disk.f_bavail * (double)disk.f_frsize >= (double)bytes;
}
