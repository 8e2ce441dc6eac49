/* Slow, plain physics on the host, for verification. It shares no arithmetic with the kernels. */
#pragma once

#include "base/vector.h"
#include "nbody/method/storage.h"
#include "verify/report.h"

/* Indexed by quantity: the potential, then acceleration, jerk and snap. */
enum { QUANTITIES = 4, SAMPLE_SIZE = 32 };

typedef struct {
    double word[MAX_FORCE_WORDS];
    double scale[QUANTITIES]; /* the sum of the sizes of the pair terms, which may cancel */
    double bound[QUANTITIES]; /* on the rounding error of a correct kernel */
} ReferenceForce;

/* Sums over all particles. */
typedef struct {
    double mass;
    double kinetic;
    double internal_kinetic; /* in the frame of the centre of mass */
    double momentum[3];
    double moment[3]; /* of mass, about the origin */
    double moment_scale;
} Totals;

double reference_distance(const double a[3], const double b[3]);

/* The position and velocity of a body at `now`, from its last step. */
Body reference_predict(const Cluster *cluster, const Body *body, int64_t now);

/* The force on body i from all the others as they stand, in long double. */
ReferenceForce reference_force(const Cluster *cluster, const Body *bodies, int64_t i);

/* Compares `words` words of a force from `first_word` on with the reference, in units of its scale.
 */
void reference_compare(Check *check, int64_t i, const ReferenceForce *reference,
                       const double *force, int first_word, int words);

/* Checks the forces on a sample, and Newton's third law on all. Collective. */
void reference_check_forces(Report *report, const Cluster *cluster, const Body *bodies,
                            const double *forces);

Totals reference_totals(const Body *bodies, int64_t count);
double reference_potential_energy(const Cluster *cluster, const Body *bodies, const double *forces);
