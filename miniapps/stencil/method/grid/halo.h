/* The exchange of halos between neighbouring domains, for a whole batch of bands at once.
 * Collective over the domains; on a box that is not divided it does nothing.
 *
 *     halo_start(...);   queue the work on the box's own points;   halo_finish(...);
 */
#pragma once

#include "stencil/method/engine.h"

typedef struct {
    Halo halo;
    bool exists;
    CommRequest *request;
} HaloExchange;

/* Without `corners`, only the faces are exchanged. */
void halo_start(Engine *engine, HaloExchange *exchange, const Box *box, const int reach[3],
                bool corners, const double *field, int bands);

/* Whether there is a halo. If so, work that is queued from now on may read it. */
bool halo_finish(Engine *engine, HaloExchange *exchange);

/* The most points that one band's halo can have. */
int64_t halo_points(const Box *box, const int reach[3]);
