/* What a transport supplies to communicator.c. Private to this folder. */
#pragma once

#include "parallel/communicator.h"

typedef enum { OPERATION_SENDRECV, OPERATION_ALLREDUCE, OPERATION_BROADCAST } Operation;

typedef struct Staging {
    struct Staging *next;
    MemoryKind kind;
    Buffer buffer;
    bool in_use;
} Staging;

/* Where a piece waits in its sender's exported memory. */
typedef struct {
    IpcHandle handle;
    int segment;
    int64_t offset;
} IpcPlace;

/* A message, or a part of one that is longer than the communicator's `piece_bytes`. */
typedef struct Piece {
    char *data;
    int64_t bytes;
    int rank;
    const struct Piece *twin; /* an earlier piece of the same memory, for another rank; or NULL */

    /* These are the transport's. */
    MPI_Request mpi;
    char *staged;
    DeviceEvent *copied;
    IpcPlace place;
} Piece;

/* One direction of a request. */
typedef struct {
    Piece *pieces;
    int count;
    Staging *staging; /* NULL if MPI takes the data where they are */
} Transfer;

/* An allreduce sends and receives its one buffer. A broadcast sends it on rank 0, and receives it
 * elsewhere. */
struct CommRequest {
    CommRequest *next;
    Communicator *comm;
    Operation operation;
    Transfer sent, received;
    bool started;
    int64_t number;      /* the transport's count of its requests */
    DeviceEvent *queued; /* the end of the work before it, on the compute stream */
    DeviceEvent *ready;  /* the end of what `enqueue` has queued */
};

/* Only the name, `piece_bytes`, `enqueue` and `finish` are required. */
typedef struct Transport {
    const char *name;
    int64_t piece_bytes;

    /* It has no collectives of its own. They then come as messages to and from every rank, and for
     * an allreduce it adds up what it receives. */
    bool point_to_point;

    /* Tells why this job cannot use it, or makes the communicator's state. Collective, and all
     * ranks get the same status. `parent` is NULL, or has opened this transport for a larger team.
     */
    Status (*open)(Communicator *, const Communicator *parent);
    void (*close)(Communicator *);

    /* Queues what can be queued, and records `ready`. It does not wait. */
    void (*enqueue)(CommRequest *);
    /* Hands the operation to the network, once it is `ready`. */
    void (*start)(CommRequest *);
    /* Waits for the network, and orders the compute stream after the result. */
    void (*finish)(CommRequest *);

    /* For a transport that works in the background, on the transfer stream: its error, or NULL.
     * Another thread calls this. */
    const char *(*background_error)(const Communicator *);
} Transport;

extern const Transport transport_nccl, transport_ipc, transport_mpi, transport_staged;

/* Opens a transport, without trying it. It fails on all ranks or on none. */
Status comm_create(const Team *team, Device *device, const Transport *transport,
                   Communicator **created);

/* The smallest free buffer that is large enough, or else one that has grown to be. */
Staging *staging_acquire(Communicator *comm, MemoryKind kind, size_t bytes);
