#include "verify/check.h"

#include <math.h>

void check_compare(Check *check, double value, double reference, Tolerance tolerance)
{
    Check one = {
        .error = fabs(value - reference),
        .tolerance = tolerance.absolute + tolerance.relative * fabs(reference),
        .compared = true,
    };

    /* Never NaN, which a later maximum would lose. */
    if (!isfinite(one.error) || !isfinite(one.tolerance) || one.tolerance < 0) {
        one.severity = INFINITY;
    } else if (one.error > 0) {
        one.severity = one.error / one.tolerance;
    }
    check_merge(check, &one);
}

void check_merge(Check *check, const Check *other)
{
    if (other->compared && (!check->compared || other->severity > check->severity)) {
        check->error = other->error;
        check->tolerance = other->tolerance;
        check->severity = other->severity;
        check->compared = true;
    }
}

bool check_passed(const Check *check)
{
    return check->compared && check->severity <= 1;
}
