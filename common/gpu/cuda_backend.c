/* An NVIDIA GPU as a device, through the CUDA runtime and cuBLAS. */
#include "gpu/backend.h"

#include "base/memory.h"
#include "base/units.h"

#include <cublas_v2.h>
#include <cuda_runtime_api.h>
#include <math.h>
#include <nvtx3/nvToolsExt.h>
#include <stdlib.h>

typedef struct {
    int index;
    cudaStream_t streams[STREAM_COUNT];
    cublasHandle_t blas; /* made on first use: it takes time and memory */
} Runtime;

static void check(Device *device, cudaError_t error, const char *what)
{
    if (error != cudaSuccess) {
        device_fail(device, "GPU %d: %s: %s; `assay-limits --doctor` examines the card",
                    ((const Runtime *)device->runtime)->index, what, cudaGetErrorString(error));
    }
}

static void check_blas(Device *device, cublasStatus_t status, const char *what)
{
    if (status != CUBLAS_STATUS_SUCCESS) {
        device_fail(device, "cuBLAS: %s: %s", what, cublasGetStatusString(status));
    }
}

/* The runtime has one current device a thread, and a rank may hold several. */
static Runtime *make_current(Device *device)
{
    Runtime *runtime = device->runtime;

    check(device, cudaSetDevice(runtime->index), "selecting it");
    return runtime;
}

static cudaStream_t stream_of(Device *device, Stream stream)
{
    return make_current(device)->streams[stream];
}

static cublasHandle_t blas_of(Device *device)
{
    Runtime *runtime = make_current(device);

    if (runtime->blas == NULL) {
        check_blas(device, cublasCreate(&runtime->blas), "starting");
        check_blas(device, cublasSetStream(runtime->blas, runtime->streams[STREAM_COMPUTE]),
                   "stream");
        /* True FP64, whatever the environment asks for: no emulation in narrower types. */
        check_blas(device, cublasSetMathMode(runtime->blas, CUBLAS_DEFAULT_MATH), "math mode");
    }
    return runtime->blas;
}

static void cuda_close(Device *device)
{
    Runtime *runtime = make_current(device);

    if (runtime->blas != NULL) {
        check_blas(device, cublasDestroy(runtime->blas), "closing");
    }
    for (int stream = 0; stream < STREAM_COUNT; stream++) {
        if (runtime->streams[stream] != NULL) {
            check(device, cudaStreamDestroy(runtime->streams[stream]), "closing a stream");
        }
    }
    free(runtime);
}

static void *cuda_allocate(Device *device, MemoryKind kind, size_t bytes)
{
    void *memory = NULL;
    size_t free_bytes = 0;
    size_t total_bytes = 0;

    make_current(device);
    const cudaError_t error =
        kind == MEMORY_PINNED ? cudaMallocHost(&memory, bytes) : cudaMalloc(&memory, bytes);
    if (error == cudaErrorMemoryAllocation && kind == MEMORY_DEVICE &&
        cudaMemGetInfo(&free_bytes, &total_bytes) == cudaSuccess) {
        device_fail(device, "the GPU has %s free and %s more are needed; use a smaller problem",
                    units_si((double)free_bytes, "B").text, units_si((double)bytes, "B").text);
    }
    check(device, error, kind == MEMORY_PINNED ? "pinning host memory" : "allocating");
    return error == cudaSuccess ? memory : NULL;
}

static void cuda_free(Device *device, MemoryKind kind, void *memory)
{
    make_current(device);
    check(device, kind == MEMORY_PINNED ? cudaFreeHost(memory) : cudaFree(memory), "freeing");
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

static void cuda_dgemm(Device *device, int order, const double *a, const double *b, double *c)
{
    const double one = 1;
    const double zero = 0;

    check_blas(device,
               cublasDgemm(blas_of(device), CUBLAS_OP_N, CUBLAS_OP_N, order, order, order, &one, a,
                           order, b, order, &zero, c, order),
               "dgemm");
}

static double cuda_absolute_sum(Device *device, const double *x, int count)
{
    double sum = NAN;

    check_blas(device, cublasDasum(blas_of(device), count, x, 1, &sum), "dasum");
    return sum;
}

static void cuda_wait(Device *device, Stream stream)
{
    check(device, cudaStreamSynchronize(stream_of(device, stream)), "running queued work");
}

static void *cuda_event_create(Device *device, bool timed)
{
    cudaEvent_t event = NULL;

    make_current(device);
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
    .event_create = cuda_event_create,
    .event_destroy = cuda_event_destroy,
    .event_record = cuda_event_record,
    .event_wait = cuda_event_wait,
    .stream_wait = cuda_stream_wait,
    .event_seconds = cuda_event_seconds,
    .range_push = cuda_range_push,
    .range_pop = cuda_range_pop,
};

static const DeviceOperations operations = {
    .close = cuda_close,
    .allocate = cuda_allocate,
    .free = cuda_free,
    .copy = cuda_copy,
    .fill = cuda_fill,
    .dgemm = cuda_dgemm,
    .absolute_sum = cuda_absolute_sum,
    .queue = &queue_operations,
};

Status device_open_gpu(int index, Device **opened)
{
    Device *device = memory_small(1, sizeof *device);
    Runtime *runtime = memory_small(1, sizeof *runtime);

    runtime->index = index;
    device->operations = &operations;
    device->backend = BACKEND_GPU;
    device->runtime = runtime;
    make_current(device);
    check(device,
          cudaDeviceGetAttribute(&device->processors, cudaDevAttrMultiProcessorCount, index),
          "counting multiprocessors");
    for (int stream = 0; stream < STREAM_COUNT; stream++) {
        check(device, cudaStreamCreateWithFlags(&runtime->streams[stream], cudaStreamNonBlocking),
              "making a stream");
    }

    const Status status = device_status(device);
    if (status != STATUS_OK) {
        device_close(device);
        device = NULL;
    }
    *opened = device;
    return status;
}

void *device_native_stream(Device *device)
{
    return stream_of(device, STREAM_COMPUTE);
}

void device_check_launch(Device *device, int error, const char *kernel)
{
    check(device, (cudaError_t)error, kernel);
}
