/* Brings divided fields to rank 0 for verification, and back. All calls are collective over the
 * workers; a Whole has values on rank 0 alone. */
#pragma once

#include "stencil/method/engine.h"
#include "stencil/verify/global.h"
#include "verify/report.h"

static inline bool is_root(const Engine *engine)
{
    return engine->layout.workers.rank == 0;
}

/* One band, from the device into new host memory. */
double *download_band(Engine *engine, const Box *box, const double *field, int local);

/* The sum of what the ranks hold in host memory, each on its box. */
GlobalField gather_sum(Engine *engine, const Mesh *mesh, const double *host);

/* A field that every band group has. */
GlobalField gather_field(Engine *engine, const Mesh *mesh, const double *field);

/* The sum of weight[band] times the band. One of weight zero is not read. */
GlobalField gather_mixture(Engine *engine, const Mesh *mesh, const double *field, int bands,
                           const double *weight);
GlobalField gather_band(Engine *engine, const Mesh *mesh, const double *field, int bands, int band);

/* Each rank's box of a whole field, in new host memory. */
double *scatter(Engine *engine, const Mesh *mesh, GlobalField whole);

/* Weights between 1/2 and 1 in size, with random signs, so that no band's error can hide. */
double *random_weights(int count);

/* A check of every element, within `relative` times the largest of `expected`. Collective. */
void report_fields(Report *report, Check check, GlobalField found, GlobalField expected,
                   double relative);
