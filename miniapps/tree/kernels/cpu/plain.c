/* The variant `plain` on the CPU: each particle walks the tree by itself. */
#include "gpu/for_each.h"

#include <math.h>

typedef float Real;

DEVICE_INLINE float inverse_root(float x)
{
    return 1 / sqrtf(x);
}

#include "tree/kernels/terms.inc"

#include "tree/kernels/plain_walk.h"

void walk_cpu_plain(Device *device, const Walk *walk)
{
    (void)device;
#pragma omp parallel for schedule(dynamic, GROUP_SIZE)
    for (int sink = 0; sink < walk->count; sink++) {
        walk_alone(walk, sink);
    }
}
