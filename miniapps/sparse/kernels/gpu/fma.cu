/* The tuned block products on a card without FP64 tensor instructions: register tiling with FMA,
 * and split-k within a warp.
 *
 * A warp keeps a patch of C in registers. Each lane loads its own rows of A and columns of B, which
 * the cache broadcasts, so the loop has no shuffles. Those loads should bound it, and a larger tile
 * for each lane needs fewer of them. So the warp is split into `Splits` groups. Each covers the
 * whole patch, but only its share of k, and their sums meet once, at the end. For 24 x 24, a load
 * of 16 bytes serves 4, 6 or 8 FMAs with 1, 2 or 4 groups, at the cost of registers.
 *
 * It has run on the SYCL CPU device, but has not been timed on a GPU. */
#include "sparse/kernels/gpu/patch.cuh"
#include "sparse/kernels/gpu/targets.cuh"

namespace {

constexpr int lanes_a_row = PAD / 2; /* of a unit; each has two neighbouring columns */

/* The offset has 32 bits, which saves instructions in the inner loop. */
__device__ double2 pair_at(const double *block, int unit, int row, int column)
{
    return *reinterpret_cast<const double2 *>(
        block + (unsigned)(unit * UNIT_WORDS + word_in_unit(row, column)));
}

template <int Units, int Splits> struct LaneSums {
    static constexpr int rows_apart = PAD / Splits;

    /* Where this lane's pair of elements lies in each unit of C. */
    const int row = threadIdx.x % gpu::warp_size / lanes_a_row;
    const int column = threadIdx.x % lanes_a_row * 2;
    /* Sum s is for row `row ^ s * rows_apart`: the first is the lane's own, and the others are
     * those of its counterparts in the other groups. */
    double2 sum[Splits][Units][Units] = {};

    /* One unit along k. `left(i)` and `right(j)` number the units in the blocks of A and B. */
    template <class Left, class Right>
    __device__ void add(const double *a_block, Left left, const double *b_block, Right right)
    {
#pragma unroll
        for (int step = 0; step < rows_apart; step += 2) {
            const int k = row / rows_apart * rows_apart + step;
            double2 upper[Units], lower[Units];
#pragma unroll
            for (int j = 0; j < Units; j++) {
                upper[j] = pair_at(b_block, right(j), k, column);
                lower[j] = pair_at(b_block, right(j), k + 1, column);
            }
#pragma unroll
            for (int n = 0; n < Splits * Units; n++) {
                const int s = n % Splits;
                const int i = n / Splits;
                const double2 a = pair_at(a_block, left(i), row ^ s * rows_apart, k);
#pragma unroll
                for (int j = 0; j < Units; j++) {
                    double2 &c = sum[s][i][j];
                    c = {c.x + a.x * upper[j].x + a.y * lower[j].x,
                         c.y + a.x * upper[j].y + a.y * lower[j].y};
                }
            }
        }
    }

    __device__ Patch<Units, false> total() const
    {
        Patch<Units, false> patch;

#pragma unroll
        for (int n = 0; n < Units * Units; n++) {
            double2 &c = patch.sum[n / Units][n % Units];
            c = sum[0][n / Units][n % Units];
#pragma unroll
            for (int s = 1; s < Splits; s++) {
                const double2 other = sum[s][n / Units][n % Units];
                c.x += gpu::shuffle_xor(other.x, s * rows_apart * lanes_a_row);
                c.y += gpu::shuffle_xor(other.y, s * rows_apart * lanes_a_row);
            }
        }
        return patch;
    }
};

/* The same as for_each_product(), for a whole warp. Its lanes look up 32 steps at once, so that a
 * product does not first wait for a chain of dependent loads. Of B's block it gives only the start.
 */
template <class Multiply>
__device__ void for_each_product_by_warp(const Products &args, Target target, Multiply multiply)
{
    const Format format = args.c.format;
    const int64_t end = args.list.batch_start[target.batch + 1] * format.side;

    for (int64_t first = args.list.batch_start[target.batch] * format.side; first < end;
         first += gpu::warp_size) {
        const int64_t step = first + threadIdx.x % gpu::warp_size;
        const bool wanted =
            step < end && has_product(args.list.mask[step], target.row, target.column);
        Block a = {}, b = {};
        if (wanted) {
            const TilePair tiles = args.list.pair[step / format.side];
            const int k = (int)(step % format.side);
            a = args.a.block[slot_in(format, tiles.a, target.row, k)];
            b = args.b.block[slot_in(format, tiles.b, k, target.column)];
        }
        for (unsigned votes = gpu::ballot(wanted); votes != 0; votes &= votes - 1) {
            const int lane = __ffs((int)votes) - 1;
            multiply(Block{.start = gpu::shuffle_from(a.start, lane),
                           .columns = (uint16_t)gpu::shuffle_from<int>(a.columns, lane)},
                     Block{.start = gpu::shuffle_from(b.start, lane)});
        }
    }
}

constexpr int threads = 128;

/* Other warps must hide the latency of the loads, so registers are capped where that spills little.
 */
template <int Sums>
constexpr int blocks_wanted = Sums <= 4    ? 6
                              : Sums <= 9  ? 4
                              : Sums <= 18 ? 3
                                           : 2;

template <int Units, int Splits>
__global__ __launch_bounds__(threads, blocks_wanted<Splits * Units * Units>) void multiply_by_fma(
    GPU_PARAMETER Products args, int patches)
{
    const WarpTarget own = warp_target<Units>(args, patches);
    const int down = in_units(own.target.block.rows);
    const int across = in_units(own.target.block.columns);
    LaneSums<Units, Splits> sums;

    if (own.row >= down || own.column >= across) {
        return;
    }
    for_each_product_by_warp(args, own.target, [&](Block a, Block b) {
        const int depth = in_units(a.columns);
        for (int k = 0; k < depth; k++) {
            /* Past the block's edge, its last unit stands in. Those sums are not stored. */
            sums.add(
                block_data(&args.a, a),
                [&](int i) { return min(own.row + i, down - 1) * depth + k; },
                block_data(&args.b, b),
                [&](int j) { return k * across + min(own.column + j, across - 1); });
        }
    });
    sums.total().store(args, LanePlaces(), own.target.block, own.row, own.column);
}

} // namespace

bool products_by_fma(Device *device, const Products *args, const LaunchConfig *launch)
{
    with_units(args->longest, [&](auto units) {
        gpu::with_constant<1, 2, 4>(launch->depth, [&](auto splits) {
            /* Four groups' sums for the largest patch would not fit in the registers. */
            constexpr int Units = decltype(units)::value;
            constexpr int Splits = Units == max_units && splits() > 2 ? 2 : splits();
            gpu::launch(device, "products", (multiply_by_fma<Units, Splits>),
                        divide_up(threads_for_patches(*args), threads), threads, *args,
                        patches_of(*args));
        });
    });
    return false;
}
