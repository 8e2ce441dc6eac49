/* Makes a GPU kernel of each element-wise loop. */
#define INSTANTIATE_KERNELS
#include "sparse/kernels/kernels.h"
