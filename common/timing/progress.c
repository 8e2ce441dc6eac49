#include "timing/progress.h"

#include "base/units.h"

#include <stdarg.h>
#include <stdio.h>
#include <unistd.h>

/* A terminal's line is rewritten; a log gains a line each time, so it gets fewer. */
static const double QUIET_SECONDS = 3;
static const double TERMINAL_INTERVAL = 0.5;
static const double LOG_INTERVAL = 15;

Progress progress_start(bool speaks)
{
    const double now = wall_seconds();
    return (Progress){.speaks = speaks,
                      .terminal = isatty(STDERR_FILENO),
                      .start = now,
                      .next = now + QUIET_SECONDS};
}

void progress_stage(Progress *progress, const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    vsnprintf(progress->stage, sizeof progress->stage, format, arguments);
    va_end(arguments);
    progress_update(progress, 0);
}

void progress_update(Progress *progress, double fraction)
{
    const double now = wall_seconds();

    if (!progress->speaks || now < progress->next) {
        return;
    }
    progress_clear(progress);
    fprintf(stderr, "[%4.0f s] %s", now - progress->start, progress->stage);
    if (fraction > 0) {
        fprintf(stderr, ": %.1f%%", 100 * fraction);
    }
    if (!progress->terminal) {
        fputc('\n', stderr);
    }
    progress->line_open = progress->terminal;
    progress->next = now + (progress->terminal ? TERMINAL_INTERVAL : LOG_INTERVAL);
}

void progress_clear(Progress *progress)
{
    if (progress->line_open) {
        fputs("\r\033[K", stderr);
        progress->line_open = false;
    }
}
