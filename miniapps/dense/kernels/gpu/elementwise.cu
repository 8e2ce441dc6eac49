/* Makes a GPU kernel of each element-wise loop. */
#define INSTANTIATE_KERNELS
#include "dense/kernels/pblas.h"
#include "dense/kernels/scale.h"
