/* The GPU's kernels between the transforms: gather, scatter and the Hartree kernel. Each is one
 * pass over memory, and bandwidth bounds it. G is computed from the index, and not loaded. A
 * thread loads `Ahead` waves before it works on any, to keep more bytes in flight: one in
 * `plain`, and more in `tuned`. */
#include "fft/kernels/kernels.h"
#include "gpu/portability.cuh"

namespace {

constexpr int threads = 256;

template <int Ahead> __device__ int64_t item_of(int turn)
{
    return ((int64_t)blockIdx.x * Ahead + turn) * threads + threadIdx.x;
}

/* The order of the atomic additions makes the last bits of the sum vary. */
__device__ void add_over_block(double term, Totals *totals)
{
    constexpr int warps = threads / gpu::warp_size;
    GPU_SHARED(double[warps], of_warp);

    term = gpu::warp_sum(term);
    if (threadIdx.x % gpu::warp_size == 0) {
        of_warp[threadIdx.x / gpu::warp_size] = term;
    }
    __syncthreads();
    if (threadIdx.x == 0) {
        for (int warp = 1; warp < warps; warp++) {
            term += of_warp[warp];
        }
        gpu::atomic_add(&totals->weighted_squares, term);
    }
}

/* In the order of the list. Neighbours in the box lie on nearby shells of |G|, so the L2 cache
 * still holds a line when the rest of it is wanted. */
template <int Ahead>
__global__ void gather_waves(int64_t count, const uint32_t *place, double scale, const Complex *box,
                             Complex *list)
{
    Complex c[Ahead];

    UNROLL
    for (int turn = 0; turn < Ahead; turn++) {
        c[turn] = box[place[smaller(item_of<Ahead>(turn), count - 1)]];
    }
    UNROLL
    for (int turn = 0; turn < Ahead; turn++) {
        if (item_of<Ahead>(turn) < count) {
            list[item_of<Ahead>(turn)] = complex_scaled(c[turn], scale);
        }
    }
}

/* In the order of the box: scattered writes of half a sector cost far more than scattered reads. */
template <int Ahead>
__global__ void scatter_waves(GPU_PARAMETER WaveBox waves, int64_t count, const uint32_t *slot,
                              const Complex *list, GPU_PARAMETER OutputBoxes boxes, Totals *totals)
{
    Complex c[Ahead];
    double sum = 0;

    UNROLL
    for (int turn = 0; turn < Ahead; turn++) {
        c[turn] = listed(list, slot[smaller(item_of<Ahead>(turn), count - 1)]);
    }
    UNROLL
    for (int turn = 0; turn < Ahead; turn++) {
        if (item_of<Ahead>(turn) < count) {
            sum += scatter_one(&waves, (uint32_t)item_of<Ahead>(turn), c[turn], &boxes, totals);
        }
    }
    if (totals != nullptr) {
        add_over_block(sum, totals);
    }
}

template <int Ahead>
__global__ void solve_waves(GPU_PARAMETER WaveBox waves, int64_t count, double scale, Complex *box,
                            Totals *totals)
{
    Complex c[Ahead] = {};
    double sum = 0;

    UNROLL
    for (int turn = 0; turn < Ahead; turn++) {
        if (item_of<Ahead>(turn) < count) {
            c[turn] = box[item_of<Ahead>(turn)];
        }
    }
    UNROLL
    for (int turn = 0; turn < Ahead; turn++) {
        if (item_of<Ahead>(turn) < count) {
            sum += solve_one(&waves, (uint32_t)item_of<Ahead>(turn), complex_scaled(c[turn], scale),
                             box, totals);
        }
    }
    add_over_block(sum, totals);
}

template <int Ahead>
void gather(Device *device, int64_t count, const uint32_t *place, double scale, const Complex *box,
            Complex *list)
{
    gpu::launch(device, "gather", gather_waves<Ahead>, divide_up(count, Ahead * threads), threads,
                count, place, scale, box, list);
}

template <int Ahead>
void scatter(Device *device, const WaveBox *waves, const uint32_t *slot, const Complex *list,
             const OutputBoxes *boxes, Totals *totals)
{
    const int64_t count = box_waves(waves);
    gpu::launch(device, "scatter", scatter_waves<Ahead>, divide_up(count, Ahead * threads), threads,
                *waves, count, slot, list, *boxes, totals);
}

template <int Ahead>
void solve(Device *device, const WaveBox *waves, double scale, Complex *box, Totals *totals)
{
    const int64_t count = box_waves(waves);
    gpu::launch(device, "solve", solve_waves<Ahead>, divide_up(count, Ahead * threads), threads,
                *waves, count, scale, box, totals);
}

} // namespace

HOST_TABLE(FftKernels,
           fft_gpu_plain) = {.gather = gather<1>, .scatter = scatter<1>, .solve = solve<1>};
HOST_TABLE(FftKernels,
           fft_gpu_tuned) = {.gather = gather<4>, .scatter = scatter<2>, .solve = solve<4>};
