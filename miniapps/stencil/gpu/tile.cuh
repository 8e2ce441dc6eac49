/* One thread's share of a tile that marches along x; tiles.cu has the scheme. */
#pragma once

#include "gpu/shared.cuh"
#include "gpu/tiling.h"

#ifndef XROWS
#define XROWS 2
#define XTHREADS 512
#define XBLOCKS 1
#endif

/* `LaneWords` is 1 or 2, and `Words` of them make a point. */
template <int Radius, int LaneWords, int Words> struct Tile {
    static constexpr int radius = Radius;
    static constexpr int points = LaneWords / Words; /* of a lane */
    static constexpr int margin = (Radius + points - 1) / points;
    /* Two rows share most of their neighbours along y. Their open sums are 4 Radius lanes, which
     * must stay in registers. */
    static constexpr int rows = Radius <= 3 ? XROWS : 1;
    static constexpr int threads = Radius <= 3 ? XTHREADS : 512;
    static constexpr int loads = rows + MARGIN_LOADS;

    struct alignas(LaneWords * sizeof(double)) Lane {
        double word[LaneWords];
    };
    struct alignas(points * sizeof(double)) RealLane {
        double word[points];
    };

    const Sweep &sweep;
    const Star &star;
    const Tiling &tiling;
    Lane *const stages = gpu::shared_memory<Lane>();
    int band, first_plane, planes;

    /* The next planes to fetch and to write. Stepping them is cheaper than working them out. */
    const Lane *in;
    const RealLane *potential;
    Lane *out;

    int outputs;  /* how many of this thread's rows are in the box */
    unsigned walls; /* bit r: row r lies in a wall. Bit `rows`: so does the lane's first point. */
    int slot[loads];   /* in a stage: its own rows, then its part of the margins */
    int source[loads]; /* in a plane of the input; -1 for a lane that stays zero */
    unsigned crossed;  /* for each load, 4 bits: which of the cell's faces it lies beyond */
    Lane open[rows][2 * Radius] = {};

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
        return reinterpret_cast<const Lane *>(reinterpret_cast<const double *>(in) + (field - sweep.in));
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
        crossed |= Words == 1 ? 0 : (off_y ? 1 + (y + j > 0) : off_z ? 3 + (z + l > 0) : 0) << 4 * k;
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

    __device__ Tile(const Sweep &sweep, const Star &star, const Tiling &tiling)
        : sweep(sweep), star(star), tiling(tiling), crossed(0)
    {
        const Region tiles = {{0, 0, 0}, {tiling.count[0], tiling.count[1], tiling.count[2]}};
        const Point tile = point_of(tiles, blockIdx.x);
        const int y = tile.at[1] * tiling.size[1];
        const int z = tile.at[2] * tiling.size[2];
        const int j = (int)threadIdx.x / tiling.size[2] * rows;
        const int l = (int)threadIdx.x % tiling.size[2];

        band = (int)tile.band;
        first_plane = tile.at[0] * tiling.size[0];
        planes = min(tiling.size[0], sweep.box.axis[0].count - first_plane);
        const int64_t start = ((int64_t)band * sweep.box.axis[0].count + first_plane) * lanes_a_plane();
        in = reinterpret_cast<const Lane *>(sweep.in) + start;
        out = reinterpret_cast<Lane *>(sweep.out) + start;
        potential = reinterpret_cast<const RealLane *>(sweep.potential) + (int64_t)first_plane * lanes_a_plane();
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

    /* Step 0 is Radius planes before the march. */
    __device__ Place plane_at(int step) const
    {
        return locate(&sweep.box.axis[0], first_plane - Radius + step, 0, Words);
    }

    __device__ bool within_march(int step) const
    {
        return (unsigned)(step - Radius) < (unsigned)planes;
    }

    /* Where this thread keeps row r of an extra field. Those that the sweep lacks take no room. */
    __device__ Lane *extra(Lane *stage, int field, int r) const
    {
        return stage + tiling.input_lanes + (field * rows + r) * tiling.working_threads + threadIdx.x;
    }

    template <class Unit> __device__ void fetch_extra(Lane *stage, int field, const Unit *plane)
    {
#pragma unroll
        for (int r = 0; r < rows; r++) {
            if (r < outputs) {
                gpu::copy_in_background(reinterpret_cast<Unit *>(extra(stage, field, r)), plane + source[r]);
            }
        }
    }

    template <int Loads> __device__ void fetch_input(Lane *stage, const Lane *plane)
    {
#pragma unroll
        for (int k = 0; k < Loads; k++) {
            if (source[k] >= 0) {
                gpu::copy_in_background(stage + slot[k], plane + source[k]);
            }
        }
    }

    /* A plane beyond the march gives only to its neighbours along x, so it needs no margins. */
    __device__ void fetch_beyond(int step, Lane *stage)
    {
        const Place x = plane_at(step);

        if (step < planes + 2 * Radius && x.side == SIDE_OWN) {
            const int64_t plane = (int64_t)band * sweep.box.axis[0].count + x.index;
            fetch_input<rows>(stage, reinterpret_cast<const Lane *>(sweep.in) + plane * lanes_a_plane());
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
        if (within_march(step)) {
            fetch_within(stage);
        } else {
            fetch_beyond(step, stage);
        }
        gpu::close_copy_group();
    }

    __device__ static void turn(Lane &value, Complex phase)
    {
        store(value.word, 0, Words, times(phase, load(value.word, 0, Words), Words));
    }

    /* What came from across a face of the cell gets its Bloch phase from the thread that fetched it. */
    __device__ void apply_phases(int step, Lane *stage)
    {
        if (crossed == 0 || !within_march(step)) {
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

    __device__ static void add(Lane &sum, double weight, const Lane &value)
    {
#pragma unroll
        for (int w = 0; w < LaneWords; w++) {
            sum.word[w] += weight * value.word[w];
        }
    }

    __device__ void add_along_y(const Lane *centre, const Lane (&own)[rows], Lane (&sum)[rows]) const
    {
#pragma unroll
        for (int j = -Radius; j < rows + Radius; j++) {
            const Lane value = j >= 0 && j < rows ? own[j] : centre[j * tiling.pitch];
#pragma unroll
            for (int r = 0; r < rows; r++) {
                const int distance = j > r ? j - r : r - j;
                if (distance > 0 && distance <= Radius) {
                    add(sum[r], star.weight[1][distance - 1], value);
                }
            }
        }
    }

    __device__ void add_along_z(const Lane *centre, const Lane &own, Lane &sum) const
    {
#pragma unroll
        for (int l = -margin; l <= margin; l++) {
            const Lane value = l == 0 ? own : centre[l];
#pragma unroll
            for (int k = 0; k < LaneWords * LaneWords; k++) {
                const int from = k / LaneWords;
                const int to = k % LaneWords;
                const int words = abs(l * LaneWords + from - to);
                if (words > 0 && words % Words == 0 && words <= Radius * Words) {
                    sum.word[to] += star.weight[2][words / Words - 1] * value.word[from];
                }
            }
        }
    }

    __device__ void add_extras(Lane *stage, const Lane (&own)[rows], Lane (&sum)[rows]) const
    {
        int field = 0;

        if (sweep.potential != nullptr) {
#pragma unroll
            for (int k = 0; k < rows * LaneWords; k++) {
                const int r = k / LaneWords;
                const int w = k % LaneWords;
                const RealLane local = *reinterpret_cast<const RealLane *>(extra(stage, 0, r));
                sum[r].word[w] += local.word[w / Words] * own[r].word[w];
            }
            field++;
        }
        if (sweep.addend != nullptr) {
            add_extra(stage, field++, sweep.addend_scale, sum);
        }
        if (sweep.accumulate) {
            add_extra(stage, field++, 1, sum);
        }
    }

    __device__ void add_extra(Lane *stage, int field, double weight, Lane (&sum)[rows]) const
    {
#pragma unroll
        for (int r = 0; r < rows; r++) {
            add(sum[r], weight, Lane(*extra(stage, field, r)));
        }
    }

    __device__ void write(int x, Lane (&done)[rows])
    {
        const unsigned zeroed = in_wall(&sweep.box.axis[0], x) ? ~0U : walls;

#pragma unroll
        for (int r = 0; r < rows; r++) {
#pragma unroll
            for (int w = 0; w < LaneWords; w++) {
                done[r].word[w] = (zeroed & (1U << r | (w < Words) << rows)) != 0 ? 0 : done[r].word[w];
            }
            if (r < outputs) {
                out[source[r]] = done[r];
            }
        }
        out += lanes_a_plane();
    }

    /* A plane gives to the sums of the Radius planes on either side, and completes the earliest.
     * Each sum moves down one place as it is added to, so no register is ever copied. `middle`
     * is the plane's own sum. */
    __device__ void advance(int step, const Lane (&own)[rows], const Lane (&middle)[rows])
    {
        Lane done[rows];

#pragma unroll
        for (int r = 0; r < rows; r++) {
            done[r] = open[r][0];
            add(done[r], star.weight[0][Radius - 1], own[r]);
#pragma unroll
            for (int k = 1; k <= 2 * Radius; k++) {
                open[r][k - 1] = k == Radius ? middle[r] : k < 2 * Radius ? open[r][k] : Lane{};
                if (k != Radius) {
                    add(open[r][k - 1], star.weight[0][abs(k - Radius) - 1], own[r]);
                }
            }
        }
        if (step >= 2 * Radius) {
            write(first_plane + step - 2 * Radius, done);
        }
    }

    __device__ void take_plane(int step, Lane *stage, double centre_weight)
    {
        const Lane *centre = stage + slot[0];
        Lane own[rows];
        Lane sum[rows];

#pragma unroll
        for (int r = 0; r < rows; r++) {
            own[r] = centre[r * tiling.pitch];
            sum[r] = open[r][Radius];
        }
        if (within_march(step)) {
#pragma unroll
            for (int r = 0; r < rows; r++) {
                add(sum[r], centre_weight, own[r]);
                add_along_z(centre + r * tiling.pitch, own[r], sum[r]);
            }
            add_along_y(centre, own, sum);
            add_extras(stage, own, sum);
        } else {
            const Place x = plane_at(step);
#pragma unroll
            for (int r = 0; r < rows; r++) {
                turn(own[r], x.phase);
                own[r] = x.side == SIDE_OWN ? own[r] : Lane{};
            }
        }
        advance(step, own, sum);
    }
};
