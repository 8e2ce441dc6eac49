/* What one thread does with a plane of the tile, once that is in shared memory. */
#pragma once

#include "stencil/kernels/gpu/tile_feed.cuh"

/* A stencil whose steps all lie along the axes. */
struct Star {
    double centre;
    double weight[3][MAX_RADIUS]; /* by axis and distance */
    int radius;
};

template <class Feed> struct TileSums {
    using Lane = typename Feed::Lane;
    using RealLane = typename Feed::RealLane;
    static constexpr int Radius = Feed::radius;
    static constexpr int LaneWords = Feed::lane_words;
    static constexpr int Words = Feed::words;
    static constexpr int rows = Feed::rows;
    static constexpr int margin = Feed::margin;

    Feed &feed;
    const Star &star;
    Lane open[rows][2 * Radius] = {}; /* sums of the planes that are not yet complete */

    __device__ static void add(Lane &sum, double weight, const Lane &value)
    {
#pragma unroll
        for (int w = 0; w < LaneWords; w++) {
            sum.word[w] += weight * value.word[w];
        }
    }

    __device__ void add_along_y(const Lane *centre, const Lane (&own)[rows],
                                Lane (&sum)[rows]) const
    {
#pragma unroll
        for (int j = -Radius; j < rows + Radius; j++) {
            const Lane value = j >= 0 && j < rows ? own[j] : centre[j * feed.tiling.pitch];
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

        if (feed.sweep.potential != nullptr) {
#pragma unroll
            for (int k = 0; k < rows * LaneWords; k++) {
                const int r = k / LaneWords;
                const int w = k % LaneWords;
                const RealLane local = *reinterpret_cast<const RealLane *>(feed.extra(stage, 0, r));
                sum[r].word[w] += local.word[w / Words] * own[r].word[w];
            }
            field++;
        }
        if (feed.sweep.addend != nullptr) {
            add_extra(stage, field++, feed.sweep.addend_scale, sum);
        }
        if (feed.sweep.accumulate) {
            add_extra(stage, field++, 1, sum);
        }
    }

    __device__ void add_extra(Lane *stage, int field, double weight, Lane (&sum)[rows]) const
    {
#pragma unroll
        for (int r = 0; r < rows; r++) {
            add(sum[r], weight, Lane(*feed.extra(stage, field, r)));
        }
    }

    __device__ void write(int x, Lane (&done)[rows])
    {
        const unsigned zeroed = in_wall(&feed.sweep.box.axis[0], x) ? ~0U : feed.walls;

#pragma unroll
        for (int r = 0; r < rows; r++) {
#pragma unroll
            for (int w = 0; w < LaneWords; w++) {
                done[r].word[w] =
                    (zeroed & (1U << r | (w < Words) << rows)) != 0 ? 0 : done[r].word[w];
            }
            if (r < feed.outputs) {
                feed.out[feed.source[r]] = done[r];
            }
        }
        feed.out += feed.lanes_a_plane();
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
            write(feed.first_plane + step - 2 * Radius, done);
        }
    }

    __device__ void take_plane(int step, Lane *stage, double centre_weight)
    {
        const Lane *centre = stage + feed.slot[0];
        Lane own[rows];
        Lane sum[rows];

#pragma unroll
        for (int r = 0; r < rows; r++) {
            own[r] = centre[r * feed.tiling.pitch];
            sum[r] = open[r][Radius];
        }
        if (feed.within_span(step)) {
#pragma unroll
            for (int r = 0; r < rows; r++) {
                add(sum[r], centre_weight, own[r]);
                add_along_z(centre + r * feed.tiling.pitch, own[r], sum[r]);
            }
            add_along_y(centre, own, sum);
            add_extras(stage, own, sum);
        } else {
            const Place x = feed.plane_at(step);
#pragma unroll
            for (int r = 0; r < rows; r++) {
                feed.turn(own[r], x.phase);
                own[r] = x.side == SIDE_OWN ? own[r] : Lane{};
            }
        }
        advance(step, own, sum);
    }
};
