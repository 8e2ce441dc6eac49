/* How one thread brings its share of a tile's planes to shared memory; tiles.cu has the scheme. */
#pragma once

#include "stencil/kernels/gpu/shared.cuh"
#include "stencil/kernels/gpu/tiling.h"

/* `LaneWords` is 1 or 2, and `Words` of them make a point. */
template <int Radius, int LaneWords, int Words> struct TileFeed {
    static constexpr int radius = Radius;
    static constexpr int lane_words = LaneWords;
    static constexpr int words = Words;
    static constexpr int points = LaneWords / Words; /* of a lane */
    static constexpr int margin = (Radius + points - 1) / points;
    /* Two rows share most of their neighbours along y. Their open sums are 4 Radius lanes, which
     * must stay in registers. */
    static constexpr int rows = Radius <= 3 ? 2 : 1;
    /* A multiprocessor has registers for 512 threads. As two blocks, one computes while the other
     * waits at its barrier; but wide margins need the larger tile. */
    static constexpr int blocks = Radius <= 3 ? 2 : 1;
    static constexpr int threads = 512 / blocks;
    static constexpr int loads = rows + MARGIN_LOADS;

    struct alignas(LaneWords * sizeof(double)) Lane {
        double word[LaneWords];
    };
    struct alignas(points * sizeof(double)) RealLane {
        double word[points];
    };

    const Sweep &sweep;
    const Tiling &tiling;
    Lane *const stages = gpu::shared_memory<Lane>();
    int band, first_plane, planes;

    /* The next planes to fetch and to write. Stepping them is cheaper than working them out. */
    const Lane *in;
    const RealLane *potential;
    Lane *out;

    int outputs;     /* how many of this thread's rows are in the box */
    unsigned walls;  /* bit r: row r lies in a wall. Bit `rows`: so does the lane's first point. */
    int slot[loads]; /* in a stage: its own rows, then its part of the margins */
    int source[loads]; /* in a plane of the input; -1 for a lane that stays zero */
    unsigned crossed;  /* for each load, 4 bits: which of the cell's faces it lies beyond */

    __device__ int lanes_a_row() const
    {
        return sweep.box.axis[2].count / points;
    }

    __device__ int lanes_a_plane() const
    {
        return sweep.box.axis[1].count * lanes_a_row();
    }

    /* The plane of another field that matches the input's. */
    __device__ const Lane *alongside(const double *field) const
    {
        return reinterpret_cast<const Lane *>(reinterpret_cast<const double *>(in) +
                                              (field - sweep.in));
    }

    /* Load k brings lane (j, l) of the tile, whose corner is at (y, z) in the box. */
    __device__ void plan_load(int k, int y, int z, int j, int l, bool wanted)
    {
        const Axis *axis = sweep.box.axis;
        const Place along_y = locate(&axis[1], y + j, 0, Words);
        const Place along_z = locate(&axis[2], (z + l) * points, 0, Words);
        const bool off_y = along_y.index != y + j;
        const bool off_z = along_z.index != (z + l) * points;
        const bool stored = along_y.side == SIDE_OWN && along_z.side == SIDE_OWN;

        slot[k] = (j + Radius) * tiling.pitch + l + margin;
        source[k] = wanted && stored ? along_y.index * lanes_a_row() + along_z.index / points : -1;
        crossed |= Words == 1 ? 0
                              : (off_y   ? 1 + (y + j > 0)
                                 : off_z ? 3 + (z + l > 0)
                                         : 0)
                                    << 4 * k;
        for (int step = 0; step < TILE_STAGES && wanted && !stored; step++) {
            stages[step * tiling.stage_lanes + slot[k]] = {};
        }
    }

    /* The rows above and below the tile, and then the lanes on either side. No corner is needed. */
    __device__ void plan_margin_load(int k, int y, int z, int index)
    {
        const int height = tiling.size[1];
        const int width = tiling.size[2];
        const int beside = index - 2 * Radius * width;

        if (beside < 0) {
            const int j = index / width - Radius;
            plan_load(k, y, z, j < 0 ? j : j + height, index % width, true);
        } else {
            const int j = beside / (2 * margin);
            const int l = beside % (2 * margin) - margin;
            plan_load(k, y, z, j, l < 0 ? l : l + width, j < height);
        }
    }

    __device__ TileFeed(const Sweep &sweep, const Tiling &tiling)
        : sweep(sweep), tiling(tiling), crossed(0)
    {
        const Region tiles = {.count = {tiling.count[0], tiling.count[1], tiling.count[2]}};
        const Point tile = point_of(tiles, blockIdx.x);
        const int y = tile.at[1] * tiling.size[1];
        const int z = tile.at[2] * tiling.size[2];
        const int j = (int)threadIdx.x / tiling.size[2] * rows;
        const int l = (int)threadIdx.x % tiling.size[2];

        band = (int)tile.band;
        first_plane = tile.at[0] * tiling.size[0];
        planes = min(tiling.size[0], sweep.box.axis[0].count - first_plane);
        const int64_t start =
            ((int64_t)band * sweep.box.axis[0].count + first_plane) * lanes_a_plane();
        in = reinterpret_cast<const Lane *>(sweep.in) + start;
        out = reinterpret_cast<Lane *>(sweep.out) + start;
        potential = reinterpret_cast<const RealLane *>(sweep.potential) +
                    (int64_t)first_plane * lanes_a_plane();
        outputs = j < tiling.size[1] && z + l < lanes_a_row() ? sweep.box.axis[1].count - y - j : 0;
        walls = in_wall(&sweep.box.axis[1], y + j) | in_wall(&sweep.box.axis[2], z + l) << rows;
#pragma unroll
        for (int k = 0; k < loads; k++) {
            if (k < rows) {
                plan_load(k, y, z, j + k, l, j < tiling.size[1]);
            } else {
                plan_margin_load(k, y, z, threadIdx.x + (k - rows) * blockDim.x);
            }
        }
    }

    /* Step 0 is Radius planes before the span. */
    __device__ Place plane_at(int step) const
    {
        return locate(&sweep.box.axis[0], first_plane - Radius + step, 0, Words);
    }

    __device__ bool within_span(int step) const
    {
        return (unsigned)(step - Radius) < (unsigned)planes;
    }

    /* Where this thread keeps row r of an extra field. Those that the sweep lacks take no room. */
    __device__ Lane *extra(Lane *stage, int field, int r) const
    {
        return stage + tiling.input_lanes + (field * rows + r) * tiling.working_threads +
               threadIdx.x;
    }

    template <class Unit> __device__ void fetch_extra(Lane *stage, int field, const Unit *plane)
    {
#pragma unroll
        for (int r = 0; r < rows; r++) {
            if (r < outputs) {
                gpu::copy_async(reinterpret_cast<Unit *>(extra(stage, field, r)),
                                plane + source[r]);
            }
        }
    }

    template <int Loads> __device__ void fetch_input(Lane *stage, const Lane *plane)
    {
#pragma unroll
        for (int k = 0; k < Loads; k++) {
            if (source[k] >= 0) {
                gpu::copy_async(stage + slot[k], plane + source[k]);
            }
        }
    }

    /* A plane beyond the span gives only to its neighbours along x, so it needs no margins. */
    __device__ void fetch_beyond(int step, Lane *stage)
    {
        const Place x = plane_at(step);

        if (step < planes + 2 * Radius && x.side == SIDE_OWN) {
            const int64_t plane = (int64_t)band * sweep.box.axis[0].count + x.index;
            fetch_input<rows>(stage,
                              reinterpret_cast<const Lane *>(sweep.in) + plane * lanes_a_plane());
        }
    }

    __device__ void fetch_within(Lane *stage)
    {
        int field = 0;

        fetch_input<loads>(stage, in);
        if (sweep.potential != nullptr) {
            fetch_extra(stage, field++, potential);
            potential += lanes_a_plane();
        }
        if (sweep.addend != nullptr) {
            fetch_extra(stage, field++, alongside(sweep.addend));
        }
        if (sweep.accumulate) {
            fetch_extra(stage, field++, alongside(sweep.out));
        }
        in += lanes_a_plane();
    }

    __device__ void fetch(int step, Lane *stage)
    {
        if (within_span(step)) {
            fetch_within(stage);
        } else {
            fetch_beyond(step, stage);
        }
        gpu::commit_copy_group();
    }

    __device__ static void turn(Lane &value, Complex phase)
    {
        store(value.word, 0, Words, times(phase, load(value.word, 0, Words), Words));
    }

    /* What came from across a face of the cell gets its Bloch phase from the thread that fetched
     * it. */
    __device__ void apply_phases(int step, Lane *stage)
    {
        if (crossed == 0 || !within_span(step)) {
            return;
        }
#pragma unroll
        for (int k = 0; k < loads; k++) {
            const int face = crossed >> 4 * k & 15;
            if (face != 0 && source[k] >= 0) {
                const Complex phase = sweep.box.axis[(face + 1) / 2].phase;
                turn(stage[slot[k]], face % 2 == 1 ? conjugate(phase) : phase);
            }
        }
    }
};
