/* The sampling recipe of Aarseth, Henon and Wielen (1974), with a scale radius of 3 pi / 16. */
#include "particles/particles.h"

#include "base/random.h"

#include <math.h>

static const double KEPT_MASS = 0.999;

static void point_on_sphere(double radius, double u, double v, double point[3])
{
    const double z = 2 * u - 1;
    const double ring = sqrt(1 - z * z);

    point[0] = radius * ring * cos(2 * M_PI * v);
    point[1] = radius * ring * sin(2 * M_PI * v);
    point[2] = radius * z;
}

Particle plummer_particle(uint64_t seed, int64_t count, int64_t index)
{
    const double scale = 3 * M_PI / 16;
    const Uniforms place = random_uniforms(seed, (uint64_t)index, 0);
    const double radius = 1 / sqrt(pow(KEPT_MASS * place.value[0], -2.0 / 3) - 1);
    const double escape_speed = sqrt(2 / sqrt(1 + radius * radius));
    Particle particle = {.mass = 1 / (double)count, .id = index + 1};

    point_on_sphere(scale * radius, place.value[1], place.value[2], particle.position);

    /* The fraction q of the escape speed has the density q^2 (1 - q^2)^(7/2), which is below 0.1.
     */
    for (uint64_t draw = 1;; draw++) {
        const Uniforms trial = random_uniforms(seed, (uint64_t)index, draw);
        const double q = trial.value[0];
        if (0.1 * trial.value[1] < q * q * pow(1 - q * q, 3.5)) {
            point_on_sphere(q * escape_speed / sqrt(scale), trial.value[2], trial.value[3],
                            particle.velocity);
            return particle;
        }
    }
}

Status particles_plummer(Particles *particles, uint64_t seed, int64_t count)
{
    Particle centre = {0};

    TRY(particles_reserve(particles, count));
    particles->count = count;
    particles->time = 0;
#pragma omp parallel for
    for (int64_t i = 0; i < count; i++) {
        particles->list[i] = plummer_particle(seed, count, i);
    }

    /* In one thread, so that the sums do not depend on how many there are. */
    for (int64_t i = 0; i < count; i++) {
        for (int axis = 0; axis < 3; axis++) {
            centre.position[axis] += particles->list[i].position[axis] / (double)count;
            centre.velocity[axis] += particles->list[i].velocity[axis] / (double)count;
        }
    }
    for (int64_t i = 0; i < count; i++) {
        for (int axis = 0; axis < 3; axis++) {
            particles->list[i].position[axis] -= centre.position[axis];
            particles->list[i].velocity[axis] -= centre.velocity[axis];
        }
    }
    return STATUS_OK;
}
