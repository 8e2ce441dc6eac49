#include "eri/kernels/gpu/bras.cuh"
#include "eri/kernels/gpu/classes.cuh"

void add_class_dd_to_fs(Device *device, const ClassBuild *build)
{
    constexpr decltype(&launch_with_bra<5>) by_kind[] = {launch_with_bra<5>, launch_with_bra<6>};
    by_kind[build->higher_kind - 5](device, build);
}
