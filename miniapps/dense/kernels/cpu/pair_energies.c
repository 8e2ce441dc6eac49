/* MP2's pair energies on the CPU. Each term needs an integral and its transpose, so the tuned
 * variant takes eight columns at a time, and the transposed reads then share their cache lines. */
#include "dense/kernels/kernels.h"

/* Columns are taken `width` at a time, so that the transposed elements share their cache lines. */
SHARED_INLINE void sum_by_bands(const PairBlock *block, int width)
{
    const int virtuals = block->virtuals;

    for (int index = 0; index < block->count[0] * block->count[1]; index++) {
        const Pair pair = pair_of(block, index);
        double direct = 0, exchange = 0, projection = 0;
#pragma omp parallel for reduction(+ : direct, exchange, projection) if (virtuals > 100)
        for (int first = 0; first < virtuals; first += width) {
            PairSums band = {0};
            for (int a = 0; a < virtuals; a++) {
                for (int b = first; b < smaller(first + width, virtuals); b++) {
                    add_terms(block, &pair, a, b, pair.v[a + b * pair.stride],
                              pair.v[b + a * pair.stride], &band);
                }
            }
            direct += band.direct;
            exchange += band.exchange;
            projection += band.projection;
        }
        *pair.sums = (PairSums){.direct = pair.sums->direct + direct,
                                .exchange = pair.sums->exchange + exchange,
                                .projection = pair.sums->projection + projection};
    }
}

static void sum_plain(Device *device, const PairBlock *block)
{
    (void)device;
    sum_by_bands(block, 1);
}

static void sum_tuned(Device *device, const PairBlock *block)
{
    (void)device;
    sum_by_bands(block, 8);
}

const EnergyKernels energy_cpu_plain = {.sum_pairs = sum_plain};
const EnergyKernels energy_cpu_tuned = {.sum_pairs = sum_tuned};
