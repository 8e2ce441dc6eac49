/* A warp's patch of C in registers, and its products by FP64 tensor-core instructions (MMA). */
#pragma once

#include "gpu/tensor.cuh"
#include "sparse/kernels/kernels.h"

/* These kernels take blocks of any size, on any card. */
bool products_by_warps(Device *device, const Products *args, const LaunchConfig *launch);
bool products_by_fma(Device *device, const Products *args, const LaunchConfig *launch);

/* Where a lane's two elements of a unit are: side by side, or one above the other. */
struct LanePlaces {
    int in_row;
    int in_column[2];

    __device__ LanePlaces()
    {
        const int g = threadIdx.x % gpu::warp_size / 4;
        const int t = threadIdx.x % 4;

        in_row = word_in_unit(g, 2 * t);
        in_column[0] = word_in_unit(2 * t, g);
        in_column[1] = word_in_unit(2 * t + 1, g);
    }

    __device__ double2 by_rows(const double *unit) const
    {
        return *reinterpret_cast<const double2 *>(unit + in_row);
    }

    /* Loads what by_rows() would load from the unit's transpose. */
    __device__ double2 by_columns(const double *unit) const
    {
        return {unit[in_column[0]], unit[in_column[1]]};
    }
};

/* A warp's sums for up to Units x Units units of a block of C.
 *
 * The wide tensor instruction takes two units at once, and they must share an operand. Pairs lie
 * side by side, sharing A; their sums are then transposed. With three units across, the last column
 * is one upright pair and one unit alone, so 24 x 24 takes five instructions and not six.
 *
 * fma.cu makes its own sums, none of them `Transposed`, and only stores them through this. */
template <int Units, bool Transposed = true> struct Patch {
    double2 sum[Units][Units] = {};

    static __device__ constexpr bool upright(int i, int j)
    {
        return !Transposed || (Units == 3 && j == 2 && i < 2);
    }

    /* One unit along k. B's units are held, and `left(i)` gives A's as they are needed: holding
     * both would leave too few registers. */
    template <class Left> __device__ void add(Left left, const double2 (&b)[Units])
    {
        double2 a[Units];

#pragma unroll
        for (int i = 0; i < Units; i++) {
            a[i] = left(i);
#pragma unroll
            for (int j = 0; j + 1 < Units; j += 2) {
                gpu::mma_16x8(sum[i][j], sum[i][j + 1], b[j], b[j + 1], a[i]);
            }
        }
        if constexpr (Units == 3) {
            gpu::mma_16x8(sum[0][2], sum[1][2], a[0], a[1], b[2]);
        }
        if constexpr (Units % 2 == 1) {
            gpu::mma_8x8(sum[Units - 1][Units - 1], b[Units - 1], a[Units - 1]);
        }
    }

    /* To the units of `block` from (row, column) on. Clears the sums, and returns this lane's part
     * of the squared norm. */
    __device__ double store(const Products &args, const LanePlaces &places, Block block, int row,
                            int column)
    {
        const int across = in_units(block.columns);
        double squares = 0;

#pragma unroll
        for (int k = 0; k < Units * Units; k++) {
            const int i = k / Units;
            const int j = k % Units;
            if (row + i < in_units(block.rows) && column + j < across) {
                double *unit =
                    block_data(&args.c, block) + ((row + i) * across + column + j) * UNIT_WORDS;
                double *x = unit + (upright(i, j) ? places.in_row : places.in_column[0]);
                double *y = unit + (upright(i, j) ? places.in_row + 1 : places.in_column[1]);
                const double2 before = args.accumulate ? double2{*x, *y} : double2{0, 0};
                const double2 after = {before.x + args.alpha * sum[i][j].x,
                                       before.y + args.alpha * sum[i][j].y};
                *x = after.x;
                *y = after.y;
                squares += after.x * after.x + after.y * after.y;
            }
            sum[i][j] = {0, 0};
        }
        return squares;
    }
};

constexpr int max_units = 4; /* of a patch: its sums then take 64 registers */

/* Calls `action` with the patch's size for blocks up to `longest`, as a type. */
template <class Action> void with_units(int longest, Action action)
{
    gpu::with_constant<1, 2, 3, max_units>(in_units(longest), action);
}
