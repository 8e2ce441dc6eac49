/* A GPU as a device, through the CUDA runtime or its twin in HIP. */
#include "gpu/cuda_runtime_state.h"

#include "base/memory.h"
#include "base/units.h"
#include "build_info.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#if GPU_IS_NVIDIA
#include <nvtx3/nvToolsExt.h>
#else
#define nvtxRangePushA(name) (void)(name)
#define nvtxRangePop()
#endif

static void check(Device *device, cudaError_t error, const char *what)
{
    if (error != cudaSuccess) {
        device_fail_in_runtime(device, what, cudaGetErrorString(error));
    }
}

Runtime *cuda_make_current(Device *device)
{
    check(device, cudaSetDevice(device->index), "selecting it");
    return device->runtime;
}

static cudaStream_t stream_of(Device *device, Stream stream)
{
    return cuda_make_current(device)->streams[stream];
}

static void cuda_close(Device *device)
{
    Runtime *runtime = cuda_make_current(device);

    cuda_solver_close(device);
    cuda_blas_close(device);
    if (runtime->pool != NULL) {
        check(device, cudaMemPoolDestroy(runtime->pool), "closing its pool");
    }
    for (int stream = 0; stream < STREAM_COUNT; stream++) {
        if (runtime->streams[stream] != NULL) {
            check(device, cudaStreamDestroy(runtime->streams[stream]), "closing a stream");
        }
    }
    free(runtime);
}

static cudaError_t allocate_pooled(Device *device, void **memory, size_t bytes)
{
    Runtime *runtime = device->runtime;
    if (runtime->pool == NULL) {
        const struct cudaMemPoolProps properties = {
            .allocType = cudaMemAllocationTypePinned,
            .location = {.type = cudaMemLocationTypeDevice, .id = device->index},
        };
        const cudaError_t error = cudaMemPoolCreate(&runtime->pool, &properties);
        if (error != cudaSuccess) {
            return error;
        }
        /* Keep what is freed, however much. */
        cudaMemPoolSetAttribute(runtime->pool, cudaMemPoolAttrReleaseThreshold,
                                &(uint64_t){UINT64_MAX});
    }
    return cudaMallocFromPoolAsync(memory, bytes, runtime->pool, runtime->streams[STREAM_COMPUTE]);
}

static void *cuda_allocate(Device *device, MemoryKind kind, size_t bytes)
{
    void *memory = NULL;
    size_t free_bytes = 0;
    size_t total_bytes = 0;

    cuda_make_current(device);
    const cudaError_t error = kind == MEMORY_PINNED   ? cudaMallocHost(&memory, bytes)
                              : kind == MEMORY_POOLED ? allocate_pooled(device, &memory, bytes)
                                                      : cudaMalloc(&memory, bytes);
    if (error == cudaErrorMemoryAllocation && kind != MEMORY_PINNED &&
        cudaMemGetInfo(&free_bytes, &total_bytes) == cudaSuccess) {
        device_fail(device, "the GPU has %s free and %s more are needed; use a smaller problem",
                    units_si((double)free_bytes, "B").text, units_si((double)bytes, "B").text);
    }
    check(device, error, kind == MEMORY_PINNED ? "pinning host memory" : "allocating");
    return error == cudaSuccess ? memory : NULL;
}

static void cuda_free(Device *device, MemoryKind kind, void *memory)
{
    cudaStream_t stream = stream_of(device, STREAM_COMPUTE);

    check(device,
          kind == MEMORY_PINNED     ? cudaFreeHost(memory)
          : kind == MEMORY_POOLED   ? cudaFreeAsync(memory, stream)
          : kind == MEMORY_IMPORTED ? cudaIpcCloseMemHandle(memory)
                                    : cudaFree(memory),
          "freeing");
}

_Static_assert(sizeof(cudaIpcMemHandle_t) == sizeof(IpcHandle), "a handle has another size");

static void *cuda_ipc_allocate(Device *device, size_t bytes, IpcHandle *handle)
{
    cudaIpcMemHandle_t native;
    void *memory = NULL;

    cuda_make_current(device);
    if (cudaMalloc(&memory, bytes) != cudaSuccess ||
        cudaIpcGetMemHandle(&native, memory) != cudaSuccess) {
        (void)cudaFree(memory);
        (void)cudaGetLastError();
        return NULL;
    }
    memcpy(handle, &native, sizeof native);
    return memory;
}

static void *cuda_ipc_open(Device *device, const IpcHandle *handle)
{
    cudaIpcMemHandle_t native;
    void *memory = NULL;

    memcpy(&native, handle, sizeof native);
    cuda_make_current(device);
    if (cudaIpcOpenMemHandle(&memory, native, cudaIpcMemLazyEnablePeerAccess) != cudaSuccess) {
        (void)cudaGetLastError();
        return NULL;
    }
    return memory;
}

static void cuda_copy(Device *device, Stream stream, void *to, const void *from, size_t bytes)
{
    check(device, cudaMemcpyAsync(to, from, bytes, cudaMemcpyDefault, stream_of(device, stream)),
          "copying");
}

static void cuda_fill(Device *device, void *memory, int byte, size_t bytes)
{
    check(device, cudaMemsetAsync(memory, byte, bytes, stream_of(device, STREAM_COMPUTE)),
          "filling");
}

static void cuda_copy_2d(Device *device, Stream stream, void *to, size_t to_pitch, const void *from,
                         size_t from_pitch, size_t run_bytes, size_t runs)
{
    check(device,
          cudaMemcpy2DAsync(to, to_pitch, from, from_pitch, run_bytes, runs, cudaMemcpyDefault,
                            stream_of(device, stream)),
          "copying a matrix");
}

static void cuda_wait(Device *device, Stream stream)
{
    check(device, cudaStreamSynchronize(stream_of(device, stream)), "running queued work");
}

/* This may be another thread than the device's own, so it must not record a failure. */
static bool cuda_is_busy(const Device *device, Stream stream)
{
    const Runtime *runtime = device->runtime;

    return cudaSetDevice(device->index) == cudaSuccess &&
           cudaStreamQuery(runtime->streams[stream]) == cudaErrorNotReady;
}

static void *cuda_event_create(Device *device, bool timed)
{
    cudaEvent_t event = NULL;

    cuda_make_current(device);
    check(device,
          cudaEventCreateWithFlags(&event, timed ? cudaEventDefault : cudaEventDisableTiming),
          "making an event");
    return event;
}

static void cuda_event_destroy(Device *device, void *event)
{
    check(device, cudaEventDestroy(event), "freeing an event");
}

static void cuda_event_record(Device *device, void *event, Stream stream)
{
    check(device, cudaEventRecord(event, stream_of(device, stream)), "recording an event");
}

static void cuda_event_wait(Device *device, void *event)
{
    check(device, cudaEventSynchronize(event), "running queued work");
}

static void cuda_stream_wait(Device *device, Stream stream, void *event)
{
    check(device, cudaStreamWaitEvent(stream_of(device, stream), event, 0), "ordering streams");
}

static double cuda_event_seconds(Device *device, void *start, void *stop)
{
    float milliseconds = NAN;

    check(device, cudaEventElapsedTime(&milliseconds, start, stop), "reading an event");
    return 1e-3 * milliseconds;
}

static void cuda_enable_peer_access(Device *device, Device *peer)
{
    int possible = 0;

    cuda_make_current(device);
    if (device->index != peer->index) {
        check(device, cudaDeviceCanAccessPeer(&possible, device->index, peer->index),
              "asking for its peers");
    }
    /* It fails if it is on already, or if the card has too many peers. Copies work all the same. */
    if (possible && cudaDeviceEnablePeerAccess(peer->index, 0) != cudaSuccess) {
        (void)cudaGetLastError();
    }
}

static void cuda_range_push(const char *name)
{
    nvtxRangePushA(name);
}

static void cuda_range_pop(void)
{
    nvtxRangePop();
}

static const QueueOperations queue_operations = {
    .wait = cuda_wait,
    .is_busy = cuda_is_busy,
    .event_create = cuda_event_create,
    .event_destroy = cuda_event_destroy,
    .event_record = cuda_event_record,
    .event_wait = cuda_event_wait,
    .stream_wait = cuda_stream_wait,
    .event_seconds = cuda_event_seconds,
    .enable_peer_access = cuda_enable_peer_access,
    .range_push = cuda_range_push,
    .range_pop = cuda_range_pop,
};

static const DeviceOperations operations = {
    .close = cuda_close,
    .allocate = cuda_allocate,
    .free = cuda_free,
    .copy = cuda_copy,
    .fill = cuda_fill,
    .copy_2d = cuda_copy_2d,
    .ipc_allocate = cuda_ipc_allocate,
    .ipc_open = cuda_ipc_open,
    .dense = &gpu_dense,
    .algorithms = &gpu_algorithms,
    .queue = &queue_operations,
};

Status device_open_gpu(int index, Device **opened)
{
    Device *device = memory_small(1, sizeof *device);
    Runtime *runtime = memory_small(1, sizeof *runtime);

    device->index = index;
    device->operations = &operations;
    device->backend = BACKEND_GPU;
    device->runtime = runtime;
    cuda_make_current(device);
    check(device,
          cudaDeviceGetAttribute(&device->processors, cudaDevAttrMultiProcessorCount, index),
          "counting multiprocessors");
    check(device,
          cudaDeviceGetAttribute(&device->shared_bytes, cudaDevAttrMaxSharedMemoryPerBlockOptin,
                                 index),
          "asking for its shared memory");
    check(device,
          cudaDeviceGetAttribute(&device->can_sync_grid, cudaDevAttrCooperativeLaunch, index),
          "asking how it launches");
    /* SYCL has no cooperative launch, so the build that times the portable forms has none. */
    device->can_sync_grid &= !ASSAY_PORTABLE_KERNELS;
    for (int stream = 0; stream < STREAM_COUNT; stream++) {
        check(device, cudaStreamCreateWithFlags(&runtime->streams[stream], cudaStreamNonBlocking),
              "making a stream");
    }
    /* Loading takes tenths of a second, which must not fall into a timed run. */
    cuda_blas_load(device);
    cuda_solver_load(device);

    return device_finish_opening(device, opened);
}

void *device_native_stream(Device *device, Stream stream)
{
    return stream_of(device, stream);
}

void device_check_launch(Device *device, int error, const char *kernel)
{
    check(device, (cudaError_t)error, kernel);
}
