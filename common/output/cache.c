#include "output/cache.h"

#include "base/json.h"
#include "base/memory.h"
#include "output/file.h"

#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

static char *cache_folder(const char *chosen)
{
    const char *xdg = getenv("XDG_CACHE_HOME");
    const char *home = getenv("HOME");

    if (chosen != NULL) {
        return memory_printf("%s", chosen);
    }
    if (xdg != NULL && xdg[0] != '\0') {
        return memory_printf("%s/assay", xdg);
    }
    return memory_printf("%s/.cache/assay", home != NULL ? home : ".");
}

char *cache_path(const char *folder, const char *kind, const json_t *key)
{
    char *chosen = cache_folder(folder);
    char *path = memory_printf("%s/%s-%s.json", chosen, kind, fingerprint_json(key).text);

    free(chosen);
    return path;
}

/* Whether this worked shows when the file is made. */
static void make_folders(const char *path)
{
    char *folder = memory_printf("%s", path);

    for (char *slash = strchr(folder, '/'); slash != NULL; slash = strchr(slash + 1, '/')) {
        *slash = '\0';
        mkdir(folder, 0777);
        *slash = '/';
    }
    free(folder);
}

Status cache_store(const char *path, const json_t *entry)
{
    OutputFile file;

    make_folders(path);
    Status status = output_begin(&file, path, true);
    if (status == STATUS_OK && json_dump_file(entry, file.temporary, JSON_INDENT(2)) != 0) {
        status = FAIL(STATUS_CANNOT_RUN, "cannot write %s", path);
    }
    return output_finish(&file, status);
}
