/* What a body or a cell adds to a sink. The includer defines Real, which is float or
 * a vector of them, and inverse_root(). d goes from the sink to the source. */

typedef struct {
    Real x, y, z, potential;
} ForceSum;

DEVICE_INLINE Real softened_square(Real x, Real y, Real z, float eps2)
{
    return eps2 + x * x + y * y + z * z;
}

/* `inverse` is 1 / r. */
DEVICE_INLINE void add_pair(ForceSum *pull, Real x, Real y, Real z, Real inverse, float mass)
{
    const Real depth = mass * inverse;
    const Real strength = depth * (inverse * inverse);

    pull->potential -= depth;
    pull->x += strength * x;
    pull->y += strength * y;
    pull->z += strength * z;
}

/* The potential is -m / r - (d Q d - eps^2 spread) / (2 r^5). The term in eps, `softening`, makes
 * this the expansion of the softened potential. */
DEVICE_INLINE void add_cell(ForceSum *pull, Real x, Real y, Real z, float eps2, float mass,
                            const float q[6], float softening)
{
    const Real inverse = inverse_root(softened_square(x, y, z, eps2));
    const Real inverse2 = inverse * inverse;
    const Real inverse5 = inverse2 * inverse2 * inverse;
    const Real qx = q[0] * x + q[3] * y + q[4] * z;
    const Real qy = q[3] * x + q[1] * y + q[5] * z;
    const Real qz = q[4] * x + q[5] * y + q[2] * z;
    const Real shape = (softening + qx * x + qy * y + qz * z) * inverse5;
    const Real depth = mass * inverse + 0.5F * shape;
    const Real strength = (depth + 2.0F * shape) * inverse2;

    pull->potential -= depth;
    pull->x = pull->x + strength * x - inverse5 * qx;
    pull->y = pull->y + strength * y - inverse5 * qy;
    pull->z = pull->z + strength * z - inverse5 * qz;
}

/* Floats are summed in batches, so that small terms are not lost beside a large total. */
DEVICE_INLINE void add_batch(ForceSum *total, ForceSum batch)
{
    total->x += batch.x;
    total->y += batch.y;
    total->z += batch.z;
    total->potential += batch.potential;
}
