/* What the CPU's variants share. */
#pragma once

#include "point.h"

/* Below this many words, starting the threads costs more than they save. */
enum { THREADED_WORDS = 1 << 14 };

/* The operators of point.h over a region; see there for `halo`. */
void stencil_by_points(Device *device, const Stencil *stencil, const Sweep *sweep, const Halo *halo,
                       Region region);
void transfer_by_points(Device *device, const Transfer *transfer, const Move *move,
                        const Halo *halo, Region region);

void stencil_by_planes(Device *device, const Stencil *stencil, const Sweep *sweep);
void transfer_by_rows(Device *device, const Transfer *transfer, const Move *move);

extern const Basics cpu_basics;
