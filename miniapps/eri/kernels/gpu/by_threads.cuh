/* The tuned kernel for small classes: Rys quadrature with a thread for each quartet, and its
 * integrals in registers. It is a template over the four angular momenta, so every loop unrolls.
 * All threads of a warp have the same bra, so its primitives are read once for all.
 *
 * Where the integrals are too many, shell number `Cut` is taken one function at a time. The
 * compiler then drops what that slice does not need of the tables. The L1 cache and latency
 * bound it, since each thread reads its own ket and density elements. */
#pragma once

#include "eri/kernels/gpu/queue.cuh"
#include "eri/kernels/gpu/stage.cuh"

#include <algorithm>

constexpr int uncut = -1;

/* Quarters that go unused are not loaded. */
template <class Record> __device__ Record interleaved_at(const Quarter *first)
{
    static_assert(sizeof(Record) == QUARTERS * sizeof(Quarter));
    union {
        Record record;
        Quarter quarters[QUARTERS];
    };

#pragma unroll
    for (int k = 0; k < QUARTERS; k++) {
        quarters[k] = first[k * INTERLEAVED];
    }
    return record;
}

template <class Shape, int Cut> struct ThreadQuartet {
    static __host__ __device__ constexpr int whole_size(int shell)
    {
        constexpr int sizes[] = {Shape::na, Shape::nb, Shape::nc, Shape::nd};
        return shell == uncut ? 1 : sizes[shell];
    }

    static __host__ __device__ constexpr int size(int shell)
    {
        return shell == Cut ? 1 : whole_size(shell);
    }

    static constexpr int na = size(0), nb = size(1), nc = size(2), nd = size(3);
    static constexpr int slices = whole_size(Cut);
    static constexpr int integrals = na * nb * nc * nd;
    using Runs = Stage<(na + nb) * nc>;

    const ClassBuild &build;
    const ShellPair &bra, &ket;
    int slice;
    double value[integrals] = {}; /* [d][c][b][a] */

    template <int Slice>
    __device__ void add_root(const Primitive &p, const Primitive &q,
                             const QuartetGeometry &geometry, Root root)
    {
        double tables[3 * Shape::table];

        tabulate_root(Shape::momenta(), &bra, &ket, &p, &q, &geometry, root, tables, Shape::table);
#pragma unroll
        for (int n = 0; n < integrals; n++) {
            const auto along = [&](int axis) {
                const int index = table_index(Shape::momenta(), Cut == 0 ? Slice : n % na,
                                              Cut == 1 ? Slice : n / na % nb,
                                              Cut == 2 ? Slice : n / (na * nb) % nc,
                                              Cut == 3 ? Slice : n / (na * nb * nc), axis);
                return tables[axis * Shape::table + index];
            };
            value[n] += along(0) * along(1) * along(2);
        }
    }

    template <int Slice> __device__ void add_primitives(const Primitive &p, const Primitive &q)
    {
        constexpr int roots = Shape::roots;
        const QuartetGeometry geometry = meet(&p, &q, roots);

        if constexpr (roots <= FEW_ROOTS) {
            Root found[FEW_ROOTS] = {build.roots.far[roots][0], build.roots.far[roots][1]};
            if (!geometry.far) {
                few_near_roots(&build.roots, roots, geometry.x, found);
            }
#pragma unroll
            for (int root = 0; root < roots; root++) {
                add_root<Slice>(p, q, geometry, scaled_root(found[root], &geometry));
            }
        } else {
#pragma unroll 1
            for (int root = 0; root < roots; root++) {
                add_root<Slice>(p, q, geometry, root_at(&build.roots, &geometry, roots, root));
            }
        }
    }

    /* Returns the quartets of primitives that it has taken. */
    template <int Slice = 0> __device__ int integrate(double least, double scale)
    {
        const Quarter *primitives = build.ket.interleaved + quarter_at(ket.primitive, 0);
        int taken = 0;

        if constexpr (Slice + 1 < slices) {
            if (slice > Slice) {
                return integrate<Slice + 1>(least, scale);
            }
        }
#pragma unroll 1
        for (int j = 0; j < ket.primitives; j++) {
            Primitive q = interleaved_at<Primitive>(primitives + j * QUARTERS * INTERLEAVED);
            int i = 0;
            q.weight *= scale;
#pragma unroll 1
            for (; i < bra.primitives; i++) {
                const Primitive p = build.primitives[bra.primitive + i];
                if (p.bound * q.bound < least) {
                    break;
                }
                add_primitives<Slice>(p, q);
            }
            if (i == 0) {
                break;
            }
            taken += i;
        }
        return Slice == 0 ? taken : 0;
    }

    __device__ int first(int shell) const
    {
        return (shell < 2 ? bra.function[shell] : ket.function[shell - 2]) +
               (shell == Cut ? slice : 0);
    }

    /* The block of shells (I, J) gets the integrals times the density of shells (K, L). */
    template <int I, int J, int K, int L>
    __device__ void contract(double (&sum)[size(I) * size(J)]) const
    {
        const Matrices &m = build.matrices;

#pragma unroll
        for (int inner = 0; inner < size(K) * size(L); inner++) {
            const double density = __ldg(
                m.density + element_at(&m, first(K) + inner / size(L), first(L)) + inner % size(L));
#pragma unroll
            for (int outer = 0; outer < size(I) * size(J); outer++) {
                int at[4];
                at[I] = outer / size(J), at[J] = outer % size(J), at[K] = inner / size(L),
                at[L] = inner % size(L);
                const double term =
                    value[((at[3] * nc + at[2]) * nb + at[1]) * na + at[0]] * density;
                sum[outer] = inner == 0 ? term : sum[outer] + term;
            }
        }
    }

    /* Neighbouring threads mostly differ only in their last shell, so that goes along a row. */
    template <int I, int J, int K, int L>
    __device__ void add_to(double *matrix, double factor) const
    {
        double sum[size(I) * size(J)];

        contract<I, J, K, L>(sum);
#pragma unroll
        for (int k = 0; k < size(I) * size(J); k++) {
            const int row = element_at(&build.matrices, first(I) + k / size(J), first(J));
            gpu::atomic_add(matrix + row + k % size(J), factor * sum[k]);
        }
    }

    /* The terms of K for shell c with shell J of the bra, as [c][a, then b]. */
    template <int J> __device__ void lay_out(Runs &stage) const
    {
        double sum[nc * size(J)];

        contract<2, J, 1 - J, 3>(sum);
#pragma unroll
        for (int k = 0; k < nc * size(J); k++) {
            stage.terms[own_lane()][k / size(J) * (na + nb) + J * na + k % size(J)] = sum[k];
        }
    }

    /* All lanes of the warp must call this. */
    __device__ void digest(Runs &stage, int runs) const
    {
        const Matrices &m = build.matrices;
        double coulomb[na * nb];

        lay_out<0>(stage);
        lay_out<1>(stage);
        contract<1, 0, 2, 3>(coulomb);
        add_to<0, 3, 1, 2>(m.exchange, 1);
        add_to<1, 3, 0, 2>(m.exchange, 1);
        add_to<2, 3, 1, 0>(m.coulomb, 2);
        add_bra_coulomb<na, nb>(build, first(0), first(1), [&](int n) { return coulomb[n]; });
        stage.add_runs(m.exchange, runs, element_at(&m, first(2), 0), [&](unsigned k) {
            const int column = k % (na + nb);
            return element_at(&m, k / (na + nb),
                              column < na ? first(0) + column : first(1) + column - na);
        });
    }
};

/* These kernels wait on latencies, so more warps are worth a few spilled registers. */
constexpr int warps_for(int integrals)
{
    const int few = integrals == 1 ? 32 : integrals <= 3 ? 24 : 20;
    return integrals <= 6 ? few : integrals <= 27 ? 16 : integrals <= 36 ? 12 : 8;
}

template <class Shape>
constexpr int warps_wanted = std::min(warps_for(Shape::integrals), +gpu::max_blocks);

template <class Shape, int Cut>
__global__ __launch_bounds__(gpu::warp_size, warps_wanted<Shape>) void quartets_by_threads(
    GPU_PARAMETER ClassBuild build, int pieces)
{
    using Quartet = ThreadQuartet<Shape, Cut>;
    GPU_SHARED(Queue, queue);
    GPU_SHARED(typename Quartet::Runs, stage);
    Task task = Task::number(build, blockIdx.x, Queue::chunk, pieces);
    const ShellPair bra = build.bra.pair[task.bra];
    int tail = 0, taken = 0;

    for (int head = 0; head < (tail = queue.refill(build, task, head, tail));
         head += gpu::warp_size) {
        const Survivor survivor = queue.take(head, tail);
        const float least = head + own_lane() < tail ? survivor.least(build) : INFINITY;
        const ShellPair ket =
            interleaved_at<ShellPair>(build.ket.interleaved + quarter_at(survivor.ket, 0));
        const int runs = stage.find_runs(ket.function[0]);
#pragma unroll 1
        for (int slice = 0; slice < Quartet::slices; slice++) {
            Quartet quartet = {build, bra, ket, slice};
            taken +=
                quartet.integrate(least, same_lists(&build) && survivor.ket == task.bra ? 0.5 : 1);
            quartet.digest(stage, runs);
        }
    }
    report_work(build, tail, taken);
}

template <class Shape, int Cut> void launch_threads(Device *device, const ClassBuild &build)
{
    const int pieces = Task::pieces(device, build);

    gpu::launch(device, "quartets", (quartets_by_threads<Shape, Cut>),
                Task::count(build, Queue::chunk, pieces), gpu::warp_size, build, pieces);
}
