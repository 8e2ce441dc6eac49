/* The projectors' values at the points of a box, listed for the kernels. */
#pragma once

#include "stencil/input/model.h"
#include "stencil/kernels/kernels.h"

/* About how much memory they take on a box. */
double spheres_expected_bytes(const Model *model, const Box *box);

Status spheres_create(Device *device, const Model *model, const Box *box, Spheres *spheres);
