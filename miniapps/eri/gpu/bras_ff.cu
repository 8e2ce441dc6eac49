#include "gpu/bras.cuh"
#include "gpu/classes.cuh"

void add_class_ff(Device *device, const ClassBuild *build)
{
    launch_with_bra<9>(device, build);
}
