/* A thread fetches `Ahead` waves before it works on any: one in `plain`, and more in `tuned`. */
#include "gpu/portability.cuh"
#include "kernels.h"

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
    __shared__ double of_warp[warps];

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

__global__ void add_waves(int64_t count, const uint32_t *slot, double scale, const Complex *box,
                          Complex *list)
{
    if (gpu::thread_in_grid() < count) {
        add_one(slot[gpu::thread_in_grid()], complex_scaled(box[gpu::thread_in_grid()], scale),
                list);
    }
}

/* In the order of the box: scattered writes of half a sector cost far more than scattered reads. */
template <int Ahead>
__global__ void scatter_waves(GPU_PARAMETER WaveBox waves, int64_t count, const uint32_t *slot,
                              const Complex *list, GPU_PARAMETER Fan fan, Totals *totals)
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
            sum += scatter_one(&waves, (uint32_t)item_of<Ahead>(turn), c[turn], &fan, totals);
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

__global__ void deal_waves(GPU_PARAMETER Dealing dealing, int64_t items, bool packing,
                           Complex *array, Complex *parcels)
{
    if (gpu::thread_in_grid() < items) {
        const uint32_t item = (uint32_t)gpu::thread_in_grid();
        const uint32_t row = item / dealing.count[2];
        deal_one(&dealing, row / dealing.count[1], row % dealing.count[1], item % dealing.count[2],
                 packing, array, parcels);
    }
}

template <int Ahead>
void gather(Device *device, int64_t count, const uint32_t *place, double scale, const Complex *box,
            Complex *list)
{
    gpu::launch(device, "gather", gather_waves<Ahead>, divide_up(count, Ahead * threads), threads,
                count, place, scale, box, list);
}

void add(Device *device, int64_t count, const uint32_t *slot, double scale, const Complex *box,
         Complex *list)
{
    gpu::launch_each(device, "add", add_waves, count, count, slot, scale, box, list);
}

template <int Ahead>
void scatter(Device *device, const WaveBox *waves, const uint32_t *slot, const Complex *list,
             const Fan *fan, Totals *totals)
{
    const int64_t count = box_waves(waves);
    gpu::launch(device, "scatter", scatter_waves<Ahead>, divide_up(count, Ahead * threads), threads,
                *waves, count, slot, list, *fan, totals);
}

template <int Ahead>
void solve(Device *device, const WaveBox *waves, double scale, Complex *box, Totals *totals)
{
    const int64_t count = box_waves(waves);
    gpu::launch(device, "solve", solve_waves<Ahead>, divide_up(count, Ahead * threads), threads,
                *waves, count, scale, box, totals);
}

void deal(Device *device, const Dealing *dealing, bool packing, Complex *array, Complex *parcels)
{
    const int64_t items = (int64_t)dealing->count[0] * dealing->count[1] * dealing->count[2];
    gpu::launch_each(device, "deal", deal_waves, items, *dealing, items, packing, array, parcels);
}

} // namespace

HOST_TABLE(FftKernels, fft_gpu_plain) = {gather<1>, add, scatter<1>, solve<1>, deal};
HOST_TABLE(FftKernels, fft_gpu_tuned) = {gather<4>, add, scatter<2>, solve<4>, deal};
