/* Sorting a rank's particles along the curve, and building their octree. */
#include "gravity.h"

static Keying keying_of(const Gravity *gravity, KeyHalf half, bool fresh)
{
    return (Keying){gravity_sorted(gravity), half, gravity->order[0].data, fresh,
                    &gravity->counters->crowded};
}

static void sort_by(Gravity *gravity, KeyHalf half, bool fresh)
{
    const TreeSteps *steps = gravity->kernels->steps;
    const Keying call = keying_of(gravity, half, fresh);

    steps->make_key(device_of(gravity), &call, gravity->count);
    if (steps->sort(device_of(gravity), gravity->count, 3 * KEY_LEVELS,
                    (uint64_t *[]){gravity->keys[0].data, gravity->keys[1].data},
                    (uint32_t *[]){gravity->order[0].data, gravity->order[1].data}) == 1) {
        swap_buffers(&gravity->keys[0], &gravity->keys[1]);
        swap_buffers(&gravity->order[0], &gravity->order[1]);
    }
}

static void put_in_order(Gravity *gravity, Buffer *records)
{
    const Permuting call = {
        gravity->order[0].data, records->data,
        gravity_reserve(gravity, &gravity->spare, gravity->count, sizeof(Record))};

    gravity->kernels->steps->permute(device_of(gravity), &call, gravity->count);
    swap_buffers(records, &gravity->spare);
}

Status octree_sort(Gravity *gravity)
{
    for (int k = 0; k < 2; k++) {
        gravity_reserve(gravity, &gravity->keys[k], gravity->count + 1, sizeof(uint64_t));
        gravity_reserve(gravity, &gravity->order[k], gravity->count, sizeof(uint32_t));
    }
    sort_by(gravity, KEY_COARSE, true);

    const Keying call = keying_of(gravity, KEY_COARSE, false);
    device_fill(device_of(gravity), call.crowded, 0, sizeof *call.crowded);
    gravity->kernels->steps->find_crowd(device_of(gravity), &call,
                                        larger(gravity->count - LEAF_SIZE, 0));
    TRY(gravity_read_counters(gravity));
    if (gravity->counted->crowded > 0) {
        sort_by(gravity, KEY_FINE, true);
        sort_by(gravity, KEY_COARSE, false);
    }
    put_in_order(gravity, &gravity->bodies);
    put_in_order(gravity, &gravity->motions);
    return device_status(device_of(gravity));
}

Building octree_of(const Gravity *gravity)
{
    return (Building){gravity_sorted(gravity),
                      gravity->nodes.data,
                      (int)smaller((int64_t)(gravity->nodes.bytes / sizeof(Node)), INT32_MAX - 8),
                      &gravity->counters->nodes,
                      0,
                      gravity->edges.data,
                      gravity->cells.data,
                      gravity->boxes.data};
}

/* Level by level. It stops with `node_count` above the room if that is too small. */
static Status divide(Gravity *gravity, int starts[MOST_DEPTH + 2])
{
    const TreeSteps *steps = gravity->kernels->steps;
    Device *device = device_of(gravity);
    Building call = octree_of(gravity);

    gravity->node_count = gravity->count > 0;
    device_copy_now(device, call.nodes, &(Node){{0, gravity->count}, -1}, sizeof(Node));
    device_copy_now(device, call.node_count, &gravity->node_count, sizeof(int));
    starts[0] = 0;
    for (gravity->depth = 0;
         starts[gravity->depth] < gravity->node_count && gravity->node_count <= call.room;
         gravity->depth++) {
        const int64_t nodes = gravity->node_count - starts[gravity->depth];
        call.first = starts[gravity->depth];
        call.edges = gravity_reserve(gravity, &gravity->edges, 8 * nodes, sizeof(int));
        steps->find_edge(device, &call, 8 * nodes);
        steps->make_children(device, &call, nodes);
        TRY(gravity_read_counters(gravity));
        starts[gravity->depth + 1] = gravity->node_count;
        gravity->node_count = gravity->counted->nodes;
    }
    return STATUS_OK;
}

Status octree_build(Gravity *gravity)
{
    const TreeSteps *steps = gravity->kernels->steps;
    Device *device = device_of(gravity);
    int starts[MOST_DEPTH + 2];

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

    Building call = octree_of(gravity);
    steps->weigh_leaf(device, &call, gravity->node_count);
    for (int level = gravity->depth - 2; level >= 0; level--) {
        call.first = starts[level];
        steps->weigh_branch(device, &call, starts[level + 1] - starts[level]);
    }
    return device_status(device);
}
