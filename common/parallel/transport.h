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

/* One direction of a request. A collective has a single message each way, for the same buffer. */
typedef struct {
    char *data;
    Message *list;
    int count;
    Staging *staging;   /* NULL if MPI takes the data where they are */
    int64_t *staged_at; /* each message's offset in the staging buffer */
} Transfer;

struct CommRequest {
    CommRequest *next;
    Communicator *comm;
    Operation operation;
    Transfer sent, received;
    bool started;
    DeviceEvent *queued; /* the end of the work before it, on the compute stream */
    DeviceEvent *ready;  /* when MPI may touch its buffers */
    MPI_Request *pieces;
    int piece_count;
};

typedef struct Transport {
    const char *name;
    /* Queues what can be queued, and records `ready`. It does not wait. */
    void (*enqueue)(CommRequest *);
    /* Hands the operation to the network, once it is `ready`. */
    void (*start)(CommRequest *);
    /* Waits for the network, and orders the compute stream after the result. */
    void (*finish)(CommRequest *);
} Transport;

extern const Transport transport_mpi, transport_staged;

/* The smallest free buffer that is large enough, or else one that has grown to be. */
Staging *staging_acquire(Communicator *comm, MemoryKind kind, size_t bytes);
