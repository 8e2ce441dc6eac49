/* A GPU as a device, through SYCL. Streams are in-order queues, and memory is unified shared memory
 * (USM) of the device or host kind. It has run on the OpenCL CPU device, but never on a GPU. */
#include "gpu/sycl_queue.h"

#include "base/memory.h"
#include "base/units.h"
#include "gpu/backend.h"

#include <cmath>
#include <map>
#include <utility>

namespace {

/* SYCL has no stream-ordered allocator. A freed block can serve later work on the same in-order
 * queue without any waiting, so the pool keeps such blocks, by size. */
struct Pool {
    std::multimap<size_t, void *> idle;
    std::map<void *, size_t> bytes;
};

struct Runtime {
    std::vector<sycl::queue> queues;
    Pool pool;
};

Runtime &runtime_of(Device *device)
{
    return *static_cast<Runtime *>(device->runtime);
}

sycl::queue &queue_of(Device *device, Stream stream)
{
    return runtime_of(device).queues[stream];
}

sycl::event &event_of(void *event)
{
    return *static_cast<sycl::event *>(event);
}

/* Unlike cudaFree(), sycl::free() does not wait for the work that uses the memory. This also runs
 * on a device that has failed. */
void free_after_waiting(Device *device, void *memory)
{
    try {
        for (sycl::queue &queue : runtime_of(device).queues) {
            queue.wait();
        }
        sycl::free(memory, gpu::queue(device));
    } catch (const std::exception &error) {
        gpu::fail(device, "freeing", error.what());
    }
}

void empty_pool(Device *device)
{
    Pool &pool = runtime_of(device).pool;

    for (const auto &[bytes, memory] : pool.idle) {
        free_after_waiting(device, memory);
        pool.bytes.erase(memory);
    }
    pool.idle.clear();
}

constexpr size_t alignment = 256; /* as cudaMalloc() gives */

void *allocate_on_device(Device *device, size_t bytes)
{
    void *memory = sycl::aligned_alloc_device(alignment, bytes, gpu::queue(device));

    if (memory == nullptr) {
        empty_pool(device);
        memory = sycl::aligned_alloc_device(alignment, bytes, gpu::queue(device));
    }
    return memory;
}

/* Blocks that no request fits would pile up, so the pool is emptied once they outweigh the peak. */
void *allocate_pooled(Device *device, size_t bytes)
{
    Pool &pool = runtime_of(device).pool;
    const auto fit = pool.idle.lower_bound(bytes);
    size_t idle_bytes = 0;

    if (fit != pool.idle.end() && fit->first <= 2 * bytes) {
        return pool.idle.extract(fit).mapped();
    }
    for (const auto &block : pool.idle) {
        idle_bytes += block.first;
    }
    if (idle_bytes > device->peak_bytes) {
        empty_pool(device);
    }
    void *memory = allocate_on_device(device, bytes);
    pool.bytes[memory] = bytes;
    return memory;
}

void *sycl_allocate(Device *device, MemoryKind kind, size_t bytes)
{
    void *memory = nullptr;

    gpu::attempt(device, "allocating", [&] {
        memory = kind == MEMORY_PINNED
                     ? sycl::aligned_alloc_host(alignment, bytes, gpu::queue(device))
                 : kind == MEMORY_POOLED ? allocate_pooled(device, bytes)
                                         : allocate_on_device(device, bytes);
    });
    if (memory == nullptr) {
        device_fail(device, "the GPU cannot %s %s more; use a smaller problem",
                    kind == MEMORY_PINNED ? "pin" : "allocate", units_si((double)bytes, "B").text);
    }
    return memory;
}

void sycl_free(Device *device, MemoryKind kind, void *memory)
{
    Pool &pool = runtime_of(device).pool;

    if (kind == MEMORY_POOLED) {
        pool.idle.emplace(pool.bytes[memory], memory);
    } else {
        free_after_waiting(device, memory);
    }
}

void sycl_close(Device *device)
{
    empty_pool(device);
    delete &runtime_of(device);
}

bool is_pageable(Device *device, const void *memory)
{
    return sycl::get_pointer_type(memory, gpu::queue(device).get_context()) ==
           sycl::usm::alloc::unknown;
}

/* The runs are of doubles. SYCL's own two-dimensional copy is far too slow under OpenCL, so a
 * kernel copies them. No kernel can reach pageable memory: that goes run by run, and with a wait,
 * since under CUDA a caller may reuse it as soon as the call returns. */
void sycl_copy_2d(Device *device, Stream stream, void *to, size_t to_pitch, const void *from,
                  size_t from_pitch, size_t run_bytes, size_t runs)
{
    if (runs > 1 && to_pitch == run_bytes && from_pitch == run_bytes) {
        run_bytes *= std::exchange(runs, 1);
    }
    gpu::attempt(device, "copying", [&] {
        sycl::queue &queue = queue_of(device, stream);
        const bool pageable = is_pageable(device, to) || is_pageable(device, from);
        const auto to_run = [=](size_t run) { return static_cast<char *>(to) + run * to_pitch; };
        const auto from_run = [=](size_t run) {
            return static_cast<const char *>(from) + run * from_pitch;
        };

        if (runs > 1 && !pageable) {
            const size_t words = run_bytes / sizeof(double);
            queue.parallel_for(runs * words, [=](size_t k) {
                reinterpret_cast<double *>(to_run(k / words))[k % words] =
                    reinterpret_cast<const double *>(from_run(k / words))[k % words];
            });
            return;
        }
        for (size_t run = 0; run < runs; run++) {
            queue.memcpy(to_run(run), from_run(run), run_bytes);
        }
        if (pageable) {
            queue.wait_and_throw();
        }
    });
}

void sycl_copy(Device *device, Stream stream, void *to, const void *from, size_t bytes)
{
    sycl_copy_2d(device, stream, to, bytes, from, bytes, bytes, 1);
}

void sycl_fill(Device *device, void *memory, int byte, size_t bytes)
{
    gpu::attempt(device, "filling", [&] { gpu::queue(device).memset(memory, byte, bytes); });
}

void sycl_wait(Device *device, Stream stream)
{
    gpu::attempt(device, "running queued work", [&] { queue_of(device, stream).wait_and_throw(); });
}

void *sycl_event_create(Device *, bool /* timed */)
{
    return new sycl::event;
}

void sycl_event_destroy(Device *, void *event)
{
    delete &event_of(event);
}

void sycl_event_record(Device *device, void *event, Stream stream)
{
    gpu::attempt(device, "recording an event",
                 [&] { event_of(event) = queue_of(device, stream).ext_oneapi_submit_barrier(); });
}

void sycl_event_wait(Device *device, void *event)
{
    gpu::attempt(device, "running queued work", [&] { event_of(event).wait_and_throw(); });
}

void sycl_stream_wait(Device *device, Stream stream, void *event)
{
    gpu::attempt(device, "ordering streams",
                 [&] { queue_of(device, stream).ext_oneapi_submit_barrier({event_of(event)}); });
}

double sycl_event_seconds(Device *device, void *start, void *stop)
{
    const auto nanoseconds = [](void *event) {
        return event_of(event).get_profiling_info<sycl::info::event_profiling::command_end>();
    };
    double seconds = NAN;

    gpu::attempt(device, "reading an event", [&] {
        seconds = 1e-9 * (double)(int64_t)(nanoseconds(stop) - nanoseconds(start));
    });
    return seconds;
}

/* The devices of a platform share a context, in which SYCL chooses the route of a copy. There are
 * no ranges for a profiler. */
const QueueOperations queue_operations = {
    .wait = sycl_wait,
    .event_create = sycl_event_create,
    .event_destroy = sycl_event_destroy,
    .event_record = sycl_event_record,
    .event_wait = sycl_event_wait,
    .stream_wait = sycl_stream_wait,
    .event_seconds = sycl_event_seconds,
    .enable_peer_access = [](Device *, Device *) {},
    .range_push = [](const char *) {},
    .range_pop = [] {},
};

const DeviceOperations operations = {
    .close = sycl_close,
    .allocate = sycl_allocate,
    .free = sycl_free,
    .copy = sycl_copy,
    .fill = sycl_fill,
    .copy_2d = sycl_copy_2d,
    .dense = &gpu_dense,
    .algorithms = &gpu_algorithms,
    .queue = &queue_operations,
};

void open_queues(Device *device, const sycl::device &card)
{
    const auto on_errors = [device](const sycl::exception_list &errors) {
        for (const std::exception_ptr &error : errors) {
            gpu::attempt(device, "running queued work", [&] { std::rethrow_exception(error); });
        }
    };
    const sycl::property_list properties = {sycl::property::queue::in_order(),
                                            sycl::property::queue::enable_profiling()};

    for (int stream = 0; stream < STREAM_COUNT; stream++) {
        runtime_of(device).queues.emplace_back(card, on_errors, properties);
    }
}

/* An Intel GPU counts each vector engine as a compute unit. What matches a multiprocessor, with
 * its own local memory, is an Xe-core: a sub-slice of several engines. */
int processors_of(const sycl::device &card)
{
    const int units = (int)card.get_info<sycl::info::device::max_compute_units>();

    return card.has(sycl::aspect::ext_intel_gpu_eu_count_per_subslice)
               ? units /
                     (int)card.get_info<sycl::ext::intel::info::device::gpu_eu_count_per_subslice>()
               : units;
}

} // namespace

void gpu::fail(Device *device, const char *what, const char *why)
{
    device_fail_in_runtime(device, what, why);
}

Status device_open_gpu(int index, Device **opened)
{
    auto *device = static_cast<Device *>(memory_small(1, sizeof(Device)));

    device->operations = &operations;
    device->backend = BACKEND_GPU;
    device->index = index;
    device->runtime = new Runtime;
    gpu::attempt(device, "opening it", [&] {
        const sycl::device card = gpu::visible_devices().at(index);
        device->processors = processors_of(card);
        device->shared_bytes = (int)card.get_info<sycl::info::device::local_mem_size>();
        open_queues(device, card);
    });

    return device_finish_opening(device, opened);
}

void *device_native_stream(Device *device, Stream stream)
{
    return &queue_of(device, stream);
}
