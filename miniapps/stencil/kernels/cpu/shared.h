/* What the CPU's variants share. */
#pragma once

#include "stencil/kernels/point.h"

/* Below this many words, starting the threads costs more than they save. */
enum { THREADED_WORDS = 1 << 14 };

void stencil_by_planes(Device *device, const Stencil *stencil, const Sweep *sweep);
void transfer_by_rows(Device *device, const Transfer *transfer, const TransferArgs *move);
