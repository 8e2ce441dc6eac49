/* One triangle of C += alpha A A^T, on FP64 tensor cores.
 *
 * RPA's A is very long, and its C has only a few tiles for each multiprocessor. A block for each
 * tile would leave much of the card idle in the last wave. So the sum is cut into stretches too,
 * and a block adds one tile of one stretch to C. Blocks that run together are in the same stretch,
 * and share its columns of A in the L2 cache. */
#include "gpu/tensor.cuh"
#include "pblas/kernels.h"

namespace {

constexpr int tile = 128;
constexpr int warp_rows = 64;
constexpr int warp_columns = 32;
constexpr int threads = tile / warp_rows * (tile / warp_columns) * gpu::warp_size;
constexpr int step = 16; /* terms in a stage */
constexpr int stages = 4;
constexpr int pitch = tile + 4; /* so that four terms of a row lie in different banks */
constexpr int stretch = 2048;

struct Stage {
    double panel[2][step][pitch];
};

struct Job {
    Matrix a, c;
    double alpha;
    bool upper;
    int tiles; /* in the triangle */
};

/* Rows past the end are left as they were; they reach only sums that are not stored. */
__device__ void fetch(const Job &job, const int (&corner)[2], int64_t first, Stage &stage)
{
    constexpr int pairs = tile / 2;
    const int row = threadIdx.x % pairs * 2;

    UNROLL
    for (int side = 0; side < 2; side++) {
        UNROLL
        for (int turn = 0; turn < step * pairs / threads; turn++) {
            const int term = threadIdx.x / pairs + turn * (threads / pairs);
            double2 *to = reinterpret_cast<double2 *>(&stage.panel[side][term][row]);
            const double *from = job.a.data + corner[side] + row + (first + term) * job.a.stride;
            if (corner[side] + row < job.a.rows) {
                gpu::copy_in_background(to, reinterpret_cast<const double2 *>(from));
            }
        }
    }
}

/* By 16 rows, by their parity, and by 8 columns. */
using Sums = double2[warp_rows / 16][2][warp_columns / 8];

/* A lane takes two neighbouring rows as the upper and the lower tile, to read them in one load. */
__device__ void multiply(const Stage &stage, int row, int column, int lane_term, Sums &sums)
{
    UNROLL
    for (int term = lane_term; term < step + lane_term; term += 8) {
        double2 b[warp_columns / 8];
        UNROLL
        for (int j = 0; j < warp_columns / 8; j++) {
            b[j] = {stage.panel[1][term][column + 8 * j], stage.panel[1][term + 4][column + 8 * j]};
        }
        UNROLL
        for (int i = 0; i < warp_rows / 16; i++) {
            const double2 early =
                *reinterpret_cast<const double2 *>(&stage.panel[0][term][row + 16 * i]);
            const double2 late =
                *reinterpret_cast<const double2 *>(&stage.panel[0][term + 4][row + 16 * i]);
            UNROLL
            for (int j = 0; j < warp_columns / 8; j++) {
                gpu::multiply_tile_pair(sums[i][0][j], sums[i][1][j], {early.x, late.x},
                                        {early.y, late.y}, b[j]);
            }
        }
    }
}

__device__ void add_element(const Job &job, int row, int column, double sum)
{
    if (max(row, column) < job.c.rows && (job.upper ? row <= column : row >= column)) {
        gpu::atomic_add(job.c.data + row + column * job.c.stride, job.alpha * sum);
    }
}

__global__ void __launch_bounds__(threads, 1) gram_tiles(GPU_PARAMETER Job job)
{
    Stage *ring = gpu::shared_memory<Stage>();
    const int index = (int)(blockIdx.x % job.tiles);
    const int far = (int)((sqrt(8.0 * index + 1) - 1) / 2), near = index - far * (far + 1) / 2;
    const int corner[2] = {(job.upper ? near : far) * tile, (job.upper ? far : near) * tile};
    const int64_t first = (int64_t)(blockIdx.x / job.tiles) * stretch;
    const int steps = (int)smaller(stretch, job.a.columns - first) / step;
    const int lane = threadIdx.x % gpu::warp_size, warp = threadIdx.x / gpu::warp_size;
    const int row = warp % (tile / warp_rows) * warp_rows + lane / 4 * 2;
    const int column = warp / (tile / warp_rows) * warp_columns;
    Sums sums = {};

    for (int k = 1 - stages; k < steps; k++) {
        const int ahead = k + stages - 1;
        gpu::wait_for_copy_groups<stages - 2>();
        __syncthreads();
        if (ahead < steps) {
            fetch(job, corner, first + ahead * step, ring[ahead % stages]);
        }
        gpu::close_copy_group();
        if (k >= 0) {
            multiply(ring[k % stages], row, column + lane / 4, lane % 4, sums);
        }
    }
    UNROLL
    for (int i = 0; i < warp_rows / 8; i++) {
        UNROLL
        for (int j = 0; j < warp_columns / 8; j++) {
            const int at_row = corner[0] + row + i / 2 * 16 + i % 2,
                      at_column = corner[1] + column + 8 * j + lane % 4 * 2;
            add_element(job, at_row, at_column, sums[i / 2][i % 2][j].x);
            add_element(job, at_row, at_column + 1, sums[i / 2][i % 2][j].y);
        }
    }
}

} // namespace

/* cuBLAS takes beta, the terms that do not fill a stage, and all that this kernel is not made for.
 */
void pblas_gpu_gram(Device *device, double alpha, MatrixForm form, Matrix a, double beta,
                    Triangle triangle, Matrix c)
{
    constexpr int shared_bytes = stages * sizeof(Stage);
    const int64_t side = divide_up(c.rows, tile), tiles = side * (side + 1) / 2;
    const bool in_pairs =
        a.rows % 2 == 0 && a.stride % 2 == 0 && (uintptr_t)a.data % sizeof(double2) == 0;
    const bool suits = form == AS_IT_IS && in_pairs && a.columns >= stretch &&
                       gpu::architecture_of(device, gram_tiles) >= 90 &&
                       device_shared_bytes(device) >= shared_bytes;

    if (!suits) {
        dense_gram(device, alpha, form, a, beta, triangle, c);
        return;
    }
    const int64_t whole = (a.columns - (beta != 1)) / step * step;
    if (whole < a.columns) {
        dense_gram(device, alpha, form, matrix_columns(a, {whole, a.columns - whole}), beta,
                   triangle, c);
    }
    gpu::launch_with_shared(
        device, "gram", gram_tiles, tiles * divide_up(whole, stretch), threads, shared_bytes,
        Job{matrix_columns(a, {0, whole}), c, alpha, triangle == TRIANGLE_UPPER, (int)tiles});
}
