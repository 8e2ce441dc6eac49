/* cmocka, with the headers that it needs before it. */
#pragma once

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>
#include <math.h>
#include <string.h>

/* cmocka's own assert_float_equal() passes NaN, and rounds to float. */
#define assert_close(value, expected) \
    assert_true(fabs((value) - (expected)) <= 1e-12 * fabs((double)(expected)))

#define assert_contains(text, part) assert_non_null(strstr(text, part))
