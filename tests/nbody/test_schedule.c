/* The block schedule and the GPU's tiling, on seeded random inputs. */
#include "unit.h"

#include "base/random.h"
#include "nbody/kernels/gpu/tiling.h"

static int64_t draw(uint64_t trial, uint64_t number, int64_t below)
{
    return (int64_t)(random_uniforms(1, trial, number).value[0] * (double)below);
}

/* Against the plain way, in which each particle keeps its own time. */
static void blocks_are_the_particles_due_first(void **state)
{
    enum { PARTICLES = 23 };
    int level[PARTICLES];
    int64_t time[PARTICLES] = {0};
    int64_t now = 0;

    for (int i = 0; i < PARTICLES; i++) {
        level[i] = (int)draw(0, (uint64_t)i, 9);
    }
    for (uint64_t step = 1; now < ERA_TICKS; step++) {
        Schedule schedule = {0};
        int64_t due = INT64_MAX;
        for (int i = 0; i < PARTICLES; i++) {
            schedule.population[level[i]]++;
            due = smaller(due, time[i] + level_ticks(level[i]));
        }
        const Block block = schedule_next_block(&schedule, now);
        int64_t count = 0;
        assert_int_equal(block.time, due);
        for (int i = 0; i < PARTICLES; i++) {
            const bool is_due = time[i] + level_ticks(level[i]) == due;
            assert_int_equal(ticks_to_block(level[i], block), due - time[i]);
            assert_int_equal(level[i] >= block.level, is_due);
            count += is_due;
            time[i] = is_due ? due : time[i];
            level[i] = is_due ? (int)larger(block.level, draw(step, (uint64_t)i, 9)) : level[i];
        }
        assert_int_equal(block.count, count);
        now = due;
    }
}

static void tilings_fit_their_memory(void **state)
{
    for (uint64_t trial = 0; trial < 5000; trial++) {
        const GridShape grid = {.blocks = 1 + (int)draw(trial, 0, 150),
                                .warp_size = 32,
                                .sinks_per_thread = 2 + (int)draw(trial, 1, 3)};
        const int64_t particles = 1 + draw(trial, 2, INT64_C(1) << draw(trial, 3, 34));
        const int64_t sinks = 1 + draw(trial, 4, smaller(particles, 20000));
        const Tiling tiling = tiling_choose(grid, sinks, draw(trial, 5, particles), 2 * particles);
        assert_true(tiling.splits >= 1 && tiling.splits * sinks <= 2 * particles);
        assert_true(tiling.lanes > 0 && 32 % tiling.lanes == 0);
    }
}

static void a_small_block_fills_the_gpu(void **state)
{
    for (int64_t sinks = 1; sinks < 2000; sinks++) {
        const Tiling tiling =
            tiling_choose((GridShape){.blocks = 132, .warp_size = 32, .sinks_per_thread = 4}, sinks,
                          131072, 262144);
        assert_true(divide_up(sinks, 4 * (int64_t)tiling.lanes) * tiling.splits >= 110);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(blocks_are_the_particles_due_first),
        cmocka_unit_test(tilings_fit_their_memory),
        cmocka_unit_test(a_small_block_fills_the_gpu),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
