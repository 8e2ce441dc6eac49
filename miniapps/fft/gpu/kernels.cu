/* `plain` has a thread for each wave. In `tuned` a thread fetches several before it works on any.
 */
#include "gpu/portability.cuh"
#include "kernels.h"

namespace {

constexpr int threads = 256;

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

__global__ void gather_each(Listing listing, double scale, const Complex *box, Complex *list)
{
    if (gpu::thread_in_grid() < listing.count) {
        gather_one(listing, gpu::thread_in_grid(), scale, box, list);
    }
}

__global__ void scatter_each(GPU_PARAMETER WaveBox waves, Listing listing, Quantity quantity,
                             const Complex *list, Complex *box, Totals *totals)
{
    const int64_t k = gpu::thread_in_grid();
    const double term =
        k < listing.count ? scatter_one(&waves, listing, k, quantity, list, box, totals) : 0;

    if (totals != nullptr) {
        add_over_block(term, totals);
    }
}

__global__ void solve_each(GPU_PARAMETER WaveBox waves, double scale, Complex *box, Totals *totals)
{
    const int64_t place = gpu::thread_in_grid();

    add_over_block(
        place < box_waves(&waves) ? solve_one(&waves, (uint32_t)place, scale, box, totals) : 0,
        totals);
}

__global__ void deal_each(GPU_PARAMETER Dealing dealing, int64_t items, bool packing,
                          Complex *array, Complex *parcels)
{
    if (gpu::thread_in_grid() < items) {
        const uint32_t item = (uint32_t)gpu::thread_in_grid();
        const uint32_t row = item / dealing.count[2];
        deal_one(&dealing, row / dealing.count[1], row % dealing.count[1], item % dealing.count[2],
                 packing, array, parcels);
    }
}

constexpr int waves_a_thread = 4;

__device__ int64_t item_of(int turn)
{
    return ((int64_t)blockIdx.x * waves_a_thread + turn) * threads + threadIdx.x;
}

int64_t blocks_for(int64_t items)
{
    return divide_up(items, threads * waves_a_thread);
}

/* Both this and its reverse go in the order of the list. Neighbours in the box lie on nearby
 * shells of |G|, so the L2 cache still holds a line when the rest of it is wanted. */
__global__ void gather_ahead(Listing listing, double scale, const Complex *box, Complex *list)
{
    Complex c[waves_a_thread];

    UNROLL
    for (int turn = 0; turn < waves_a_thread; turn++) {
        c[turn] = box[listing.place[smaller(item_of(turn), listing.count - 1)]];
    }
    UNROLL
    for (int turn = 0; turn < waves_a_thread; turn++) {
        if (item_of(turn) < listing.count) {
            list[item_of(turn)] = complex_scaled(c[turn], scale);
        }
    }
}

__global__ void scatter_ahead(GPU_PARAMETER WaveBox waves, Listing listing, Quantity quantity,
                              const Complex *list, Complex *box, Totals *totals)
{
    Complex c[waves_a_thread];
    uint32_t place[waves_a_thread];
    double sum = 0;

    UNROLL
    for (int turn = 0; turn < waves_a_thread; turn++) {
        const int64_t k = smaller(item_of(turn), listing.count - 1);
        place[turn] = listing.place[k];
        c[turn] = list[listing.slot == nullptr ? k : listing.slot[k]];
    }
    UNROLL
    for (int turn = 0; turn < waves_a_thread; turn++) {
        if (item_of(turn) < listing.count) {
            note_mean(&waves, place[turn], c[turn], totals);
            box[place[turn]] = wave_multiply(&waves, place[turn], quantity, c[turn], &sum);
        }
    }
    if (totals != nullptr) {
        add_over_block(sum, totals);
    }
}

__global__ void solve_ahead(GPU_PARAMETER WaveBox waves, int64_t count, double scale, Complex *box,
                            Totals *totals)
{
    Complex c[waves_a_thread] = {};
    double sum = 0;

    UNROLL
    for (int turn = 0; turn < waves_a_thread; turn++) {
        if (item_of(turn) < count) {
            c[turn] = box[item_of(turn)];
        }
    }
    UNROLL
    for (int turn = 0; turn < waves_a_thread; turn++) {
        if (item_of(turn) < count) {
            const uint32_t place = (uint32_t)item_of(turn);
            const Complex scaled = complex_scaled(c[turn], scale);
            note_mean(&waves, place, scaled, totals);
            box[place] = wave_multiply(&waves, place, POTENTIAL, scaled, &sum);
        }
    }
    add_over_block(sum, totals);
}

void gather_plain(Device *device, Listing listing, double scale, const Complex *box, Complex *list)
{
    gpu::launch_each(device, "gather", gather_each, listing.count, listing, scale, box, list);
}

void gather_tuned(Device *device, Listing listing, double scale, const Complex *box, Complex *list)
{
    if (listing.slot != nullptr) {
        gather_plain(device, listing, scale, box, list);
    } else {
        gpu::launch(device, "gather", gather_ahead, blocks_for(listing.count), threads, listing,
                    scale, box, list);
    }
}

void scatter_plain(Device *device, const WaveBox *waves, Listing listing, Quantity quantity,
                   const Complex *list, Complex *box, Totals *totals)
{
    gpu::launch(device, "scatter", scatter_each, divide_up(listing.count, threads), threads, *waves,
                listing, quantity, list, box, totals);
}

void scatter_tuned(Device *device, const WaveBox *waves, Listing listing, Quantity quantity,
                   const Complex *list, Complex *box, Totals *totals)
{
    gpu::launch(device, "scatter", scatter_ahead, blocks_for(listing.count), threads, *waves,
                listing, quantity, list, box, totals);
}

void solve_plain(Device *device, const WaveBox *waves, double scale, Complex *box, Totals *totals)
{
    gpu::launch(device, "solve", solve_each, divide_up(box_waves(waves), threads), threads, *waves,
                scale, box, totals);
}

void solve_tuned(Device *device, const WaveBox *waves, double scale, Complex *box, Totals *totals)
{
    const int64_t count = box_waves(waves);
    gpu::launch(device, "solve", solve_ahead, blocks_for(count), threads, *waves, count, scale, box,
                totals);
}

void deal(Device *device, const Dealing *dealing, bool packing, Complex *array, Complex *parcels)
{
    const int64_t items = (int64_t)dealing->count[0] * dealing->count[1] * dealing->count[2];
    gpu::launch_each(device, "deal", deal_each, items, *dealing, items, packing, array, parcels);
}

} // namespace

const FftKernels fft_gpu_plain = {gather_plain, scatter_plain, solve_plain, deal};
const FftKernels fft_gpu_tuned = {gather_tuned, scatter_tuned, solve_tuned, deal};
