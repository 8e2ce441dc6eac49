/* The Hermite method for one particle, for the CPU and the GPU alike. Callers pass `order` and
 * `mixed` as constants, so that the loops unroll. */
#pragma once

#include "nbody/kernels/step_size.h"

/* The Taylor series of a derivative, `dt` after the particle's last step. */
SHARED_INLINE double hermite_extrapolate(const Cluster *cluster, int order, int64_t i,
                                         int derivative, int axis, double dt)
{
    double value = motion_row(cluster, order - 1, axis)[i];

    UNROLL
    for (int k = order - 2; k >= derivative; k--) {
        value = motion_row(cluster, k, axis)[i] + value * (dt * (1.0 / (k + 1 - derivative)));
    }
    return value;
}

/* Particle i at the block's time, as a point. In mixed precision, the caller rounds it to float. */
SHARED_INLINE void hermite_predict(const Cluster *cluster, int order, bool mixed, int64_t i,
                                   Block block, double *point)
{
    const double dt = cluster->tick * (double)ticks_to_block(cluster->level[i], block);

    point[MASS] = cluster->mass[i];
    UNROLL
    for (int axis = 0; axis < 3; axis++) {
        UNROLL
        for (int k = 0; k < order / 2; k++) {
            point[word_of(k, axis)] = hermite_extrapolate(cluster, order, i, k, axis, dt);
        }
        if (mixed) {
            const double x = point[word_of(POSITION, axis)];
            point[word_of(order / 2, axis)] = x - (float)x;
            point[word_of(VELOCITY, axis)] -= cluster->frame_velocity[axis];
        }
    }
}

/* The correctors work on one axis. They take the derivatives `d` from the start of a step of 2 H
 * to its end, given the force `f` there. They also give H^k a^(k) at the end, for the k that are
 * not computed, from the polynomial through both ends. */

SHARED_INLINE void correct_fourth(double d[6], const double f[3], double H, double scaled[6])
{
    const double a_minus = f[0] - d[ACCELERATION];
    const double j_plus = H * (f[1] + d[JERK]);
    const double j_minus = H * (f[1] - d[JERK]);
    const double v = d[VELOCITY] + H * (f[0] + d[ACCELERATION] - j_minus * (1.0 / 3));

    d[POSITION] += H * (v + d[VELOCITY] - H * a_minus * (1.0 / 3));
    d[VELOCITY] = v;
    scaled[3] = 1.5 * (j_plus - a_minus);
    scaled[2] = 0.5 * j_minus + scaled[3];
}

SHARED_INLINE void correct_sixth(double d[6], const double f[3], double H, double scaled[6])
{
    const double a_minus = f[0] - d[ACCELERATION];
    const double j_plus = H * (f[1] + d[JERK]);
    const double j_minus = H * (f[1] - d[JERK]);
    const double s_plus = H * H * (f[2] + d[SNAP]);
    const double s_minus = H * H * (f[2] - d[SNAP]);
    const double v =
        d[VELOCITY] + H * (f[0] + d[ACCELERATION] - 0.4 * j_minus + s_plus * (1.0 / 15));

    d[POSITION] += H * (v + d[VELOCITY] - H * (0.4 * a_minus - j_plus * (1.0 / 15)));
    d[VELOCITY] = v;

    const double middle3 = 0.75 * (5 * (j_plus - a_minus) - s_minus);
    const double middle4 = 1.5 * (s_plus - j_minus);
    scaled[5] = 7.5 * (3 * (a_minus - j_plus) + s_minus);
    scaled[4] = middle4 + scaled[5];
    scaled[3] = middle3 + middle4 + 0.5 * scaled[5];
    d[CRACKLE] = scaled[3] / (H * H * H);
}

/* The sizes that next_level() takes. The interpolated ones magnify the error of the acceleration,
 * the more so the shorter the step; left in, that error would drive the step down without end. */
SHARED_INLINE void derivative_sizes(const Cluster *cluster, int order, Pull pull,
                                    const double *force, const double position[3], double H,
                                    double scaled[3][6], double size[6])
{
    const double noise = acceleration_noise(cluster, order, pull, force, position);

    size[0] = pull.acceleration;
    size[1] = H * length_of(force + word_of(1, 0));
    if (order == 6) {
        size[2] = H * H * length_of(force + word_of(2, 0));
    }
    UNROLL
    for (int k = order / 2; k < order; k++) {
        const double vector[3] = {scaled[0][k], scaled[1][k], scaled[2][k]};
        const double gain = order == 4 ? 1.5 : k == 3 ? 7.5 : 22.5;
        size[k] = fmax(0.0, length_of(vector) - gain * noise);
    }
}

/* Takes particle i through its step, and returns the level of the next. */
SHARED_INLINE int hermite_correct(const Cluster *cluster, int order, int64_t i, const double *force,
                                  Block block)
{
    const int level = cluster->level[i];
    const double H = 0.5 * cluster->tick * (double)level_ticks(level);
    const Pull pull = pull_on(cluster, i, force);
    double d[3][6];
    double scaled[3][6];
    double size[6];

    UNROLL
    for (int row = 0; row < 3 * order; row++) {
        d[row % 3][row / 3] = motion_row(cluster, row / 3, row % 3)[i];
    }
    UNROLL
    for (int axis = 0; axis < 3; axis++) {
        const double f[3] = {force[word_of(0, axis)], force[word_of(1, axis)],
                             order == 6 ? force[word_of(2, axis)] : 0};
        if (order == 4) {
            correct_fourth(d[axis], f, H, scaled[axis]);
        } else {
            correct_sixth(d[axis], f, H, scaled[axis]);
        }
        UNROLL
        for (int k = 0; k < order; k++) {
            const bool computed = k >= ACCELERATION && k < ACCELERATION + order / 2;
            motion_row(cluster, k, axis)[i] = computed ? f[k - ACCELERATION] : d[axis][k];
        }
    }
    const double position[3] = {d[0][POSITION], d[1][POSITION], d[2][POSITION]};
    derivative_sizes(cluster, order, pull, force, position, H, scaled, size);
    return next_level(cluster, order, size, level, block);
}

/* Takes a force as that on particle i at the start, and returns the level of its first step. */
SHARED_INLINE int hermite_begin(const Cluster *cluster, int order, int64_t i, const double *force)
{
    UNROLL
    for (int row = 0; row < 3 * (order / 2); row++) {
        motion_row(cluster, ACCELERATION + row / 3, row % 3)[i] = force[1 + row];
    }
    return first_level(cluster, pull_on(cluster, i, force), force);
}
