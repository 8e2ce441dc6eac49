#include "gpu/bras.cuh"
#include "gpu/classes.cuh"

void add_class_dd_to_fs(Device *device, const ClassBuild *build)
{
    constexpr decltype(&launch_with_bra<5>) by_kind[] = {launch_with_bra<5>, launch_with_bra<6>};
    by_kind[triangle_index(build->bra.l[0], build->bra.l[1]) - 5](device, build);
}
