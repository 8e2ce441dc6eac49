/* Communication between the devices of a team's ranks, by MPI's standard operations on device
 * memory.
 *
 * Every operation is ordered on the compute stream: it reads and overwrites its buffers only
 * after the work queued before it, and work queued after comm_wait() sees its result. So this
 * overlaps a message with a kernel:
 *
 *   CommRequest *request = comm_isendrecv(comm, sent, received);
 *   queue work that leaves both buffers alone
 *   comm_wait(request);
 *
 * As under NCCL, messages between two ranks are matched in order, and a send may wait for its
 * receive. So ranks must start the requests that match each other in the same order, and a rank
 * that both sends and receives must do so in one request.
 *
 * As with a device, no call returns a status. Once the device has failed they all do nothing,
 * and device_status() tells why. */
#pragma once

#include "parallel/team.h"

BEGIN_C_DECLARATIONS

typedef struct CommRequest CommRequest;

/* In the order of the option --transport. */
typedef enum {
    TRANSPORT_AUTO,
    TRANSPORT_NCCL,
    TRANSPORT_IPC,
    TRANSPORT_MPI,
    TRANSPORT_STAGED,
    TRANSPORT_COUNT
} TransportKind;

typedef struct {
    const Team *team;
    Device *device;
    const struct Transport *transport;
    void *state;             /* the transport's own */
    int64_t piece_bytes;     /* longer messages are split; a multiple of 8 */
    bool shares_gpus;        /* some of the job's ranks take turns on a GPU */
    bool stages_pool;        /* MPI cannot take pointers into pooled memory */
    bool stages_reductions;  /* MPI cannot reduce in device memory */
    CommRequest *requests;   /* those under way, oldest first */
    struct Staging *staging; /* buffers that grow on demand, and are kept */
} Communicator;

/* Whether the MPI library, asked at run time, says that it takes GPU pointers. */
bool comm_mpi_is_gpu_aware(void);

/* Opens a transport, and checks it with a few messages. TRANSPORT_AUTO tries all that this job can
 * use, and keeps the fastest; on the CPU it is MPI. Collective. After a failure, too, `opened` is
 * for comm_destroy(). */
Status comm_open(const Team *team, Device *device, TransportKind kind, bool shares_gpus,
                 Communicator **opened);

/* For a device whose memory is the host's. */
Communicator *comm_create_on_cpu(const Team *team, Device *cpu);

/* The same device and transport, for a team that has been split from the parent's. Both calls are
 * collective, and the second takes NULL. */
Communicator *comm_for_team(const Communicator *parent, const Team *team);
void comm_destroy(Communicator *comm);

/* Pins memory for `buffers` sends and receives of `bytes` at once. Staging buffers grow without
 * this, but pinning is slow, so a set-up can do it ahead of the timing. */
void comm_reserve(Communicator *comm, int buffers, size_t bytes);

/* "nccl", "ipc", "mpi" or "staged". */
const char *comm_transport_name(const Communicator *comm);

/* A range of a buffer, and the rank that it goes to or comes from. The messages of a request are
 * matched in the order of their tags, and then of their list. */
typedef struct {
    Range bytes;
    int rank;
    int tag;
} Message;

/* The messages of one buffer. The list is copied, and empty messages are not sent. */
typedef struct {
    void *data;
    const Message *list;
    int count;
} Messages;

#define NO_MESSAGES ((Messages){0})
#define ONE_MESSAGE(buffer, length, peer, label)                                                 \
    ((Messages){.data = (buffer),                                                                \
                .list =                                                                          \
                    &(Message){.bytes = {0, (int64_t)(length)}, .rank = (peer), .tag = (label)}, \
                .count = 1})

/* ---- Non-blocking operations. Each must be ended by comm_wait(). */

CommRequest *comm_isendrecv(Communicator *comm, Messages sent, Messages received);

/* The bytes for each rank, and from each, lie in the order of the ranks. Collective. */
CommRequest *comm_ialltoallv(Communicator *comm, void *sent, const int64_t *sent_bytes,
                             void *received, const int64_t *received_bytes);

/* Replaces doubles by their sum over all ranks, the same on each. Collective. */
CommRequest *comm_iallreduce(Communicator *comm, double *data, int64_t count);

/* MPI may touch a buffer only when the GPU has done with it, and the host must wait for that. So on
 * a GPU, operations begin only in comm_start() or comm_wait(), in the order of their calls, once
 * the work that hides them has been queued. Under NCCL, and on the CPU, messages leave at once. */
void comm_start(Communicator *comm);

/* Ends an operation, and frees its request. Takes NULL. */
void comm_wait(CommRequest *request);

/* ---- Blocking collectives */

void comm_allreduce(Communicator *comm, double *data, int64_t count);

/* Copies rank 0's bytes to all ranks. */
void comm_broadcast(Communicator *comm, void *data, size_t bytes);

/* Every rank gets the `bytes[r]` of each rank r, in the order of the ranks. */
void comm_allgatherv(Communicator *comm, void *own, void *all, const int64_t *bytes);

END_C_DECLARATIONS
