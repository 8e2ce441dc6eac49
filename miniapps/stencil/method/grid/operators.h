/* Stencils and transfers on a divided grid. Collective over the domains. */
#pragma once

#include "stencil/method/engine.h"

/* Each is timed as a phase called `name`, its halos included. */
void apply_stencil(Engine *engine, const char *name, const Stencil *stencil, Sweep sweep);
void apply_transfer(Engine *engine, const char *name, const Transfer *transfer, TransferArgs move);

/* out = x + step (b - A x) */
void apply_jacobi(Engine *engine, const Stencil *a, double step, const Box *box, int bands,
                  const double *b, const double *x, double *out);
