/* The tuned GPU walk: a warp-cooperative, breadth-first traversal, after Bonsai.
 *
 * A warp has a group of 64 sinks that are neighbours on the Hilbert curve, and keeps a stack of
 * cells in shared memory. It alternates between two jobs. First each lane applies the opening
 * criterion to a different cell, and ballots and a warp scan compact the accepted cells and the
 * opened cells' children. Then each lane sums all accepted sources for its own two sinks, so the
 * force loop has no divergence. Sources pass through shared memory as floats about the group's
 * origin.
 *
 * It is bound by instruction issue: a cell takes 36 instructions, and a pair 16. */
#include "tree/kernels/gpu/real.cuh"

#include "tree/kernels/group.h"
#include "tree/kernels/terms.inc"

namespace {

constexpr int lanes = gpu::warp_size;
constexpr int sinks_a_lane = GROUP_SIZE / lanes;
constexpr int stack_size = 1024;
constexpr int blocks_a_multiprocessor = 16; /* more would leave too few registers */

struct alignas(16) Source {
    float at[3], mass;
};

struct alignas(16) Shape {
    float quadrupole[6], softening;
};

struct Shared {
    Source sources[lanes];
    Shape shapes[lanes];
    int stack[stack_size];
};

/* A lane's part of one walk. */
struct Pass {
    Group group;
    float sink[sinks_a_lane][3];
    ForceSum total[sinks_a_lane];
    float nearest2;
    int pairs, cells; /* for each sink */
};

DEVICE_INLINE int lane()
{
    return threadIdx.x;
}

DEVICE_INLINE int lanes_below(unsigned votes)
{
    return __popc(votes & ((1U << lane()) - 1));
}

DEVICE_INLINE Source source_at(const Walk &walk, const Group &group, const double position[3],
                               float mass)
{
    return {{frame_offset(&walk.frame, position[0], group.origin[0]),
             frame_offset(&walk.frame, position[1], group.origin[1]),
             frame_offset(&walk.frame, position[2], group.origin[2])},
            mass};
}

DEVICE_INLINE void sum_cells(const Walk &walk, const Shared &shared, int count, Pass &pass,
                             ForceSum (&batch)[sinks_a_lane])
{
#pragma unroll 4
    for (int k = 0; k < count; k++) {
        const Source source = shared.sources[k];
        const Shape shape = shared.shapes[k];
        UNROLL
        for (int s = 0; s < sinks_a_lane; s++) {
            add_cell(&batch[s], source.at[0] - pass.sink[s][0], source.at[1] - pass.sink[s][1],
                     source.at[2] - pass.sink[s][2], walk.frame.eps2, source.mass, shape.quadrupole,
                     shape.softening);
        }
    }
    pass.cells += count;
}

DEVICE_INLINE void sum_bodies(const Walk &walk, const Shared &shared, int count, Pass &pass,
                              ForceSum (&batch)[sinks_a_lane])
{
#pragma unroll 4
    for (int k = 0; k < count; k++) {
        const Source source = shared.sources[k];
        UNROLL
        for (int s = 0; s < sinks_a_lane; s++) {
            const float x = source.at[0] - pass.sink[s][0], y = source.at[1] - pass.sink[s][1],
                        z = source.at[2] - pass.sink[s][2];
            const float square = softened_square(x, y, z, walk.frame.eps2);
            pass.nearest2 = fminf(pass.nearest2, square);
            add_pair(&batch[s], x, y, z, inverse_root(square), source.mass);
        }
    }
    pass.pairs += count;
}

/* Each lane has a leaf, or none. The leaves' bodies are numbered in a row, in which a lane's own
 * end at `end`; and body n of the row is at n + `shift` of the lane that has it. */
DEVICE_INLINE void meet_leaves(const Walk &walk, const Body *bodies, int end, int shift,
                               Shared &shared, Pass &pass, ForceSum (&batch)[sinks_a_lane])
{
    const int count = gpu::shuffle_from(end, lanes - 1);

    for (int n = lane(); n - lane() < count; n += lanes) {
        int owner = 0;
        UNROLL
        for (int step = lanes / 2; step > 0; step /= 2) {
            owner += gpu::shuffle_from(end, owner + step - 1) <= n ? step : 0;
        }
        const int index = n + gpu::shuffle_from(shift, owner);
        Source source = {};
        if (n < count && !group_holds(&walk, &pass.group, index, 1)) {
            const Body body = bodies[index];
            source = source_at(walk, pass.group, body.position, frame_mass(&walk.frame, &body));
        }
        const unsigned kept = gpu::ballot(source.mass > 0);
        gpu::sync_warp();
        if (source.mass > 0) {
            shared.sources[lanes_below(kept)] = source;
        }
        gpu::sync_warp();
        sum_bodies(walk, shared, __popc(kept), pass, batch);
    }
}

/* Takes cells from the stack, and returns its new height; or -1 if the group must be split. */
DEVICE_INLINE int judge_cells(const Walk &walk, Tree tree, int top, Shared &shared, Pass &pass)
{
    /* Room is kept to finish one cell at a time, which needs 7 places for each level. */
    const int taken = min(min(top, lanes), max((stack_size - 7 * walk.depth - top) / 7, 1));
    const Cell *cell = &tree.cells[shared.stack[top - 1 - min(lane(), taken - 1)]];
    const Cell whole = *cell;
    const Source source = source_at(walk, pass.group, whole.centre, whole.mass);
    const Verdict verdict = lane() < taken ? group_judge(&walk, &pass.group, source.at, whole.mass,
                                                         whole.opening_radius2, whole.links)
                                           : VERDICT_SKIP;

    if (gpu::any_in_warp(verdict == VERDICT_SPLIT)) {
        return -1;
    }
    /* One scan serves both counts. */
    const int children = verdict == VERDICT_CHILDREN ? whole.links.children : 0;
    const int bodies = verdict == VERDICT_BODIES ? whole.links.count : 0;
    const int ends = gpu::warp_inclusive_scan(children << 16 | bodies);
    const unsigned accepted = gpu::ballot(verdict == VERDICT_CELL);

    gpu::sync_warp();
    top -= taken;
    UNROLL
    for (int k = 0; k < 8; k++) {
        if (k < children) {
            shared.stack[top + (ends >> 16) - children + k] = whole.links.child + k;
        }
    }
    if (verdict == VERDICT_CELL) {
        const float *q = whole.quadrupole;
        shared.sources[lanes_below(accepted)] = source;
        shared.shapes[lanes_below(accepted)] = {{q[0], q[1], q[2], q[3], q[4], q[5]},
                                                -walk.frame.eps2 * whole.spread};
    }
    gpu::sync_warp();

    ForceSum batch[sinks_a_lane] = {};
    const int end = ends & 0xffff, shift = whole.links.first - (end - bodies);
    top += gpu::shuffle_from(ends, lanes - 1) >> 16;
    sum_cells(walk, shared, __popc(accepted), pass, batch);
    meet_leaves(walk, tree.bodies, end, shift, shared, pass, batch);
    UNROLL
    for (int s = 0; s < sinks_a_lane; s++) {
        add_batch(&pass.total[s], batch[s]);
    }
    return top;
}

/* Spare lanes repeat the last sink. */
DEVICE_INLINE Body member_of(const Walk &walk, const Group &group, int s)
{
    return walk.sinks[group.first + min(s * lanes + lane(), group.count - 1)];
}

/* The group's own pairs may be very close, so their offsets have two floats each. Returns how many
 * of its members have mass. */
DEVICE_INLINE int sum_members(const Walk &walk, Pass &pass)
{
    float rest[sinks_a_lane][3], mass[sinks_a_lane];
    int sources = 0;

    UNROLL
    for (int s = 0; s < sinks_a_lane; s++) {
        const Body body = member_of(walk, pass.group, s);
        mass[s] = s * lanes + lane() < pass.group.count ? frame_mass(&walk.frame, &body) : 0;
        sources += __popc(gpu::ballot(mass[s] > 0));
        UNROLL
        for (int c = 0; c < 3; c++) {
            rest[s][c] = offset_rest(&walk.frame, body.position[c], pass.group.origin[c]);
        }
    }
    UNROLL
    for (int from = 0; from < sinks_a_lane; from++) {
        for (int k = 0; k < min(lanes, pass.group.count - from * lanes); k++) {
            float d[sinks_a_lane][3];
            UNROLL
            for (int c = 0; c < 3; c++) {
                const float high = gpu::shuffle_from(pass.sink[from][c], k),
                            low = gpu::shuffle_from(rest[from][c], k);
                UNROLL
                for (int s = 0; s < sinks_a_lane; s++) {
                    d[s][c] = (high - pass.sink[s][c]) + (low - rest[s][c]);
                }
            }
            const float source_mass = gpu::shuffle_from(mass[from], k);
            UNROLL
            for (int s = 0; s < sinks_a_lane; s++) {
                const float inverse =
                    inverse_root(softened_square(d[s][0], d[s][1], d[s][2], walk.frame.eps2));
                add_pair(&pass.total[s], d[s][0], d[s][1], d[s][2],
                         s == from && k == lane() ? 0 : inverse, source_mass);
            }
        }
    }
    return sources;
}

DEVICE_INLINE Pass begin(const Walk &walk, int first, int count)
{
    Pass pass = {.group = group_at(&walk, first, count), .nearest2 = INFINITY};
    float low[3] = {}, high[3] = {};

    UNROLL
    for (int s = 0; s < sinks_a_lane; s++) {
        const Source sink = source_at(walk, pass.group, member_of(walk, pass.group, s).position, 0);
        UNROLL
        for (int c = 0; c < 3; c++) {
            pass.sink[s][c] = sink.at[c];
            low[c] = fminf(low[c], sink.at[c]);
            high[c] = fmaxf(high[c], sink.at[c]);
        }
    }
    UNROLL
    for (int c = 0; c < 3; c++) {
        group_span(&pass.group, c, -gpu::warp_max(-low[c]), gpu::warp_max(high[c]));
    }
    return pass;
}

DEVICE_INLINE bool walk_part(const Walk &walk, int first, int count, Shared &shared)
{
    Pass pass = begin(walk, first, count);

    for (int k = 0; k < walk.tree_count; k++) {
        const Tree tree = walk.trees[k];
        gpu::sync_warp();
        if (lane() == 0) {
            shared.stack[0] = 0;
        }
        gpu::sync_warp();
        int top = 1;
        while (top > 0) {
            top = judge_cells(walk, tree, top, shared, pass);
        }
        if (top < 0 || gpu::any_in_warp(pass.nearest2 < pass.group.blur2)) {
            return false;
        }
    }
    const int members = walk.own ? sum_members(walk, pass) : 0;
    const int64_t work = ((int64_t)PAIR_FLOPS * pass.pairs + (int64_t)CELL_FLOPS * pass.cells) *
                         (GROUP_SIZE / count);
    UNROLL
    for (int s = 0; s < sinks_a_lane; s++) {
        const ForceSum &pull = pass.total[s];
        if (s * lanes + lane() < count) {
            walk_store(&walk, first + s * lanes + lane(),
                       {{pull.x, pull.y, pull.z}, pull.potential}, work);
        }
    }
    if (lane() == 0) {
        fetch_add_int64(&walk.tally->pairs, (int64_t)pass.pairs * count + members * (count - 1));
        fetch_add_int64(&walk.tally->cells, (int64_t)pass.cells * count);
    }
    return true;
}

/* A block is one warp, so that no group waits for a slower one. */
__global__ void __launch_bounds__(lanes, blocks_a_multiprocessor)
    walk_groups(GPU_PARAMETER Walk walk)
{
    GPU_SHARED(Shared, shared);

    for (Parts parts = parts_of(&walk, blockIdx.x); parts.first < parts.end;) {
        const bool walked =
            walk_part(walk, parts.first, min(parts.size, parts.end - parts.first), shared);
        if (!walked && lane() == 0) {
            fetch_add_int64(&walk.tally->splits, 1);
        }
        parts_advance(&parts, walked);
    }
}

} // namespace

void walk_gpu_groups(Device *device, const Walk *walk)
{
    gpu::launch(device, "walk", walk_groups, divide_up(walk->count, GROUP_SIZE), lanes, *walk);
}
