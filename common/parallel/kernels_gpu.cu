/* Makes a GPU kernel of each element-wise loop. */
#define INSTANTIATE_KERNELS
#include "parallel/kernels.h"
