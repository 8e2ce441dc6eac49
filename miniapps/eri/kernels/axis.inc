/* The two-dimensional integrals of Rys, Dupuis and King, for the type REAL: a double, or a vector.
 *
 * Along one axis and at one root, the two electrons' positions are jointly Gaussian. The integrals
 * are that distribution's moments about the four centres. */

/* NOLINTBEGIN(clang-analyzer-core.UndefinedBinaryOperatorResult): it tries negative momenta. */

typedef struct {
    REAL mass;
    REAL bra_mean, ket_mean; /* from each pair's first centre */
    REAL bra_variance, ket_variance;
    REAL covariance;
} NAMED(AxisTerms);

/* The moments about the two first centres. */
SHARED_INLINE void NAMED(raise_moments)(Momenta l, const NAMED(AxisTerms) * terms,
                                        REAL moment[][2 * HIGHEST_L + 1])
{
    moment[0][0] = terms->mass;
    UNROLL_ON_GPU
    for (int n = 0; n < l.a + l.b; n++) {
        moment[n + 1][0] = terms->bra_mean * moment[n][0];
        if (n > 0) {
            moment[n + 1][0] += (double)n * terms->bra_variance * moment[n - 1][0];
        }
    }
    UNROLL_ON_GPU
    for (int m = 0; m < l.c + l.d; m++) {
        UNROLL_ON_GPU
        for (int n = 0; n <= l.a + l.b; n++) {
            moment[n][m + 1] = terms->ket_mean * moment[n][m];
            if (m > 0) {
                moment[n][m + 1] += (double)m * terms->ket_variance * moment[n][m - 1];
            }
            if (n > 0) {
                moment[n][m + 1] += (double)n * terms->covariance * moment[n - 1][m];
            }
        }
    }
}

/* x - D = (x - C) + (C - D) moves a power from the ket's first centre to its second. */
SHARED_INLINE void NAMED(share_ket_powers)(Momenta l, const REAL *moments, double span, REAL *table)
{
    const int stride = (l.a + 1) * (l.b + 1);
    REAL moved[2 * HIGHEST_L + 1];

    UNROLL_ON_GPU
    for (int d = 0; d <= l.d; d++) {
        UNROLL_ON_GPU
        for (int m = 0; m <= l.c + l.d - d; m++) {
            moved[m] = d == 0 ? moments[m] : moved[m + 1] + span * moved[m];
            if (m <= l.c) {
                table[(d * (l.c + 1) + m) * stride] = moved[m];
            }
        }
    }
}

/* table[d][c][b][a], by the powers about each centre. */
SHARED_INLINE void NAMED(tabulate_axis)(Momenta l, const NAMED(AxisTerms) * terms, double bra_span,
                                        double ket_span, REAL *table)
{
    REAL moment[2 * HIGHEST_L + 1][2 * HIGHEST_L + 1];

    NAMED(raise_moments)(l, terms, moment);
    UNROLL_ON_GPU
    for (int b = 0; b <= l.b; b++) {
        UNROLL_ON_GPU
        for (int n = 0; n <= l.a + l.b - b; n++) {
            UNROLL_ON_GPU
            for (int m = 0; m <= l.c + l.d; m++) {
                if (b > 0) {
                    moment[n][m] = moment[n + 1][m] + bra_span * moment[n][m];
                }
            }
            if (n <= l.a) {
                NAMED(share_ket_powers)(l, moment[n], ket_span, table + b * (l.a + 1) + n);
            }
        }
    }
}

/* NOLINTEND(clang-analyzer-core.UndefinedBinaryOperatorResult) */

#undef REAL
#undef NAMED
