/* The two transports that go through MPI. "mpi" hands it device pointers, which needs a
 * GPU-aware MPI on a GPU. "staged" copies through pinned host memory, on the transfer stream. It
 * pipelines a long message in pieces, so that MPI sends one while the next is copied. */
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

enum { TAG = 0, STAGED_PIECE_BYTES = 4 << 20 };

static Status open_direct(Communicator *comm, const Communicator *parent)
{
    const bool on_gpu = device_backend(comm->device) == BACKEND_GPU;

    if (parent != NULL) {
        return STATUS_OK;
    }
    /* MPI shares device memory by IPC handles, which a GPU's pool does not have. */
    comm->stages_pool = on_gpu;
    /* Open MPI reduces ROCm memory as if it were the host's. */
    comm->stages_reductions = on_gpu && ASSAY_HIP;
    return team_allreduce_and(comm->team, !on_gpu || comm_mpi_is_gpu_aware())
               ? STATUS_OK
               : FAIL(STATUS_CANNOT_RUN, "this MPI is not GPU-aware, or that is turned off");
}

/* ---- Staging */

/* Gives the pieces their places, side by side. An allreduce is staged in place. */
static void stage(CommRequest *request, Transfer *transfer, MemoryKind kind)
{
    const bool in_place =
        request->operation == OPERATION_ALLREDUCE && transfer == &request->received;
    int64_t bytes = 0;

    if (transfer->count == 0) {
        return;
    }
    for (int k = 0; k < transfer->count; k++) {
        bytes += transfer->pieces[k].twin == NULL ? transfer->pieces[k].bytes : 0;
    }
    transfer->staging =
        in_place ? request->sent.staging : staging_acquire(request->comm, kind, (size_t)bytes);
    char *next = transfer->staging->buffer.data;
    for (int k = 0; k < transfer->count && next != NULL; k++) {
        Piece *piece = &transfer->pieces[k];
        piece->staged = piece->twin != NULL ? piece->twin->staged : next;
        next += piece->twin == NULL ? piece->bytes : 0;
    }
}

/* Short pieces that are neighbours in memory go in one copy. Returns how many go with this one, and
 * their bytes. */
static int run_from(const Transfer *transfer, int first, int64_t limit, int64_t *bytes)
{
    const Piece *pieces = &transfer->pieces[first];
    int count = 1;

    for (*bytes = pieces[0].bytes;
         first + count < transfer->count && pieces[count].twin == NULL &&
         pieces[count].data == pieces[0].data + *bytes && *bytes + pieces[count].bytes <= limit;
         count++) {
        *bytes += pieces[count].bytes;
    }
    return count;
}

/* A staged receive need not wait for the kernels before it: only its final copy must. */
static void queue_copies(CommRequest *request)
{
    Device *device = request->comm->device;
    const Transfer *sent = &request->sent;

    if (sent->count > 0 || request->received.staging == NULL) {
        device_stream_wait(device, STREAM_TRANSFER, request->queued);
    }
    device_event_record(device, request->ready, STREAM_TRANSFER);
    for (int k = 0; k < sent->count && sent->staging != NULL;) {
        Piece *piece = &sent->pieces[k];
        int64_t bytes = 0;
        k += piece->twin == NULL ? run_from(sent, k, request->comm->piece_bytes, &bytes) : 1;
        if (bytes > 0) {
            device_copy(device, STREAM_TRANSFER, piece->staged, piece->data, (size_t)bytes);
            piece->copied = device_event_create(device, false);
            device_event_record(device, piece->copied, STREAM_TRANSFER);
        }
    }
}

static void enqueue_staged(CommRequest *request)
{
    stage(request, &request->sent, MEMORY_PINNED);
    stage(request, &request->received, MEMORY_PINNED);
    queue_copies(request);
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
        if (comm->stages_pool && transfers[k]->count > 0 &&
            device_is_pooled(comm->device, transfers[k]->pieces[0].data)) {
            stage(request, transfers[k], MEMORY_DEVICE);
        }
    }
    queue_copies(request);
}

/* ---- MPI */

/* The collectives block, because Open MPI's non-blocking ones cannot take GPU pointers. */
static void start_piece(const CommRequest *request, Piece *piece, bool sending)
{
    MPI_Comm all = request->comm->team->all;
    char *data = piece->staged != NULL ? piece->staged : piece->data;
    const int bytes = (int)piece->bytes;

    piece->mpi = MPI_REQUEST_NULL;
    if (request->operation == OPERATION_BROADCAST) {
        MPI_Bcast(data, bytes, MPI_BYTE, 0, all);
    } else if (request->operation == OPERATION_ALLREDUCE) {
        if (sending) {
            MPI_Allreduce(MPI_IN_PLACE, data, bytes / (int)sizeof(double), MPI_DOUBLE, MPI_SUM,
                          all);
        }
    } else if (sending) {
        MPI_Isend(data, bytes, MPI_BYTE, piece->rank, TAG, all, &piece->mpi);
    } else {
        MPI_Irecv(data, bytes, MPI_BYTE, piece->rank, TAG, all, &piece->mpi);
    }
}

static void start(CommRequest *request)
{
    for (int k = 0; k < request->received.count; k++) {
        start_piece(request, &request->received.pieces[k], false);
    }
    for (int k = 0; k < request->sent.count; k++) {
        Piece *piece = &request->sent.pieces[k];
        if (piece->copied != NULL &&
            device_event_wait(request->comm->device, piece->copied) != STATUS_OK) {
            return;
        }
        start_piece(request, piece, true);
    }
}

static void finish(CommRequest *request)
{
    Device *device = request->comm->device;
    const Transfer *received = &request->received;

    if (received->staging != NULL) {
        device_stream_wait(device, STREAM_TRANSFER, request->queued);
    }
    for (int k = 0; k < received->count;) {
        const Piece *first = &received->pieces[k];
        int64_t bytes = 0;
        for (const int end = k + run_from(received, k, request->comm->piece_bytes, &bytes); k < end;
             k++) {
            MPI_Wait(&received->pieces[k].mpi, MPI_STATUS_IGNORE);
        }
        if (received->staging != NULL) {
            device_copy(device, STREAM_TRANSFER, first->data, first->staged, (size_t)bytes);
        }
    }
    for (int k = 0; k < request->sent.count; k++) {
        MPI_Wait(&request->sent.pieces[k].mpi, MPI_STATUS_IGNORE);
    }
    if (received->staging != NULL) {
        device_event_record(device, request->ready, STREAM_TRANSFER);
        device_stream_wait(device, STREAM_COMPUTE, request->ready);
    }
}

const Transport transport_mpi = {.name = "mpi",
                                 .piece_bytes = MAX_MESSAGE_BYTES,
                                 .open = open_direct,
                                 .enqueue = enqueue_direct,
                                 .start = start,
                                 .finish = finish};
const Transport transport_staged = {.name = "staged",
                                    .piece_bytes = STAGED_PIECE_BYTES,
                                    .enqueue = enqueue_staged,
                                    .start = start,
                                    .finish = finish};
