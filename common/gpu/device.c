#include "gpu/backend.h"

#include "base/memory.h"
#include "base/units.h"

#include <math.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

typedef struct Allocation {
    struct Allocation *next;
    void *memory;
    MemoryKind kind;
    size_t bytes;
} Allocation;

struct DeviceEvent {
    void *native;   /* on a device with queues */
    double seconds; /* on one without */
};

/* NULL where there is nothing to queue on, or no point in doing so. */
static const QueueOperations *queue_of(const Device *device)
{
    return device->failed ? NULL : device->operations->queue;
}

const char *backend_name(Backend backend)
{
    return backend == BACKEND_GPU ? "gpu" : "cpu";
}

const char *device_forbid_fp64_emulation(void)
{
    static const char variable[] = "CUBLAS_EMULATE_DOUBLE_PRECISION";
    const char *setting = getenv(variable);

    if (setting == NULL || strcmp(setting, "0") == 0) {
        return NULL;
    }
    setenv(variable, "0", 1);
    return variable;
}

void device_fail(Device *device, const char *format, ...)
{
    if (!device->failed) {
        va_list arguments;
        va_start(arguments, format);
        vsnprintf(device->failure, sizeof device->failure, format, arguments);
        va_end(arguments);
        device->failed = true;
    }
}

void device_fail_in_runtime(Device *device, const char *what, const char *why)
{
    device_fail(device, "GPU %d: %s: %s; `assay-limits --doctor` examines the card", device->index,
                what, why);
}

Status device_finish_opening(Device *device, Device **opened)
{
    const Status status = device_status(device);

    if (status != STATUS_OK) {
        device_close(device);
    }
    *opened = status == STATUS_OK ? device : NULL;
    return status;
}

bool device_has_failed(const Device *device)
{
    return device->failed;
}

Status device_status(const Device *device)
{
    return device->failed ? FAIL(STATUS_CANNOT_RUN, "%s", device->failure) : STATUS_OK;
}

void device_close(Device *device)
{
    if (device == NULL) {
        return;
    }
    while (device->allocations != NULL) {
        device_free(device, device->allocations->memory);
    }
    if (device->operations->close != NULL) {
        device->operations->close(device);
    }
    free(device);
}

void device_enable_peer_access(Device *device, Device *peer)
{
    if (queue_of(device) != NULL && queue_of(peer) != NULL) {
        queue_of(device)->enable_peer_access(device, peer);
        queue_of(peer)->enable_peer_access(peer, device);
    }
}

Backend device_backend(const Device *device)
{
    return device->backend;
}

int device_processors(const Device *device)
{
    return device->processors;
}

int device_shared_bytes(const Device *device)
{
    return device->shared_bytes;
}

bool device_can_sync_grid(const Device *device)
{
    return device->can_sync_grid != 0;
}

static size_t counted_bytes(MemoryKind kind, size_t bytes)
{
    return kind == MEMORY_DEVICE || kind == MEMORY_POOLED ? bytes : 0;
}

static void *remember(Device *device, void *memory, MemoryKind kind, size_t bytes)
{
    if (memory != NULL) {
        Allocation *allocation = memory_small(1, sizeof *allocation);
        *allocation = (Allocation){
            .next = device->allocations, .memory = memory, .kind = kind, .bytes = bytes};
        device->allocations = allocation;
        device->held_bytes += counted_bytes(kind, bytes);
        device->peak_bytes =
            device->held_bytes > device->peak_bytes ? device->held_bytes : device->peak_bytes;
    }
    return memory;
}

void *device_allocate(Device *device, MemoryKind kind, size_t bytes)
{
    if (device->failed) {
        return NULL;
    }
    return remember(device, device->operations->allocate(device, kind, bytes > 0 ? bytes : 1), kind,
                    bytes);
}

void *device_ipc_allocate(Device *device, size_t bytes, IpcHandle *handle)
{
    if (device->failed || device->operations->ipc_allocate == NULL) {
        return NULL;
    }
    return remember(device, device->operations->ipc_allocate(device, bytes, handle),
                    MEMORY_EXPORTED, bytes);
}

void *device_ipc_open(Device *device, const IpcHandle *handle)
{
    if (device->failed || device->operations->ipc_open == NULL) {
        return NULL;
    }
    return remember(device, device->operations->ipc_open(device, handle), MEMORY_IMPORTED, 0);
}

void device_free(Device *device, void *memory)
{
    for (Allocation **link = &device->allocations; *link != NULL; link = &(*link)->next) {
        Allocation *allocation = *link;
        if (allocation->memory == memory) {
            device->operations->free(device, allocation->kind, memory);
            device->held_bytes -= counted_bytes(allocation->kind, allocation->bytes);
            *link = allocation->next;
            free(allocation);
            return;
        }
    }
}

bool device_is_pooled(const Device *device, const void *address)
{
    for (const Allocation *each = device->allocations; each != NULL; each = each->next) {
        if ((uintptr_t)address - (uintptr_t)each->memory < each->bytes) {
            return each->kind == MEMORY_POOLED;
        }
    }
    return false;
}

void buffer_reserve(Device *device, MemoryKind kind, Buffer *buffer, int64_t count, size_t size)
{
    if ((size_t)count * size > buffer->bytes) {
        device_free(device, buffer->data);
        *buffer = (Buffer){.data = device_allocate(device, kind, (size_t)count * size),
                           .bytes = (size_t)count * size};
    }
}

size_t device_peak_bytes(const Device *device)
{
    return device->peak_bytes;
}

void device_restart_peak(Device *device)
{
    device->peak_bytes = device->held_bytes;
}

void device_copy(Device *device, Stream stream, void *to, const void *from, size_t bytes)
{
    if (!device->failed && bytes > 0) {
        device->operations->copy(device, stream, to, from, bytes);
    }
}

void device_synchronize(Device *device, Stream stream)
{
    if (queue_of(device) != NULL) {
        queue_of(device)->wait(device, stream);
    }
}

Status device_wait_for_stream(Device *device, Stream stream)
{
    device_synchronize(device, stream);
    return device_status(device);
}

Status device_copy_now(Device *device, void *to, const void *from, size_t bytes)
{
    device_copy(device, STREAM_COMPUTE, to, from, bytes);
    return device_wait_for_stream(device, STREAM_COMPUTE);
}

void device_read(Device *device, void *host, const void *from, size_t bytes)
{
    if (device_copy_now(device, host, from, bytes) != STATUS_OK && bytes > 0) {
        memset(host, 0, bytes);
    }
}

void device_write(Device *device, void *to, const void *host, size_t bytes)
{
    device_copy(device, STREAM_COMPUTE, to, host, bytes);
    device_synchronize(device, STREAM_COMPUTE);
}

void *device_upload(Device *device, const void *host, int64_t count, size_t size)
{
    void *copy = device_allocate(device, MEMORY_DEVICE, (size_t)count * size);

    device_write(device, copy, host, (size_t)count * size);
    return copy;
}

void device_fill(Device *device, void *memory, int byte, size_t bytes)
{
    if (!device->failed && bytes > 0) {
        device->operations->fill(device, memory, byte, bytes);
    }
}

Status device_wait(Device *device)
{
    for (Stream stream = 0; stream < STREAM_COUNT; stream++) {
        TRY(device_wait_for_stream(device, stream));
    }
    return STATUS_OK;
}

bool device_is_busy(const Device *device, Stream stream)
{
    const QueueOperations *queue = device->operations->queue;

    return queue != NULL && queue->is_busy != NULL && queue->is_busy(device, stream);
}

DeviceEvent *device_event_create(Device *device, bool timed)
{
    DeviceEvent *event = memory_small(1, sizeof *event);

    if (queue_of(device) != NULL) {
        event->native = queue_of(device)->event_create(device, timed);
    }
    return event;
}

void device_event_destroy(Device *device, DeviceEvent *event)
{
    if (event != NULL && event->native != NULL) {
        device->operations->queue->event_destroy(device, event->native);
    }
    free(event);
}

void device_event_record(Device *device, DeviceEvent *event, Stream stream)
{
    if (queue_of(device) != NULL) {
        queue_of(device)->event_record(device, event->native, stream);
    } else {
        event->seconds = wall_seconds();
    }
}

void device_stream_wait(Device *device, Stream stream, DeviceEvent *event)
{
    if (queue_of(device) != NULL) {
        queue_of(device)->stream_wait(device, stream, event->native);
    }
}

Status device_event_wait(Device *device, DeviceEvent *event)
{
    if (queue_of(device) != NULL) {
        queue_of(device)->event_wait(device, event->native);
    }
    return device_status(device);
}

double device_event_seconds(Device *device, DeviceEvent *start, DeviceEvent *stop)
{
    if (device_event_wait(device, stop) != STATUS_OK) {
        return NAN;
    }
    const QueueOperations *queue = queue_of(device);
    return queue != NULL ? queue->event_seconds(device, start->native, stop->native)
                         : stop->seconds - start->seconds;
}

double device_absolute_sum(Device *device, const double *x, int64_t count)
{
    const int64_t piece = INT64_C(1) << 30; /* BLAS counts in 32 bits */
    double sum = 0;

    for (int64_t first = 0; first < count && !device->failed; first += piece) {
        sum +=
            device->operations->dense->asum(device, x + first, (int)smaller(piece, count - first));
    }
    return device->failed ? NAN : sum;
}

void device_exclusive_scan(Device *device, int64_t *items, int64_t count)
{
    if (!device->failed) {
        device->operations->algorithms->exclusive_scan(device, items, count);
    }
}

void device_reduce_sum(Device *device, const double *terms, int64_t count, double *total)
{
    if (!device->failed) {
        device->operations->algorithms->reduce_sum(device, terms, count, total);
    }
}

int device_sort_pairs(Device *device, int64_t count, int bits, SortBuffers buffers)
{
    return device->failed
               ? 0
               : device->operations->algorithms->sort_pairs(device, count, bits, buffers);
}

void device_range_push(const Device *device, const char *name)
{
    if (device->operations->queue != NULL) {
        device->operations->queue->range_push(name);
    }
}

void device_range_pop(const Device *device)
{
    if (device->operations->queue != NULL) {
        device->operations->queue->range_pop();
    }
}
