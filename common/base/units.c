#include "base/units.h"

#include "base/inline.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

Label units_si(double value, const char *unit)
{
    static const char *const prefixes[] = {"n", "u", "m", "", "k", "M", "G", "T", "P", "E"};
    Label label = {"-"};
    int prefix = 3;

    if (!isfinite(value)) {
        return label;
    }
    /* Nobody thinks in kiloseconds. */
    const int last = strcmp(unit, "s") == 0 ? prefix : COUNT_OF(prefixes) - 1;
    for (; fabs(value) >= 999.5 && prefix < last; prefix++) {
        value /= 1000;
    }
    /* Nor in thousandths of a thing a second. */
    const int first = strchr(unit, '/') != NULL ? 3 : 0;
    for (; value != 0 && fabs(value) < 0.9995 && prefix > first; prefix--) {
        value *= 1000;
    }
    const double size = value != 0 ? fabs(value) : 1;
    const int decimals = (size < 0.09995) + (size < 0.9995) + (size < 9.995) + (size < 99.95);
    snprintf(label.text, sizeof label.text, "%.*f %s%s", decimals, value, prefixes[prefix], unit);
    return label;
}

Label units_exact(double value)
{
    Label label;

    for (int digits = 15; digits <= 17; digits++) {
        snprintf(label.text, sizeof label.text, "%.*g", digits, value);
        if (strtod(label.text, NULL) == value) {
            break;
        }
    }
    return label;
}

Label units_now(const char *format)
{
    const time_t now = time(NULL);
    struct tm utc;
    Label label;

    strftime(label.text, sizeof label.text, format, gmtime_r(&now, &utc));
    return label;
}

double wall_seconds(void)
{
    struct timespec now;

    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}
