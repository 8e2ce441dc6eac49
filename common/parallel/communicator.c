#include "parallel/transport.h"

#include "base/memory.h"
#include "build_info.h"

#include <stdlib.h>

Communicator *comm_create(const Team *team, Device *device, bool allow_direct)
{
    const bool on_gpu = device_backend(device) == BACKEND_GPU;
    const bool direct = allow_direct && (!on_gpu || comm_mpi_is_gpu_aware());
    const Communicator model = {
        .device = device,
        .transport = direct ? &transport_mpi : &transport_staged,
        .piece_bytes = MAX_MESSAGE_BYTES,
        /* MPI shares device memory by IPC handles, which a GPU's pool does not have. */
        .stages_pool = direct && on_gpu,
        /* Open MPI reduces ROCm memory as if it were the host's. */
        .stages_reductions = on_gpu && ASSAY_HIP,
    };

    return comm_for_team(&model, team);
}

Communicator *comm_for_team(const Communicator *parent, const Team *team)
{
    Communicator *comm = memory_small(1, sizeof *comm);

    *comm = *parent;
    comm->team = team;
    comm->requests = NULL;
    comm->staging = NULL;
    return comm;
}

static void release(CommRequest *request)
{
    Transfer *transfers[] = {&request->sent, &request->received};
    CommRequest **link = &request->comm->requests;

    while (*link != request) {
        link = &(*link)->next;
    }
    *link = request->next;
    for (int k = 0; k < COUNT_OF(transfers); k++) {
        if (transfers[k]->staging != NULL) {
            transfers[k]->staging->in_use = false;
        }
        free(transfers[k]->list);
        free(transfers[k]->staged_at);
    }
    device_event_destroy(request->comm->device, request->queued);
    device_event_destroy(request->comm->device, request->ready);
    free(request->pieces);
    free(request);
}

void comm_destroy(Communicator *comm)
{
    if (comm == NULL) {
        return;
    }
    for (CommRequest *request = comm->requests, *next = NULL; request != NULL; request = next) {
        next = request->next;
        release(request);
    }
    for (Staging *staging = comm->staging, *next = NULL; staging != NULL; staging = next) {
        next = staging->next;
        device_free(comm->device, staging->buffer.data);
        free(staging);
    }
    free(comm);
}

const char *comm_transport_name(const Communicator *comm)
{
    return comm->transport->name;
}

/* ---- Staging buffers */

static bool suits_better(size_t room, size_t best_room, size_t bytes)
{
    return best_room < bytes ? room > best_room : room >= bytes && room < best_room;
}

Staging *staging_acquire(Communicator *comm, MemoryKind kind, size_t bytes)
{
    Staging *best = NULL;

    for (Staging *each = comm->staging; each != NULL; each = each->next) {
        if (!each->in_use && each->kind == kind &&
            (best == NULL || suits_better(each->buffer.bytes, best->buffer.bytes, bytes))) {
            best = each;
        }
    }
    if (best == NULL) {
        best = memory_small(1, sizeof *best);
        *best = (Staging){.next = comm->staging, .kind = kind};
        comm->staging = best;
    }
    if (best->buffer.bytes < bytes) {
        /* An earlier message may still be on its way out of it. One that has grown once will likely
         * grow again, so it gets a quarter more. */
        device_synchronize(comm->device, STREAM_TRANSFER);
        buffer_reserve(comm->device, kind, &best->buffer, 1,
                       best->buffer.bytes > 0 ? bytes + bytes / 4 : bytes);
    }
    best->in_use = true;
    return best;
}

void comm_reserve(Communicator *comm, int buffers, size_t bytes)
{
    if (buffers > 0 && comm->team->size > 1 && comm->transport == &transport_staged) {
        Staging *held = staging_acquire(comm, MEMORY_PINNED, bytes);
        comm_reserve(comm, buffers - 1, bytes);
        held->in_use = false;
    }
}

/* ---- Requests */

static void start_through(CommRequest *last)
{
    Communicator *comm = last->comm;

    for (CommRequest *each = comm->requests; each != last->next; each = each->next) {
        if (!each->started && device_event_wait(comm->device, each->ready) == STATUS_OK) {
            comm->transport->start(each);
            each->started = true;
        }
    }
}

static Transfer transfer_of(Messages messages)
{
    Transfer transfer = {.data = messages.data,
                         .list = memory_small((size_t)messages.count, sizeof(Message))};

    for (int k = 0; k < messages.count; k++) {
        if (messages.list[k].bytes.count > 0) {
            transfer.list[transfer.count++] = messages.list[k];
        }
    }
    return transfer;
}

static CommRequest *enqueue(Communicator *comm, Operation operation, Messages sent,
                            Messages received)
{
    CommRequest **link = &comm->requests;

    if (device_has_failed(comm->device)) {
        return NULL;
    }
    while (*link != NULL) {
        link = &(*link)->next;
    }
    CommRequest *request = *link = memory_small(1, sizeof *request);
    *request = (CommRequest){.comm = comm,
                             .operation = operation,
                             .sent = transfer_of(sent),
                             .received = transfer_of(received),
                             .queued = device_event_create(comm->device, false),
                             .ready = device_event_create(comm->device, false)};
    device_event_record(comm->device, request->queued, STREAM_COMPUTE);
    comm->transport->enqueue(request);
    if (operation == OPERATION_SENDRECV && device_backend(comm->device) == BACKEND_CPU) {
        start_through(request);
    }
    return request;
}

void comm_start(Communicator *comm)
{
    for (CommRequest *each = comm->requests; each != NULL; each = each->next) {
        start_through(each);
    }
}

void comm_wait_for_device(CommRequest *request)
{
    if (request != NULL) {
        (void)device_event_wait(request->comm->device, request->ready);
    }
}

void comm_wait(CommRequest *request)
{
    if (request == NULL) {
        return;
    }
    start_through(request);
    if (!device_has_failed(request->comm->device)) {
        request->comm->transport->finish(request);
    }
    release(request);
}

/* ---- Operations */

CommRequest *comm_isendrecv(Communicator *comm, Messages sent, Messages received)
{
    return enqueue(comm, OPERATION_SENDRECV, sent, received);
}

/* Returns a new list with a message for each rank, whose bytes lie in the order of the ranks. The
 * list starts with the next rank, which spreads the traffic, and ends with this one. */
static Message *list_by_rank(const Team *team, const int64_t *bytes)
{
    Message *list = memory_small((size_t)team->size, sizeof *list);

    for (int64_t rank = 0, first = 0; rank < team->size; first += bytes[rank++]) {
        list[(rank - team->rank - 1 + team->size) % team->size] =
            (Message){.bytes = {first, bytes[rank]}, .rank = (int)rank};
    }
    return list;
}

/* Frees both lists. A rank's message to itself is a copy that stays on its device. */
static CommRequest *exchange_with_all(Communicator *comm, char *sent, Message *out, char *received,
                                      Message *in)
{
    const int others = comm->team->size - 1;
    CommRequest *request =
        comm_isendrecv(comm, (Messages){.data = sent, .list = out, .count = others},
                       (Messages){.data = received, .list = in, .count = others});

    if (out[others].bytes.count > 0) {
        device_copy(comm->device, STREAM_COMPUTE, received + in[others].bytes.first,
                    sent + out[others].bytes.first, (size_t)out[others].bytes.count);
    }
    free(out);
    free(in);
    return request;
}

CommRequest *comm_ialltoallv(Communicator *comm, void *sent, const int64_t *sent_bytes,
                             void *received, const int64_t *received_bytes)
{
    return exchange_with_all(comm, sent, list_by_rank(comm->team, sent_bytes), received,
                             list_by_rank(comm->team, received_bytes));
}

void comm_allgatherv(Communicator *comm, void *own, void *all, const int64_t *bytes)
{
    Message *out = list_by_rank(comm->team, bytes);

    for (int rank = 0; rank < comm->team->size; rank++) {
        out[rank].bytes = (Range){0, bytes[comm->team->rank]};
    }
    comm_wait(exchange_with_all(comm, own, out, all, list_by_rank(comm->team, bytes)));
}

CommRequest *comm_iallreduce(Communicator *comm, double *data, int64_t count)
{
    const Messages whole = ONE_MESSAGE(data, (size_t)count * sizeof *data, 0, 0);

    return comm->team->size > 1 && count > 0 ? enqueue(comm, OPERATION_ALLREDUCE, whole, whole)
                                             : NULL;
}

void comm_allreduce(Communicator *comm, double *data, int64_t count)
{
    comm_wait(comm_iallreduce(comm, data, count));
}

void comm_broadcast(Communicator *comm, void *data, size_t bytes)
{
    const Messages whole = ONE_MESSAGE(data, bytes, 0, 0);
    const bool root = comm->team->rank == 0;

    if (comm->team->size > 1 && bytes > 0) {
        comm_wait(enqueue(comm, OPERATION_BROADCAST, root ? whole : NO_MESSAGES,
                          root ? NO_MESSAGES : whole));
    }
}
