#include "sparse/verify/checks.h"

static double trace_of_product(const Team *team, const BlockMatrix *sparser, const BlockMatrix *p)
{
    const Operand operand = {.host = sparser};
    long double sum = 0;

#pragma omp parallel for reduction(+ : sum)
    for (int64_t slot = 0; slot < sparse_slots(&sparser->local); slot++) {
        const Piece piece = piece_of(&operand, slot);
        const Block block =
            piece.rows > 0 ? block_at(&p->local, piece.row, piece.column) : (Block){0};
        double part = 0;
        for (int i = 0; i < block.rows; i++) {
            for (int j = 0; j < block.columns; j++) {
                part += piece_element(&piece, i, j) * *element_of(&p->local, block, i, j);
            }
        }
        sum += part;
    }
    return team_allreduce_sum(team, (double)sum);
}

/* The product of a list of matrices, which ends in NULL, with x. */
static Vector chain(const Team *team, const BlockMatrix *const *matrices, Vector x)
{
    const Vector inner = matrices[1] != NULL ? chain(team, matrices + 1, x) : x;
    const Vector result = vector_times(team, (Operand){.host = matrices[0]}, inner);

    if (matrices[1] != NULL) {
        vector_free(inner);
    }
    return result;
}

#define CHAIN(team, x, ...) chain(team, (const BlockMatrix *[]){__VA_ARGS__, NULL}, x)

/* a - factor b, in place of a. Frees b. */
static Vector minus(Vector a, double factor, Vector b)
{
    for (int64_t k = 0; k < a.length; k++) {
        a.value[k] -= factor * b.value[k];
    }
    vector_free(b);
    return a;
}

/* Frees the vector. */
static Check check_vanishes(Check check, Vector vector, double scale, double tolerance)
{
    for (int64_t k = 0; k < vector.length; k++) {
        check_compare(&check, scale * vector.value[k], 0, (Tolerance){.absolute = tolerance});
    }
    vector_free(vector);
    return check;
}

/* What the filter may leave grows with the condition of S and the size of H, until a check could
 * pass anything. So no tolerance goes past this, in hartree or as a fraction. Well-conditioned
 * matrices err by up to 150 filters; and errors of FINE leave about its square in the energy. */
static const double FINE = 3e-3, COARSEST = 0.5;

static double widest_tolerance(double filter)
{
    return fmin(fmax(FINE, 1000 * filter), COARSEST);
}

enum { ROOT, IDEMPOTENCY, COMMUTATOR, TRACE, CHECKS };

/* With Z = S^(-1/2), everything is measured in the orthonormal basis, where an error means the same
 * for any S. There the projector is X = Z S P S Z / 2, and the Hamiltonian Z H Z. */
static void measure(const Team *team, const DensityClaim *claim, const double *tolerance,
                    Check *checks)
{
    const BlockMatrix *p = claim->density, *h = claim->hamiltonian;
    const BlockMatrix *s = claim->overlap, *z = claim->root;
    const Vector x = vector_at_random(dimension_length(p->rows));
    const Vector y = CHAIN(team, x, z);
    const Vector psy = CHAIN(team, y, p, s);
    const Vector commutator = minus(CHAIN(team, psy, h), 1, CHAIN(team, y, s, p, h));
    const Vector defect = minus(CHAIN(team, psy, p, s), 2, psy); /* This frees psy. */

    checks[ROOT] = check_vanishes(
        (Check){.name = "inverse_root",
                .reason = "Z S Z x against x, for random x; within what the filter leaves"},
        minus(CHAIN(team, y, z, s), 1, x), 1, tolerance[ROOT]);
    checks[IDEMPOTENCY] = check_vanishes(
        (Check){.name = "idempotency",
                .reason = "(X^2 - X) x, in the orthonormal basis; within the filter's effect"},
        CHAIN(team, defect, z, s), 0.25, tolerance[IDEMPOTENCY]);
    checks[COMMUTATOR] = check_vanishes(
        (Check){.name = "commutator",
                .reason = "(H X - X H) x in that basis, in hartree; within the filter's effect"},
        CHAIN(team, commutator, z), 0.5, tolerance[COMMUTATOR]);
    vector_free(y);
    vector_free(defect);
    vector_free(commutator);
}

double check_density(Report *report, const DensityClaim *claim)
{
    const double trace = trace_of_product(report->team, claim->overlap, claim->density);
    /* Dropped blocks all err one way, so part of the trace's error grows with the system. */
    const double unit[CHECKS] = {1, 1, 1, sqrt(claim->electrons) / 10 + claim->electrons / 500};
    const double possible[CHECKS] = {claim->noise, claim->noise, claim->noise * claim->energy_scale,
                                     claim->noise * unit[TRACE]};
    double tolerance[CHECKS], worst = 0;
    bool from_filter = true;
    Check checks[CHECKS] = {
        [TRACE] = {.name = "trace",
                   .reason = "that of P S against the electrons; within what the filter leaves"}};

    report_value(report, "band_energy",
                 trace_of_product(report->team, claim->hamiltonian, claim->density));
    report_value(report, "electrons", trace);
    for (int k = 0; k < CHECKS; k++) {
        tolerance[k] = fmin(possible[k], widest_tolerance(claim->filter) * unit[k]);
    }
    measure(report->team, claim, tolerance, checks);
    check_compare(&checks[TRACE], trace, claim->electrons,
                  (Tolerance){.absolute = tolerance[TRACE]});
    for (int k = 0; k < CHECKS; k++) {
        from_filter = from_filter && checks[k].error <= possible[k];
        worst = check_passed(&checks[k]) ? worst : fmax(worst, checks[k].error / unit[k]);
    }
    /* The errors fall about as the filter does; this leaves a factor of two to spare. */
    double better = from_filter && worst > 0 && claim->filter > 0
                        ? pow(10, floor(log10(claim->filter * FINE / worst / 2)))
                        : NAN;
    team_broadcast(report->team, &better, sizeof better);
    for (int k = 0; k < CHECKS; k++) {
        if (!check_passed(&checks[k]) && !isnan(better)) {
            check_locate(&checks[k], "too loose a filter for these matrices; --filter %g should do",
                         better);
        }
        report_check(report, checks[k]);
    }
    return better;
}
