#include "nbody/kernels/cpu/forces.h"
#include "nbody/kernels/hermite.h"

#include <tgmath.h>

#define Scalar Real
#define Mask bool
#define PAIR_INLINE SHARED_INLINE
#define PAIR_SCALE 1

#define Real double
#define NAMED(name) name##_double
#include "nbody/kernels/cpu/forces_plain.inc"

#define Real float
#define NAMED(name) name##_float
#include "nbody/kernels/cpu/forces_plain.inc"

void cpu_forces_plain(Device *device, const Cluster *cluster, Block block, Range part)
{
    (void)device;
#pragma omp parallel for
    for (int64_t place = part.first; place < part.first + part.count; place++) {
        if (cluster->order == 4 && !cluster->mixed) {
            force_on_sink_double(cluster, 4, block, place);
        } else if (cluster->order == 4) {
            force_on_sink_float(cluster, 4, block, place);
        } else if (!cluster->mixed) {
            force_on_sink_double(cluster, 6, block, place);
        } else {
            force_on_sink_float(cluster, 6, block, place);
        }
    }
}
