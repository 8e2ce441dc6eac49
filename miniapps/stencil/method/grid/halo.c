/* The halo exchange. A box has up to 26 neighbours: across its faces, edges and corners. The
 * points that each one needs are packed, for all bands of a batch, into one message, and as much
 * comes back from it. The received pieces stay in their buffer, where the rim's kernels read
 * them. */
#include "stencil/method/grid/halo.h"

static int width_along(const Box *box, const int reach[3], int c)
{
    return box->axis[c].count < box->axis[c].size ? reach[c] : 0;
}

int64_t halo_points(const Box *box, const int reach[3])
{
    int64_t padded = 1;

    for (int c = 0; c < 3; c++) {
        padded *= box->axis[c].count + 2 * width_along(box, reach, c);
    }
    return padded - box_points(box);
}

typedef struct {
    Region region; /* of the box, that goes to the neighbour */
    int rank;
    int cuts; /* how many faces lie between the two; 0 if there is no such neighbour */
} Neighbour;

static Neighbour neighbour_at(const Layout *layout, const Box *box, const int width[3], int piece)
{
    const int side[3] = {piece / 9, piece / 3 % 3, piece % 3};
    Neighbour neighbour = {.region = box_region(box)};
    int place[3];

    for (int c = 0; c < 3; c++) {
        place[c] = layout->place[c] + side[c] - SIDE_OWN;
        if (side[c] == SIDE_OWN) {
            continue;
        }
        if (width[c] == 0 ||
            (box->axis[c].walls && (place[c] < 0 || place[c] == layout->parts[c]))) {
            return (Neighbour){0};
        }
        neighbour.region.first[c] = side[c] == SIDE_LOW ? 0 : box->axis[c].count - width[c];
        neighbour.region.count[c] = width[c];
        neighbour.cuts++;
    }
    neighbour.rank = layout_rank_at(layout, place);
    return neighbour;
}

void halo_start(Engine *engine, HaloExchange *exchange, const Box *box, const int reach[3],
                bool corners, const double *field, int bands)
{
    const int64_t point_bytes = box->words * (int64_t)sizeof(double);
    Region region[HALO_PIECES];
    Message sent[HALO_PIECES], received[HALO_PIECES];
    int64_t total = 0;
    int count = 0;

    *exchange = (HaloExchange){0};
    for (int c = 0; c < 3; c++) {
        exchange->halo.width[c] = width_along(box, reach, c);
    }
    for (int piece = 0; piece < HALO_PIECES; piece++) {
        const Neighbour neighbour = neighbour_at(&engine->layout, box, exchange->halo.width, piece);
        const int64_t points = bands * region_points(&neighbour.region);
        if (points > 0 && (neighbour.cuts == 1 || (neighbour.cuts > 1 && corners))) {
            const Range bytes = {total * point_bytes, points * point_bytes};
            /* The tag is the side that a piece leaves by. It comes in by the opposite one. */
            sent[count] = (Message){.bytes = bytes, .rank = neighbour.rank, .tag = piece};
            received[count] =
                (Message){.bytes = bytes, .rank = neighbour.rank, .tag = HALO_PIECES - 1 - piece};
            region[count++] = neighbour.region;
            exchange->halo.start[piece] = total;
            total += points;
        }
    }
    if (count == 0) {
        return;
    }
    for (int k = 0; k < 2; k++) {
        buffer_reserve(engine->device, MEMORY_DEVICE, &engine->halo[k], total, (size_t)point_bytes);
    }
    double *outgoing = engine->halo[0].data;
    for (int k = 0; k < count; k++) {
        pack_region(engine->device, box, region[k], bands, field,
                    outgoing + exchange->halo.start[sent[k].tag] * box->words);
    }
    exchange->exists = true;
    exchange->halo.data = engine->halo[1].data;
    exchange->request = comm_isendrecv(
        engine->same_bands, (Messages){.data = outgoing, .list = sent, .count = count},
        (Messages){.data = engine->halo[1].data, .list = received, .count = count});
}

bool halo_finish(Engine *engine, HaloExchange *exchange)
{
    if (!exchange->exists) {
        return false;
    }
    engine_begin(engine, "waiting for halos");
    comm_wait(exchange->request);
    engine_end(engine, NO_WORK);
    return true;
}
