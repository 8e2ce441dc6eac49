/* Progress of a long run, on standard error. A short run prints none. */
#pragma once

#include "base/status.h"

#include <stdbool.h>

BEGIN_C_DECLARATIONS

typedef struct {
    bool speaks; /* one rank does */
    bool terminal;
    bool line_open;
    double start;
    double next;
    char stage[64];
} Progress;

Progress progress_start(bool speaks);

/* Names what is under way, such as "repetition 2 of 6". */
void progress_stage(Progress *progress, const char *format, ...) PRINTF_LIKE(2);

/* How far the stage has come, from 0 to 1. Cheap enough to call at every step. */
void progress_update(Progress *progress, double fraction);

/* Before anything else is printed. */
void progress_clear(Progress *progress);

END_C_DECLARATIONS
