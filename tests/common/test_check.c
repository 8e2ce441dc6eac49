#include "unit.h"

#include "timing/statistics.h"
#include "verify/check.h"

static bool passes(double value, double reference, Tolerance tolerance)
{
    Check check = {0};

    check_compare(&check, value, reference, tolerance);
    return check_passed(&check);
}

static void tolerances_add_and_ignore_signs(void **state)
{
    const Tolerance tolerance = {.absolute = 1, .relative = 0.125};

    assert_true(passes(-10, -8, tolerance));
    assert_true(passes(6, 8, tolerance));
    assert_false(passes(-10.01, -8, tolerance));
    assert_false(passes(8, -8, tolerance));
    assert_true(passes(0, 0, (Tolerance){0, 0}));
    assert_false(passes(1e-300, 0, (Tolerance){0, 1}));
}

static void nothing_that_is_not_finite_passes(void **state)
{
    const double bad[] = {NAN, INFINITY, -INFINITY};

    for (int k = 0; k < 3; k++) {
        assert_false(passes(bad[k], 1, (Tolerance){1e300, 1}));
        assert_false(passes(1, bad[k], (Tolerance){1e300, 1}));
        assert_false(passes(bad[k], bad[k], (Tolerance){1, 1}));
        assert_false(passes(1, 1, (Tolerance){bad[k], 0}));
    }
}

static void a_nan_is_not_lost_among_good_values(void **state)
{
    for (int place = 0; place < 3; place++) {
        Check check = {0};
        for (int k = 0; k < 3; k++) {
            check_compare(&check, k == place ? NAN : 1.5, 1,
                          (Tolerance){.absolute = 1, .relative = 0});
        }
        assert_false(check_passed(&check));
    }
}

static void a_check_that_compared_nothing_fails(void **state)
{
    const Check check = {0};
    assert_false(check_passed(&check));
}

/* The ranks are those of the tables for the sign test. */
static void the_interval_has_the_tabulated_ranks(void **state)
{
    const int table[][2] = {{6, 1}, {8, 1}, {9, 2}, {12, 3}, {20, 6}, {100, 40}, {2000, 956}};
    double samples[2000];

    for (int row = 0; row < 7; row++) {
        const int count = table[row][0];
        for (int k = 0; k < count; k++) {
            samples[k] = 1 + (7 * k) % count;
        }
        const Estimate estimate = statistics_estimate(samples, count);
        assert_close(estimate.median, (count + 1) / 2.0);
        assert_close(estimate.low, table[row][1]);
        assert_close(estimate.high, count + 1 - table[row][1]);
    }
    assert_true(isnan(statistics_estimate(samples, 5).low));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(tolerances_add_and_ignore_signs),
        cmocka_unit_test(nothing_that_is_not_finite_passes),
        cmocka_unit_test(a_nan_is_not_lost_among_good_values),
        cmocka_unit_test(a_check_that_compared_nothing_fails),
        cmocka_unit_test(the_interval_has_the_tabulated_ranks),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
