/* Each galaxy is a Plummer halo and a thin Kuzmin disc with as many, lighter, particles. They are
 * near equilibrium, not in it: the point is the lumpy, flat and moving load. */
#include "tree/input/galaxies.h"

#include "base/random.h"

#include <math.h>

static const double HALO_MASS = 0.4, DISC_MASS = 0.1;
static const double HALO_SCALE = 3 * M_PI / 16, DISC_SCALE = 0.25, DISC_HEIGHT = 0.02;

/* The square of the angular speed that a Plummer sphere, or a Kuzmin disc, gives in the plane. */
static double spin2(double mass, double scale, double radius)
{
    return mass / pow(radius * radius + scale * scale, 1.5);
}

static Particle disc_particle(uint64_t seed, int64_t index)
{
    const Uniforms place = random_uniforms(seed, (uint64_t)index, 0),
                   stir = random_uniforms(seed, (uint64_t)index, 1);
    const double radius = DISC_SCALE * sqrt(pow(1 - 0.9 * place.value[0], -2) - 1),
                 angle = 2 * M_PI * place.value[1];
    const double speed =
        radius * sqrt(spin2(HALO_MASS, HALO_SCALE, radius) + spin2(DISC_MASS, DISC_SCALE, radius));
    Particle particle = {.mass = DISC_MASS,
                         .position = {radius * cos(angle), radius * sin(angle),
                                      DISC_HEIGHT * atanh(2 * place.value[2] - 1)},
                         .velocity = {-speed * sin(angle), speed * cos(angle), 0}};

    for (int c = 0; c < 3; c++) {
        particle.velocity[c] += 0.25 * (stir.value[c] - 0.5);
    }
    return particle;
}

static Particle halo_particle(uint64_t seed, int64_t index)
{
    Particle particle = plummer_particle(seed, 1, index);

    particle.mass = HALO_MASS;
    for (int c = 0; c < 3; c++) {
        particle.velocity[c] *= sqrt(HALO_MASS + DISC_MASS);
    }
    return particle;
}

static void tilt(double vector[3], double angle)
{
    const double y = vector[1], z = vector[2];

    vector[1] = y * cos(angle) - z * sin(angle);
    vector[2] = y * sin(angle) + z * cos(angle);
}

Particle galaxies_particle(uint64_t seed, int64_t count, int64_t index)
{
    enum { PARTS = 4 };
    const int part = (int)(index % PARTS);
    const double side = part / 2 == 0 ? 1 : -1;
    Particle particle = part % 2 == 0 ? halo_particle(seed, index) : disc_particle(seed, index);

    particle.mass /= (double)range_part(count, PARTS, part).count;
    particle.id = index + 1;
    tilt(particle.position, 0.5 + 0.7 * side);
    tilt(particle.velocity, 0.5 + 0.7 * side);
    particle.position[0] += side * 1.2;
    particle.position[1] += side * 0.3;
    particle.velocity[0] -= side * 0.4;
    return particle;
}
