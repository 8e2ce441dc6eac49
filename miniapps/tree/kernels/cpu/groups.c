/* The tuned CPU walk. A thread walks the tree once for a group of 64 sinks, and collects the
 * accepted cells and bodies in interaction lists. When a list is full it is summed in FP32, with
 * the sinks across the SIMD lanes. The FMA units bound it. */

#include "base/simd.h"
#include "tree/kernels/group.h"

typedef Floats Real;

DEVICE_INLINE Floats inverse_root(Floats x)
{
    return floats_rsqrt(x);
}

#include "tree/kernels/terms.inc"

enum { VECTORS = GROUP_SIZE / FLOAT_LANES, BATCH = 128 };

typedef struct {
    const Walk *walk;
    Group group;
    int vectors;
    Floats sink[3][VECTORS];
    ForceSum total[VECTORS];
    bool blurred;       /* a source has come too near */
    Interactions tally; /* for each sink */
    int cell_count, body_count;
    struct {
        float at[3];
        const Cell *cell;
    } cells[BATCH];
    float bodies[BATCH][4];
} Pass;

static void sum_cells(Pass *pass)
{
    const float eps2 = pass->walk->frame.eps2;

    for (int v = 0; v < pass->vectors; v++) {
        ForceSum pull = {0};
        for (int k = 0; k < pass->cell_count; k++) {
            const float *at = pass->cells[k].at;
            const Cell *cell = pass->cells[k].cell;
            add_cell(&pull, at[0] - pass->sink[0][v], at[1] - pass->sink[1][v],
                     at[2] - pass->sink[2][v], eps2, cell->mass, cell->quadrupole,
                     -eps2 * cell->spread);
        }
        add_batch(&pass->total[v], pull);
    }
    pass->tally.cells += pass->cell_count;
    pass->cell_count = 0;
}

static void sum_bodies(Pass *pass)
{
    FloatMask blurred = {0};

    for (int v = 0; v < pass->vectors; v++) {
        ForceSum pull = {0};
        for (int k = 0; k < pass->body_count; k++) {
            const float *body = pass->bodies[k];
            const Floats x = body[0] - pass->sink[0][v], y = body[1] - pass->sink[1][v],
                         z = body[2] - pass->sink[2][v];
            const Floats square = softened_square(x, y, z, pass->walk->frame.eps2);
            blurred |= square < pass->group.blur2;
            add_pair(&pull, x, y, z, inverse_root(square), body[3]);
        }
        add_batch(&pass->total[v], pull);
    }
    for (int lane = 0; lane < FLOAT_LANES; lane++) {
        pass->blurred = pass->blurred || blurred[lane] != 0;
    }
    pass->tally.pairs += pass->body_count;
    pass->body_count = 0;
}

static void list_bodies(Pass *pass, const Body *bodies, Links links)
{
    const Frame *frame = &pass->walk->frame;

    for (int k = links.first; k < links.first + links.count; k++) {
        float *listed = pass->bodies[pass->body_count];
        for (int c = 0; c < 3; c++) {
            listed[c] = frame_offset(frame, bodies[k].position[c], pass->group.origin[c]);
        }
        listed[3] = frame_mass(frame, &bodies[k]);
        pass->body_count += listed[3] > 0 && !group_holds(pass->walk, &pass->group, k, 1);
        if (pass->body_count == BATCH) {
            sum_bodies(pass);
        }
    }
}

static bool walk_tree(Pass *pass, Tree tree)
{
    int stack[7 * MAX_DEPTH + 1];

    stack[0] = 0;
    for (int top = 1; top > 0;) {
        const Cell *cell = &tree.cells[stack[--top]];
        float *at = pass->cells[pass->cell_count].at;
        for (int c = 0; c < 3; c++) {
            at[c] = frame_offset(&pass->walk->frame, cell->centre[c], pass->group.origin[c]);
        }
        switch (group_judge(pass->walk, &pass->group, at, cell->mass, cell->opening_radius2,
                            cell->links)) {
        case VERDICT_SPLIT:
            return false;
        case VERDICT_CELL:
            pass->cells[pass->cell_count++].cell = cell;
            if (pass->cell_count == BATCH) {
                sum_cells(pass);
            }
            break;
        case VERDICT_BODIES:
            list_bodies(pass, tree.bodies, cell->links);
            break;
        case VERDICT_CHILDREN:
            for (int k = 0; k < cell->links.children; k++) {
                stack[top++] = cell->links.child + k;
            }
            break;
        case VERDICT_SKIP:
            break;
        }
    }
    return true;
}

/* The group's own pairs may be very close, so their offsets have two floats each. Returns how many
 * of its members have mass. */
static int sum_members(Pass *pass)
{
    const Frame *frame = &pass->walk->frame;
    const Body *members = pass->walk->sinks + pass->group.first;
    Floats rest[3][VECTORS] = {0};
    int sources = 0;

    for (int k = 0; k < 3 * pass->group.count; k++) {
        const int c = k % 3, member = k / 3;
        rest[c][member / FLOAT_LANES][member % FLOAT_LANES] =
            offset_rest(frame, members[member].position[c], pass->group.origin[c]);
    }
    for (int member = 0; member < pass->group.count; member++) {
        const int home = member / FLOAT_LANES, lane = member % FLOAT_LANES;
        const float mass = frame_mass(frame, &members[member]);
        sources += mass > 0;
        for (int v = 0; v < pass->vectors && mass > 0; v++) {
            Floats d[3];
            for (int c = 0; c < 3; c++) {
                d[c] = (pass->sink[c][home][lane] - pass->sink[c][v]) +
                       (rest[c][home][lane] - rest[c][v]);
            }
            Floats inverse = inverse_root(softened_square(d[0], d[1], d[2], frame->eps2));
            if (v == home) {
                inverse[lane] = 0;
            }
            add_pair(&pass->total[v], d[0], d[1], d[2], inverse, mass);
        }
    }
    return sources;
}

/* Spare lanes repeat the last sink. */
static void begin(Pass *pass, const Walk *walk, int first, int count)
{
    *pass = (Pass){.walk = walk,
                   .group = group_at(walk, first, count),
                   .vectors = (int)divide_up(count, FLOAT_LANES)};
    for (int c = 0; c < 3; c++) {
        float low = 0, high = 0;
        for (int k = 0; k < pass->vectors * FLOAT_LANES; k++) {
            const float at =
                frame_offset(&walk->frame, walk->sinks[first + smaller(k, count - 1)].position[c],
                             pass->group.origin[c]);
            pass->sink[c][k / FLOAT_LANES][k % FLOAT_LANES] = at;
            low = at < low ? at : low;
            high = at > high ? at : high;
        }
        group_span(&pass->group, c, low, high);
    }
}

static bool walk_part(const Walk *walk, int first, int count)
{
    Pass pass;

    begin(&pass, walk, first, count);
    for (int k = 0; k < walk->tree_count; k++) {
        if (!walk_tree(&pass, walk->trees[k])) {
            return false;
        }
    }
    sum_cells(&pass);
    sum_bodies(&pass);
    if (pass.blurred) {
        return false;
    }
    const int members = walk->own ? sum_members(&pass) : 0;
    const int64_t work = (PAIR_FLOPS * pass.tally.pairs + CELL_FLOPS * pass.tally.cells) *
                         pass.vectors * FLOAT_LANES / count;
    for (int k = 0; k < count; k++) {
        const ForceSum *pull = &pass.total[k / FLOAT_LANES];
        const int lane = k % FLOAT_LANES;
        walk_store(walk, first + k,
                   (Force){.acceleration = {pull->x[lane], pull->y[lane], pull->z[lane]},
                           .potential = pull->potential[lane]},
                   work);
    }
    fetch_add_int64(&walk->tally->pairs, pass.tally.pairs * count + members * (count - 1));
    fetch_add_int64(&walk->tally->cells, pass.tally.cells * count);
    return true;
}

void walk_cpu_groups(Device *device, const Walk *walk)
{
    (void)device;
#pragma omp parallel for schedule(dynamic)
    for (int64_t group = 0; group < divide_up(walk->count, GROUP_SIZE); group++) {
        for (Parts parts = parts_of(walk, group); parts.first < parts.end;) {
            const bool walked =
                walk_part(walk, parts.first, (int)smaller(parts.size, parts.end - parts.first));
            if (!walked) {
                fetch_add_int64(&walk->tally->splits, 1);
            }
            parts_advance(&parts, walked);
        }
    }
}
