#include "base/memory.h"

#include "base/units.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

static void *or_exit(void *memory)
{
    if (memory == NULL) {
        fputs("assay: out of host memory\n", stderr);
        exit(STATUS_CANNOT_RUN);
    }
    return memory;
}

void *memory_small(size_t count, size_t size)
{
    return or_exit(calloc(count > 0 ? count : 1, size));
}

void *memory_resize(void *memory, size_t count, size_t size)
{
    return or_exit(realloc(memory, (count > 0 ? count : 1) * size));
}

void *memory_large(size_t count, size_t size)
{
    void *memory = calloc(count > 0 ? count : 1, size);

    if (memory == NULL) {
        failure_record("cannot allocate %s of host memory; use a smaller problem",
                       units_si((double)count * (double)size, "B").text);
    }
    return memory;
}

char *memory_printf(const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    const size_t size = (size_t)vsnprintf(NULL, 0, format, arguments) + 1;
    va_end(arguments);

    char *text = memory_small(size, 1);
    va_start(arguments, format);
    vsnprintf(text, size, format, arguments);
    va_end(arguments);
    return text;
}
