/* The Boys function, the Rys roots and single integrals, against mpmath. */
#include "unit.h"

#include "base/json.h"
#include "base/random.h"
#include "eri/input/hermite.h"
#include "eri/kernels/cpu/quartet.h"
#include "eri/method/fock/pairs.h"

static json_t *reference;
static RootTables roots;

static void the_boys_function_is_exact_to_rounding(void **state)
{
    const json_t *cases = json_object_get(reference, "boys");

    assert_int_equal(json_array_size(cases), 78);
    for (size_t k = 0; k < json_array_size(cases); k++) {
        const json_t *each = json_array_get(cases, k);
        const int n = (int)member_number(each, "n");
        double values[HIGHEST_ORDER + 1];
        for (int order = n; order <= HIGHEST_ORDER; order++) {
            boys_function(order, member_number(each, "x"), values);
            assert_true(fabs(values[n] / member_number(each, "value") - 1) <= 1e-13);
        }
    }
}

/* The moments of the quadrature are Boys functions. Integrals feel errors relative to F_0. */
static void assert_moments(const Root *found, int count, double x)
{
    double boys[2 * MAX_ROOTS];

    boys_function(2 * count - 1, x, boys);
    for (int n = 0; n < 2 * count; n++) {
        double sum = 0;
        for (int k = 0; k < count; k++) {
            sum += found[k].weight * pow(found[k].node, n);
        }
        assert_true(fabs(sum - boys[n]) <= 1e-13 * boys[0]);
    }
}

static void roots_integrate_polynomials(void **state)
{
    for (uint64_t trial = 0; trial < 20000; trial++) {
        const int count = 1 + (int)(trial % MAX_ROOTS);
        const double uniform = random_uniforms(1, trial, 0).value[0];
        const double x = trial % 3 == 0 ? floor(320 * uniform) / PIECES_A_UNIT : 80 * uniform;
        const Primitive bra = {.weight = 1, .exponent = 2};
        const Primitive ket = {.centre = {sqrt(x)}, .weight = 2, .exponent = 2};
        const QuartetGeometry geometry = meet(&bra, &ket, count);
        Root found[MAX_ROOTS];
        for (int k = 0; k < count; k++) {
            found[k] = root_at(&roots, &geometry, count, k);
            found[k].node *= bra.exponent + ket.exponent;
        }
        assert_moments(found, count, x);
        if (count <= FEW_ROOTS && !geometry.far) {
            few_near_roots(&roots, count, x, found);
            assert_moments(found, count, x);
        }
    }
}

static double number_in(const json_t *function, const char *name, size_t index)
{
    return json_number_value(json_array_get(json_object_get(function, name), index));
}

/* Gives the function an atom and a shell, and returns its component. */
static int add_function(const json_t *function, Molecule *molecule)
{
    Contraction shell = {.atom = molecule->atoms,
                         .primitives =
                             (int)json_array_size(json_object_get(function, "exponents"))};
    Atom atom = {.element = 1};

    for (size_t axis = 0; axis < 3; axis++) {
        atom.at[axis] = number_in(function, "centre", axis);
        shell.l += (int)number_in(function, "powers", axis);
    }
    for (int k = 0; k < shell.primitives; k++) {
        shell.exponent[k] = number_in(function, "exponents", (size_t)k);
        shell.coefficient[k] = number_in(function, "coefficients", (size_t)k);
    }
    molecule_add_atom(molecule, atom);
    molecule_add_contraction(molecule, &shell);
    return triangle_index(shell.l - (int)number_in(function, "powers", 0),
                          (int)number_in(function, "powers", 2));
}

/* The pair of shells `first` and the next, which `order` gets as the pair has them. */
static const ShellPair *pair_of(const Pairs *pairs, const Basis *basis, int first, int order[2])
{
    const bool swapped = basis->shell[first].place < basis->shell[first + 1].place;

    order[0] = first + swapped;
    order[1] = first + !swapped;
    for (const ShellPair *pair = pairs->pair; pair < pairs->pair + pairs->start[KINDS]; pair++) {
        if (pair->function[0] == basis->shell[order[0]].first &&
            pair->function[1] == basis->shell[order[1]].first) {
            return pair;
        }
    }
    return NULL;
}

/* Beside that of x^l. */
static double component_norm(int l, int component)
{
    static const double moments[] = {1, 1, 3, 15};
    double square = 1 / moments[l];

    for (int axis = 0; axis < 3; axis++) {
        square *= moments[power_of(l, component, axis)];
    }
    return sqrt(square);
}

static double integral_of(const json_t *functions)
{
    Molecule molecule = {0};
    int component[4], order[4];
    int64_t taken = 0;
    int index = 0;
    double norm = 1;

    for (size_t k = 0; k < 4; k++) {
        component[k] = add_function(json_array_get(functions, k), &molecule);
    }
    Basis basis = basis_create(&molecule, -1);
    Pairs pairs = pairs_create(&basis, &roots, 0);
    const ShellPair *bra = pair_of(&pairs, &basis, 0, order);
    const ShellPair *ket = pair_of(&pairs, &basis, 2, order + 2);
    const Shell *shell = basis.shell;
    Quartets *quartets = quartets_create((Momenta){.a = shell[order[0]].l,
                                                   .b = shell[order[1]].l,
                                                   .c = shell[order[2]].l,
                                                   .d = shell[order[3]].l},
                                         &roots);

    for (int k = 3; k >= 0; k--) {
        index = index * COMPONENTS(shell[order[k]].l) + component[order[k]];
        norm *= component_norm(shell[k].l, component[k]);
    }
    const double value =
        quartet_integrals(quartets, bra, ket, pairs.primitive, 0, &taken)[index] / norm;
    quartets_destroy(quartets);
    pairs_free(&pairs);
    basis_free(&basis);
    molecule_free(&molecule);
    return value;
}

static void integrals_match_from_s_to_f(void **state)
{
    const json_t *cases = json_object_get(reference, "integrals");

    assert_int_equal(json_array_size(cases), 10);
    for (size_t k = 0; k < json_array_size(cases); k++) {
        const json_t *each = json_array_get(cases, k);
        assert_true(fabs(integral_of(json_object_get(each, "functions")) -
                         member_number(each, "value")) <= 1e-12);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_boys_function_is_exact_to_rounding),
        cmocka_unit_test(roots_integrate_polynomials),
        cmocka_unit_test(integrals_match_from_s_to_f),
    };
    reference = json_load_file("eri/data/reference.json", 0, NULL);
    roots = root_tables_create(MAX_ROOTS);
    return cmocka_run_group_tests(tests, NULL, NULL);
}
