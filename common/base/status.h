/* How every fallible call reports: a status, which is also the exit code, and a message. */
#pragma once

#include "base/inline.h"

BEGIN_C_DECLARATIONS

/* Clang warns if a status is dropped without a cast to void. */
#ifdef __clang__
#define MUST_BE_USED __attribute__((warn_unused_result))
#else
#define MUST_BE_USED
#endif

typedef enum MUST_BE_USED {
    STATUS_OK = 0,
    STATUS_WRONG_ANSWER = 1,
    STATUS_BAD_INPUT = 2,
    STATUS_CANNOT_RUN = 3, /* device, memory or disk */
} Status;

enum { MESSAGE_SIZE = 2048 };

#define PRINTF_LIKE(format_index) __attribute__((format(printf, format_index, (format_index) + 1)))

/* The arguments may include failure_message(), to add context to an earlier failure. */
void failure_record(const char *format, ...) PRINTF_LIKE(1);

/* The latest message that this thread recorded. */
const char *failure_message(void);

/* `return FAIL(STATUS_BAD_INPUT, "...", ...)`: name the cause, and what to do about it. */
#define FAIL(status, ...) (failure_record(__VA_ARGS__), (status))

#define TRY(call)                    \
    do {                             \
        const Status tried = (call); \
        if (tried != STATUS_OK) {    \
            return tried;            \
        }                            \
    } while (0)

END_C_DECLARATIONS
