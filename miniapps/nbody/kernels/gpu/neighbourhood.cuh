/* Double-single separations at less cost. The low parts are 6 of a pair's 34 instructions, yet they
 * matter only where two particles are much closer to each other than to the origin. So the sinks
 * of a large block are grouped by position, and each group puts the origin at its own centre. For
 * a source well outside the group's box, the high parts alone then give the separation to within
 * a few roundings of float, which is all that is kept of it. */
#pragma once

#include "nbody/kernels/gpu/tile.cuh"

namespace nbody {

/* With fewer sinks, the groups are so wide that nearly every tile has a source near them. */
constexpr int64_t least_for_neighbourhoods = 32768;

/* The part's sinks along a space-filling curve. The list lives in the cluster's `partials`. */
const int64_t *order_by_position(Device *device, const Cluster *cluster, Range part);

class Neighbourhood {
  public:
    /* Every warp holds the whole group, so each finds the same box. */
    template <class M> __device__ explicit Neighbourhood(Sinks<M> &sinks)
    {
        float widest = 0;

        UNROLL
        for (int axis = 0; axis < 3; axis++) {
            float low = INFINITY;
            float high = -INFINITY;
            for (const Point<M> &sink : sinks.point) {
                low = fminf(low, sink.word[word_of(POSITION, axis)]);
                high = fmaxf(high, sink.word[word_of(POSITION, axis)]);
            }
            for (int mask = 1; mask < gpu::warp_size; mask *= 2) {
                low = fminf(low, gpu::shuffle_xor(low, mask));
                high = fmaxf(high, gpu::shuffle_xor(high, mask));
            }
            centre[axis] = 0.5F * (low + high);
            /* The low parts may carry a sink a last bit outside. */
            reach[axis] = 0.5F * (high - low) + 2 * FLT_EPSILON * fabsf(centre[axis]);
            widest = fmaxf(widest, reach[axis]);
        }
        for (float &each : reach) {
            each += widest;
        }
        for (Point<M> &sink : sinks.point) {
            shift(sink);
        }
    }

    /* Moves a source into this frame. Returns whether every source of the warp's tile is far. */
    template <class M> __device__ bool enter(Point<M> &source) const
    {
        float rough[3];
        bool near = true;

        UNROLL
        for (int axis = 0; axis < 3; axis++) {
            rough[axis] = source.word[word_of(POSITION, axis)] - centre[axis] +
                          source.word[word_of(M::order / 2, axis)];
            near = near && fabsf(rough[axis]) <= reach[axis];
        }
        if (gpu::any_in_warp(near)) {
            shift(source);
            return false;
        }
        UNROLL
        for (int axis = 0; axis < 3; axis++) {
            source.word[word_of(POSITION, axis)] = rough[axis];
            source.word[word_of(M::order / 2, axis)] = 0;
        }
        return true;
    }

  private:
    /* Knuth's two-sum: a + b rounded, and what the rounding lost. */
    static __device__ float2 add_exactly(float a, float b)
    {
        const float sum = a + b;
        const float from_b = sum - a;
        return {sum, (a - (sum - from_b)) + (b - from_b)};
    }

    template <class M> __device__ void shift(Point<M> &point) const
    {
        UNROLL
        for (int axis = 0; axis < 3; axis++) {
            float &high = point.word[word_of(POSITION, axis)];
            float &low = point.word[word_of(M::order / 2, axis)];
            const float2 moved = add_exactly(high, -centre[axis]);
            const float2 normalised = add_exactly(moved.x, moved.y + low);
            high = normalised.x;
            low = normalised.y;
        }
    }

    float centre[3];
    float reach[3]; /* the box, widened by its own size */
};

} // namespace nbody
