/* The kernels that the GPU's variants have in common. */
#include "gpu/shared.cuh"

namespace {

constexpr int threads = 256;
constexpr int words_a_thread = 4; /* loads in flight */

__global__ void pack_points(GPU_PARAMETER Box box, Region region, int bands, const double *field,
                            double *piece)
{
    const Point point = point_of(region, gpu::thread_in_grid());

    if (point.band < bands) {
        store(piece, gpu::thread_in_grid(), box.words,
              load(field, point_index(&box, point), box.words));
    }
}

void pack(Device *device, const Box *box, Region region, int bands, const double *field,
          double *piece)
{
    gpu::launch_each(device, "pack", pack_points, bands * region_points(&region), *box, region,
                     bands, field, piece);
}

__global__ void combine_words(Combination call, unsigned blocks_a_band)
{
    const int64_t band = blockIdx.x / blocks_a_band;
    const int64_t first =
        (int64_t)(blockIdx.x % blocks_a_band) * threads * words_a_thread + threadIdx.x;
    const double a = call.each != nullptr ? call.each[2 * band] : call.a;
    const double b = call.each != nullptr ? call.each[2 * band + 1] : call.b;
    double sum[words_a_thread];

    for (int k = 0; k < words_a_thread; k++) {
        const int64_t word = band * call.words + first + k * threads;
        sum[k] = first + k * threads < call.words
                     ? a * call.x[word] + b * call.y[word] + call.offset
                     : 0;
    }
    for (int k = 0; k < words_a_thread && first + k * threads < call.words; k++) {
        call.out[band * call.words + first + k * threads] = sum[k];
    }
}

void combine(Device *device, const Combination *call)
{
    const int64_t blocks = divide_up(call->words, threads * words_a_thread);
    Combination both = *call;

    both.y = call->y != nullptr ? call->y : call->x;
    gpu::launch(device, "combine", combine_words, blocks * call->bands, threads, both,
                (unsigned)blocks);
}

__global__ void weigh_words(GPU_PARAMETER Weighing call)
{
    const int64_t band = gpu::thread_in_grid() / box_words(&call.box);

    if (band < call.bands) {
        weigh_word(&call, band, gpu::thread_in_grid() % box_words(&call.box));
    }
}

void weigh(Device *device, const Weighing *call)
{
    gpu::launch_each(device, "weigh", weigh_words, call->bands * box_words(&call->box), *call);
}

/* Valid in thread 0. */
__device__ Products block_sum(Products sum)
{
    __shared__ Products of_warp[threads / gpu::warp_size];

    for (int half = gpu::warp_size / 2; half > 0; half /= 2) {
        sum = products_plus(sum, {gpu::shuffle_xor(sum.x, half), gpu::shuffle_xor(sum.xx, half),
                                  gpu::shuffle_xor(sum.xy, half), gpu::shuffle_xor(sum.yy, half)});
    }
    if (threadIdx.x % gpu::warp_size == 0) {
        of_warp[threadIdx.x / gpu::warp_size] = sum;
    }
    __syncthreads();
    for (int warp = 1; warp < threads / gpu::warp_size && threadIdx.x == 0; warp++) {
        sum = products_plus(sum, of_warp[warp]);
    }
    return sum;
}

__global__ void partial_products(int64_t words, unsigned parts, const double *x, const double *y,
                                 Products *partial)
{
    const int64_t start = blockIdx.x / parts * words;
    Products sum = {};

#pragma unroll words_a_thread
    for (int64_t k = blockIdx.x % parts * threads + threadIdx.x; k < words; k += parts * threads) {
        const double u = x[start + k];
        const double v = y[start + k];
        sum = products_plus(sum, {u, u * u, u * v, v * v});
    }
    sum = block_sum(sum);
    if (threadIdx.x == 0) {
        partial[blockIdx.x] = sum;
    }
}

__global__ void total_products(int parts, const Products *partial, Products *sums)
{
    Products sum = {};

    for (int k = threadIdx.x; k < parts; k += threads) {
        sum = products_plus(sum, partial[(int64_t)blockIdx.x * parts + k]);
    }
    sum = block_sum(sum);
    if (threadIdx.x == 0) {
        sums[blockIdx.x] = sum;
    }
}

void products(Device *device, int64_t words, int bands, const double *x, const double *y,
              Products *sums)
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
    gpu::launch_each(device, "density", box->words == 2 ? sum_squares<2> : sum_squares<1>,
                     box_points(box), box_points(box), bands, in, weight, out);
}

} // namespace

HOST_TABLE(Basics,
           gpu_basics) = {pack,     stencil_by_points, transfer_by_points, combine,    weigh,
                          products, density,           project_on_spheres, add_spheres};
