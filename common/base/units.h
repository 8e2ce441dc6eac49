/* Numbers and dates as a person reads them. */
#pragma once

#include "base/inline.h"

BEGIN_C_DECLARATIONS

/* Returned by value, so that `units_si(x, "B").text` can be an argument of printf. */
typedef struct {
    char text[48];
} Label;

/* Three digits and an SI prefix: "4.61 GB/s", "17.5 us". Not finite: "-". */
Label units_si(double value, const char *unit);

/* The shortest decimal form that reads back as the same double. */
Label units_exact(double value);

/* The present time in UTC, in a strftime format. */
Label units_now(const char *format);

#define ISO_8601 "%Y-%m-%dT%H:%M:%SZ"

/* Seconds on a monotonic clock. */
double wall_seconds(void);

END_C_DECLARATIONS
