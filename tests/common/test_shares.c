/* The division of a loop, and the loop itself, with CPU devices standing in for all sides. */
#include "unit.h"

#include "base/random.h"
#include "gpu/hybrid.h"
#include "gpu/shares.h"

#include <time.h>

static void assert_covers(const Range *parts, int devices, int64_t count)
{
    int64_t next = 0;

    for (int index = 0; index < devices; index++) {
        assert_true(parts[index].count >= 0);
        assert_int_equal(parts[index].first, next);
        next += parts[index].count;
    }
    assert_int_equal(next, count);
}

static void no_index_is_skipped_or_repeated(void **state)
{
    for (uint64_t trial = 0; trial < 20000; trial++) {
        const Uniforms u = random_uniforms(7, trial, 0);
        const int64_t count = (int64_t)pow(1e11, u.value[0]) - 1;
        const int devices = 1 + (int)(u.value[1] * MAX_DEVICES);
        CostModel costs[MAX_DEVICES];
        Range parts[MAX_DEVICES];

        shares_fixed(count, devices, round(100 * u.value[2]) / 100, parts);
        assert_covers(parts, devices, count);
        for (int index = 0; index < devices; index++) {
            const Uniforms v = random_uniforms(8, trial, (uint64_t)index);
            costs[index] =
                (CostModel){.start = index * pow(1e-6, v.value[0]), .each = pow(1e-9, v.value[1])};
        }
        shares_by_cost(count, devices, costs, 0, parts);
        assert_covers(parts, devices, count);
    }
}

static void a_fixed_share_is_the_last_sides(void **state)
{
    Range parts[3];

    shares_fixed(1000, 3, 0.25, parts);
    assert_true(parts[0].count == 375 && parts[1].count == 375 && parts[2].count == 250);
}

static void sides_end_together_or_stay_out(void **state)
{
    const CostModel costs[] = {
        {.start = 0, .each = 1}, {.start = 100, .each = 2}, {.start = 900, .each = 1}};
    Range parts[3];

    /* 700 * 1 = 100 + 300 * 2, and the third would not have started. */
    shares_by_cost(1000, 3, costs, 0, parts);
    assert_true(parts[0].count == 700 && parts[1].count == 300 && parts[2].count == 0);
    shares_by_cost(1000, 3, costs, 301, parts);
    assert_int_equal(parts[0].count, 1000);
}

enum { COUNT = 101 };

typedef struct {
    Hybrid *hybrid;
    double in[COUNT], out[COUNT];
    long nanoseconds_each;
} Squares;

static void square(void *context, int index, Range part)
{
    Squares *all = context;
    const size_t bytes = (size_t)part.count * sizeof(double);
    double own[COUNT];

    hybrid_fetch(all->hybrid, index, own, all->in + part.first, bytes);
    for (int64_t k = 0; k < part.count; k++) {
        own[k] *= own[k];
    }
    nanosleep(&(struct timespec){.tv_sec = 0, .tv_nsec = part.count * all->nanoseconds_each}, NULL);
    hybrid_deliver(all->hybrid, index, all->out + part.first, own, bytes);
    hybrid_declare(all->hybrid, index, (DeviceTally){.work = (double)part.count});
}

static void run_squares(HybridConfig devices, long nanoseconds_each, const int expected[3])
{
    Squares all = {.nanoseconds_each = nanoseconds_each};

    devices.gpus = 2;
    devices.gpu[0] = devices.gpu[1] = devices.cpu = device_open_cpu();
    all.hybrid = hybrid_create(devices);
    assert_int_equal(hybrid_balance(all.hybrid, (Loop){COUNT, square, &all}), STATUS_OK);
    hybrid_clear_tallies(all.hybrid);
    for (int k = 0; k < COUNT; k++) {
        all.in[k] = k + 1;
    }
    assert_int_equal(hybrid_run(all.hybrid, (Loop){COUNT, square, &all}), STATUS_OK);
    for (int k = 0; k < COUNT; k++) {
        assert_true(all.out[k] == (k + 1) * (k + 1));
    }
    for (int index = 0; index < 3 && expected != NULL; index++) {
        const DeviceTally tally = hybrid_tally(all.hybrid, index);
        assert_int_equal((int)tally.work, expected[index]);
        assert_true((tally.seconds > 0) == (expected[index] > 0));
    }
    hybrid_destroy(all.hybrid);
    device_close(devices.cpu);
}

static void every_side_does_its_part_and_reports_it(void **state)
{
    run_squares((HybridConfig){.cpu_share = 0.2}, 0, (int[]){41, 40, 20});
    run_squares((HybridConfig){.cpu_share = 0}, 0, (int[]){51, 50, 0});
    run_squares((HybridConfig){.cpu_share = 1}, 0, (int[]){0, 0, COUNT});
}

static void a_balanced_loop_is_whole(void **state)
{
    run_squares((HybridConfig){.balanced = true}, 100000, NULL);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(no_index_is_skipped_or_repeated),
        cmocka_unit_test(a_fixed_share_is_the_last_sides),
        cmocka_unit_test(sides_end_together_or_stay_out),
        cmocka_unit_test(every_side_does_its_part_and_reports_it),
        cmocka_unit_test(a_balanced_loop_is_whole),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
