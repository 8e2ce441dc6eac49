/* The CPU as a device: every call is done when it returns. */
#include "gpu/backend.h"

#include "base/memory.h"
#include "base/platform.h"
#include "base/units.h"

#include <dlfcn.h>
#include <omp.h>
#include <stdlib.h>
#include <string.h>
#include <sys/shm.h>

/* Below this, starting the threads costs more than they save. */
enum { THREADED_BYTES = 1 << 20, ALIGNMENT = 256 };

static void *cpu_allocate(Device *device, MemoryKind kind, size_t bytes)
{
    void *memory = NULL;

    if (kind == MEMORY_POOLED) {
        platform_keep_freed_memory();
    }
    if (posix_memalign(&memory, ALIGNMENT, bytes) != 0) {
        device_fail(device, "cannot allocate %s of host memory; use a smaller problem",
                    units_si((double)bytes, "B").text);
        return NULL;
    }
    return memory;
}

static void cpu_free(Device *device, MemoryKind kind, void *memory)
{
    (void)device;
    if (kind == MEMORY_EXPORTED || kind == MEMORY_IMPORTED) {
        shmdt(memory);
    } else {
        free(memory);
    }
}

static void *cpu_ipc_open(Device *device, const IpcHandle *handle)
{
    int segment = 0;

    (void)device;
    memcpy(&segment, handle->bytes, sizeof segment);
    void *memory = shmat(segment, NULL, 0);
    return (intptr_t)memory != -1 ? memory : NULL;
}

/* The segment is marked for removal at once, so that no crash can leave it behind. Linux still lets
 * others attach it. */
static void *cpu_ipc_allocate(Device *device, size_t bytes, IpcHandle *handle)
{
    const int segment = shmget(IPC_PRIVATE, bytes, IPC_CREAT | 0600);

    memcpy(handle->bytes, &segment, sizeof segment);
    void *memory = cpu_ipc_open(device, handle);
    shmctl(segment, IPC_RMID, NULL);
    return memory;
}

static Range this_threads_part(size_t bytes)
{
    return range_part((int64_t)bytes, omp_get_num_threads(), omp_get_thread_num());
}

/* Threads copy and fill, so that each page is first touched near the thread that will use it. */
static void cpu_copy(Device *device, Stream stream, void *to, const void *from, size_t bytes)
{
    (void)device, (void)stream;
#pragma omp parallel if (bytes >= THREADED_BYTES)
    {
        const Range part = this_threads_part(bytes);
        memcpy((char *)to + part.first, (const char *)from + part.first, (size_t)part.count);
    }
}

static void cpu_fill(Device *device, void *memory, int byte, size_t bytes)
{
    (void)device;
#pragma omp parallel if (bytes >= THREADED_BYTES)
    {
        const Range part = this_threads_part(bytes);
        memset((char *)memory + part.first, byte, (size_t)part.count);
    }
}

static void cpu_copy_2d(Device *device, Stream stream, void *to, size_t to_pitch, const void *from,
                        size_t from_pitch, size_t run_bytes, size_t runs)
{
    (void)device, (void)stream;
#pragma omp parallel for if (run_bytes * runs >= THREADED_BYTES)
    for (size_t run = 0; run < runs; run++) {
        memcpy((char *)to + run * to_pitch, (const char *)from + run * from_pitch, run_bytes);
    }
}

void device_limit_blas_threads(void)
{
    typedef void (*SetThreads)(int);
    const int threads = omp_get_max_threads();
    void *program = dlopen(NULL, RTLD_LAZY);
    const SetThreads set_threads = (SetThreads)dlsym(program, "openblas_set_num_threads");

    if (set_threads != NULL) {
        set_threads(threads);
    }
    dlclose(program);
    omp_set_num_threads(threads); /* the call above may have capped it */
}

Device *device_open_cpu(void)
{
    static const DeviceOperations operations = {
        .allocate = cpu_allocate,
        .free = cpu_free,
        .copy = cpu_copy,
        .fill = cpu_fill,
        .copy_2d = cpu_copy_2d,
        .ipc_allocate = cpu_ipc_allocate,
        .ipc_open = cpu_ipc_open,
        .dense = &cpu_dense,
        .algorithms = &cpu_algorithms,
    };
    Device *device = memory_small(1, sizeof *device);

    device->operations = &operations;
    device->backend = BACKEND_CPU;
    device->processors = omp_get_max_threads();
    return device;
}
