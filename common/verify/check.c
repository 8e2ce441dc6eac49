#include "verify/check.h"

#include <math.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

static bool keep_if_worse(Check *check, double error, double tolerance, double severity)
{
    const bool worse = !check->compared || severity > check->severity;

    if (worse) {
        check->error = error;
        check->tolerance = tolerance;
        check->severity = severity;
        check->compared = true;
        check->where[0] = '\0';
    }
    return worse;
}

bool check_compare(Check *check, double value, double reference, Tolerance tolerance)
{
    const double error = fabs(value - reference);
    const double allowed = tolerance.absolute + tolerance.relative * fabs(reference);
    /* Never NaN, which a later maximum would lose. */
    const double severity = !isfinite(error) || !isfinite(allowed) || allowed < 0 ? INFINITY
                            : error > 0                                           ? error / allowed
                                                                                  : 0;

    return keep_if_worse(check, error, allowed, severity) && !check_passed(check);
}

void check_locate(Check *check, const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    vsnprintf(check->where, sizeof check->where, format, arguments);
    va_end(arguments);
}

void check_merge(Check *check, const Check *other)
{
    if (other->compared && keep_if_worse(check, other->error, other->tolerance, other->severity)) {
        memcpy(check->where, other->where, sizeof check->where);
    }
}

bool check_passed(const Check *check)
{
    return check->compared && check->severity <= 1;
}
