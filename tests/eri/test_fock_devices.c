/* J and K that three sides have shared, against one side's. CPU devices stand in for the GPUs. */
#include "unit.h"

#include "base/memory.h"
#include "eri/input/gbs.h"
#include "eri/method/fock/fock.h"

#include <stdlib.h>

static void the_deal_gives_every_bra_once(void **state)
{
    const int cuts[] = {0, 1, 77, 198, SLICES};

    for (int bras = 0; bras < 1300; bras += 1 + bras / 7) {
        int taken[1300] = {0};
        for (int k = 0; k < 3 * 4; k++) {
            const BraShare share = {.rank = k / 4,
                                    .ranks = 3,
                                    .first_slice = cuts[k % 4],
                                    .slices = cuts[k % 4 + 1] - cuts[k % 4]};
            for (int turn = 0; turn < share_length(share, bras); turn++) {
                const int bra = share_bra(share, turn);
                taken[bra < bras ? bra : 0] += bra < bras;
            }
        }
        for (int bra = 0; bra < bras; bra++) {
            assert_int_equal(taken[bra], 1);
        }
    }
}

/* J, then K, of a made-up density; to be freed. */
static double *build(const Basis *basis, const Kernels *table, HybridConfig sides)
{
    const Team alone = {.size = 1, .state = &(TeamState){.device = NULL}};
    const int64_t n = basis->functions;
    const void *const kernels[2] = {[BACKEND_CPU] = table};
    Communicator comm = {.team = &alone, .device = sides.cpu};
    RootTables roots = root_tables_create(2 * basis->highest_l + 1);
    Fock fock = {.comm = &comm,
                 .hybrid = hybrid_create(sides),
                 .kernels = kernels,
                 .basis = basis,
                 .screen = 1e-13};
    double *all = memory_small((size_t)(3 * n * n), sizeof *all);

    for (int64_t k = 0; k < n * n; k++) {
        const int64_t row = k / n;
        all[2 * n * n + k] = cos((double)(row * (k % n)));
    }
    assert_int_equal(fock_create(&fock, &roots), STATUS_OK);
    for (int again = 0; again < 2; again++) {
        assert_int_equal(fock_build(&fock, NULL, matrix_at(all + 2 * n * n, n, n, 1),
                                    matrix_at(all, n, n, 1), matrix_at(all + n * n, n, n, 1)),
                         STATUS_OK);
    }
    fock_destroy(&fock);
    hybrid_destroy(fock.hybrid);
    root_tables_destroy(&roots);
    return all;
}

static void any_share_gives_the_same_matrices(void **state)
{
    const double shares[] = {0, 0.02, 0.5, 1};
    Device *cpu = device_open_cpu();
    Molecule molecule = {0};

    generate_waters(2, &molecule);
    assert_int_equal(basis_assign("6-31G*", &molecule), STATUS_OK);
    Basis basis = basis_create(&molecule, -1);
    double *alone = build(&basis, &kernels_cpu_tuned, (HybridConfig){.cpu = cpu});
    for (int k = 0; k < COUNT_OF(shares); k++) {
        double *shared =
            build(&basis, k == 2 ? &kernels_cpu_plain : &kernels_cpu_tuned,
                  (HybridConfig){.gpus = 2, .gpu = {cpu, cpu}, .cpu = cpu, .cpu_share = shares[k]});
        for (int at = 0; at < 2 * basis.functions * basis.functions; at++) {
            assert_true(fabs(shared[at] - alone[at]) < 1e-10);
        }
        free(shared);
    }
    assert_true(fabs(alone[0]) > 0.1);
    free(alone);
    basis_free(&basis);
    molecule_free(&molecule);
    device_close(cpu);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_deal_gives_every_bra_once),
        cmocka_unit_test(any_share_gives_the_same_matrices),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
