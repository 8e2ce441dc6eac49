/* A set of particles on the host, and the files that hold them. G = 1 throughout. */
#pragma once

#include "base/inline.h"
#include "output/h5.h"
#include "verify/report.h"

typedef struct {
    double mass;
    double position[3];
    double velocity[3];
    int64_t id; /* the file's, else the place in it counted from 1 */
} Particle;

typedef struct {
    Particle *list;
    int64_t count;
    int64_t capacity;
    double time;
} Particles;

#define MOST_PARTICLES_IN_FILE (INT64_C(1) << 31)
#define MOST_PARTICLE_FILE_BYTES 4e11

/* Room for `count` particles in all, if this machine's memory allows. */
Status particles_reserve(Particles *particles, int64_t count);
void particles_destroy(Particles *particles);

/* An equal-mass Plummer sphere in Henon units, cut at 99.9% of its mass, at rest at the origin. */
Status particles_plummer(Particles *particles, uint64_t seed, int64_t count);

/* Any format of docs/particle-files.md, told by its content. One rank reads; all get the particles.
 * Collective. */
Status particles_read(Particles *particles, const char *path, Report *report);

/* Whether a snapshot could be written under this name, which gives its format. Collective. */
Status particles_check_snapshot(const Team *team, const char *path, bool overwrite);

/* Every rank has all the particles, and writes its share. Collective. */
Status particles_write_snapshot(const Particles *particles, const Team *team, const char *path,
                                bool overwrite);

/* The same, as the datasets Masses, Coordinates, Velocities and ParticleIDs of a group. Collective.
 */
Status particles_write_group(const Particles *particles, H5File *file, const char *group);
