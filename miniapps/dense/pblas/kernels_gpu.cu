/* A block for each column. */
#include "gpu/portability.cuh"
#include "pblas/kernels.h"

namespace {

constexpr int threads = 256;

__global__ void pick_column(bool packing, Matrix packed, Matrix spread, Picks rows, Picks columns)
{
    double *near = packed.data + blockIdx.x * packed.stride;
    double *far = spread.data + picked(columns, blockIdx.x) * spread.stride;

    for (int64_t i = threadIdx.x; i < packed.rows; i += threads) {
        if (packing) {
            near[i] = far[picked(rows, i)];
        } else {
            far[picked(rows, i)] = near[i];
        }
    }
}

__global__ void merge_column(GPU_PARAMETER Patch patch, Matrix product, double beta, Matrix c)
{
    const Range rows = patch_rows(&patch, blockIdx.x);

    for (int64_t i = rows.first + threadIdx.x; i < rows.first + rows.count; i += threads) {
        merge_one(product.data[i + blockIdx.x * product.stride], beta,
                  &c.data[i + blockIdx.x * c.stride]);
    }
}

void pick(Device *device, bool packing, Matrix packed, Matrix spread, Picks rows, Picks columns)
{
    gpu::launch(device, "pick", pick_column, packed.rows > 0 ? packed.columns : 0, threads, packing,
                packed, spread, rows, columns);
}

void merge(Device *device, const Patch *patch, Matrix product, double beta, Matrix c)
{
    gpu::launch(device, "merge", merge_column, c.columns, threads, *patch, product, beta, c);
}

} // namespace

HOST_TABLE(PblasKernels, pblas_gpu_kernels) = {pick, merge};
