#include "input/opened.h"

#include "base/memory.h"

#include <sys/stat.h>

static struct stat *opened;
static size_t opened_count;

static bool is_remembered(const struct stat *about)
{
    for (size_t k = 0; k < opened_count; k++) {
        if (opened[k].st_dev == about->st_dev && opened[k].st_ino == about->st_ino) {
            return true;
        }
    }
    return false;
}

bool input_was_opened(const char *path)
{
    struct stat about;

    return stat(path, &about) == 0 && is_remembered(&about);
}

void input_remember(const char *path)
{
    struct stat about;

    if (stat(path, &about) == 0 && !is_remembered(&about)) {
        opened = memory_resize(opened, opened_count + 1, sizeof *opened);
        opened[opened_count++] = about;
    }
}
