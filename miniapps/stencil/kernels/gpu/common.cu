/* The GPU's kernels that its variants share: AXPBY, dot products and the density. They are bound
 * by memory, so each thread keeps several loads in flight. Dot products are reduced in two
 * passes without atomics, which gives the same bits in every run. */
#include "stencil/kernels/gpu/shared.cuh"

namespace {

constexpr int threads = 256;
constexpr int words_a_thread = 4; /* loads in flight */

__global__ void axpby_words(AxpbyArgs args, unsigned blocks_a_band)
{
    const int64_t band = blockIdx.x / blocks_a_band;
    const int64_t first =
        (int64_t)(blockIdx.x % blocks_a_band) * threads * words_a_thread + threadIdx.x;
    const double a = args.each != nullptr ? args.each[2 * band] : args.a;
    const double b = args.each != nullptr ? args.each[2 * band + 1] : args.b;
    double sum[words_a_thread];

    for (int k = 0; k < words_a_thread; k++) {
        const int64_t word = band * args.words + first + k * threads;
        sum[k] = first + k * threads < args.words
                     ? a * args.x[word] + b * args.y[word] + args.offset
                     : 0;
    }
    for (int k = 0; k < words_a_thread && first + k * threads < args.words; k++) {
        args.out[band * args.words + first + k * threads] = sum[k];
    }
}

void axpby(Device *device, const AxpbyArgs *args)
{
    const int64_t blocks = divide_up(args->words, threads * words_a_thread);
    AxpbyArgs both = *args;

    both.y = args->y != nullptr ? args->y : args->x;
    gpu::launch(device, "combine", axpby_words, blocks * args->bands, threads, both,
                (unsigned)blocks);
}

/* Returns the sum over the block, in thread 0 only. */
__device__ DotProducts block_sum(DotProducts sum)
{
    GPU_SHARED(DotProducts[threads / gpu::warp_size], of_warp);

    for (int half = gpu::warp_size / 2; half > 0; half /= 2) {
        sum = dot_products_plus(sum,
                                {gpu::shuffle_xor(sum.x, half), gpu::shuffle_xor(sum.xx, half),
                                 gpu::shuffle_xor(sum.xy, half), gpu::shuffle_xor(sum.yy, half)});
    }
    if (threadIdx.x % gpu::warp_size == 0) {
        of_warp[threadIdx.x / gpu::warp_size] = sum;
    }
    __syncthreads();
    for (int warp = 1; warp < threads / gpu::warp_size && threadIdx.x == 0; warp++) {
        sum = dot_products_plus(sum, of_warp[warp]);
    }
    return sum;
}

__global__ void partial_products(int64_t words, unsigned parts, const double *x, const double *y,
                                 DotProducts *partial)
{
    const int64_t start = blockIdx.x / parts * words;
    DotProducts sum = {};

#pragma unroll words_a_thread
    for (int64_t k = blockIdx.x % parts * threads + threadIdx.x; k < words; k += parts * threads) {
        const double u = x[start + k];
        const double v = y[start + k];
        sum = dot_products_plus(sum, {u, u * u, u * v, v * v});
    }
    sum = block_sum(sum);
    if (threadIdx.x == 0) {
        partial[blockIdx.x] = sum;
    }
}

__global__ void total_products(int parts, const DotProducts *partial, DotProducts *sums)
{
    DotProducts sum = {};

    for (int k = threadIdx.x; k < parts; k += threads) {
        sum = dot_products_plus(sum, partial[(int64_t)blockIdx.x * parts + k]);
    }
    sum = block_sum(sum);
    if (threadIdx.x == 0) {
        sums[blockIdx.x] = sum;
    }
}

void products(Device *device, int64_t words, int bands, const double *x, const double *y,
              DotProducts *sums)
{
    const int parts = (int)smaller(divide_up(words, 8 * threads * words_a_thread), PRODUCT_PARTS);

    gpu::launch(device, "products", partial_products, (int64_t)bands * parts, threads, words, parts,
                x, y, sums + bands);
    gpu::launch(device, "products", total_products, bands, threads, parts, sums + bands, sums);
}

template <int Words>
__global__ void sum_squares(int64_t points, int bands, const double *in, double weight, double *out)
{
    const int64_t point = gpu::thread_in_grid();
    double sum = 0;

    if (point < points) {
#pragma unroll 8
        for (int band = 0; band < bands; band++) {
            const Complex value = load(in, band * points + point, Words);
            sum += value.re * value.re + value.im * value.im;
        }
        out[point] = weight * sum;
    }
}

void density(Device *device, const Box *box, int bands, const double *in, double weight,
             double *out)
{
    gpu::with_constant<1, 2>(box->words, [&](auto words) {
        gpu::launch_each(device, "density", sum_squares<words()>, box_points(box), box_points(box),
                         bands, in, weight, out);
    });
}

} // namespace

HOST_TABLE(CommonKernels, gpu_common) = {.axpby = axpby,
                                         .products = products,
                                         .density = density,
                                         .project = project_on_spheres,
                                         .add_projectors = add_spheres};
