/* Makes a GPU kernel of each element-wise loop. */
#define INSTANTIATE_KERNELS
#include "eri/kernels/elementwise.h"
