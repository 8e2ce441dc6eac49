/* The plain variant, with a thread for each quartet; and the tables of both variants. */
#include "gpu/bras.cuh"
#include "integrals/plain.h"

namespace {

__global__ void measure_blocks(GPU_PARAMETER Matrices matrices)
{
    const int64_t item = gpu::thread_in_grid();

    if (item < (int64_t)matrices.shells * matrices.shells) {
        measure_block(&matrices, (int)(item / matrices.shells), (int)(item % matrices.shells));
    }
}

void measure_density(Device *device, const Matrices *matrices)
{
    gpu::launch_each(device, "measure the density", measure_blocks,
                     (int64_t)matrices->shells * matrices->shells, *matrices);
}

__global__ void add_mirror_images(double *matrix, int64_t order)
{
    const int64_t row = gpu::thread_in_grid() / order;
    const int64_t column = gpu::thread_in_grid() % order;

    if (row < order && column <= row) {
        add_mirror_image(matrix, order, row, column);
    }
}

void add_transpose(Device *device, double *matrix, int order)
{
    gpu::launch_each(device, "add the transpose", add_mirror_images, (int64_t)order * order, matrix,
                     order);
}

__global__ void add_terms(double *sum, const double *terms, int64_t count)
{
    const int64_t k = gpu::thread_in_grid();

    if (k < count) {
        sum[k] += terms[k];
    }
}

void add(Device *device, double *sum, const double *terms, int64_t count)
{
    gpu::launch_each(device, "add", add_terms, count, sum, terms, count);
}

__global__ void plain_quartets(GPU_PARAMETER ClassBuild build)
{
    const int bra = deal_bra(build.deal, (int)(gpu::thread_in_grid() / build.ket.count));
    const int ket = (int)(gpu::thread_in_grid() % build.ket.count);

    if (bra < build.bra.count && !(same_lists(&build) && ket > bra)) {
        const int taken = add_quartet_plainly(&build, bra, ket);
        if (taken >= 0) {
            gpu::atomic_add(&build.tally->quartets, 1);
            gpu::atomic_add(&build.tally->primitives, taken);
        }
    }
}

void add_class_plainly(Device *device, const ClassBuild *build)
{
    gpu::launch_each(device, "quartets", plain_quartets,
                     (int64_t)deal_turns(build->deal, build->bra.count) * build->ket.count, *build);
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

HOST_TABLE(Kernels, kernels_gpu_plain) = {measure_density, add_class_plainly, add_transpose, add};
HOST_TABLE(Kernels, kernels_gpu_tuned) = {measure_density, add_class, add_transpose, add};
