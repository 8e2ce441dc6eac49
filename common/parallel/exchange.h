/* Messages between the devices of different ranks.
 *
 * A channel carries one buffer at a time: straight from device memory where MPI can take it, else
 * through pinned memory on the transfer stream. Either way the device is free to work on whatever
 * is queued between the calls:
 *
 *     channel_load(out, ...);   channel_receive(in, ...);
 *     queue other work
 *     channel_send(out, ...);   channel_finish(in);   channel_finish(out);
 */
#pragma once

#include "gpu/device.h"
#include "parallel/team.h"

typedef struct {
    const Team *team;
    Device *device;
    bool direct;         /* MPI is handed the device's own pointers */
    bool direct_sums;    /* and so are its reductions */
    bool direct_pool;    /* even pointers into pooled memory */
    int64_t piece_bytes; /* longer messages are split; a multiple of 8 */
} Exchange;

typedef struct Channel Channel;

/* Whether the MPI library, asked at run time, says that it takes GPU pointers. */
bool exchange_mpi_takes_gpu_memory(void);

/* Direct where that is possible and `allow_direct`. Without that, MPI is not asked. */
Exchange exchange_make(const Team *team, Device *device, bool allow_direct);

/* Sending waits for the work that fills the message. So a GPU is first given its next work, while a
 * CPU sends at once and works meanwhile. */
static inline bool exchange_sends_before_work(const Exchange *exchange)
{
    return device_backend(exchange->device) == BACKEND_CPU;
}

/* Failure shows in device_status(). */
Channel *channel_create(const Exchange *exchange, size_t capacity_bytes);
void channel_destroy(Channel *channel);

/* Take `data` as it will be after the work queued so far. Does not wait. */
void channel_load(Channel *channel, void *data, size_t bytes);

/* Wait until MPI may touch the message. The calls below do so; this lets them be timed without it.
 */
Status channel_wait(Channel *channel);

/* Replace the loaded doubles by their sum over all ranks, the same on each. Collective. */
Status channel_sum(Channel *channel);

/* Start sending what was loaded. */
Status channel_send(Channel *channel, int rank, int tag);

/* Start receiving into `data`, which the work queued so far may still read. */
Status channel_receive(Channel *channel, void *data, size_t bytes, int rank, int tag);

/* The same for a buffer whose parts go to, or come from, different ranks. */
typedef struct {
    Range bytes;
    int rank;
    int tag;
} Parcel;

Status channel_send_parcels(Channel *channel, const Parcel *parcels, int count);
Status channel_receive_parcels(Channel *channel, void *data, size_t bytes, const Parcel *parcels,
                               int count);

/* End a send or a receive. Work queued after this may use the buffer. */
void channel_finish(Channel *channel);
