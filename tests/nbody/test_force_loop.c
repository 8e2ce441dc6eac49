/* Forces that three sides have shared, against a direct sum. CPU devices stand in for the GPUs. */
#include "unit.h"

#include "base/random.h"
#include "nbody/method/force_loop.h"
#include "nbody/verify/reference.h"

enum { PARTICLES = 211, MASSLESS = 5 };

static void check_share(double cpu_share, int order, bool mixed)
{
    Device *devices[] = {device_open_cpu(), device_open_cpu(), device_open_cpu()};
    Hybrid *hybrid = hybrid_create((HybridConfig){
        .gpus = 2, .gpu = {devices[0], devices[1]}, .cpu = devices[2], .cpu_share = cpu_share});
    const void *const kernels[2] = {[BACKEND_CPU] = &kernels_cpu_tuned};
    const Block all = {.count = PARTICLES};
    Cluster cluster = {
        .order = order, .mixed = mixed, .count = PARTICLES, .massive = PARTICLES - MASSLESS};
    Body bodies[PARTICLES] = {0};
    ForceLoop loop = {0};
    Check check = {0};

    for (int i = 0; i < PARTICLES; i++) {
        bodies[i].mass = i < cluster.massive;
        for (int k = POSITION; k <= VELOCITY; k++) {
            memcpy(bodies[i].motion[k], random_uniforms(1, (uint64_t)i, (uint64_t)k).value,
                   sizeof bodies[i].motion[k]);
        }
    }
    storage_lay_out(&cluster, 1, 0);
    assert_int_equal(storage_allocate(&cluster, hybrid, PRIMARY), STATUS_OK);
    assert_int_equal(storage_upload(&cluster, devices[0], bodies), STATUS_OK);
    assert_int_equal(force_loop_create(&loop, hybrid, &cluster, kernels), STATUS_OK);
    kernels_cpu_tuned.select(devices[0], &cluster, all);
    predict_sources(devices[0], &cluster, all);
    for (int part = 0; part < 2; part++) {
        assert_int_equal(force_loop_run(&loop, all, range_part(PARTICLES, 2, part)), STATUS_OK);
    }

    for (int64_t i = 0; i < PARTICLES; i++) {
        const ReferenceForce expected = reference_force(&cluster, bodies, i);
        reference_compare(&check, i, &expected, cluster.forces + i * force_words(order), 0,
                          force_words(order));
    }
    assert_true(check_passed(&check));
    hybrid_destroy(hybrid);
    for (int k = 0; k < 3; k++) {
        device_close(devices[k]);
    }
}

static void any_share_gives_every_force(void **state)
{
    const double shares[] = {0, 0.01, 0.37, 1};

    for (int k = 0; k < 16; k++) {
        check_share(shares[k % 4], k / 4 % 2 == 0 ? 4 : 6, k >= 8);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(any_share_gives_every_force)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
