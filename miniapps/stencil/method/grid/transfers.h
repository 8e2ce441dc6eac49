/* The rules that restrict and interpolate between two grids in one cell.
 *
 * Along an axis whose sizes are N and 2N, interpolation is by a polynomial through 2 `width`
 * points. Between other sizes it is linear, so a grid of any size has a coarser one. Restriction is
 * the adjoint of interpolation. */
#pragma once

#include "stencil/kernels/kernels.h"
#include "stencil/method/grid/grid.h"

enum { MAX_WIDTH = 4 };

/* Its tables are on the device, and failure shows in device_status(). */
Transfer transfer_create(Device *device, const Mesh *from, const Mesh *to, int width);
