/* The variant `bricks`: a block copies a brick and its margins to shared memory. Boundaries are
 * settled by that copy, so each term of any stencil is then one load at a fixed offset. The margins
 * make it fetch over three times what it computes; tiles.cu does better, for stars. */
#include "stencil/kernels/gpu/shared.cuh"

namespace {

/* Points along x and y. A thread takes a column along x, and a warp a row with its margins. */
constexpr int edge = 8;

template <int Words> struct alignas(Words * sizeof(double)) Value {
    double word[Words];
};

__host__ __device__ int padded(const Stencil &stencil, int axis)
{
    return edge + 2 * stencil.reach[axis];
}

__host__ __device__ int row_points(const Stencil &stencil)
{
    return gpu::warp_size - 2 * stencil.reach[2];
}

template <int Words>
__device__ void fetch_brick(const Stencil &stencil, const Sweep &sweep, Point corner,
                            Value<Words> *brick)
{
    const Box *box = &sweep.box;
    const int lane = threadIdx.x % gpu::warp_size;
    const Place z = locate(&box->axis[2], corner.at[2] - stencil.reach[2] + lane, 0, Words);

    for (int j = threadIdx.x / gpu::warp_size; j < padded(stencil, 1); j += edge) {
        const Place y = locate(&box->axis[1], corner.at[1] - stencil.reach[1] + j, 0, Words);
        for (int i = 0; i < padded(stencil, 0); i++) {
            const Place x = locate(&box->axis[0], corner.at[0] - stencil.reach[0] + i, 0, Words);
            const Complex phase = times(times(x.phase, y.phase, Words), z.phase, Words);
            Value<Words> *to = brick + (i * padded(stencil, 1) + j) * gpu::warp_size + lane;
            if (x.side == SIDE_OWN && y.side == SIDE_OWN && z.side == SIDE_OWN &&
                (Words == 1 || (phase.re == 1 && phase.im == 0))) {
                gpu::copy_async(to, reinterpret_cast<const Value<Words> *>(sweep.in) +
                                        box_index(box, corner.band, x.index, y.index, z.index));
            } else {
                store(to->word, 0, Words,
                      value_at(box, sweep.in, nullptr, corner.band, x, y, z, Words));
            }
        }
    }
    gpu::commit_copy_group();
    gpu::wait_for_copy_groups<0>();
    __syncthreads();
}

template <int Words>
__global__ void sweep_bricks(GPU_PARAMETER Stencil stencil, GPU_PARAMETER Sweep sweep,
                             Region bricks)
{
    Value<Words> *brick = gpu::shared_memory<Value<Words>>();
    const int plane = padded(stencil, 1) * gpu::warp_size;
    const int row = threadIdx.x / gpu::warp_size;
    const int lane = threadIdx.x % gpu::warp_size;
    Point point = point_of(bricks, blockIdx.x);
    Complex sum[edge] = {};

    point.at[0] *= edge;
    point.at[1] *= edge;
    point.at[2] *= row_points(stencil);
    fetch_brick(stencil, sweep, point, brick);
    point.at[1] += row;
    point.at[2] += lane;
    if (lane >= row_points(stencil) || point.at[1] >= sweep.box.axis[1].count ||
        point.at[2] >= sweep.box.axis[2].count) {
        return;
    }
    brick += stencil.reach[0] * plane + (stencil.reach[1] + row) * gpu::warp_size +
             stencil.reach[2] + lane;
    for (int k = 0; k < stencil.pairs; k++) {
        const Pair pair = stencil.pair[k];
        const int offset = pair.step[0] * plane + pair.step[1] * gpu::warp_size + pair.step[2];
#pragma unroll
        for (int i = 0; i < edge; i++) {
            const Value<Words> ahead = brick[i * plane + offset];
            const Value<Words> behind = brick[i * plane - offset];
            sum[i] = plus_scaled(
                sum[i], pair.weight,
                plus_scaled(load(ahead.word, 0, Words), 1, load(behind.word, 0, Words)));
        }
    }
#pragma unroll
    for (int i = 0; i < edge; i++, point.at[0]++) {
        if (point.at[0] < sweep.box.axis[0].count) {
            finish_sweep_at(&sweep, point, stencil.centre, load(brick[i * plane].word, 0, Words),
                            sum[i], Words);
        }
    }
}

} // namespace

void stencil_by_bricks(Device *device, const Stencil *stencil, const Sweep *sweep)
{
    const int words = sweep->box.words;
    const int bytes =
        padded(*stencil, 0) * padded(*stencil, 1) * gpu::warp_size * words * (int)sizeof(double);
    Region bricks = box_region(&sweep->box);

    if (row_points(*stencil) < edge || bytes > device_shared_bytes(device)) {
        stencil_by_points(device, stencil, sweep, nullptr, bricks);
        return;
    }
    for (int c = 0; c < 3; c++) {
        bricks.count[c] = (int)divide_up(bricks.count[c], c == 2 ? row_points(*stencil) : edge);
    }
    gpu::with_constant<1, 2>(words, [&](auto Words) {
        gpu::launch_with_shared(device, "stencil", sweep_bricks<Words()>,
                                sweep->bands * region_points(&bricks), edge * gpu::warp_size, bytes,
                                *stencil, *sweep, bricks);
    });
}

HOST_TABLE(Kernels, kernels_gpu_bricks) = {
    .stencil = stencil_by_bricks, .transfer = transfer_by_columns, .common = &gpu_common};
