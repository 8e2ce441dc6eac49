#include "solvers/halo.h"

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
    Neighbour neighbour = {box_region(box)};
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

static void send(Engine *engine, HaloExchange *exchange)
{
    if (!exchange->sent) {
        engine_check(engine, channel_send_parcels(engine->same_bands.out, exchange->parcel,
                                                  exchange->pieces));
        exchange->sent = true;
    }
}

/* A parcel is tagged with the side that it leaves by, which is opposite to the one it comes in by.
 */
static void post(Engine *engine, HaloExchange *exchange, size_t bytes)
{
    Mailbox *mailbox = &engine->same_bands;
    Parcel expected[HALO_PIECES];

    for (int k = 0; k < exchange->pieces; k++) {
        expected[k] = exchange->parcel[k];
        expected[k].tag = HALO_PIECES - 1 - expected[k].tag;
    }
    exchange->halo.data = mailbox->incoming;
    channel_load(mailbox->out, mailbox->outgoing, bytes);
    engine_check(engine, channel_receive_parcels(mailbox->in, mailbox->incoming, bytes, expected,
                                                 exchange->pieces));
    if (exchange_sends_before_work(&mailbox->exchange)) {
        send(engine, exchange);
    }
}

void halo_start(Engine *engine, HaloExchange *exchange, const Box *box, const int reach[3],
                bool corners, const double *field, int bands)
{
    const int64_t point_bytes = box->words * (int64_t)sizeof(double);
    Region region[HALO_PIECES];

    *exchange = (HaloExchange){0};
    for (int c = 0; c < 3; c++) {
        exchange->halo.width[c] = width_along(box, reach, c);
    }
    for (int piece = 0; piece < HALO_PIECES; piece++) {
        const Neighbour neighbour = neighbour_at(&engine->layout, box, exchange->halo.width, piece);
        const int64_t points = bands * region_points(&neighbour.region);
        if (points > 0 && (neighbour.cuts == 1 || (neighbour.cuts > 1 && corners))) {
            exchange->halo.start[piece] = exchange->points;
            region[exchange->pieces] = neighbour.region;
            exchange->parcel[exchange->pieces++] = (Parcel){
                {exchange->points * point_bytes, points * point_bytes}, neighbour.rank, piece};
            exchange->points += points;
        }
    }
    if (exchange->pieces == 0) {
        return;
    }
    mailbox_reserve(engine, &engine->same_bands, exchange->points * box->words);
    for (int k = 0; k < exchange->pieces; k++) {
        const int64_t start = exchange->halo.start[exchange->parcel[k].tag];
        engine->kernels->basics->pack(engine->device, box, region[k], bands, field,
                                      engine->same_bands.outgoing + start * box->words);
    }
    post(engine, exchange, (size_t)(exchange->points * point_bytes));
}

bool halo_finish(Engine *engine, HaloExchange *exchange)
{
    if (exchange->pieces == 0) {
        return false;
    }
    engine_begin(engine, "waiting for halos");
    send(engine, exchange);
    channel_finish(engine->same_bands.in);
    channel_finish(engine->same_bands.out);
    engine_end(engine, NO_WORK);
    return true;
}
