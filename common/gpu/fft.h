/* Fourier transforms on a device: cuFFT, oneMKL or FFTW. They are not normalised, and go on the
 * compute stream. Only what links assay_fourier needs those libraries. */
#pragma once

#include "gpu/device.h"

BEGIN_C_DECLARATIONS

typedef enum { FFT_FORWARD, FFT_BACKWARD } FftDirection;

/* Of `batch` transforms. Real ones lie one after another, and have size / 2 + 1 complex numbers
 * along their last axis. Complex ones are in place, along the slowest axis of a size x batch array.
 */
typedef struct {
    bool real;
    int dimensions;
    int64_t size[3];
    int64_t batch;
} FftShape;

/* The plans of one device. They share one workspace. */
typedef struct Fourier Fourier;
typedef struct FftPlan FftPlan;

Fourier *fourier_create(Device *device);
void fourier_destroy(Fourier *fourier);

/* For both directions; NULL if the shape is empty. It may overwrite the arrays, which must be
 * aligned to 16 bytes, as must those that it is run on. Failure shows in device_status(). */
const FftPlan *fft_plan(Fourier *fourier, FftShape shape, double *real, double *spectrum);

/* Complex transforms take no `real`. A backward one spoils `spectrum`. */
void fft_run(Fourier *fourier, const FftPlan *plan, FftDirection direction, double *real,
             double *spectrum);

END_C_DECLARATIONS
