/* Dense products and decompositions through oneMKL. */
#include "gpu/sycl_queue.h"

#include "gpu/backend.h"

#include <cmath>
#include <complex>
#include <oneapi/mkl/blas.hpp>
#include <oneapi/mkl/lapack.hpp>

namespace {

namespace mkl = oneapi::mkl;
namespace blas = mkl::blas::column_major;
using Complex = std::complex<double>;

/* Calls `action` with a zero of the matrix's element type. */
template <class Action> void with_type(Device *device, const char *what, Matrix a, Action action)
{
    gpu::attempt(device, what, [&] { a.words == 2 ? action(Complex()) : action(double()); });
}

template <class T> T *elements(Matrix matrix)
{
    return reinterpret_cast<T *>(matrix.data);
}

void gemm(Device *device, double alpha, Transpose form, Matrix a, Matrix b, double beta, Matrix c)
{
    const auto operation = [&](Transpose factor) {
        return (form & factor) == 0 ? mkl::transpose::nontrans
               : c.words == 2       ? mkl::transpose::conjtrans
                                    : mkl::transpose::trans;
    };

    with_type(device, "oneMKL's gemm", c, [&](auto zero) {
        using T = decltype(zero);
        blas::gemm(gpu::queue(device), operation(TRANSPOSE_A), operation(TRANSPOSE_B), c.rows,
                   c.columns, form & TRANSPOSE_A ? a.rows : a.columns, T(alpha), elements<T>(a),
                   a.stride, elements<T>(b), b.stride, T(beta), elements<T>(c), c.stride);
    });
}

void syrk(Device *device, double alpha, Transpose form, Matrix a, double beta, Triangle triangle,
          Matrix c)
{
    gpu::attempt(device, "oneMKL's syrk", [&] {
        blas::syrk(gpu::queue(device),
                   triangle == TRIANGLE_UPPER ? mkl::uplo::upper : mkl::uplo::lower,
                   form == TRANSPOSE_A ? mkl::transpose::trans : mkl::transpose::nontrans, c.rows,
                   form == TRANSPOSE_A ? a.rows : a.columns, alpha, a.data, a.stride, beta, c.data,
                   c.stride);
    });
}

template <class T> T *pooled(Device *device, int64_t count)
{
    return static_cast<T *>(device_allocate(device, MEMORY_POOLED, count * sizeof(T)));
}

double asum(Device *device, const double *x, int count)
{
    auto *result = static_cast<double *>(device_allocate(device, MEMORY_PINNED, sizeof(double)));
    double sum = NAN;

    gpu::attempt(device, "oneMKL's asum", [&] {
        blas::asum(gpu::queue(device), (int64_t)count, x, 1, result).wait_and_throw();
        sum = *result;
    });
    device_free(device, result);
    return sum;
}

void trsm(Device *device, Matrix a, Matrix b)
{
    with_type(device, "oneMKL's trsm", a, [&](auto zero) {
        using T = decltype(zero);
        blas::trsm(gpu::queue(device), mkl::side::left, mkl::uplo::upper, mkl::transpose::nontrans,
                   mkl::diag::nonunit, b.rows, b.columns, T(1), elements<T>(a), a.stride,
                   elements<T>(b), b.stride);
    });
}

/* Runs `call(scratchpad)`, and tells whether the matrix had the decomposition. oneMKL reports that
 * it had none by an exception, at the call or from the queue. */
template <class T, class Call> bool decompose(Device *device, int64_t scratch_count, Call call)
{
    T *scratchpad = pooled<T>(device, scratch_count);
    bool found = false;

    try {
        if (scratchpad != nullptr) {
            call(scratchpad).wait_and_throw();
            found = true;
        }
    } catch (const mkl::lapack::computation_error &) {
        found = false;
    }
    device_free(device, scratchpad);
    return found && !device_has_failed(device);
}

bool eigen(Device *device, Matrix a, double *eigenvalues)
{
    constexpr mkl::job vectors = mkl::job::vec;
    constexpr mkl::uplo upper = mkl::uplo::upper;
    sycl::queue &queue = gpu::queue(device);
    double *values = pooled<double>(device, a.rows);
    bool found = false;

    gpu::attempt(device, "oneMKL's syevd", [&] {
        if (a.words == 2) {
            const int64_t count = mkl::lapack::heevd_scratchpad_size<Complex>(queue, vectors, upper,
                                                                              a.rows, a.stride);
            found = decompose<Complex>(device, count, [&](Complex *scratchpad) {
                return mkl::lapack::heevd(queue, vectors, upper, a.rows, elements<Complex>(a),
                                          a.stride, values, scratchpad, count);
            });
        } else {
            const int64_t count =
                mkl::lapack::syevd_scratchpad_size<double>(queue, vectors, upper, a.rows, a.stride);
            found = decompose<double>(device, count, [&](double *scratchpad) {
                return mkl::lapack::syevd(queue, vectors, upper, a.rows, a.data, a.stride, values,
                                          scratchpad, count);
            });
        }
    });
    device_read(device, eigenvalues, values, a.rows * sizeof(double));
    device_free(device, values);
    return found && !device_has_failed(device);
}

bool cholesky(Device *device, Matrix a)
{
    sycl::queue &queue = gpu::queue(device);
    bool found = false;

    with_type(device, "oneMKL's potrf", a, [&](auto zero) {
        using T = decltype(zero);
        const int64_t count =
            mkl::lapack::potrf_scratchpad_size<T>(queue, mkl::uplo::upper, a.rows, a.stride);
        found = decompose<T>(device, count, [&](T *scratchpad) {
            return mkl::lapack::potrf(queue, mkl::uplo::upper, a.rows, elements<T>(a), a.stride,
                                      scratchpad, count);
        });
    });
    return found;
}

} // namespace

const DenseOperations gpu_dense = {
    .gemm = gemm, .syrk = syrk, .asum = asum, .eigen = eigen, .cholesky = cholesky, .trsm = trsm};
