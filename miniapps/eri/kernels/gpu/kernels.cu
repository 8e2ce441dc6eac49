/* The plain variant, with a thread for each quartet; and the tables of both variants. */
#include "eri/kernels/gpu/bras.cuh"
#include "eri/kernels/plain.h"

namespace {

__global__ void plain_quartets(GPU_PARAMETER ClassBuild build)
{
    const int bra = share_bra(build.share, (int)(gpu::thread_in_grid() / build.ket.count));
    const int ket = (int)(gpu::thread_in_grid() % build.ket.count);

    if (bra < build.bra.count && !(same_lists(&build) && ket > bra)) {
        const int taken = add_quartet_plain(&build, bra, ket);
        if (taken >= 0) {
            gpu::atomic_add(&build.tally->quartets, 1);
            gpu::atomic_add(&build.tally->primitives, taken);
        }
    }
}

void add_class_plain(Device *device, const ClassBuild *build)
{
    gpu::launch_each(device, "quartets", plain_quartets,
                     (int64_t)share_length(build->share, build->bra.count) * build->ket.count,
                     *build);
}

void add_class(Device *device, const ClassBuild *build)
{
    const int kind = build->higher_kind;

    (kind <= 4   ? add_class_ss_to_dp
     : kind <= 6 ? add_class_dd_to_fs
     : kind <= 8 ? add_class_fp_to_fd
                 : add_class_ff)(device, build);
}

} // namespace

HOST_TABLE(Kernels, kernels_gpu_plain) = {.add_class = add_class_plain};
HOST_TABLE(Kernels, kernels_gpu_tuned) = {.add_class = add_class};
