#include "unit.h"

#include "base/random.h"

/* The upper 52 bits from numpy.random.Philox, for the counter (5, 7, 0, 0) and the key (42, 0). */
static void matches_numpys_philox(void **state)
{
    const double expected[4] = {1630682603358980.0, 2086250891035499.0, 496139238846203.0,
                                978555869456722.0};
    const Uniforms found = random_uniforms(42, 5, 7);

    for (int k = 0; k < 4; k++) {
        assert_true(found.value[k] * 0x1p52 - 0.5 == expected[k]);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(matches_numpys_philox)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
