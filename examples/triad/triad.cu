#include "gpu/portability.cuh"

static __global__ void triad(double *a, const double *b, const double *c, int64_t count)
{
    const int64_t i = gpu::thread_in_grid();

    if (i < count) {
        a[i] = b[i] + 3 * c[i];
    }
}

extern "C" void triad_on_gpu(Device *device, double *a, const double *b, const double *c,
                             int64_t count)
{
    gpu::launch_each(device, "triad", triad, count, a, b, c, count);
}
