#include "eri/kernels/gpu/bras.cuh"
#include "eri/kernels/gpu/classes.cuh"

void add_class_ff(Device *device, const ClassBuild *build)
{
    launch_with_bra<9>(device, build);
}
