/* Fourier transforms through FFTW. */
#include "gpu/fft_backend.h"

#include <fftw3.h>

/* Below this many points, neither threads nor trial runs pay. */
enum { LARGE_POINTS = 1 << 16 };
static const double MAX_PLANNING_SECONDS = 60; /* a plan cut short can be ten times slower */

static fftw_plan plan_real(const FftShape *shape, FftDirection direction, double *real,
                           fftw_complex *spectrum, unsigned flags)
{
    const bool forward = direction == FFT_FORWARD;
    fftw_iodim64 axes[4]; /* the batch, and then the transform's own */
    ptrdiff_t real_stride = 1;
    ptrdiff_t complex_stride = 1;

    for (int k = shape->dimensions; k >= 0; k--) {
        const ptrdiff_t size = k > 0 ? shape->size[k - 1] : shape->batch;
        axes[k] = (fftw_iodim64){.n = size,
                                 .is = forward ? real_stride : complex_stride,
                                 .os = forward ? complex_stride : real_stride};
        real_stride *= size;
        complex_stride *= k == shape->dimensions ? size / 2 + 1 : size;
    }
    return forward ? fftw_plan_guru64_dft_r2c(shape->dimensions, axes + 1, 1, axes, real, spectrum,
                                              flags)
                   : fftw_plan_guru64_dft_c2r(shape->dimensions, axes + 1, 1, axes, spectrum, real,
                                              flags);
}

static void *make_plan(Device *device, const FftShape *shape, FftDirection direction, double *real,
                       double *spectrum, size_t *workspace_bytes)
{
    fftw_complex *numbers = (fftw_complex *)spectrum;
    int64_t points = shape->batch;

    for (int k = 0; k < shape->dimensions; k++) {
        points *= shape->size[k];
    }
    const unsigned flags = points >= LARGE_POINTS ? FFTW_MEASURE : FFTW_ESTIMATE;
    fftw_init_threads();
    fftw_plan_with_nthreads(points >= LARGE_POINTS ? device->processors : 1);
    fftw_set_timelimit(MAX_PLANNING_SECONDS);
    *workspace_bytes = 0;

    fftw_plan plan =
        shape->real
            ? plan_real(shape, direction, real, numbers, flags)
            : fftw_plan_guru64_dft(
                  1, &(fftw_iodim64){.n = shape->size[0], .is = shape->batch, .os = shape->batch},
                  1, &(fftw_iodim64){.n = shape->batch, .is = 1, .os = 1}, numbers, numbers,
                  direction == FFT_FORWARD ? FFTW_FORWARD : FFTW_BACKWARD, flags);
    if (plan == NULL) {
        device_fail(device, "FFTW cannot plan a transform of %lld points", (long long)points);
    }
    return plan;
}

static void run(Device *device, void *plan, bool is_real, FftDirection direction, double *real,
                double *spectrum, void *workspace)
{
    fftw_complex *numbers = (fftw_complex *)spectrum;

    (void)device, (void)workspace;
    if (!is_real) {
        fftw_execute_dft(plan, numbers, numbers);
    } else if (direction == FFT_FORWARD) {
        fftw_execute_dft_r2c(plan, real, numbers);
    } else {
        fftw_execute_dft_c2r(plan, numbers, real);
    }
}

static void destroy(Device *device, void *plan)
{
    (void)device;
    fftw_destroy_plan(plan);
}

const FftOperations cpu_fft = {.plan = make_plan, .run = run, .destroy = destroy};
