/* Fourier transforms through oneMKL, which keeps its own workspace. */
#include "gpu/sycl_queue.h"

#include "gpu/fft_backend.h"

#include <complex>
#include <oneapi/mkl/dft.hpp>
#include <optional>

namespace {

namespace dft = oneapi::mkl::dft;
using Complex = std::complex<double>;
using Sizes = std::vector<int64_t>;

struct Plan {
    std::optional<dft::descriptor<dft::precision::DOUBLE, dft::domain::REAL>> real;
    std::optional<dft::descriptor<dft::precision::DOUBLE, dft::domain::COMPLEX>> complex;
};

/* The strides of a row-major array, in oneMKL's form: after an offset, which is zero. */
Sizes strides_of(const Sizes &size, int64_t last_stride)
{
    Sizes strides(size.size() + 1, 0);

    strides.back() = last_stride;
    for (size_t axis = size.size() - 1; axis > 0; axis--) {
        strides[axis] = strides[axis + 1] * size[axis];
    }
    return strides;
}

void plan_real(Plan &plan, sycl::queue &queue, const Sizes &size, int64_t batch)
{
    auto &descriptor = plan.real.emplace(size);
    Sizes halved = size;

    halved.back() = size.back() / 2 + 1;
    descriptor.set_value(dft::config_param::PLACEMENT, dft::config_value::NOT_INPLACE);
    descriptor.set_value(dft::config_param::NUMBER_OF_TRANSFORMS, batch);
    descriptor.set_value(dft::config_param::FWD_STRIDES, strides_of(size, 1));
    descriptor.set_value(dft::config_param::BWD_STRIDES, strides_of(halved, 1));
    descriptor.set_value(dft::config_param::FWD_DISTANCE, strides_of(size, 1)[1] * size[0]);
    descriptor.set_value(dft::config_param::BWD_DISTANCE, strides_of(halved, 1)[1] * halved[0]);
    descriptor.commit(queue);
}

void plan_complex(Plan &plan, sycl::queue &queue, const Sizes &size, int64_t batch)
{
    auto &descriptor = plan.complex.emplace(size);

    descriptor.set_value(dft::config_param::NUMBER_OF_TRANSFORMS, batch);
    descriptor.set_value(dft::config_param::FWD_STRIDES, strides_of(size, batch));
    descriptor.set_value(dft::config_param::BWD_STRIDES, strides_of(size, batch));
    descriptor.set_value(dft::config_param::FWD_DISTANCE, int64_t{1});
    descriptor.set_value(dft::config_param::BWD_DISTANCE, int64_t{1});
    descriptor.commit(queue);
}

void *make_plan(Device *device, const FftShape *shape, FftDirection, double *, double *, size_t *)
{
    const Sizes size(shape->size, shape->size + shape->dimensions);
    auto *plan = new Plan;

    gpu::attempt(device, "planning oneMKL's transform", [&] {
        (shape->real ? plan_real : plan_complex)(*plan, gpu::queue(device), size, shape->batch);
    });
    return plan;
}

void run(Device *device, void *native, bool is_real, FftDirection direction, double *real,
         double *spectrum, void * /* workspace */)
{
    Plan &plan = *static_cast<Plan *>(native);
    auto *numbers = reinterpret_cast<Complex *>(spectrum);

    gpu::attempt(device, "oneMKL's transform", [&] {
        if (direction == FFT_FORWARD) {
            is_real ? dft::compute_forward(*plan.real, real, numbers)
                    : dft::compute_forward(*plan.complex, numbers);
        } else {
            is_real ? dft::compute_backward(*plan.real, numbers, real)
                    : dft::compute_backward(*plan.complex, numbers);
        }
    });
}

void destroy(Device *device, void *plan)
{
    device_synchronize(device, STREAM_COMPUTE);
    delete static_cast<Plan *>(plan);
}

} // namespace

const FftOperations gpu_fft = {.plan = make_plan, .run = run, .destroy = destroy};
