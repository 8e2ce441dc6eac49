/* Builds a rank's octree from the Hilbert keys of its particles.
 *
 * After a radix sort, the particles of any cell are consecutive. So the tree is built one level
 * at a time, with a binary search for the edges of each node's octants, and no particle moves
 * again. The multipole moments are then summed from the leaves up. Keys have a second, fine
 * half, which is sorted only if many particles share the first. */
#include "gpu/algorithms.h"
#include "tree/kernels/build.h"
#include "tree/kernels/particles.h"
#include "tree/method/gravity.h"

static KeyArgs key_args(const Gravity *gravity, KeyHalf half, bool fresh)
{
    return (KeyArgs){.particles = gravity_sorted(gravity),
                     .half = half,
                     .order = gravity->order[0].data,
                     .fresh = fresh,
                     .crowded = &gravity->counters->crowded};
}

static void sort_by(Gravity *gravity, KeyHalf half, bool fresh)
{
    const KeyArgs args = key_args(gravity, half, fresh);

    FOR_EACH(device_of(gravity), make_key, gravity->count, &args);
    const SortBuffers buffers = {.keys = {gravity->keys[0].data, gravity->keys[1].data},
                                 .values = {gravity->order[0].data, gravity->order[1].data},
                                 .value_size = sizeof(uint32_t)};
    if (device_sort_pairs(device_of(gravity), gravity->count, 3 * KEY_LEVELS, buffers) == 1) {
        swap_buffers(&gravity->keys[0], &gravity->keys[1]);
        swap_buffers(&gravity->order[0], &gravity->order[1]);
    }
}

static void put_in_order(Gravity *gravity, Buffer *records)
{
    const PermuteArgs args = {
        .order = gravity->order[0].data,
        .from = records->data,
        .to = gravity_reserve(gravity, &gravity->spare, gravity->count, sizeof(Record))};

    FOR_EACH(device_of(gravity), permute, gravity->count, &args);
    swap_buffers(records, &gravity->spare);
}

Status octree_sort(Gravity *gravity)
{
    for (int k = 0; k < 2; k++) {
        gravity_reserve(gravity, &gravity->keys[k], gravity->count + 1, sizeof(uint64_t));
        gravity_reserve(gravity, &gravity->order[k], gravity->count, sizeof(uint32_t));
    }
    sort_by(gravity, KEY_COARSE, true);

    const KeyArgs args = key_args(gravity, KEY_COARSE, false);
    device_fill(device_of(gravity), args.crowded, 0, sizeof *args.crowded);
    FOR_EACH(device_of(gravity), find_crowd, larger(gravity->count - LEAF_SIZE, 0), &args);
    TRY(gravity_read_counters(gravity));
    if (gravity->counted->crowded > 0) {
        sort_by(gravity, KEY_FINE, true);
        sort_by(gravity, KEY_COARSE, false);
    }
    put_in_order(gravity, &gravity->bodies);
    put_in_order(gravity, &gravity->motions);
    return device_status(device_of(gravity));
}

BuildArgs octree_of(const Gravity *gravity)
{
    return (BuildArgs){
        .particles = gravity_sorted(gravity),
        .nodes = gravity->nodes.data,
        .room = (int)smaller((int64_t)(gravity->nodes.bytes / sizeof(Node)), INT32_MAX - 8),
        .node_count = &gravity->counters->nodes,
        .first = 0,
        .edges = gravity->edges.data,
        .cells = gravity->cells.data,
        .boxes = gravity->boxes.data};
}

/* Builds the nodes level by level. If they do not fit, it stops with `node_count` above the
 * room. */
static Status divide(Gravity *gravity, int starts[MAX_DEPTH + 2])
{
    Device *device = device_of(gravity);
    BuildArgs args = octree_of(gravity);

    gravity->node_count = gravity->count > 0;
    device_write(device, args.nodes,
                 &(Node){.links = {.first = 0, .count = gravity->count}, .parent = -1},
                 sizeof(Node));
    device_write(device, args.node_count, &gravity->node_count, sizeof(int));
    starts[0] = 0;
    for (gravity->depth = 0;
         starts[gravity->depth] < gravity->node_count && gravity->node_count <= args.room;
         gravity->depth++) {
        const int64_t nodes = gravity->node_count - starts[gravity->depth];
        args.first = starts[gravity->depth];
        args.edges = gravity_reserve(gravity, &gravity->edges, 8 * nodes, sizeof(int));
        FOR_EACH(device, find_edge, 8 * nodes, &args);
        FOR_EACH(device, make_children, nodes, &args);
        TRY(gravity_read_counters(gravity));
        starts[gravity->depth + 1] = gravity->node_count;
        gravity->node_count = gravity->counted->nodes;
    }
    return STATUS_OK;
}

Status octree_build(Gravity *gravity)
{
    Device *device = device_of(gravity);
    int starts[MAX_DEPTH + 2];

    for (int64_t room = gravity->count / 8 + 1;; room = 2 * (int64_t)gravity->node_count) {
        gravity_reserve(gravity, &gravity->nodes, room, sizeof(Node));
        TRY(divide(gravity, starts));
        if (gravity->node_count <= octree_of(gravity).room) {
            break;
        }
    }
    gravity_reserve(gravity, &gravity->cells, gravity->node_count, sizeof(Cell));
    gravity_reserve(gravity, &gravity->boxes, gravity->node_count, sizeof(Box));
    TRY(device_copy_now(device, gravity->trees.data,
                        &(Tree){gravity->cells.data, gravity->bodies.data}, sizeof(Tree)));

    BuildArgs args = octree_of(gravity);
    FOR_EACH(device, leaf_moments, gravity->node_count, &args);
    for (int level = gravity->depth - 2; level >= 0; level--) {
        args.first = starts[level];
        FOR_EACH(device, branch_moments, starts[level + 1] - starts[level], &args);
    }
    return device_status(device);
}
