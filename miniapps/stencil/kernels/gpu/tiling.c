#include "stencil/kernels/gpu/tiling.h"

#include <math.h>

enum { WARP = 32 };

static int margin_lanes(const TileNeeds *needs, int rows, int lanes)
{
    return 2 * (needs->radius * lanes + needs->margin * rows);
}

static Tiling tile_of(const TileNeeds *needs, int rows, int lanes)
{
    const int working = rows / needs->rows_a_thread * lanes;
    const int64_t fetching = divide_up(margin_lanes(needs, rows, lanes), MARGIN_LOADS);
    const int pitch = lanes + 2 * needs->margin;
    const int input_lanes = (rows + 2 * needs->radius) * pitch;

    return (Tiling){
        .size = {needs->size[0], rows, lanes},
        .count = {1, (int)divide_up(needs->size[1], rows), (int)divide_up(needs->size[2], lanes)},
        .threads = (int)round_up(larger(working, fetching), WARP),
        .working_threads = working,
        .pitch = pitch,
        .input_lanes = input_lanes,
        .stage_lanes = input_lanes + needs->extra_fields * rows * lanes,
    };
}

static bool fits(const TileNeeds *needs, Tiling tiling)
{
    return tiling.threads <= needs->max_threads &&
           tiling.stage_lanes * TILE_STAGES * needs->lane_bytes <= needs->max_shared_bytes;
}

/* The tallest tile of this width that fits, evened out over the box. */
static Tiling tallest(const TileNeeds *needs, int lanes)
{
    const int step = needs->rows_a_thread;
    int rows = (int)smaller(needs->max_threads / lanes * step, round_up(needs->size[1], step));

    while (rows > 0 && !fits(needs, tile_of(needs, rows, lanes))) {
        rows -= step;
    }
    if (rows == 0) {
        return (Tiling){0};
    }
    rows = (int)round_up(divide_up(needs->size[1], divide_up(needs->size[1], rows)), step);
    return tile_of(needs, rows, lanes);
}

/* In the time that a block's share of the bandwidth takes to move one lane. The constants
 * are fitted to an H100. Margins along y mostly come from the L2 cache, so wide tiles are best. */
static double cost_of(const TileNeeds *needs, const Tiling *tiling)
{
    const double least_a_plane =
        1.7 * needs->max_threads; /* a barrier and a round trip to memory */
    const double lanes = tiling->size[1] * tiling->size[2];
    const double margins =
        0.2 * needs->radius * tiling->size[2] + (tiling->count[2] > 1 ? 4.0 * tiling->size[1] : 0);
    const double blocks =
        (double)needs->bands * tiling->count[0] * tiling->count[1] * tiling->count[2];
    const double traffic =
        tiling->size[0] * ((2 + needs->extra_fields) * lanes + margins) + needs->radius * lanes;
    const double memory = traffic * blocks / needs->resident_blocks;

    /* A block cannot go much faster when others are missing, so they count in whole waves. */
    const double plane = fmax((1.6 + 0.15 * needs->extra_fields) * lanes + margins, least_a_plane);
    const double waves =
        ceil(blocks / needs->resident_blocks) * (tiling->size[0] + 2 * needs->radius) * plane;
    return fmax(memory, waves) + 0.2 * fmin(memory, waves);
}

Tiling tiling_choose(const TileNeeds *needs)
{
    enum { WIDEST = 160, LINE = 8 /* lanes of a cache line */, MAX_SPANS = 64 };
    /* Its threads must be enough to fetch the rows above and below. */
    const int64_t widest = smaller(WIDEST, needs->max_threads / needs->radius / LINE * LINE);
    const int fewest = (int)divide_up(needs->size[2], widest);
    const int most = (int)smaller(divide_up(needs->size[2], 2 * LINE), fewest + 4);
    Tiling best = {0};
    double least = INFINITY;

    for (int across = fewest; across <= most; across++) {
        const int64_t lanes = round_up(divide_up(needs->size[2], across), LINE);
        Tiling tiling = tallest(needs, (int)smaller(lanes, needs->size[2]));
        for (int spans = 1; tiling.threads > 0 && spans <= smaller(needs->size[0], MAX_SPANS);
             spans++) {
            tiling.size[0] = (int)divide_up(needs->size[0], spans);
            tiling.count[0] = (int)divide_up(needs->size[0], tiling.size[0]);
            const double cost = cost_of(needs, &tiling);
            best = cost < least ? tiling : best;
            least = fmin(cost, least);
        }
    }
    return best;
}
