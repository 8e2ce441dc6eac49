/* An orbit of radius r about a mass M turns at sqrt(M / r^3). So the fastest motion is among the
 * particles where the sum of m / r^3 is highest, and those are examined against all the others.
 *
 * Two kinds of motion count: an orbit in the mass of many neighbours, and a bound pair, such as a
 * moon and its planet. Strangers that happen to pass close by do not, since no shared step could
 * follow them without softening; the energy check judges what they do. */
#include "tree/verify/time_scale.h"

#include "base/memory.h"
#include "base/vector.h"

#include <stdlib.h>
#include <string.h>

enum {
    CANDIDATES = 128,
    NEIGHBOURS = 16, /* fewer are a chance meeting, and not a clump */
    SHELLS = 96,     /* each has twice the square radius of the one within */
};

/* A pair whose own m / r^3 is so many times that of all else keeps to its Kepler orbit. */
static const double ISOLATION = 10;

typedef struct {
    double tidal;
    Body body;
    double velocity[3];
    int64_t place;
} Candidate;

/* What a candidate has around it: by spherical shells, and in all. It is all doubles, for the
 * allreduce. */
typedef struct {
    double mass[SHELLS], count[SHELLS];
    double tidal, potential;
} Sums;

typedef struct {
    double bound_tidal; /* the highest (m1 + m2) / r^3 with a bound partner */
    double tidal;       /* the highest with any partner, whom the rest describe */
    double own_tidal, potential, pericentre_frequency;
    bool bound;
} Partner;

static int strongest_first(const void *first, const void *second)
{
    const Candidate *a = first, *b = second;

    return a->tidal != b->tidal ? (a->tidal < b->tidal) - (a->tidal > b->tidal)
                                : (a->place > b->place) - (a->place < b->place);
}

/* Returns the particles with the highest tidal sums, strongest first, on every rank. If there
 * are too few, the rest have a negative `tidal`. */
static Candidate *find_candidates(const Team *team, const HostParticles *end,
                                  const Truncation *truncation)
{
    Candidate own[CANDIDATES + 1];

    for (int k = 0; k < CANDIDATES; k++) {
        own[k] = (Candidate){.tidal = -1};
    }
    for (int i = 0; i < end->count; i++) {
        int k = CANDIDATES;
        for (; k > 0 && truncation[i].tidal > own[k - 1].tidal; k--) {
            own[k] = own[k - 1];
        }
        own[k] = (Candidate){.tidal = truncation[i].tidal,
                             .body = end->bodies[i],
                             .place = (int64_t)end->motions[i].place};
        memcpy(own[k].velocity, end->motions[i].velocity, sizeof own[k].velocity);
    }
    Candidate *all = team_allgather(team, own, CANDIDATES * sizeof(Candidate));
    qsort(all, (size_t)team->size * CANDIDATES, sizeof *all, strongest_first);
    return all;
}

/* Speed over distance, at the closest that a Kepler orbit of this total mass can come in `span`. */
static double pericentre_frequency(double mass, const double r[3], const double v[3], double eps2,
                                   double span)
{
    const double distance = vector_length(r), speed = vector_length(v);
    const double radial = vector_dot(r, v);
    const double momentum = vector_length((double[]){
        r[1] * v[2] - r[2] * v[1], r[2] * v[0] - r[0] * v[2], r[0] * v[1] - r[1] * v[0]});
    const double energy = speed * speed / 2 - mass / distance;
    const double eccentricity = sqrt(fmax(1 + 2 * energy * pow(momentum / mass, 2), 0));
    const double pericentre = momentum * momentum / (mass * (1 + eccentricity));
    const double opening_radius = distance - span * (speed + span * mass / (distance * distance));
    const double closest = energy >= 0 && radial >= 0 ? distance : fmax(pericentre, opening_radius);
    const double now = sqrt(distance * distance + eps2), then = sqrt(closest * closest + eps2);

    return sqrt(speed * speed + 2 * mass * fmax(1 / then - 1 / now, 0)) / then;
}

static void examine(const Gravity *gravity, const HostParticles *end, const Candidate *candidate,
                    double span, Sums *sums, Partner *partner)
{
    const double eps2 = pow(gravity->eps, 2);
    const double per_area = pow(gravity->frame.per_length, 2);

    for (int j = 0; j < end->count; j++) {
        const Body *source = &end->bodies[j];
        double r[3], v[3], square = eps2, speed2 = 0;
        if (source->mass == 0 || (int64_t)end->motions[j].place == candidate->place) {
            continue;
        }
        for (int c = 0; c < 3; c++) {
            r[c] = source->position[c] - candidate->body.position[c];
            v[c] = end->motions[j].velocity[c] - candidate->velocity[c];
            square += r[c] * r[c];
            speed2 += v[c] * v[c];
        }
        const double inverse = 1 / sqrt(square), cube = inverse * inverse * inverse;
        const double mass = source->mass + candidate->body.mass;
        const bool bound = speed2 < 2 * mass * inverse;
        const int64_t shell =
            smaller(larger(ilogb(square * per_area) + SHELLS / 2 - 2LL, 0), SHELLS - 1);
        sums->mass[shell] += source->mass;
        sums->count[shell]++;
        sums->tidal += source->mass * cube;
        sums->potential += source->mass * inverse;
        partner->bound_tidal = fmax(partner->bound_tidal, bound ? mass * cube : 0);
        if (mass * cube > partner->tidal) {
            *partner =
                (Partner){.bound_tidal = partner->bound_tidal,
                          .tidal = mass * cube,
                          .own_tidal = source->mass * cube,
                          .potential = source->mass * inverse,
                          .pericentre_frequency = pericentre_frequency(mass, r, v, eps2, span),
                          .bound = bound};
        }
    }
}

static double frequency_in_neighbours(const Sums *sums, double per_length)
{
    double mass = 0, count = 0, highest = 0;

    for (int shell = 0; shell < SHELLS; shell++) {
        const double radius = sqrt(ldexp(1, shell + 3 - SHELLS / 2)) / per_length;
        mass += sums->mass[shell];
        count += sums->count[shell];
        highest = count >= NEIGHBOURS ? fmax(highest, sqrt(mass / radius) / radius) : 0;
    }
    return highest;
}

/* An unbound partner counts only if it makes most of the potential, as the Sun does for a comet. */
static double frequency_with_partner(const Sums *sums, const Partner *partner, double span)
{
    const bool isolated = partner->tidal > ISOLATION * (sums->tidal - partner->own_tidal);
    const bool matters = partner->bound || partner->potential > sums->potential / 2;

    return fmax(sqrt(partner->bound_tidal),
                span > 0 && isolated && matters ? partner->pericentre_frequency : 0);
}

Frequency highest_frequency(const Gravity *gravity, const HostParticles *end,
                            const Truncation *truncation, double span)
{
    const Team *team = gravity->comm->team;
    const int count = (int)smaller(end->total, CANDIDATES);
    Candidate *candidates = find_candidates(team, end, truncation);
    Sums *sums = memory_small(CANDIDATES, sizeof *sums);
    Partner own[CANDIDATES] = {{0}};
    Frequency highest = {0};

#pragma omp parallel for
    for (int k = 0; k < count; k++) {
        examine(gravity, end, &candidates[k], span, &sums[k], &own[k]);
    }
    team_allreduce(team, REDUCE_SUM, (double *)sums,
                   count * (int64_t)(sizeof *sums / sizeof(double)));
    Partner *partners = team_allgather(team, own, sizeof own);
    for (int k = 0; k < count; k++) {
        double frequency = frequency_in_neighbours(&sums[k], gravity->frame.per_length);
        highest.collective = fmax(highest.collective, frequency);
        for (int rank = 0; rank < team->size; rank++) {
            frequency =
                fmax(frequency,
                     frequency_with_partner(&sums[k], &partners[rank * CANDIDATES + k], span));
        }
        if (frequency > highest.value) {
            highest.value = frequency;
            highest.place = candidates[k].place;
        }
    }
    free(partners);
    free(sums);
    free(candidates);
    return highest;
}
