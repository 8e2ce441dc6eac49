/* Hands libFuzzer's bytes, as a file, to the reader that ASSAY_READER names. */
#include "fuzz.h"

#include "base/memory.h"
#include "output/h5.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static const FuzzedReader *reader;
static Team team;
static char *path;

static void finish(void)
{
    unlink(path);
    team_finish(&team);
}

int LLVMFuzzerInitialize(int *argc, char ***argv)
{
    const char *name = getenv("ASSAY_READER");

    for (reader = fuzzed_readers; name == NULL || strcmp(reader->name, name) != 0; reader++) {
        if (reader[1].name == NULL) {
            fprintf(stderr, "set ASSAY_READER to one of this program's readers\n");
            exit(STATUS_BAD_INPUT);
        }
    }
    h5_start();
    team = team_start(argc, argv);
    path = memory_printf("fuzzed-%d%s", (int)getpid(), reader->suffix);
    atexit(finish);
    return 0;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    FILE *file = fopen(path, "wb");

    if (file == NULL || fwrite(data, 1, size, file) != size || fclose(file) != 0) {
        abort();
    }
    reader->read(&team, path);
    return 0;
}
