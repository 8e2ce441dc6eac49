/* The check of every angular class, against kernels that are wrong in one class. Such integrals
 * keep their symmetry, so the check of all elements passes them. */
#include "unit.h"

#include "eri/input/gbs.h"
#include "eri/verify/checks.h"

static Team team;
static int faulty_class;

/* One part in a million too much, through the density that the class is multiplied by. */
static void add_class_with_fault(Device *device, const ClassBuild *build)
{
    const int64_t elements = (int64_t)build->matrices.functions * build->matrices.functions;
    const bool faulty = triangle_index(build->higher_kind, build->lower_kind) == faulty_class;
    double *density = (double *)build->matrices.density;

    for (int64_t k = 0; k < elements && faulty; k++) {
        density[k] *= 1 + 1e-6;
    }
    kernels_cpu_tuned.add_class(device, build);
    for (int64_t k = 0; k < elements && faulty; k++) {
        density[k] /= 1 + 1e-6;
    }
}

static void a_fault_in_any_class_is_found(void **state)
{
    Kernels table = kernels_cpu_tuned;
    const void *const kernels[2] = {[BACKEND_CPU] = &table};
    Device *cpu = device_open_cpu();
    Communicator comm = {.team = &team, .device = cpu};
    Molecule molecule = {.form = {SHELLS_PURE, SHELLS_PURE}};

    table.add_class = add_class_with_fault;
    molecule_add_atom(&molecule, (Atom){.element = 1});
    molecule_add_atom(&molecule, (Atom){.element = 1, .at = {0.7, 0.9, 1.1}});
    for (int k = 0; k < 7; k++) {
        /* The f shell is on one atom alone, as in many a small molecule. */
        molecule_add_contraction(&molecule, &(Contraction){.atom = k / 4,
                                                           .l = k % 4,
                                                           .primitives = 1,
                                                           .exponent = {0.5 + 0.1 * k},
                                                           .coefficient = {1}});
    }
    Basis basis = basis_create(&molecule, -1);
    RootTables roots = root_tables_create(2 * basis.highest_l + 1);
    Scf scf = {.fock = {.comm = &comm,
                        .hybrid = hybrid_create((HybridConfig){.cpu = cpu}),
                        .kernels = kernels,
                        .basis = &basis,
                        .screen = 1e-13},
               .atoms = molecule.atom,
               .atom_count = 2,
               .electrons = 2};
    assert_int_equal(scf_create(&scf, &roots), STATUS_OK);
    for (faulty_class = -1; faulty_class < CLASSES; faulty_class++) {
        Report report = report_create(&team);
        assert_int_equal(check_classes(&report, &scf), STATUS_OK);
        if (report_verified(&report) != (faulty_class < 0)) {
            fail_msg("the verdict is wrong for class %d", faulty_class);
        }
        report_destroy(&report);
    }
    scf_destroy(&scf);
    hybrid_destroy(scf.fock.hybrid);
    root_tables_destroy(&roots);
    basis_free(&basis);
    molecule_free(&molecule);
    device_close(cpu);
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(a_fault_in_any_class_is_found)};

    team = team_start(&argc, &argv);
    const int failures = cmocka_run_group_tests(tests, NULL, NULL);
    team_finish(&team);
    return failures;
}
