/* What a back end supplies to device.c. Private to this folder. */
#pragma once

#include "gpu/device.h"

typedef struct {
    void (*close)(Device *);
    void *(*allocate)(Device *, MemoryKind, size_t bytes);
    void (*free)(Device *, MemoryKind, void *memory);
    void (*copy)(Device *, Stream, void *to, const void *from, size_t bytes);
    void (*fill)(Device *, void *memory, int byte, size_t bytes);
    void (*dgemm)(Device *, int order, const double *a, const double *b, double *c);
    double (*absolute_sum)(Device *, const double *x, int count);

    /* NULL in a back end whose work is done when its call returns. */
    const struct QueueOperations *queue;
} DeviceOperations;

typedef struct QueueOperations {
    void (*wait)(Device *, Stream);
    void *(*event_create)(Device *, bool timed);
    void (*event_destroy)(Device *, void *event);
    void (*event_record)(Device *, void *event, Stream);
    void (*event_wait)(Device *, void *event);
    void (*stream_wait)(Device *, Stream, void *event);
    double (*event_seconds)(Device *, void *start, void *stop);
    void (*range_push)(const char *name);
    void (*range_pop)(void);
} QueueOperations;

struct Device {
    const DeviceOperations *operations;
    Backend backend;
    int processors;
    void *runtime; /* the back end's own state */
    struct Allocation *allocations;
    bool failed;
    char failure[MESSAGE_SIZE];
};

/* Keeps the first failure only: the rest follow from it. */
void device_fail(Device *device, const char *format, ...) PRINTF_LIKE(2);
