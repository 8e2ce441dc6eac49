/* What a back end supplies to device.c. Private to this folder. */
#pragma once

#include "gpu/algorithms.h"
#include "gpu/dense.h"

BEGIN_C_DECLARATIONS

typedef struct {
    void (*gemm)(Device *, double alpha, Transpose, Matrix a, Matrix b, double beta, Matrix c);
    void (*syrk)(Device *, double alpha, Transpose, Matrix a, double beta, Triangle, Matrix c);
    double (*asum)(Device *, const double *x, int count);
    bool (*eigen)(Device *, Matrix a, double *eigenvalues);
    bool (*cholesky)(Device *, Matrix a);
    void (*trsm)(Device *, Matrix a, Matrix b);
} DenseOperations;

extern const DenseOperations cpu_dense, gpu_dense;

typedef struct {
    void (*exclusive_scan)(Device *, int64_t *items, int64_t count);
    void (*reduce_sum)(Device *, const double *terms, int64_t count, double *total);
    int (*sort_pairs)(Device *, int64_t count, int bits, SortBuffers);
} AlgorithmOperations;

extern const AlgorithmOperations cpu_algorithms, gpu_algorithms;

typedef struct {
    void (*close)(Device *);
    void *(*allocate)(Device *, MemoryKind, size_t bytes);
    void (*free)(Device *, MemoryKind, void *memory);
    void (*copy)(Device *, Stream, void *to, const void *from, size_t bytes);
    void (*fill)(Device *, void *memory, int byte, size_t bytes);
    void (*copy_2d)(Device *, Stream, void *to, size_t to_pitch, const void *from,
                    size_t from_pitch, size_t run_bytes, size_t runs);
    void *(*ipc_allocate)(Device *, size_t bytes, IpcHandle *); /* these two may be NULL */
    void *(*ipc_open)(Device *, const IpcHandle *);
    const DenseOperations *dense;
    const AlgorithmOperations *algorithms;

    /* NULL in a back end whose work is done when its call returns. */
    const struct QueueOperations *queue;
} DeviceOperations;

typedef struct QueueOperations {
    void (*wait)(Device *, Stream);
    bool (*is_busy)(const Device *, Stream); /* may be NULL */
    void *(*event_create)(Device *, bool timed);
    void (*event_destroy)(Device *, void *event);
    void (*event_record)(Device *, void *event, Stream);
    void (*event_wait)(Device *, void *event);
    void (*stream_wait)(Device *, Stream, void *event);
    double (*event_seconds)(Device *, void *start, void *stop);
    void (*enable_peer_access)(Device *, Device *peer);
    void (*range_push)(const char *name);
    void (*range_pop)(void);
} QueueOperations;

struct Device {
    const DeviceOperations *operations;
    Backend backend;
    int index; /* a GPU's number */
    int processors;
    int shared_bytes;
    int can_sync_grid;
    void *runtime; /* the back end's own state */
    struct Allocation *allocations;
    size_t held_bytes;
    size_t peak_bytes;
    bool failed;
    char failure[MESSAGE_SIZE];
};

/* device_fail() for a call to a GPU's runtime, which says `why`. */
void device_fail_in_runtime(Device *device, const char *what, const char *why);

/* Gives a newly opened device to the caller; or closes it, if it has failed. */
Status device_finish_opening(Device *device, Device **opened);

END_C_DECLARATIONS
