/* The one comparison that every check in the suite goes through. */
#pragma once

#include "base/status.h"

#include <stdbool.h>

BEGIN_C_DECLARATIONS

typedef struct {
    double absolute;
    double relative;
} Tolerance;

/* Any number of comparisons, of which the worst is kept. Set the first two members only. */
typedef struct {
    const char *name;
    const char *reason; /* what is compared, and why the tolerance is what it is */
    double error;
    double tolerance;
    double severity; /* error over tolerance; infinite for a value that is not finite */
    bool compared;
    char where[80]; /* of the worst, if it has failed and been located */
} Check;

/* Passes only if `value` is finite and within absolute + relative * |reference|. Returns
 * whether it is the worst failure so far, which the caller may then locate. */
bool check_compare(Check *check, double value, double reference, Tolerance tolerance);

void check_locate(Check *check, const char *format, ...) PRINTF_LIKE(2);

/* Keeps the worse of the two in `check`. */
void check_merge(Check *check, const Check *other);

/* A check that compared nothing has not passed. */
bool check_passed(const Check *check);

END_C_DECLARATIONS
