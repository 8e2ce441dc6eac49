/* The arrays, with X the planes of a chunk and capitals for what is a rank's part:
 *
 *     along 1:  (X, Y, kz) is dealt as (Y, X, KZ), and stacked as (y, X, KZ)
 *     along 0:  (X, ky, kz) in slabs, or (ky, X, KZ) in pencils, is dealt as (X, KY, KZ), and
 * stacked in the box (x, KY, KZ)
 *
 * Parcels start with the next rank's, which spreads the traffic, and end with a rank's own, which
 * does not leave the device. */
#include "transposition.h"

#include "base/memory.h"

#include <stdlib.h>

typedef enum { DEALT, STACKED } Side;

static int peer_count(const Transposition *transposition)
{
    return transposition->levels->layout.parts[transposition->along];
}

static int peer_of(const Transposition *transposition, int parcel)
{
    return (transposition->levels->layout.place[transposition->along] + 1 + parcel) %
           peer_count(transposition);
}

static WaveAxis frequencies_of(const Transposition *transposition, const Level *level, int peer)
{
    const int along = transposition->along;
    return wave_axis(level->size[along + 1], along == 1, peer_count(transposition), peer);
}

int64_t transposition_capacity(const Levels *levels)
{
    const int *parts = levels->layout.parts;
    int64_t most = 0;

    for (const Level *level = levels->level; level != levels->level + levels->count; level++) {
        /* Rounded up, so that it holds on every rank. */
        const int64_t rows =
            larger(round_up(level->size[1], parts[0]), round_up(level->size[1], parts[1]));
        most = larger(most, level->depth * rows * divide_up(level->size[2] / 2 + 1, parts[1]));
    }
    return most;
}

static Deal *make_deals(const Transposition *transposition, const Level *level)
{
    const int along = transposition->along;
    const WaveAxis whole = wave_axis(level->size[along + 1], along == 1, 1, 0);
    Deal *deals = memory_small((size_t)whole.count, sizeof *deals);

    for (int parcel = 0, before = 0; parcel < peer_count(transposition); parcel++) {
        const WaveAxis part = frequencies_of(transposition, level, peer_of(transposition, parcel));
        for (int index = 0; index < part.count; index++) {
            deals[axis_index(&whole, axis_frequency(&part, index))] =
                (Deal){before, part.count, index};
        }
        before += part.count;
    }
    Deal *on_device =
        device_upload(transposition->exchange->device, deals, whole.count, sizeof *deals);
    free(deals);
    return on_device;
}

void transposition_create(Transposition *transposition)
{
    const Exchange *exchange = transposition->exchange;
    const Levels *levels = transposition->levels;
    const size_t bytes = (size_t)transposition_capacity(levels) * sizeof(Complex);

    for (int index = 0; index < levels->count; index++) {
        transposition->deals[index] = make_deals(transposition, &levels->level[index]);
    }
    for (int slot = 0; slot < 2; slot++) {
        transposition->outgoing[slot] = device_allocate(exchange->device, MEMORY_DEVICE, bytes);
        transposition->out[slot] = channel_create(exchange, bytes);
    }
    transposition->incoming = device_allocate(exchange->device, MEMORY_DEVICE, bytes);
    transposition->in = channel_create(exchange, bytes);
    transposition->parcels = memory_small((size_t)peer_count(transposition), sizeof(Parcel));
}

void transposition_destroy(Transposition *transposition)
{
    channel_destroy(transposition->out[0]);
    channel_destroy(transposition->out[1]);
    channel_destroy(transposition->in);
    free(transposition->parcels);
}

static Dealing dealing_of(const Transposition *transposition, Cargo cargo)
{
    const Level *level = &transposition->levels->level[cargo.level];
    const Deal *deals = transposition->deals[cargo.level];
    const uint32_t planes = (uint32_t)level_chunk(level, level->own[0], cargo.chunk).count;
    const uint32_t rows = (uint32_t)level->size[1];
    const uint32_t length = (uint32_t)level->waves.axis[2].count;

    if (transposition->along == 1) {
        const int64_t own_rows = level->own[1].count;
        const uint32_t half = (uint32_t)level->size[2] / 2 + 1;
        return (Dealing){{(uint32_t)own_rows, planes, half}, {half, own_rows * half, 1}, 2, deals};
    }
    return transposition->levels->layout.parts[1] == 1
               ? (Dealing){{planes, rows, length}, {(int64_t)rows * length, length, 1}, 1, deals}
               : (Dealing){{planes, rows, length}, {length, (int64_t)planes * length, 1}, 1, deals};
}

/* The elements of the stacked array that are a peer's. */
static Range stacked_part(const Transposition *transposition, Cargo cargo, int peer)
{
    const Level *level = &transposition->levels->level[cargo.level];
    const int along = transposition->along;
    const Range own = range_part(level->size[along], peer_count(transposition), peer);
    const Range layers = along == 0 ? level_chunk(level, own, cargo.chunk) : own;
    const int64_t rows = along == 0 ? level->waves.axis[1].count
                                    : level_chunk(level, level->own[0], cargo.chunk).count;
    const int64_t layer = rows * level->waves.axis[2].count;

    return (Range){layers.first * layer, layers.count * layer};
}

/* Fills in `parcels`, and returns the bytes of the rank's own. */
static Range list_parcels(Transposition *transposition, Cargo cargo, Side side)
{
    const Levels *levels = transposition->levels;
    const Dealing dealing = dealing_of(transposition, cargo);
    const int64_t each_frequency =
        (int64_t)dealing.count[0] * dealing.count[3 - dealing.dealt_axis];
    Range bytes = {0, 0};

    for (int parcel = 0; parcel < peer_count(transposition); parcel++) {
        const int peer = peer_of(transposition, parcel);
        const int64_t elements =
            side == DEALT
                ? each_frequency *
                      frequencies_of(transposition, &levels->level[cargo.level], peer).count
                : stacked_part(transposition, cargo, peer).count;
        int place[2] = {levels->layout.place[0], levels->layout.place[1]};
        place[transposition->along] = peer;
        bytes = (Range){bytes.first + bytes.count, elements * (int64_t)sizeof(Complex)};
        transposition->parcels[parcel] =
            (Parcel){bytes, place[0] * levels->layout.parts[1] + place[1], transposition->along};
    }
    return bytes;
}

static void repack(Transposition *transposition, Cargo cargo, Side side, bool packing,
                   Complex *array, Complex *parcels)
{
    Device *device = transposition->exchange->device;

    if (side == DEALT) {
        const Dealing dealing = dealing_of(transposition, cargo);
        transposition->kernels->deal(device, &dealing, packing, array, parcels);
        return;
    }
    for (int parcel = 0; parcel < peer_count(transposition); parcel++) {
        const Range part = stacked_part(transposition, cargo, peer_of(transposition, parcel));
        device_copy(device, STREAM_COMPUTE, packing ? parcels : array + part.first,
                    packing ? array + part.first : parcels, (size_t)part.count * sizeof(Complex));
        parcels += part.count;
    }
}

static Side leaving(Cargo cargo)
{
    return cargo.direction == FFT_FORWARD ? DEALT : STACKED;
}

static Side arriving(Cargo cargo)
{
    return cargo.direction == FFT_FORWARD ? STACKED : DEALT;
}

void transposition_load(Transposition *transposition, Cargo cargo, Complex *from)
{
    Complex *outgoing = transposition->outgoing[cargo.chunk % 2];

    repack(transposition, cargo, leaving(cargo), true, from, outgoing);
    channel_load(transposition->out[cargo.chunk % 2], outgoing,
                 (size_t)list_parcels(transposition, cargo, leaving(cargo)).first);
}

Status transposition_expect(Transposition *transposition, Cargo cargo)
{
    const Range own = list_parcels(transposition, cargo, arriving(cargo));

    return channel_receive_parcels(transposition->in, transposition->incoming, (size_t)own.first,
                                   transposition->parcels, peer_count(transposition) - 1);
}

Status transposition_carry(Transposition *transposition, Cargo cargo, Complex *to)
{
    const Range arrived = list_parcels(transposition, cargo, arriving(cargo));
    const Range left = list_parcels(transposition, cargo, leaving(cargo));
    Channel *out = transposition->out[cargo.chunk % 2];

    TRY(channel_send_parcels(out, transposition->parcels, peer_count(transposition) - 1));
    device_copy(transposition->exchange->device, STREAM_COMPUTE,
                (char *)transposition->incoming + arrived.first,
                (char *)transposition->outgoing[cargo.chunk % 2] + left.first, (size_t)left.count);
    channel_finish(transposition->in);
    channel_finish(out);
    repack(transposition, cargo, arriving(cargo), false, to, transposition->incoming);
    return STATUS_OK;
}
