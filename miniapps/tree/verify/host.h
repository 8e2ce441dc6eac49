/* A rank's particles in host memory, for the checks and the output. */
#pragma once

#include "particles/energies.h"
#include "tree/method/gravity.h"

typedef struct {
    int count;
    int64_t total; /* on all ranks */
    Body *bodies;
    Motion *motions;
    Force *forces;
} HostParticles;

typedef struct {
    Energies energies;
    double mass, momentum[3];
} Totals;

/* Keeps `total`, and loses the particles. */
Status host_resize(HostParticles *host, int count, bool with_forces);
void host_free(HostParticles *host);
Status host_download(const Gravity *gravity, HostParticles *host);

/* Sums over all ranks. Collective. */
Totals host_totals(const Gravity *gravity, const HostParticles *end);
