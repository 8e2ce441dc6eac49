#include "eri/kernels/gpu/bras.cuh"
#include "eri/kernels/gpu/classes.cuh"

void add_class_fp_to_fd(Device *device, const ClassBuild *build)
{
    constexpr decltype(&launch_with_bra<7>) by_kind[] = {launch_with_bra<7>, launch_with_bra<8>};
    by_kind[build->higher_kind - 7](device, build);
}
