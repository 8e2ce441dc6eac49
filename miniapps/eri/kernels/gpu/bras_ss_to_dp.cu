#include "eri/kernels/gpu/bras.cuh"
#include "eri/kernels/gpu/classes.cuh"

void add_class_ss_to_dp(Device *device, const ClassBuild *build)
{
    constexpr decltype(&launch_with_bra<0>) by_kind[] = {launch_with_bra<0>, launch_with_bra<1>,
                                                         launch_with_bra<2>, launch_with_bra<3>,
                                                         launch_with_bra<4>};
    by_kind[build->higher_kind](device, build);
}
