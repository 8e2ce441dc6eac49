/* How C++ code reaches a SYCL device, and turns SYCL's exceptions into that device's failure. */
#pragma once

#include "gpu/device.h"

#include <sycl/sycl.hpp>

namespace gpu {

/* The compute stream: an in-order queue. */
inline sycl::queue &queue(Device *device)
{
    return *static_cast<sycl::queue *>(device_native_stream(device, STREAM_COMPUTE));
}

void fail(Device *device, const char *what, const char *why);

/* Does nothing once the device has failed. */
template <class Action> void attempt(Device *device, const char *what, Action action)
{
    try {
        if (!device_has_failed(device)) {
            action();
        }
    } catch (const std::exception &error) {
        fail(device, what, error.what());
    }
}

/* The GPUs of one platform. Or else the CPU, if ONEAPI_DEVICE_SELECTOR asks for it by name. */
std::vector<sycl::device> visible_devices();

} // namespace gpu
