/* The launches of launch_cuda.cuh, which explains them, in SYCL. Device code cannot call through a
 * pointer, so the macros at the end turn a launch's kernel into a template argument. */
#pragma once

#include "gpu/sycl_queue.h"

namespace gpu {

namespace experimental = sycl::ext::oneapi::experimental;

template <class Body> struct WithWarps {
    Body body;

    void operator()(sycl::nd_item<1>) const
    {
        body();
    }

    auto get(experimental::properties_tag) const
    {
        return experimental::properties{experimental::sub_group_size<warp_size>};
    }
};

template <auto Kernel, class = decltype(Kernel)> struct Launcher;

template <auto Kernel, class... Parameters> struct Launcher<Kernel, void (*)(Parameters...)> {
    static_assert((sizeof(Parameters) + ... + 0) <= 2048, "too much for Intel's GPUs");

    template <class Properties>
    static void submit(Device *device, const char *name, int64_t blocks, int threads,
                       Properties properties, Parameters... arguments)
    {
        const auto body = [=] { Kernel(arguments...); };

        if (blocks > 0) {
            attempt(device, name, [&] {
                const sycl::nd_range<1> grid(blocks * threads, threads);
                experimental::nd_launch(queue(device),
                                        experimental::launch_config(grid, properties),
                                        WithWarps<decltype(body)>{body});
            });
        }
    }

    static void with_shared(Device *device, const char *name, int64_t blocks, int threads,
                            int shared_bytes, Parameters... arguments)
    {
        submit(device, name, blocks, threads,
               experimental::properties{experimental::work_group_scratch_size(shared_bytes)},
               arguments...);
    }

    static void plain(Device *device, const char *name, int64_t blocks, int threads,
                      Parameters... arguments)
    {
        submit(device, name, blocks, threads, experimental::empty_properties_t{}, arguments...);
    }

    static void each(Device *device, const char *name, int64_t count, Parameters... arguments)
    {
        plain(device, name, divide_up(count, usual_threads), usual_threads, arguments...);
    }
};

/* SYCL 2020 has no barrier across work-groups, so device_can_sync_grid() is false. */
template <class... Arguments>
void launch_cooperative(Device *device, const char *name, const Arguments &...)
{
    fail(device, name, "SYCL has no cooperative launch");
}

template <class Kernel> int architecture_of(Device *, Kernel)
{
    return 0;
}

} // namespace gpu

#define launch(device, name, kernel, ...) Launcher<kernel>::plain(device, name, __VA_ARGS__)
#define launch_each(device, name, kernel, ...) Launcher<kernel>::each(device, name, __VA_ARGS__)
#define launch_with_shared(device, name, kernel, ...) \
    Launcher<kernel>::with_shared(device, name, __VA_ARGS__)
/* sizeof names the kernel without compiling it. */
#define launch_cooperative(device, name, kernel, ...) \
    launch_cooperative(device, name, sizeof(&kernel), __VA_ARGS__)
