/* The two transports that go through MPI. "mpi" hands it device pointers, which needs a
 * GPU-aware MPI on a GPU. "staged" copies through pinned host memory, on the transfer stream. */
#include "parallel/transport.h"

#include "base/memory.h"
#include "build_info.h"

#include <dlfcn.h>

#if defined(OPEN_MPI) && OPEN_MPI
#include <mpi-ext.h>
#endif

bool comm_mpi_is_gpu_aware(void)
{
#if ASSAY_SYCL
    /* SYCL's memory may be Level Zero's or OpenCL's, and no MPI takes the latter. */
    return false;
#elif defined(MPIX_GPU_SUPPORT_CUDA)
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

/* ---- Staging */

/* Packs the messages' ranges side by side. A range that goes to several ranks is staged once.
 * Returns the bytes of all. */
static size_t lay_out_staged(Transfer *transfer)
{
    int64_t total = 0;

    transfer->staged_at = memory_small((size_t)transfer->count, sizeof(int64_t));
    for (int64_t k = 0, highest = -1; k < transfer->count; k++) {
        const Range range = transfer->list[k].bytes;
        int64_t same = range.first > highest ? -1 : k - 1;
        while (same >= 0 && (transfer->list[same].bytes.first != range.first ||
                             transfer->list[same].bytes.count != range.count)) {
            same--;
        }
        transfer->staged_at[k] = same >= 0 ? transfer->staged_at[same] : total;
        total += same >= 0 ? 0 : range.count;
        highest = larger(highest, range.first);
    }
    return (size_t)total;
}

/* Messages that are neighbours in the buffer go in one copy. */
static void copy_staged(Device *device, const Transfer *transfer, bool to_staging)
{
    for (int64_t k = 0, copied = 0; k < transfer->count;) {
        const int64_t at = transfer->staged_at[k];
        Range run = transfer->list[k++].bytes;
        if (at < copied) {
            continue;
        }
        for (; k < transfer->count && transfer->list[k].bytes.first == run.first + run.count &&
               transfer->staged_at[k] == at + run.count;
             k++) {
            run.count += transfer->list[k].bytes.count;
        }
        char *staged = (char *)transfer->staging->buffer.data + at,
             *data = transfer->data + run.first;
        device_copy(device, STREAM_TRANSFER, to_staging ? staged : data, to_staging ? data : staged,
                    (size_t)run.count);
        copied = at + run.count;
    }
}

static void stage_in(CommRequest *request, Transfer *transfer, MemoryKind kind)
{
    if (transfer->count == 0) {
        return;
    }
    const size_t bytes = lay_out_staged(transfer);
    const bool in_place =
        request->operation == OPERATION_ALLREDUCE && transfer == &request->received;
    transfer->staging =
        in_place ? request->sent.staging : staging_acquire(request->comm, kind, bytes);
}

/* A staged receive need not wait for the kernels before it: only its final copy must. */
static void record_ready(CommRequest *request)
{
    Device *device = request->comm->device;

    if (request->sent.staging == NULL && request->received.staging == NULL) {
        device_event_record(device, request->ready, STREAM_COMPUTE);
        return;
    }
    if (request->sent.count > 0 || request->received.staging == NULL) {
        device_stream_wait(device, STREAM_TRANSFER, request->queued);
    }
    if (request->sent.staging != NULL) {
        copy_staged(device, &request->sent, true);
    }
    device_event_record(device, request->ready, STREAM_TRANSFER);
}

static void enqueue_staged(CommRequest *request)
{
    stage_in(request, &request->sent, MEMORY_PINNED);
    stage_in(request, &request->received, MEMORY_PINNED);
    record_ready(request);
}

static void enqueue_direct(CommRequest *request)
{
    const Communicator *comm = request->comm;
    Transfer *transfers[] = {&request->sent, &request->received};

    if (request->operation == OPERATION_ALLREDUCE && comm->stages_reductions) {
        enqueue_staged(request);
        return;
    }
    for (int k = 0; k < COUNT_OF(transfers); k++) {
        if (comm->stages_pool && device_is_pooled(comm->device, transfers[k]->data)) {
            stage_in(request, transfers[k], MEMORY_DEVICE);
        }
    }
    record_ready(request);
}

/* ---- MPI */

static MPI_Request *new_piece(CommRequest *request)
{
    request->pieces =
        memory_resize(request->pieces, (size_t)request->piece_count + 1, sizeof(MPI_Request));
    return &request->pieces[request->piece_count++];
}

/* The collectives block, because Open MPI's non-blocking ones cannot take GPU pointers. */
static void start_piece(CommRequest *request, const Transfer *transfer, Message message,
                        char *piece, int bytes)
{
    const Team *team = request->comm->team;
    const bool sending = transfer == &request->sent;

    if (request->operation == OPERATION_ALLREDUCE) {
        MPI_Allreduce(MPI_IN_PLACE, piece, bytes / (int)sizeof(double), MPI_DOUBLE, MPI_SUM,
                      team->all);
    } else if (request->operation == OPERATION_BROADCAST) {
        for (int rank = 0; rank < team->size && sending; rank++) {
            team_count_message(team, rank, bytes);
        }
        MPI_Bcast(piece, bytes, MPI_BYTE, 0, team->all);
    } else if (sending) {
        team_count_message(team, message.rank, bytes);
        MPI_Isend(piece, bytes, MPI_BYTE, message.rank, message.tag, team->all, new_piece(request));
    } else {
        MPI_Irecv(piece, bytes, MPI_BYTE, message.rank, message.tag, team->all, new_piece(request));
    }
}

static void start_transfer(CommRequest *request, const Transfer *transfer)
{
    const int64_t piece_bytes = request->comm->piece_bytes;

    for (int k = 0; k < transfer->count; k++) {
        const Message message = transfer->list[k];
        char *data = transfer->staging != NULL
                         ? (char *)transfer->staging->buffer.data + transfer->staged_at[k]
                         : transfer->data + message.bytes.first;
        for (int64_t at = 0; at < message.bytes.count; at += piece_bytes) {
            start_piece(request, transfer, message, data + at,
                        (int)smaller(piece_bytes, message.bytes.count - at));
        }
    }
}

static void start(CommRequest *request)
{
    start_transfer(request, &request->received);
    if (request->operation == OPERATION_ALLREDUCE) {
        team_count_allreduce(request->comm->team, request->sent.list[0].bytes.count);
    } else {
        start_transfer(request, &request->sent);
    }
}

static void finish(CommRequest *request)
{
    Device *device = request->comm->device;

    for (int piece = 0; piece < request->piece_count; piece++) {
        MPI_Wait(&request->pieces[piece], MPI_STATUS_IGNORE);
    }
    if (request->received.staging != NULL) {
        device_stream_wait(device, STREAM_TRANSFER, request->queued);
        copy_staged(device, &request->received, false);
        device_event_record(device, request->ready, STREAM_TRANSFER);
        device_stream_wait(device, STREAM_COMPUTE, request->ready);
    }
}

const Transport transport_mpi = {
    .name = "mpi", .enqueue = enqueue_direct, .start = start, .finish = finish};
const Transport transport_staged = {
    .name = "staged", .enqueue = enqueue_staged, .start = start, .finish = finish};
