/* H and S on batches of bands. Collective over the domains. */
#pragma once

#include "stencil/input/model.h"
#include "stencil/method/engine.h"

typedef struct {
    const Model *model;
    Engine *engine;
    Box box;
    Stencil kinetic;
    double *potential;
    Spheres spheres;
    double *shifts;
    double *plain, *weighted; /* the latest projections, [band][site][projector] */
} Hamiltonian;

double hamiltonian_bytes(const Model *model, const Box *box, int bands);

/* For at most `bands` bands a call. The potential starts as the model's. */
Status hamiltonian_create(Hamiltonian *hamiltonian, Engine *engine, const Model *model,
                          const Box *box, int bands);

/* out = (H - energies[band] S) in. The energies are in host memory; NULL stands for zeros. */
void hamiltonian_apply(const Hamiltonian *hamiltonian, int bands, const double *energies,
                       const double *in, double *out);

/* plain = <p|in> */
void hamiltonian_project_plain(const Hamiltonian *hamiltonian, int bands, const double *in);

/* weighted = Q <p|in>, and with `also_plain` the above as well. */
void hamiltonian_project_overlap(const Hamiltonian *hamiltonian, int bands, const double *in,
                                 bool also_plain);

/* The length of one band's projections. */
static inline int64_t hamiltonian_projections(const Hamiltonian *hamiltonian)
{
    return (int64_t)hamiltonian->spheres.sites * hamiltonian->spheres.projectors;
}

/* The model's field on a box, into device memory. */
Status upload_model(Device *device, const Model *model, const Box *box, double *field);
