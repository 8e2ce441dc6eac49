/* The transpositions of the distributed FFT: pack, alltoallv, unpack.
 *
 * With X the planes of a chunk, and capitals for what is a rank's part, the arrays are:
 *
 *   along 1:  (X, Y, kz) is scattered as (Y, X, KZ), and gathered as (y, X, KZ)
 *   along 0:  (X, ky, kz) in slabs, or (ky, X, KZ) in pencils, is scattered as (X, KY, KZ), and
 *             gathered in the box (x, KY, KZ)
 */
#include "fft/method/transposition.h"

#include "base/memory.h"

#include <stdlib.h>

typedef enum { SCATTERED, GATHERED } Side;

static int peer_count(const Transposition *transposition)
{
    return transposition->levels->layout.parts[transposition->along];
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

static FrequencyPlace *place_frequencies(const Transposition *transposition, const Level *level)
{
    const int along = transposition->along;
    const WaveAxis whole = wave_axis(level->size[along + 1], along == 1, 1, 0);
    FrequencyPlace *places = memory_small((size_t)whole.count, sizeof *places);

    for (int peer = 0, before = 0; peer < peer_count(transposition); peer++) {
        const WaveAxis part = frequencies_of(transposition, level, peer);
        for (int index = 0; index < part.count; index++) {
            places[axis_index(&whole, axis_frequency(&part, index))] =
                (FrequencyPlace){.before = before, .count = part.count, .index = index};
        }
        before += part.count;
    }
    FrequencyPlace *on_device =
        device_upload(transposition->comm->device, places, whole.count, sizeof *places);
    free(places);
    return on_device;
}

void transposition_create(Transposition *transposition, const Communicator *comm,
                          const Levels *levels, int along)
{
    const size_t bytes = (size_t)transposition_capacity(levels) * sizeof(Complex);
    const int *place = levels->layout.place;

    *transposition = (Transposition){.levels = levels,
                                     .along = along,
                                     .team = team_split(comm->team, place[!along], place[along])};
    transposition->comm = comm_for_team(comm, &transposition->team);
    comm_reserve(transposition->comm, 4, bytes);
    for (int index = 0; index < levels->count; index++) {
        transposition->places[index] = place_frequencies(transposition, &levels->level[index]);
    }
    for (int slot = 0; slot < 2; slot++) {
        transposition->sent[slot] = device_allocate(comm->device, MEMORY_DEVICE, bytes);
        transposition->received[slot] = device_allocate(comm->device, MEMORY_DEVICE, bytes);
    }
}

void transposition_destroy(Transposition *transposition)
{
    comm_destroy(transposition->comm);
    team_free(&transposition->team);
}

static PackArgs pack_layout(const Transposition *transposition, Chunk chunk)
{
    const Level *level = &transposition->levels->level[chunk.level];
    const FrequencyPlace *places = transposition->places[chunk.level];
    const uint32_t planes = (uint32_t)level_chunk(level, level->own[0], chunk.index).count;
    const uint32_t rows = (uint32_t)level->size[1];
    const uint32_t length = (uint32_t)level->waves.axis[2].count;

    if (transposition->along == 1) {
        const int64_t own_rows = level->own[1].count;
        const uint32_t half = (uint32_t)level->size[2] / 2 + 1;
        return (PackArgs){.count = {(uint32_t)own_rows, planes, half},
                          .stride = {half, own_rows * half, 1},
                          .split_axis = 2,
                          .places = places};
    }
    return transposition->levels->layout.parts[1] == 1
               ? (PackArgs){.count = {planes, rows, length},
                            .stride = {(int64_t)rows * length, length, 1},
                            .split_axis = 1,
                            .places = places}
               : (PackArgs){.count = {planes, rows, length},
                            .stride = {length, (int64_t)planes * length, 1},
                            .split_axis = 1,
                            .places = places};
}

/* The elements of the gathered array that are a peer's. */
static Range gathered_part(const Transposition *transposition, Chunk chunk, int peer)
{
    const Level *level = &transposition->levels->level[chunk.level];
    const int along = transposition->along;
    const Range own = range_part(level->size[along], peer_count(transposition), peer);
    const Range layers = along == 0 ? level_chunk(level, own, chunk.index) : own;
    const int64_t rows = along == 0 ? level->waves.axis[1].count
                                    : level_chunk(level, level->own[0], chunk.index).count;
    const int64_t layer = rows * level->waves.axis[2].count;

    return (Range){layers.first * layer, layers.count * layer};
}

/* Fills in the length of the message to or from each peer. */
static void count_bytes(const Transposition *transposition, Chunk chunk, Side side, int64_t *bytes)
{
    const Level *level = &transposition->levels->level[chunk.level];
    const PackArgs layout = pack_layout(transposition, chunk);
    const int64_t each_frequency = (int64_t)layout.count[0] * layout.count[3 - layout.split_axis];

    for (int peer = 0; peer < peer_count(transposition); peer++) {
        const int64_t elements =
            side == SCATTERED ? each_frequency * frequencies_of(transposition, level, peer).count
                              : gathered_part(transposition, chunk, peer).count;
        bytes[peer] = elements * (int64_t)sizeof(Complex);
    }
}

/* Copies an array into its messages, or out of them. */
static void repack(const Transposition *transposition, Chunk chunk, Side side, bool packing,
                   Complex *array, Complex *packed)
{
    Device *device = transposition->comm->device;

    if (side == SCATTERED) {
        PackArgs args = pack_layout(transposition, chunk);
        args.packing = packing;
        args.array = array;
        args.packed = packed;
        FOR_EACH_2D(device, pack_wave, (int64_t)args.count[0] * args.count[1], args.count[2],
                    &args);
        return;
    }
    for (int peer = 0; peer < peer_count(transposition); peer++) {
        const Range part = gathered_part(transposition, chunk, peer);
        device_copy(device, STREAM_COMPUTE, packing ? packed : array + part.first,
                    packing ? array + part.first : packed, (size_t)part.count * sizeof(Complex));
        packed += part.count;
    }
}

static Side leaving(Chunk chunk)
{
    return chunk.direction == FFT_FORWARD ? SCATTERED : GATHERED;
}

static Side arriving(Chunk chunk)
{
    return chunk.direction == FFT_FORWARD ? GATHERED : SCATTERED;
}

void transposition_start(Transposition *transposition, Chunk chunk, Complex *from)
{
    const int slot = chunk.index % 2;
    int64_t sent_bytes[peer_count(transposition)], received_bytes[peer_count(transposition)];

    count_bytes(transposition, chunk, leaving(chunk), sent_bytes);
    count_bytes(transposition, chunk, arriving(chunk), received_bytes);
    repack(transposition, chunk, leaving(chunk), true, from, transposition->sent[slot]);
    transposition->request[slot] =
        comm_ialltoallv(transposition->comm, transposition->sent[slot], sent_bytes,
                        transposition->received[slot], received_bytes);
}

void transposition_finish(Transposition *transposition, Chunk chunk, Complex *to)
{
    const int slot = chunk.index % 2;

    comm_wait(transposition->request[slot]);
    repack(transposition, chunk, arriving(chunk), false, to, transposition->received[slot]);
}
