/* The projectors' values at the points of a box, listed for the kernels. */
#pragma once

#include "kernels.h"
#include "model/model.h"

/* About how many entries a box has. */
double spheres_expected_entries(const Model *model, const Box *box);
enum { ENTRY_BYTES = 8 + 4 + 8 * PROJECTORS_A_SITE + 16 + 8 + 8 };

Status spheres_create(Device *device, const Model *model, const Box *box, Spheres *spheres);
