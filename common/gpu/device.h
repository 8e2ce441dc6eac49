/* A device: one GPU, or this rank's CPU threads behind the same calls.
 *
 * Work is queued on a stream and returns at once. The first call or launch that fails marks the
 * device; later calls do nothing, and every call that returns a Status reports that failure. So an
 * algorithm checks where it waits, and no error is lost in between. */
#pragma once

#include "base/inline.h"
#include "base/status.h"

#include <stdbool.h>
#include <stddef.h>

BEGIN_C_DECLARATIONS

typedef enum { BACKEND_CPU, BACKEND_GPU } Backend;

/* Copies on the last two streams can cross the link in both directions at once. */
typedef enum { STREAM_COMPUTE, STREAM_TRANSFER, STREAM_DOWNLOAD, STREAM_COUNT } Stream;

/* Pinned memory is host memory that a GPU copies at full speed and in the background. Pooled
 * memory is device memory that is taken and given back in the order of the compute stream, with no
 * waiting: for arrays that come and go in mid-run. The last two kinds come only from the
 * device_ipc calls. */
typedef enum {
    MEMORY_DEVICE,
    MEMORY_PINNED,
    MEMORY_POOLED,
    MEMORY_EXPORTED,
    MEMORY_IMPORTED
} MemoryKind;

/* The lanes that a GPU's kernels shuffle and vote among; see portability.cuh. */
enum { GPU_WARP_SIZE = 32 };

/* Every double and float made of this byte is a NaN. */
enum { NAN_BYTE = 0xff };

typedef struct Device Device;
typedef struct DeviceEvent DeviceEvent;

const char *backend_name(Backend backend);

/* An OpenBLAS built on its own threads ignores OpenMP's count, and would start one for every core.
 */
void device_limit_blas_threads(void);

/* The environment can have cuBLAS emulate FP64 with integers, in every math mode and inside
 * cuSOLVER too. This turns that off for the process, and must come before its first dense call.
 * Returns the name of the variable if it was set otherwise, else NULL. */
const char *device_forbid_fp64_emulation(void);

Device *device_open_cpu(void);
Status device_open_gpu(int index, Device **device);

/* Lets two GPUs copy straight to each other, where their link allows it. Otherwise such copies go
 * through the host. This has not yet run on two cards. */
void device_enable_peer_access(Device *device, Device *peer);

/* Closes the device, and frees what is still allocated on it. Takes NULL. */
void device_close(Device *device);

Backend device_backend(const Device *device);
Status device_status(const Device *device);
bool device_has_failed(const Device *device);

/* Keeps the first failure only: the rest follow from it. */
void device_fail(Device *device, const char *format, ...) PRINTF_LIKE(2);

/* Returns the multiprocessors of a GPU, or the threads of the CPU. */
int device_processors(const Device *device);

/* The most shared memory that a block of a GPU can have. */
int device_shared_bytes(const Device *device);

/* Whether the GPU has cooperative launches, whose blocks can wait for each other. */
bool device_can_sync_grid(const Device *device);

/* The memory is aligned for any vector, and not initialised. Returns NULL once the device has
 * failed. */
void *device_allocate(Device *device, MemoryKind kind, size_t bytes);
void device_free(Device *device, void *memory);

/* Inter-process communication (IPC): device memory that the other processes of a node can map, by
 * its handle. Both calls return NULL where that is not possible, and the device does not fail. Give
 * the memory to device_free(), in the importers first. It is not counted in the peak. */
typedef struct {
    char bytes[64];
} IpcHandle;

void *device_ipc_allocate(Device *device, size_t bytes, IpcHandle *handle);
void *device_ipc_open(Device *device, const IpcHandle *handle);

/* Whether this address lies in pooled memory. */
bool device_is_pooled(const Device *device, const void *address);

/* Memory that grows on demand, and is kept from one use to the next. Growing loses its contents. */
typedef struct {
    void *data;
    size_t bytes;
} Buffer;

void buffer_reserve(Device *device, MemoryKind kind, Buffer *buffer, int64_t count, size_t size);

/* The most device memory that has been held at once, since the peak was last restarted. */
size_t device_peak_bytes(const Device *device);
void device_restart_peak(Device *device);

/* Queues a copy between any two of device, pinned and pageable host memory. */
void device_copy(Device *device, Stream stream, void *to, const void *from, size_t bytes);

/* Copies after the queued computation, and waits for the copy. */
Status device_copy_now(Device *device, void *to, const void *from, size_t bytes);

/* The same, where a failure can wait for the next status. A failed read gives zeros. */
void device_read(Device *device, void *host, const void *from, size_t bytes);
void device_write(Device *device, void *to, const void *host, size_t bytes);

/* New device memory with a copy of `count` items of the host's, complete on return. */
void *device_upload(Device *device, const void *host, int64_t count, size_t size);

void device_fill(Device *device, void *memory, int byte, size_t bytes);

/* These wait for one stream, or for all. The first leaves a failure for the next status. */
void device_synchronize(Device *device, Stream stream);
Status device_wait_for_stream(Device *device, Stream stream);
Status device_wait(Device *device);

/* Whether a stream has work left. Any thread may ask. It is always false under SYCL. */
bool device_is_busy(const Device *device, Stream stream);

/* An event marks a place in a stream. Only a timed one gives seconds; the others cost less. */
DeviceEvent *device_event_create(Device *device, bool timed);
void device_event_destroy(Device *device, DeviceEvent *event);
void device_event_record(Device *device, DeviceEvent *event, Stream stream);
void device_stream_wait(Device *device, Stream stream, DeviceEvent *event);
Status device_event_wait(Device *device, DeviceEvent *event);

/* Waits for `stop`. */
double device_event_seconds(Device *device, DeviceEvent *start, DeviceEvent *stop);

/* The sum of |x|, a cheap checksum. Waits. NaN once the device has failed. */
double device_absolute_sum(Device *device, const double *x, int64_t count);

/* Ranges for a profiler (NVTX). */
void device_range_push(const Device *device, const char *name);
void device_range_pop(const Device *device);

/* For portability.cuh and NCCL: the runtime's stream, with this device made current; and a
 * launch's result. */
void *device_native_stream(Device *device, Stream stream);
void device_check_launch(Device *device, int error, const char *kernel);

END_C_DECLARATIONS
