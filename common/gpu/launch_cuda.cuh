/* Launches under CUDA and HIP. Each goes on the compute stream, and is checked. portability.cuh
 * includes this file. */
#pragma once

/* Declares a variable in shared memory, as in GPU_SHARED(double[32][33], tile). */
#define GPU_SHARED(T, name) __shared__ typename gpu::Exactly<T>::Type name

namespace gpu {

inline cudaStream_t stream(Device *device)
{
    return static_cast<cudaStream_t>(device_native_stream(device, STREAM_COMPUTE));
}

/* No blocks is no work, not an error: a rank may have an empty share. */
template <class... Parameters>
void launch_with_shared(Device *device, const char *name, void (*kernel)(Parameters...),
                        int64_t blocks, int threads, int shared_bytes,
                        typename Exactly<Parameters>::Type... arguments)
{
    constexpr int given_unasked = 48 * 1024;

    if (blocks > INT32_MAX) {
        device_check_launch(device, cudaErrorInvalidConfiguration, name);
    } else if (blocks > 0 && device_status(device) == STATUS_OK) {
        const cudaStream_t queue = stream(device);
        if (shared_bytes > given_unasked) {
            (void)cudaFuncSetAttribute((const void *)kernel,
                                       cudaFuncAttributeMaxDynamicSharedMemorySize, shared_bytes);
        }
        kernel<<<(unsigned)blocks, threads, shared_bytes, queue>>>(arguments...);
        device_check_launch(device, cudaGetLastError(), name);
    }
}

template <class... Parameters>
void launch(Device *device, const char *name, void (*kernel)(Parameters...), int64_t blocks,
            int threads, typename Exactly<Parameters>::Type... arguments)
{
    launch_with_shared(device, name, kernel, blocks, threads, 0, arguments...);
}

/* A thread for each of `count` items. */
template <class Kernel, class... Arguments>
void launch_each(Device *device, const char *name, Kernel kernel, int64_t count,
                 Arguments... arguments)
{
    launch(device, name, kernel, divide_up(count, usual_threads), usual_threads, arguments...);
}

/* All blocks are resident at once, so that they can wait for each other. Only for a device that
 * device_can_sync_grid() accepts. */
template <class... Parameters>
void launch_cooperative(Device *device, const char *name, void (*kernel)(Parameters...), int blocks,
                        int threads, typename Exactly<Parameters>::Type... arguments)
{
    void *pointers[] = {&arguments...};
    device_check_launch(device,
                        cudaLaunchCooperativeKernel((const void *)kernel, dim3(blocks),
                                                    dim3(threads), pointers, 0, stream(device)),
                        name);
}

/* A barrier across all blocks. The kernel must come from launch_cooperative(). */
__device__ inline void sync_grid()
{
    cooperative_groups::this_grid().sync();
}

/* The NVIDIA architecture that a kernel's code was written for, which may be older than the card's.
 * 0 where it has only portable forms. */
template <class Kernel> int architecture_of(Device *device, Kernel kernel)
{
    cudaFuncAttributes attributes = {};

    stream(device);
    device_check_launch(device, cudaFuncGetAttributes(&attributes, (const void *)kernel),
                        "examining a kernel");
    return GPU_USES_PTX ? attributes.ptxVersion : 0;
}

} // namespace gpu
