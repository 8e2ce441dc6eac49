/* The transport through NCCL, or AMD's RCCL, which is opened at run time. An operation is a kernel
 * on the transfer stream, ordered by events, so the host never waits between a kernel and its
 * message. docs/scaling.md says where it has run. */
#include "parallel/transport.h"

#include "build_info.h"

#include <dlfcn.h>
#include <stddef.h>

/* A toolkit may come without nccl.h, so its few types are restated here. Calls return 0 on success.
 */
typedef struct {
    char bytes[128];
} UniqueId;

enum { BYTE = 0, DOUBLE = 8, SUM = 0, IN_PROGRESS = 7 };

static struct {
    const char *(*GetErrorString)(int);
    int (*GetUniqueId)(UniqueId *);
    int (*CommInitRank)(void **comm, int size, UniqueId id, int rank);
    int (*CommGetAsyncError)(void *comm, int *error);
    int (*CommDestroy)(void *comm);
    int (*CommAbort)(void *comm);
    int (*GroupStart)(void);
    int (*GroupEnd)(void);
    int (*Send)(const void *data, size_t count, int type, int rank, void *comm, void *stream);
    int (*Recv)(void *data, size_t count, int type, int rank, void *comm, void *stream);
    int (*AllReduce)(const void *in, void *out, size_t count, int type, int operation, void *comm,
                     void *stream);
    int (*Broadcast)(const void *in, void *out, size_t count, int type, int root, void *comm,
                     void *stream);
} nccl;

#define FIND(name) ((nccl.name = (__typeof__(nccl.name))dlsym(library, "nccl" #name)) != NULL)

static Status load(const Device *device)
{
    if (device_backend(device) != BACKEND_GPU || ASSAY_SYCL) {
        return FAIL(STATUS_CANNOT_RUN, "it needs an NVIDIA or AMD GPU");
    }
    void *library = dlopen(ASSAY_HIP ? "librccl.so.1" : "libnccl.so.2", RTLD_LAZY);
    const bool whole = library != NULL && FIND(GetErrorString) && FIND(GetUniqueId) &&
                       FIND(CommInitRank) && FIND(CommGetAsyncError) && FIND(CommDestroy) &&
                       FIND(CommAbort) && FIND(GroupStart) && FIND(GroupEnd) && FIND(Send) &&
                       FIND(Recv) && FIND(AllReduce) && FIND(Broadcast);

    return whole ? STATUS_OK : FAIL(STATUS_CANNOT_RUN, "%s", dlerror());
}

static Status status_of(int result)
{
    return result == 0 ? STATUS_OK
                       : FAIL(STATUS_CANNOT_RUN, "%s; NCCL_DEBUG=WARN tells more",
                              nccl.GetErrorString(result));
}

static Status open_nccl(Communicator *comm, const Communicator *parent)
{
    const Team *team = comm->team;
    UniqueId id = {0};

    if (parent == NULL) {
        TRY(team_agree(team, load(comm->device)));
    }
    TRY(team_agree(team, team->rank == 0 ? status_of(nccl.GetUniqueId(&id)) : STATUS_OK));
    team_broadcast(team, &id, sizeof id);
    device_native_stream(comm->device, STREAM_TRANSFER); /* NCCL takes the current device. */

    const int result = nccl.CommInitRank(&comm->state, team->size, id, team->rank);
    const Status status = team_agree(team, status_of(result));
    if (status != STATUS_OK) {
        if (result == 0) {
            nccl.CommAbort(comm->state);
        }
        comm->state = NULL;
    }
    return status;
}

static void close_nccl(Communicator *comm)
{
    device_synchronize(comm->device, STREAM_TRANSFER);
    (device_has_failed(comm->device) ? nccl.CommAbort : nccl.CommDestroy)(comm->state);
}

static void check(const Communicator *comm, int result)
{
    if (status_of(result) != STATUS_OK) {
        device_fail(comm->device, "the nccl transport: %s", failure_message());
    }
}

static int queue_piece(const CommRequest *request, const Piece *piece, bool sending, void *stream)
{
    void *handle = request->comm->state;
    const size_t bytes = (size_t)piece->bytes;

    switch (request->operation) {
    case OPERATION_ALLREDUCE:
        return sending ? nccl.AllReduce(piece->data, piece->data, bytes / sizeof(double), DOUBLE,
                                        SUM, handle, stream)
                       : 0;
    case OPERATION_BROADCAST:
        return nccl.Broadcast(piece->data, piece->data, bytes, BYTE, 0, handle, stream);
    default:
        return sending ? nccl.Send(piece->data, bytes, BYTE, piece->rank, handle, stream)
                       : nccl.Recv(piece->data, bytes, BYTE, piece->rank, handle, stream);
    }
}

/* As one group, a request's sends and receives all make progress together. */
static void enqueue(CommRequest *request)
{
    const Communicator *comm = request->comm;
    void *stream = device_native_stream(comm->device, STREAM_TRANSFER);

    device_stream_wait(comm->device, STREAM_TRANSFER, request->queued);
    check(comm, nccl.GroupStart());
    for (int k = 0; k < request->sent.count; k++) {
        check(comm, queue_piece(request, &request->sent.pieces[k], true, stream));
    }
    for (int k = 0; k < request->received.count; k++) {
        check(comm, queue_piece(request, &request->received.pieces[k], false, stream));
    }
    check(comm, nccl.GroupEnd());
    device_event_record(comm->device, request->ready, STREAM_TRANSFER);
}

static void finish(CommRequest *request)
{
    device_stream_wait(request->comm->device, STREAM_COMPUTE, request->ready);
}

static const char *background_error(const Communicator *comm)
{
    int error = 0;

    nccl.CommGetAsyncError(comm->state, &error);
    return error != 0 && error != IN_PROGRESS ? nccl.GetErrorString(error) : NULL;
}

const Transport transport_nccl = {.name = "nccl",
                                  .piece_bytes = MAX_MESSAGE_BYTES,
                                  .open = open_nccl,
                                  .close = close_nccl,
                                  .enqueue = enqueue,
                                  .finish = finish,
                                  .background_error = background_error};
