/* The transport between the ranks of one node, through device memory that they map from each other:
 * CUDA IPC on a GPU, and shared memory on the CPU. Unlike NCCL, it lets ranks share a card.
 *
 * A sender copies its pieces into segments that it has exported. Once they are there, it tells each
 * receiver their places, in short MPI messages. The receiver copies them out, and later sends a
 * receipt, which frees the segment. No sender waits for a receipt: it takes another segment. So an
 * exchange costs each rank one wait for its GPU, which is what counts where ranks take turns on
 * one.
 *
 * All copies are on the compute stream. They run at the speed of device memory, and so would gain
 * nothing from overlap. docs/scaling.md says where it has run. */
#include "parallel/transport.h"

#include "base/memory.h"
#include "parallel/kernels.h"

#include <stdlib.h>

enum { SEGMENT_BYTES = 32 << 20, ALIGNMENT = 256, PLACE_TAG = 0, RECEIPT_TAG = 1 };

typedef struct {
    char *data;
    IpcHandle handle;
    int unread; /* pieces, in one of this rank's own */
} Segment;

typedef struct {
    Segment *list;
    int count;
} Segments;

/* One that is awaited, or one that is owed to `rank` for a copy that was queued after `request`. */
typedef struct Receipt {
    struct Receipt *next;
    int segment;
    int rank;
    int64_t request;
    MPI_Request mpi;
} Receipt;

typedef struct {
    MPI_Comm channel;
    Segments *segments; /* of each rank, as far as they are mapped here */
    Receipt *awaited, *owed;
    int64_t requests;
} Ipc;

static Segment *segment_at(Segments *segments, int index)
{
    while (segments->count <= index) {
        segments->list =
            memory_resize(segments->list, (size_t)segments->count + 1, sizeof(Segment));
        segments->list[segments->count++] = (Segment){0};
    }
    return &segments->list[index];
}

static Segments *own_segments(const Communicator *comm)
{
    return &((Ipc *)comm->state)->segments[comm->team->rank];
}

/* ---- Receipts */

static Receipt *push_receipt(Receipt **list, Receipt model)
{
    Receipt *receipt = memory_small(1, sizeof *receipt);

    *receipt = model;
    receipt->next = *list;
    return *list = receipt;
}

static void pop_receipt(Receipt **link)
{
    Receipt *receipt = *link;

    *link = receipt->next;
    free(receipt);
}

static void collect_receipts(const Communicator *comm)
{
    for (Receipt **link = &((Ipc *)comm->state)->awaited; *link != NULL;) {
        int arrived = 0;
        MPI_Test(&(*link)->mpi, &arrived, MPI_STATUS_IGNORE);
        if (arrived) {
            own_segments(comm)->list[(*link)->segment].unread--;
            pop_receipt(link);
        } else {
            link = &(*link)->next;
        }
    }
}

/* The device has reached this request, so the copies that were queued before it are done. Each
 * receipt's receive was posted before its piece was announced, so these sends cannot block. */
static void send_receipts(Ipc *ipc, int64_t request)
{
    for (Receipt **link = &ipc->owed; *link != NULL;) {
        if ((*link)->request < request) {
            MPI_Send(&(*link)->segment, 1, MPI_INT, (*link)->rank, RECEIPT_TAG, ipc->channel);
            pop_receipt(link);
        } else {
            link = &(*link)->next;
        }
    }
}

/* ---- Operations */

/* The first segment from `index` on that has no unread piece. Its data are NULL if it cannot be
 * had. */
static int free_segment(const Communicator *comm, int index)
{
    while (segment_at(own_segments(comm), index)->unread > 0) {
        index++;
    }
    Segment *segment = &own_segments(comm)->list[index];
    if (segment->data == NULL) {
        segment->data = device_ipc_allocate(comm->device, SEGMENT_BYTES, &segment->handle);
    }
    return index;
}

static void enqueue(CommRequest *request)
{
    const Communicator *comm = request->comm;
    IpcPlace next = {.segment = -1, .offset = SEGMENT_BYTES};

    request->number = ++((Ipc *)comm->state)->requests;
    collect_receipts(comm);
    for (int k = 0; k < request->sent.count; k++) {
        Piece *piece = &request->sent.pieces[k];
        if (piece->twin == NULL && next.offset + piece->bytes > SEGMENT_BYTES) {
            next = (IpcPlace){.segment = free_segment(comm, next.segment + 1)};
            next.handle = own_segments(comm)->list[next.segment].handle;
        }
        piece->place = piece->twin != NULL ? piece->twin->place : next;
        Segment *segment = &own_segments(comm)->list[piece->place.segment];
        if (segment->data == NULL) {
            device_fail(comm->device, "the ipc transport has no memory for its buffers; use a "
                                      "smaller problem, or --transport staged");
            return;
        }
        segment->unread++;
        if (piece->twin == NULL) {
            device_copy(comm->device, STREAM_COMPUTE, segment->data + next.offset, piece->data,
                        (size_t)piece->bytes);
            next.offset += round_up(piece->bytes, ALIGNMENT);
        }
    }
    device_event_record(comm->device, request->ready, STREAM_COMPUTE);
}

static void start(CommRequest *request)
{
    Ipc *ipc = request->comm->state;

    send_receipts(ipc, request->number);
    for (int k = 0; k < request->received.count; k++) {
        Piece *piece = &request->received.pieces[k];
        MPI_Irecv(&piece->place, sizeof(IpcPlace), MPI_BYTE, piece->rank, PLACE_TAG, ipc->channel,
                  &piece->mpi);
    }
    for (int k = 0; k < request->sent.count; k++) {
        Piece *piece = &request->sent.pieces[k];
        Receipt *receipt = push_receipt(&ipc->awaited, (Receipt){0});
        MPI_Irecv(&receipt->segment, 1, MPI_INT, piece->rank, RECEIPT_TAG, ipc->channel,
                  &receipt->mpi);
        MPI_Isend(&piece->place, sizeof(IpcPlace), MPI_BYTE, piece->rank, PLACE_TAG, ipc->channel,
                  &piece->mpi);
    }
}

/* NULL if the segment cannot be mapped. */
static const char *map_segment(const Communicator *comm, int rank, const IpcPlace *place)
{
    Segment *segment = segment_at(&((Ipc *)comm->state)->segments[rank], place->segment);

    if (segment->data == NULL) {
        segment->data = device_ipc_open(comm->device, &place->handle);
    }
    return segment->data;
}

/* Every rank adds an allreduce's terms in the order of the ranks, and so gets the same bits. */
static void finish(CommRequest *request)
{
    const Communicator *comm = request->comm;
    Ipc *ipc = comm->state;

    for (int k = 0; k < request->received.count; k++) {
        Piece *piece = &request->received.pieces[k];
        MPI_Wait(&piece->mpi, MPI_STATUS_IGNORE);
        const char *segment = map_segment(comm, piece->rank, &piece->place);
        if (segment == NULL) {
            device_fail(comm->device, "the ipc transport cannot map rank %d's memory", piece->rank);
        } else if (request->operation == OPERATION_ALLREDUCE && piece->rank > 0) {
            FOR_EACH(comm->device, add_term, piece->bytes / (int64_t)sizeof(double),
                     &(AddArgs){.sums = (double *)piece->data,
                                .terms = (const double *)(segment + piece->place.offset)});
        } else {
            device_copy(comm->device, STREAM_COMPUTE, piece->data, segment + piece->place.offset,
                        (size_t)piece->bytes);
        }
        push_receipt(&ipc->owed, (Receipt){.segment = piece->place.segment,
                                           .rank = piece->rank,
                                           .request = ipc->requests});
    }
    for (int k = 0; k < request->sent.count; k++) {
        MPI_Wait(&request->sent.pieces[k].mpi, MPI_STATUS_IGNORE);
    }
}

/* ---- Opening and closing */

static void free_segments(const Communicator *comm, const Segments *segments)
{
    for (int k = 0; k < segments->count; k++) {
        device_free(comm->device, segments->list[k].data);
    }
    free(segments->list);
}

/* A rank whose device has failed is about to end the job, and waits for no other. */
static void close_ipc(Communicator *comm)
{
    Ipc *ipc = comm->state;

    if (device_wait_for_stream(comm->device, STREAM_COMPUTE) != STATUS_OK) {
        return;
    }
    send_receipts(ipc, INT64_MAX);
    while (ipc->awaited != NULL) {
        MPI_Wait(&ipc->awaited->mpi, MPI_STATUS_IGNORE);
        pop_receipt(&ipc->awaited);
    }
    for (int rank = 0; rank < comm->team->size; rank++) {
        if (rank != comm->team->rank) {
            free_segments(comm, &ipc->segments[rank]);
        }
    }
    /* No memory may be freed while another rank has it mapped. */
    MPI_Barrier(ipc->channel);
    free_segments(comm, own_segments(comm));
    MPI_Comm_free(&ipc->channel);
    free(ipc->segments);
    free(ipc);
}

/* Containers and schedulers can forbid the mapping, so each rank tries every other's first segment.
 */
static Status try_mapping(const Communicator *comm)
{
    const Team *team = comm->team;
    const Segment *first = segment_at(own_segments(comm), free_segment(comm, 0));
    bool works = team_allreduce_and(team, first->data != NULL);
    IpcPlace *places = team_allgather(team, &(IpcPlace){.handle = first->handle}, sizeof *places);

    for (int rank = 0; rank < team->size && works; rank++) {
        works = map_segment(comm, rank, &places[rank]) != NULL;
    }
    free(places);
    return team_allreduce_and(team, works)
               ? STATUS_OK
               : FAIL(STATUS_CANNOT_RUN, "the ranks cannot map each other's device memory");
}

static Status open_ipc(Communicator *comm, const Communicator *parent)
{
    if (parent == NULL && comm->team->nodes > 1) {
        return FAIL(STATUS_CANNOT_RUN, "it needs all ranks on one node");
    }
    Ipc *ipc = comm->state = memory_small(1, sizeof *ipc);
    ipc->segments = memory_small((size_t)comm->team->size, sizeof *ipc->segments);
    MPI_Comm_dup(comm->team->all, &ipc->channel);
    return parent == NULL ? try_mapping(comm) : STATUS_OK;
}

const Transport transport_ipc = {.name = "ipc",
                                 .piece_bytes = SEGMENT_BYTES,
                                 .point_to_point = true,
                                 .open = open_ipc,
                                 .close = close_ipc,
                                 .enqueue = enqueue,
                                 .start = start,
                                 .finish = finish};
