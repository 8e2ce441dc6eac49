#include "parallel/transport.h"

#include "base/memory.h"
#include "parallel/watchdog.h"

#include <stdlib.h>

static Communicator *copy_of(Communicator model)
{
    Communicator *comm = memory_small(1, sizeof *comm);

    *comm = model;
    return comm;
}

static Status open_transport(Communicator *comm, const Communicator *parent)
{
    watchdog_begin_wait(comm);
    const Status status =
        comm->transport->open != NULL ? comm->transport->open(comm, parent) : STATUS_OK;
    watchdog_end_wait();
    return status;
}

Status comm_create(const Team *team, Device *device, const Transport *transport,
                   Communicator **created)
{
    *created = copy_of((Communicator){.team = team,
                                      .device = device,
                                      .transport = transport,
                                      .piece_bytes = transport->piece_bytes});

    const Status status = open_transport(*created, NULL);
    if (status != STATUS_OK) {
        comm_destroy(*created);
        *created = NULL;
    }
    return status;
}

Communicator *comm_create_on_cpu(const Team *team, Device *cpu)
{
    return copy_of((Communicator){.team = team,
                                  .device = cpu,
                                  .transport = &transport_mpi,
                                  .piece_bytes = transport_mpi.piece_bytes});
}

Communicator *comm_for_team(const Communicator *parent, const Team *team)
{
    Communicator *comm = copy_of(*parent);

    comm->team = team;
    comm->state = NULL;
    comm->requests = NULL;
    comm->staging = NULL;
    if (!device_has_failed(comm->device) && open_transport(comm, parent) != STATUS_OK) {
        device_fail(comm->device, "the %s transport: %s", comm->transport->name, failure_message());
    }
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
        for (int piece = 0; piece < transfers[k]->count; piece++) {
            device_event_destroy(request->comm->device, transfers[k]->pieces[piece].copied);
        }
        free(transfers[k]->pieces);
    }
    device_event_destroy(request->comm->device, request->queued);
    device_event_destroy(request->comm->device, request->ready);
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
    watchdog_forget(comm);
    if (comm->state != NULL) {
        comm->transport->close(comm);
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
        if (!each->started && comm->transport->start != NULL &&
            device_event_wait(comm->device, each->ready) == STATUS_OK) {
            watchdog_begin_wait(comm);
            comm->transport->start(each);
            watchdog_end_wait();
            each->started = true;
        }
    }
}

/* Returns a new list. The sort is stable, and takes one pass where the tags are equal. */
static Message *sorted_by_tag(Messages messages)
{
    Message *list = memory_small((size_t)messages.count, sizeof *list);

    for (int k = 0; k < messages.count; k++) {
        int place = k;
        for (; place > 0 && list[place - 1].tag > messages.list[k].tag; place--) {
            list[place] = list[place - 1];
        }
        list[place] = messages.list[k];
    }
    return list;
}

/* So that memory which goes to several ranks is staged once. */
static void find_twins(const Transfer *transfer)
{
    const char *highest = NULL;

    for (Piece *piece = transfer->pieces; piece < transfer->pieces + transfer->count; piece++) {
        if (highest == NULL || piece->data > highest) {
            highest = piece->data;
            continue;
        }
        for (const Piece *earlier = transfer->pieces; earlier < piece && piece->twin == NULL;
             earlier++) {
            piece->twin =
                earlier->data == piece->data && earlier->bytes == piece->bytes ? earlier : NULL;
        }
    }
}

static Transfer cut_into_pieces(Messages messages, int64_t piece_bytes)
{
    Message *list = sorted_by_tag(messages);
    Transfer transfer = {0};
    int64_t count = 0;

    for (int k = 0; k < messages.count; k++) {
        count += divide_up(list[k].bytes.count, piece_bytes);
    }
    transfer.pieces = memory_small((size_t)count, sizeof(Piece));
    for (int k = 0; k < messages.count; k++) {
        for (int64_t at = 0; at < list[k].bytes.count; at += piece_bytes) {
            transfer.pieces[transfer.count++] =
                (Piece){.data = (char *)messages.data + list[k].bytes.first + at,
                        .bytes = smaller(piece_bytes, list[k].bytes.count - at),
                        .rank = list[k].rank};
        }
    }
    free(list);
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
                             .sent = cut_into_pieces(sent, comm->piece_bytes),
                             .received = cut_into_pieces(received, comm->piece_bytes),
                             .queued = device_event_create(comm->device, false),
                             .ready = device_event_create(comm->device, false)};
    find_twins(&request->sent);
    device_event_record(comm->device, request->queued, STREAM_COMPUTE);
    watchdog_begin_wait(comm);
    comm->transport->enqueue(request);
    watchdog_end_wait();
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

void comm_wait(CommRequest *request)
{
    if (request == NULL) {
        return;
    }
    start_through(request);
    if (!device_has_failed(request->comm->device)) {
        watchdog_begin_wait(request->comm);
        request->comm->transport->finish(request);
        watchdog_end_wait();
    }
    release(request);
}

/* ---- Operations */

CommRequest *comm_isendrecv(Communicator *comm, Messages sent, Messages received)
{
    for (int k = 0; k < sent.count; k++) {
        if (sent.list[k].bytes.count > 0) {
            team_count_message(comm->team, sent.list[k].rank, sent.list[k].bytes.count);
        }
    }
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

/* Every rank gets the data of the first `sources` ranks. */
static CommRequest *enqueue_collective(Communicator *comm, Operation operation, void *data,
                                       size_t bytes, int sources)
{
    const Team *team = comm->team;
    const bool sends = team->rank < sources;
    const bool receives = operation == OPERATION_ALLREDUCE || !sends;

    if (team->size == 1 || bytes == 0) {
        return NULL;
    }
    const bool to_each = comm->transport->point_to_point;
    const int count = to_each ? team->size : 1;
    Message *list = memory_small((size_t)count, sizeof *list);
    for (int rank = 0; rank < count; rank++) {
        list[rank] = (Message){.bytes = {0, (int64_t)bytes}, .rank = rank};
    }
    /* A broadcast's root sends itself nothing. */
    const int skipped = to_each && !receives;
    CommRequest *request = enqueue(
        comm, operation,
        (Messages){.data = data, .list = list + skipped, .count = sends ? count - skipped : 0},
        (Messages){.data = data,
                   .list = list,
                   .count = !receives ? 0
                            : to_each ? sources
                                      : 1});
    free(list);
    return request;
}

CommRequest *comm_iallreduce(Communicator *comm, double *data, int64_t count)
{
    if (count > 0) {
        team_count_allreduce(comm->team, count * (int64_t)sizeof *data);
    }
    return enqueue_collective(comm, OPERATION_ALLREDUCE, data, (size_t)count * sizeof *data,
                              comm->team->size);
}

void comm_allreduce(Communicator *comm, double *data, int64_t count)
{
    comm_wait(comm_iallreduce(comm, data, count));
}

void comm_broadcast(Communicator *comm, void *data, size_t bytes)
{
    for (int rank = 1; rank < comm->team->size && comm->team->rank == 0 && bytes > 0; rank++) {
        team_count_message(comm->team, rank, (int64_t)bytes);
    }
    comm_wait(enqueue_collective(comm, OPERATION_BROADCAST, data, bytes, 1));
}
