#include "parallel/exchange.h"

#include "base/memory.h"

#include <stdlib.h>

#if defined(OPEN_MPI) && OPEN_MPI
#include <mpi-ext.h>
#endif

struct Channel {
    Exchange exchange;
    char *staging;     /* NULL when direct */
    DeviceEvent *used; /* the device has finished with the data */
    DeviceEvent *copied;
    MPI_Request *requests;
    int request_count;
    bool receiving;
    char *data;
    int64_t bytes;
};

bool exchange_mpi_takes_gpu_memory(void)
{
    /* Open MPI has the query even where the answer is no; MPICH has had it since 4.0. */
#if defined(OMPI_HAVE_MPI_EXT_CUDA) || defined(MPIX_GPU_SUPPORT_CUDA)
    return MPIX_Query_cuda_support() == 1;
#else
    return false;
#endif
}

Exchange exchange_make(const Team *team, Device *device, bool allow_direct)
{
    const bool possible = device_backend(device) == BACKEND_CPU || exchange_mpi_takes_gpu_memory();
    return (Exchange){team, device, allow_direct && possible, LONGEST_MESSAGE};
}

Channel *channel_create(const Exchange *exchange, size_t capacity_bytes)
{
    Channel *channel = memory_small(1, sizeof *channel);
    const int64_t pieces = divide_up((int64_t)capacity_bytes, exchange->piece_bytes);

    channel->exchange = *exchange;
    channel->requests = memory_small((size_t)pieces, sizeof(MPI_Request));
    channel->used = device_event_create(exchange->device, false);
    channel->copied = device_event_create(exchange->device, false);
    if (!exchange->direct) {
        channel->staging = device_allocate(exchange->device, MEMORY_PINNED, capacity_bytes);
    }
    return channel;
}

void channel_destroy(Channel *channel)
{
    if (channel != NULL) {
        device_free(channel->exchange.device, channel->staging);
        device_event_destroy(channel->exchange.device, channel->used);
        device_event_destroy(channel->exchange.device, channel->copied);
        free(channel->requests);
        free(channel);
    }
}

static void attach(Channel *channel, void *data, size_t bytes)
{
    channel->data = data;
    channel->bytes = (int64_t)bytes;
    device_event_record(channel->exchange.device, channel->used, STREAM_COMPUTE);
}

static void stage(Channel *channel, void *to, const void *from)
{
    Device *device = channel->exchange.device;

    device_stream_wait(device, STREAM_TRANSFER, channel->used);
    device_copy(device, STREAM_TRANSFER, to, from, (size_t)channel->bytes);
    device_event_record(device, channel->copied, STREAM_TRANSFER);
}

Status channel_wait(Channel *channel)
{
    return device_event_wait(channel->exchange.device,
                             channel->exchange.direct ? channel->used : channel->copied);
}

static void deliver(Channel *channel)
{
    if (!channel->exchange.direct) {
        stage(channel, channel->data, channel->staging);
        device_stream_wait(channel->exchange.device, STREAM_COMPUTE, channel->copied);
    }
}

static char *piece_start(const Channel *channel, int64_t offset)
{
    return (channel->exchange.direct ? channel->data : channel->staging) + offset;
}

static int piece_length(const Channel *channel, int64_t offset)
{
    return (int)smaller(channel->exchange.piece_bytes, channel->bytes - offset);
}

void channel_load(Channel *channel, void *data, size_t bytes)
{
    attach(channel, data, bytes);
    if (!channel->exchange.direct) {
        stage(channel, channel->staging, data);
    }
}

/* Blocking, because Open MPI's non-blocking reductions cannot take GPU pointers. */
Status channel_sum(Channel *channel)
{
    TRY(channel_wait(channel));
    for (int64_t at = 0; at < channel->bytes; at += channel->exchange.piece_bytes) {
        MPI_Allreduce(MPI_IN_PLACE, piece_start(channel, at),
                      piece_length(channel, at) / (int)sizeof(double), MPI_DOUBLE, MPI_SUM,
                      channel->exchange.team->all);
    }
    deliver(channel);
    return STATUS_OK;
}

Status channel_send(Channel *channel, int rank, int tag)
{
    TRY(channel_wait(channel));
    for (int64_t at = 0; at < channel->bytes; at += channel->exchange.piece_bytes) {
        MPI_Isend(piece_start(channel, at), piece_length(channel, at), MPI_BYTE, rank, tag,
                  channel->exchange.team->all, &channel->requests[channel->request_count++]);
    }
    return STATUS_OK;
}

Status channel_receive(Channel *channel, void *data, size_t bytes, int rank, int tag)
{
    attach(channel, data, bytes);
    TRY(channel_wait(channel));
    for (int64_t at = 0; at < channel->bytes; at += channel->exchange.piece_bytes) {
        MPI_Irecv(piece_start(channel, at), piece_length(channel, at), MPI_BYTE, rank, tag,
                  channel->exchange.team->all, &channel->requests[channel->request_count++]);
    }
    channel->receiving = true;
    return STATUS_OK;
}

void channel_finish(Channel *channel)
{
    for (int piece = 0; piece < channel->request_count; piece++) {
        MPI_Wait(&channel->requests[piece], MPI_STATUS_IGNORE);
    }
    if (channel->receiving) {
        deliver(channel);
    }
    channel->request_count = 0;
    channel->receiving = false;
}
