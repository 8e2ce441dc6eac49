/* Makes a GPU kernel of each element-wise loop. */
#define INSTANTIATE_KERNELS
#include "nbody/kernels/elementwise.h"
