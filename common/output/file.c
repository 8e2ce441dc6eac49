#include "output/file.h"

#include "base/memory.h"
#include "input/opened.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

/* The paths that output_check() has accepted. */
static char **accepted;
static size_t accepted_count;

static Status refuse_input(const char *path)
{
    return input_was_opened(path) ? FAIL(STATUS_BAD_INPUT,
                                         "%s is an input of this run, and no output may replace "
                                         "it; choose another name",
                                         path)
                                  : STATUS_OK;
}

static Status refuse_existing(const char *path)
{
    return FAIL(STATUS_BAD_INPUT, "%s exists; choose another name, or add --overwrite", path);
}

static Status check_target(const char *path, bool overwrite)
{
    struct stat about;

    if (stat(path, &about) == 0 && !S_ISREG(about.st_mode)) {
        return FAIL(STATUS_BAD_INPUT, "%s is a folder, pipe or device; name a file to write", path);
    }
    TRY(refuse_input(path));
    return !overwrite && lstat(path, &about) == 0 ? refuse_existing(path) : STATUS_OK;
}

static Status cannot_write(const char *path)
{
    if (errno == ENOENT || errno == ENOTDIR) {
        return FAIL(STATUS_BAD_INPUT, "cannot write %s: its folder does not exist", path);
    }
    const Status status = errno == ENAMETOOLONG ? STATUS_BAD_INPUT : STATUS_CANNOT_RUN;
    return FAIL(status, "cannot write %s: %s; choose another place", path, strerror(errno));
}

Status output_begin(OutputFile *file, const char *path, bool overwrite)
{
    *file = (OutputFile){.path = memory_printf("%s", path), .overwrite = overwrite};
    TRY(check_target(path, overwrite));

    /* mkstemp() would not do, since only their owner can read its files. */
    for (int attempt = 0;; attempt++) {
        char *name = memory_printf("%s.%d-%d.partial", path, (int)getpid(), attempt);
        const int descriptor = open(name, O_WRONLY | O_CREAT | O_EXCL, 0666);
        if (descriptor >= 0) {
            close(descriptor);
            file->temporary = name;
            return STATUS_OK;
        }
        const Status status = errno == EEXIST ? STATUS_OK : cannot_write(path);
        free(name);
        TRY(status);
    }
}

static Status publish(const OutputFile *file)
{
    if (!file->overwrite) {
        /* Unlike rename(), link() fails if another run has taken the name meanwhile. */
        if (link(file->temporary, file->path) == 0) {
            return STATUS_OK;
        }
        /* Either that has happened, or this file system has no links. */
        TRY(check_target(file->path, false));
    }
    return rename(file->temporary, file->path) == 0 ? STATUS_OK : cannot_write(file->path);
}

static void forget(OutputFile *file)
{
    free(file->path);
    free(file->temporary);
    *file = (OutputFile){0};
}

void output_discard(OutputFile *file)
{
    if (file->temporary != NULL) {
        unlink(file->temporary);
    }
    forget(file);
}

Status output_finish(OutputFile *file, Status status)
{
    if (status == STATUS_OK) {
        status = publish(file);
    }
    output_discard(file);
    return status;
}

Status output_begin_together(const Team *team, OutputFile *file, const char *path, bool overwrite)
{
    *file = (OutputFile){0};
    const Status status =
        team_agree(team, team->rank == 0 ? output_begin(file, path, overwrite) : STATUS_OK);
    if (status != STATUS_OK) {
        forget(file);
        return status;
    }
    team_broadcast_text(team, &file->path);
    team_broadcast_text(team, &file->temporary);
    return STATUS_OK;
}

Status output_finish_together(const Team *team, OutputFile *file, Status status)
{
    status = team_agree(team, status);
    if (team->rank == 0) {
        status = output_finish(file, status);
    } else {
        forget(file);
    }
    return team_agree(team, status);
}

Status output_check(const Team *team, const char *path, bool overwrite)
{
    Status status = STATUS_OK;

    if (team->rank == 0) {
        OutputFile file;
        status = output_begin(&file, path, overwrite);
        output_discard(&file);
        accepted = memory_resize(accepted, accepted_count + 1, sizeof *accepted);
        accepted[accepted_count++] = memory_printf("%s", path);
    }
    return team_agree(team, status);
}

Status output_check_against_inputs(const Team *team)
{
    Status status = STATUS_OK;

    for (size_t k = 0; k < accepted_count && status == STATUS_OK; k++) {
        status = refuse_input(accepted[k]);
    }
    return team_agree(team, status);
}

static const char *split_folder(const char *path, struct stat *folder)
{
    const char *slash = strrchr(path, '/');
    const char *name = slash != NULL ? slash + 1 : path;
    char *folder_path = memory_printf("%.*s.", (int)(name - path), path);

    if (stat(folder_path, folder) != 0) {
        memset(folder, 0, sizeof *folder);
    }
    free(folder_path);
    return name;
}

bool output_same_path(const char *first, const char *second)
{
    struct stat a;
    struct stat b;

    return strcmp(split_folder(first, &a), split_folder(second, &b)) == 0 && a.st_dev == b.st_dev &&
           a.st_ino == b.st_ino;
}
