/* The force of one source on one sink, written once for every type of number: double and float,
 * alone or in vectors, on the CPU and the GPU. With d, u and b the differences in position,
 * velocity and acceleration, s = d.d + eps^2, alpha = d.u / s and beta = (u.u + d.b) / s + alpha^2:
 *
 *     potential = -m / s^(1/2)      acceleration = m d / s^(3/2) = A
 *     jerk = m u / s^(3/2) - 3 alpha A = J       snap = m b / s^(3/2) - 6 alpha J - 3 beta A
 *
 * The includer defines
 *     Real, Scalar   the type of number, and of one of its lanes
 *     Mask           what says whether a pair counts
 *     NAMED(name)    a name for this type's functions
 *     PAIR_INLINE    their qualifiers
 *     PAIR_SCALE     1 or 3
 *     NAMED(inverse_root)(s, spare, counts)
 *                    sqrt(PAIR_SCALE / s), or exactly 0 for a pair that does not count;
 *                    `spare` is a number that is no longer needed, and may be ignored
 * A scale of 3 saves the multiplication in 3 alpha. It leaves a factor of sqrt(3) in the
 * potential, and of 3 sqrt(3) in the rest. */

/* `low_parts` makes the separation double-single. */
PAIR_INLINE void NAMED(add_pair)(int order, bool low_parts, const Real *sink, const Real *source,
                                 Real eps2, Mask counts, Real *force)
{
    Real d[3][3];

    UNROLL
    for (int axis = 0; axis < 3; axis++) {
        UNROLL
        for (int k = 0; k < order / 2; k++) {
            d[k][axis] = source[word_of(k, axis)] - sink[word_of(k, axis)];
        }
        if (low_parts) {
            d[0][axis] += source[word_of(order / 2, axis)] - sink[word_of(order / 2, axis)];
        }
    }

    const Real partial = eps2 + d[0][0] * d[0][0] + d[0][1] * d[0][1];
    const Real y = NAMED(inverse_root)(partial + d[0][2] * d[0][2], partial, counts);
    const Real y2 = y * y;
    const Real m_y = source[MASS] * y;
    const Real m_y3 = m_y * y2;
    const Real three_over_s = PAIR_SCALE == 3 ? y2 : 3 * y2;
    const Real three_alpha =
        three_over_s * (d[0][0] * d[1][0] + d[0][1] * d[1][1] + d[0][2] * d[1][2]);
    Real jerk[3];

    force[POTENTIAL] -= m_y;
    UNROLL
    for (int axis = 0; axis < 3; axis++) {
        jerk[axis] = d[1][axis] - three_alpha * d[0][axis];
        force[word_of(0, axis)] += m_y3 * d[0][axis];
        force[word_of(1, axis)] += m_y3 * jerk[axis];
    }
    if (order == 6) {
        const Real u_u = d[1][0] * d[1][0] + d[1][1] * d[1][1] + d[1][2] * d[1][2];
        const Real six_alpha = three_alpha + three_alpha;
        const Real three_beta =
            three_over_s * (u_u + d[0][0] * d[2][0] + d[0][1] * d[2][1] + d[0][2] * d[2][2]) +
            three_alpha * three_alpha * (Scalar)(1.0 / 3);
        UNROLL
        for (int axis = 0; axis < 3; axis++) {
            force[word_of(2, axis)] +=
                m_y3 * (d[2][axis] - six_alpha * jerk[axis] - three_beta * d[0][axis]);
        }
    }
}
