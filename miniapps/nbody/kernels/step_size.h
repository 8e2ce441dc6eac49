/* How long a particle's next step may be. */
#pragma once

#include "nbody/kernels/cluster.h"

#include <float.h>
#include <math.h>

SHARED_INLINE double length_of(const double v[3])
{
    return sqrt(v[0] * v[0] + v[1] * v[1] + v[2] * v[2]);
}

/* What acts on a particle. Pulls can cancel, but their potentials cannot: for the mass M of the
 * others, potential^2 / M is the pull that they would have from one side. */
typedef struct {
    double typical;
    double acceleration; /* never quite zero: the criteria go as a power of it, and would stall */
} Pull;

SHARED_INLINE Pull pull_on(const Cluster *cluster, int64_t i, const double *force)
{
    const double others = fmax(cluster->total_mass - cluster->mass[i], cluster->lightest_mass);
    const double typical = force[POTENTIAL] * force[POTENTIAL] / others;
    const Pull pull = {.typical = typical,
                       .acceleration = fmax(length_of(force + word_of(0, 0)), 1e-3 * typical)};
    return pull;
}

/* The first step is eta/2 |a| / |a'|. That is infinite in a system at rest, so it is also kept to
 * sqrt(eta)/4 of (m / |a|^3)^(1/4): the free-fall time if all the pull came from the lightest body.
 * Returns a level, which is past the deepest if no step is short enough. */
SHARED_INLINE int first_level(const Cluster *cluster, Pull pull, const double *force)
{
    const double jerk = length_of(force + word_of(1, 0));
    const double strongest = fmax(pull.acceleration, pull.typical);
    const double fall =
        sqrt(cluster->eta * sqrt(cluster->lightest_mass / strongest) / strongest) / 4;
    int level = cluster->highest_level;

    for (; level <= DEEPEST_LEVEL; level++) {
        const double step = cluster->tick * (double)level_ticks(level);
        if (step * jerk <= cluster->eta / 2 * pull.acceleration && !(step > fall)) {
            break;
        }
    }
    return level;
}

/* A generous bound on the rounding error of an acceleration: from the arithmetic of the pairs, and
 * from the last bit of the positions times the tidal field, which is about |a''| / |a|. */
SHARED_INLINE double acceleration_noise(const Cluster *cluster, int order, Pull pull,
                                        const double *force, const double position[3])
{
    const double terms = pull.acceleration + pull.typical;
    const double shift = order == 6 && terms > 0
                             ? length_of(force + word_of(2, 0)) / terms * length_of(position)
                             : 0;

    return cluster->mixed ? 16 * FLT_EPSILON * (terms + FLT_EPSILON * shift)
                          : 16 * DBL_EPSILON * (terms + shift);
}

/* With A_k = |a^(k-1)| |a^(k+1)| + |a^(k)|^2, the step is sqrt(eta) (A_1 / A_(p-2))^(1 / (2p - 6))
 * for order p: Aarseth's criterion for 4, and that of Nitadori and Makino (2008) for 6.
 *
 * size[k] is |a^(k)| H^k, for H half of the step just taken. A step may double, where the time is
 * a multiple of the new one, or shrink by any power of two. */
SHARED_INLINE int next_level(const Cluster *cluster, int order, const double size[6], int level,
                             Block block)
{
    const double eta = cluster->eta;
    const double halving = order == 4 ? 4 : 64; /* of step^(2p - 6) */
    const double allowed =
        (order == 4 ? eta : eta * eta * eta) * (size[0] * size[2] + size[1] * size[1]);
    double asked =
        halving * (size[order - 3] * size[order - 1] + size[order - 2] * size[order - 2]);

    if (level > block.level && level > cluster->highest_level) {
        asked *= halving;
        level--;
    }
    for (; level <= DEEPEST_LEVEL && asked > allowed; level++) {
        asked /= halving;
    }
    return level;
}
