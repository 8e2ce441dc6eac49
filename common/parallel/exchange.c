#include "parallel/exchange.h"

#include "base/memory.h"
#include "build_info.h"

#include <dlfcn.h>
#include <stdlib.h>

#if defined(OPEN_MPI) && OPEN_MPI
#include <mpi-ext.h>
#endif

struct Channel {
    Exchange exchange;
    size_t capacity_bytes;
    Buffer pinned, plain; /* where a message can be staged: on the host, and on the device */
    char *staging;        /* one of those two; NULL if MPI takes this message where it is */
    DeviceEvent *used;    /* the device has finished with the data */
    DeviceEvent *copied;
    MPI_Request *requests;
    int request_count;
    int request_room;
    bool receiving;
    char *data;
    int64_t bytes;
};

bool exchange_mpi_takes_gpu_memory(void)
{
#if defined(MPIX_GPU_SUPPORT_CUDA)
    /* This one query of MPICH is safe in every release that has it, and in Cray's. */
    int supported = 0;
    return MPIX_GPU_query_support(ASSAY_HIP ? MPIX_GPU_SUPPORT_HIP : MPIX_GPU_SUPPORT_CUDA,
                                  &supported) == MPI_SUCCESS &&
           supported == 1;
#elif ASSAY_HIP && defined(OMPI_HAVE_MPI_EXT_ROCM)
    return MPIX_Query_rocm_support() == 1;
#elif !ASSAY_HIP && defined(OMPI_HAVE_MPI_EXT_CUDA)
    /* Open MPI 4's query tells only how it was built. This variable has the run-time setting. */
    void *program = dlopen(NULL, RTLD_LAZY);
    const bool *enabled = OMPI_MAJOR_VERSION < 5 ? dlsym(program, "opal_cuda_support") : NULL;
    dlclose(program);
    return MPIX_Query_cuda_support() == 1 && (enabled == NULL || *enabled);
#else
    return false;
#endif
}

Exchange exchange_make(const Team *team, Device *device, bool allow_direct)
{
    const bool on_cpu = device_backend(device) == BACKEND_CPU;
    const bool direct = allow_direct && (on_cpu || exchange_mpi_takes_gpu_memory());

    return (Exchange){
        .team = team,
        .device = device,
        .direct = direct,
        /* Open MPI reduces ROCm memory as if it were the host's. */
        .direct_sums = direct && (on_cpu || !ASSAY_HIP),
        /* MPI shares device memory by IPC handles, which a GPU's pool does not have. */
        .direct_pool = direct && on_cpu,
        .piece_bytes = LONGEST_MESSAGE,
    };
}

static char *staging_in(Channel *channel, MemoryKind kind)
{
    Buffer *buffer = kind == MEMORY_PINNED ? &channel->pinned : &channel->plain;

    buffer_fit(channel->exchange.device, kind, buffer, 1, channel->capacity_bytes);
    return buffer->data;
}

Channel *channel_create(const Exchange *exchange, size_t capacity_bytes)
{
    Channel *channel = memory_small(1, sizeof *channel);

    channel->exchange = *exchange;
    channel->capacity_bytes = capacity_bytes;
    channel->used = device_event_create(exchange->device, false);
    channel->copied = device_event_create(exchange->device, false);
    if (!exchange->direct) {
        staging_in(channel, MEMORY_PINNED); /* Pinning is slow, so it is done before the timing. */
    }
    return channel;
}

void channel_destroy(Channel *channel)
{
    if (channel != NULL) {
        device_free(channel->exchange.device, channel->pinned.data);
        device_free(channel->exchange.device, channel->plain.data);
        device_event_destroy(channel->exchange.device, channel->used);
        device_event_destroy(channel->exchange.device, channel->copied);
        free(channel->requests);
        free(channel);
    }
}

static void attach(Channel *channel, void *data, size_t bytes)
{
    const Exchange *exchange = &channel->exchange;

    channel->staging = !exchange->direct ? staging_in(channel, MEMORY_PINNED)
                       : !exchange->direct_pool && device_is_pooled(exchange->device, data)
                           ? staging_in(channel, MEMORY_DEVICE)
                           : NULL;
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
                             channel->staging == NULL ? channel->used : channel->copied);
}

static void deliver(Channel *channel)
{
    if (channel->staging != NULL) {
        stage(channel, channel->data, channel->staging);
        device_stream_wait(channel->exchange.device, STREAM_COMPUTE, channel->copied);
    }
}

static char *piece_start(const Channel *channel, int64_t offset)
{
    return (channel->staging == NULL ? channel->data : channel->staging) + offset;
}

static int piece_length(const Channel *channel, int64_t offset, int64_t end)
{
    return (int)smaller(channel->exchange.piece_bytes, end - offset);
}

void channel_load(Channel *channel, void *data, size_t bytes)
{
    attach(channel, data, bytes);
    if (channel->staging != NULL) {
        stage(channel, channel->staging, data);
    }
}

/* Blocking, because Open MPI's non-blocking reductions cannot take GPU pointers. */
Status channel_sum(Channel *channel)
{
    if (channel->exchange.direct && !channel->exchange.direct_sums) {
        channel->staging = staging_in(channel, MEMORY_PINNED);
        stage(channel, channel->staging, channel->data);
    }
    TRY(channel_wait(channel));
    team_count_sum(channel->exchange.team, channel->bytes);
    for (int64_t at = 0; at < channel->bytes; at += channel->exchange.piece_bytes) {
        MPI_Allreduce(MPI_IN_PLACE, piece_start(channel, at),
                      piece_length(channel, at, channel->bytes) / (int)sizeof(double), MPI_DOUBLE,
                      MPI_SUM, channel->exchange.team->all);
    }
    deliver(channel);
    return STATUS_OK;
}

static MPI_Request *new_request(Channel *channel)
{
    if (channel->request_count == channel->request_room) {
        channel->request_room = 2 * channel->request_room + 1;
        channel->requests =
            memory_resize(channel->requests, (size_t)channel->request_room, sizeof(MPI_Request));
    }
    return &channel->requests[channel->request_count++];
}

static void post(Channel *channel, Parcel parcel)
{
    const int64_t end = parcel.bytes.first + parcel.bytes.count;
    MPI_Comm all = channel->exchange.team->all;

    for (int64_t at = parcel.bytes.first; at < end; at += channel->exchange.piece_bytes) {
        char *piece = piece_start(channel, at);
        const int length = piece_length(channel, at, end);
        if (channel->receiving) {
            MPI_Irecv(piece, length, MPI_BYTE, parcel.rank, parcel.tag, all, new_request(channel));
        } else {
            team_count_message(channel->exchange.team, parcel.rank, length);
            MPI_Isend(piece, length, MPI_BYTE, parcel.rank, parcel.tag, all, new_request(channel));
        }
    }
}

Status channel_send_parcels(Channel *channel, const Parcel *parcels, int count)
{
    TRY(channel_wait(channel));
    for (int k = 0; k < count; k++) {
        post(channel, parcels[k]);
    }
    return STATUS_OK;
}

Status channel_receive_parcels(Channel *channel, void *data, size_t bytes, const Parcel *parcels,
                               int count)
{
    attach(channel, data, bytes);
    TRY(channel_wait(channel));
    channel->receiving = true;
    for (int k = 0; k < count; k++) {
        post(channel, parcels[k]);
    }
    return STATUS_OK;
}

Status channel_send(Channel *channel, int rank, int tag)
{
    return channel_send_parcels(channel, &(Parcel){{0, channel->bytes}, rank, tag}, 1);
}

Status channel_receive(Channel *channel, void *data, size_t bytes, int rank, int tag)
{
    return channel_receive_parcels(channel, data, bytes, &(Parcel){{0, (int64_t)bytes}, rank, tag},
                                   1);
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
