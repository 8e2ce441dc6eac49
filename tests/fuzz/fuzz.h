/* The readers of one library, for libFuzzer. Each must end cleanly on any bytes. */
#pragma once

#include "parallel/team.h"

typedef struct {
    const char *name;
    const char *suffix;
    void (*read)(const Team *, const char *path);
} FuzzedReader;

extern const FuzzedReader fuzzed_readers[]; /* ends in an entry with no name */
