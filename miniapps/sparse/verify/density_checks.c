#include "verify/checks.h"

static double trace_of_product(const Team *team, const BlockMatrix *sparser, const BlockMatrix *p)
{
    const Operand operand = {sparser};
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
    return team_sum(team, (double)sum);
}

/* A B C x */
static Vector chain(const Team *team, const BlockMatrix *a, const BlockMatrix *b,
                    const BlockMatrix *c, Vector x)
{
    const Vector first = vector_times(team, (Operand){c}, x);
    const Vector second = vector_times(team, (Operand){b}, first);
    const Vector third = vector_times(team, (Operand){a}, second);

    vector_free(first);
    vector_free(second);
    return third;
}

/* Frees both. */
static void report_vectors(Report *report, Check check, Vector found, double factor,
                           Vector expected, double tolerance)
{
    for (int64_t k = 0; k < found.length; k++) {
        check_compare(&check, found.value[k], factor * expected.value[k], (Tolerance){tolerance});
    }
    report_check(report, check);
    vector_free(found);
    vector_free(expected);
}

void check_density(Report *report, const BlockMatrix *p, const BlockMatrix *h, const BlockMatrix *s,
                   double electrons, double tolerance, double energy_scale, double inverse_scale)
{
    const Team *team = report->team;
    const Vector x = vector_at_random(dimension_length(p->rows));
    const double trace = trace_of_product(team, s, p);

    report_value(report, "band_energy", trace_of_product(team, h, p));
    report_value(report, "electrons", trace);
    report_vectors(
        report,
        (Check){"idempotency", "P S P x against 2 P x for random x; within what the filter leaves"},
        chain(team, p, s, p, x), 2, vector_times(team, (Operand){p}, x), tolerance * inverse_scale);
    report_vectors(report, (Check){"commutator", "H P S x against S P H x; likewise"},
                   chain(team, h, p, s, x), 1, chain(team, s, p, h, x), tolerance * energy_scale);
    report_compare(report, "trace",
                   "that of P S against the electrons; likewise. Dropped blocks all err one way.",
                   trace, electrons,
                   (Tolerance){tolerance * (sqrt(electrons) / 10 + electrons / 500)});
    vector_free(x);
}
