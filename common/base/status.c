#include "base/status.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

static _Thread_local char message[MESSAGE_SIZE];

void failure_record(const char *format, ...)
{
    char draft[MESSAGE_SIZE];
    va_list arguments;

    va_start(arguments, format);
    vsnprintf(draft, sizeof draft, format, arguments);
    va_end(arguments);
    memcpy(message, draft, sizeof message);
}

const char *failure_message(void)
{
    return message;
}
