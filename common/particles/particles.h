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
    int64_t total; /* if not 0, the list is only this rank's range_part() of so many */
} Particles;

#define MAX_PARTICLES_IN_FILE (INT64_C(1) << 31)
#define MAX_PARTICLE_FILE_BYTES 4e11

/* Room for `count` particles in all, if this machine's memory allows. */
Status particles_reserve(Particles *particles, int64_t count);
void particles_destroy(Particles *particles);

/* An equal-mass Plummer sphere in Henon units, cut at 99.9% of its mass, at rest at the origin. */
Status particles_plummer(Particles *particles, uint64_t seed, int64_t count);

/* One particle of such a sphere, before it is centred. */
Particle plummer_particle(uint64_t seed, int64_t count, int64_t index);

/* Any format of docs/particle-files.md, told by its content. One rank reads; all get the particles.
 * Collective. */
Status particles_read(Particles *particles, const char *path, Report *report);

/* The same, but each rank keeps only its share. With `must_be_apart`, it refuses as below. */
Status particles_read_shares(Particles *particles, const char *path, bool must_be_apart,
                             Report *report);

/* With no softening, a particle cannot lie on one that has mass. */
Status particles_refuse_coincident(const Particles *particles);

/* sqrt(R^3 / M), where half of the particles lie within R of the centre of mass. Not finite, or 0,
 * if they have no mass or no extent. */
double particles_dynamical_time(const Particles *particles);

/* Settles a t-end that may be unset, for particles from `path`. */
Status particles_choose_end(const Particles *particles, const char *path, double *t_end);

/* Whether a snapshot could be written under this name, which gives its format, beside the result.
 * Collective. */
Status particles_check_snapshot(const Team *team, const char *path, const char *result,
                                bool overwrite);

/* Writes a snapshot, if there is a `path`. A snapshot cannot say that it is wrong, so a run that
 * has failed gets none. Then, or if it cannot be written, this sets `*into_result`. Collective. */
Status particles_save_verified(const Particles *particles, const char *path, bool overwrite,
                               Report *report, bool *into_result);

/* Each rank's share, as the datasets Masses, Coordinates, Velocities and ParticleIDs of a group.
 * Collective. */
Status particles_write_group(const Particles *particles, H5File *file, const char *group);
