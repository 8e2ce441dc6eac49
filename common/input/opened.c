#include "input/opened.h"

#include "base/memory.h"

#include <sys/stat.h>

static struct stat *opened;
static size_t opened_count;

bool input_was_opened(const char *path)
{
    struct stat about;

    for (size_t k = stat(path, &about) == 0 ? 0 : opened_count; k < opened_count; k++) {
        if (opened[k].st_dev == about.st_dev && opened[k].st_ino == about.st_ino) {
            return true;
        }
    }
    return false;
}

void input_remember(const char *path)
{
    struct stat about;

    if (!input_was_opened(path) && stat(path, &about) == 0) {
        opened = memory_resize(opened, opened_count + 1, sizeof *opened);
        opened[opened_count++] = about;
    }
}
