/* Makes a GPU kernel of each element-wise loop. */
#define INSTANTIATE_KERNELS
#include "gpu/algorithms.cuh"

#include "tree/kernels/build.h"
#include "tree/kernels/export.h"
#include "tree/kernels/particles.h"
