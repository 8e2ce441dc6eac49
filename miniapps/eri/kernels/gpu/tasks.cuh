/* What the tuned kernels share. A task is one bra with a chunk of the kets. Those are screened
 * first, so that all threads then have work. */
#pragma once

#include "eri/kernels/rys.h"
#include "gpu/portability.cuh"

template <int A, int B, int C, int D> struct Class {
    static constexpr int la = A, lb = B, lc = C, ld = D;
    static constexpr int na = COMPONENTS(A), nb = COMPONENTS(B), nc = COMPONENTS(C),
                         nd = COMPONENTS(D);
    static constexpr int bras = na * nb, kets = nc * nd, integrals = bras * kets;
    static constexpr int roots = (A + B + C + D) / 2 + 1;
    static constexpr int table = (A + 1) * (B + 1) * (C + 1) * (D + 1);
    using Swapped = Class<C, D, A, B>;

    static __device__ Momenta momenta()
    {
        return {A, B, C, D};
    }
};

__device__ inline int own_lane()
{
    return (int)(threadIdx.x % gpu::warp_size);
}

/* How many lanes before this one have voted yes. */
__device__ inline int votes_before(unsigned votes)
{
    return __popc(votes & ((1U << own_lane()) - 1));
}

struct Survivor {
    int ket;      /* -1 for none */
    float weight; /* from the density */

    /* What the bounds of two primitive pairs must multiply to. */
    __device__ float least(const ClassBuild &build) const
    {
        return __fdividef((float)(PRIMITIVE_SCREEN * build.screen), fmaxf(weight, 1e-30F));
    }
};

struct Task {
    int bra;
    int first, end; /* kets */

    /* The first chunk has the heaviest kets. With few bras, its tasks would leave the card half
     * idle to the end, so it is cut into this many pieces. */
    static int pieces(const Device *device, const ClassBuild &build)
    {
        constexpr int most = 16, tasks_a_processor = 128;
        const int64_t turns = share_length(build.share, build.bra.count);
        int pieces = 1;

        while (pieces < most &&
               2 * pieces * turns <= tasks_a_processor * device_processors(device)) {
            pieces *= 2;
        }
        return pieces;
    }

    static int64_t count(const ClassBuild &build, int chunk, int pieces)
    {
        return share_length(build.share, build.bra.count) *
               (divide_up(build.ket.count, chunk) + pieces - 1);
    }

    /* Tasks that run together have the same kets, which then stay in the caches. */
    static __device__ Task number(const ClassBuild &build, unsigned index, int chunk, int pieces)
    {
        const unsigned turns = share_length(build.share, build.bra.count);
        const int bra = share_bra(build.share, (int)(index % turns));
        const int column = (int)(index / turns);
        const int length = column < pieces ? chunk / pieces : chunk;
        const int first = column < pieces ? column * length : (column - pieces + 1) * chunk;
        const int end = min(first + length, same_lists(&build) ? bra + 1 : build.ket.count);
        return bra < build.bra.count ? Task{.bra = bra, .first = first, .end = end} : Task{};
    }

    __device__ Survivor screen(const ClassBuild &build, int ket) const
    {
        const PairBound own = build.bra.bound[bra];
        const PairBound other = build.ket.bound[min(ket, end - 1)];
        const float weight = density_weight(&build.matrices, own, other);
        const bool wanted = ket < end && !(own.bound * other.bound * weight < build.screen);

        return {wanted ? ket : -1, weight};
    }
};

/* All lanes of a warp call this. The first has the count of quartets. */
__device__ inline void report_work(const ClassBuild &build, int quartets, int primitives)
{
    primitives = gpu::warp_sum(primitives);
    if (own_lane() == 0 && (quartets > 0 || primitives > 0)) {
        gpu::atomic_add(&build.tally->quartets, quartets);
        gpu::atomic_add(&build.tally->primitives, primitives);
    }
}

/* All the threads of a warp have terms for the same block of J: `term(b * Na + a)`. */
template <int Na, int Nb, class Term>
__device__ void add_bra_coulomb(const ClassBuild &build, int a, int b, Term term)
{
    constexpr int size = Na * Nb;
    constexpr int width = size > 18 ? 16 : size > 4 ? 8 : size > 1 ? 4 : 1;

#pragma unroll
    for (int first = 0; first < size; first += width) {
        double terms[width];
#pragma unroll
        for (int k = 0; k < width; k++) {
            terms[k] = first + k < size ? term(first + k) : 0;
        }
        const double sum = gpu::warp_sums(terms);
        const int k = first + own_lane();
        if (own_lane() < width && k < size) {
            gpu::atomic_add(build.matrices.coulomb +
                                element_at(&build.matrices, b + k / Na, a + k % Na),
                            2 * sum);
        }
    }
}
