/* The large classes: a group of threads for each quartet, one for each pair of the ket's functions.
 * A thread holds its integrals with all the bra's functions.
 *
 * For each quartet of primitives, the block's threads first share out the roots and axes, and put
 * those tables in shared memory. Then each thread multiplies out its own integrals. Reading costs
 * more than arithmetic, so the tables have all the bra's powers on its first centre, and each
 * thread moves them. */
#pragma once

#include "eri/kernels/gpu/tasks.cuh"

#include <algorithm>

constexpr int threads = 128;

template <class Shape> struct Groups {
    static constexpr int na = Shape::na, nb = Shape::nb, nc = Shape::nc, nd = Shape::nd;
    static constexpr int tables_a_quartet = 3 * Shape::roots;
    static constexpr int moments = Shape::la + Shape::lb + 1;
    static constexpr int bra_table = (Shape::la + 1) * (Shape::lb + 1);
    static constexpr int blocks_wanted = Shape::bras <= 36                       ? 4
                                         : Shape::bras <= 60 && Shape::kets < 60 ? 3
                                                                                 : 2;

    /* Shared memory, within 48 KB, holds the tables and then the terms of K. Pitches are odd,
     * against bank conflicts. */
    static constexpr int max_words = 5400;
    static constexpr int pitch = (moments * (Shape::lc + 1) * (Shape::ld + 1)) | 1;
    static constexpr int partial_pitch = threads + 1;
    static constexpr int quartets =
        std::min(threads / Shape::kets, max_words / (tables_a_quartet * pitch));
    static constexpr int words =
        std::max(quartets * tables_a_quartet * pitch, 2 * (na + nb) * partial_pitch);
    static constexpr int chunk = quartets <= 4 ? threads : 4 * threads;

    const ClassBuild &build;
    const ShellPair &bra;
    const Survivor *round; /* the quartets in hand */
    int count;
    double *shared;
    int (*functions)[2]; /* the first of each quartet's ket shells */
    const int quartet = threadIdx.x / Shape::kets;
    const int c = threadIdx.x % Shape::kets % nc;
    const int d = threadIdx.x % Shape::kets / nc;
    double value[Shape::bras] = {};

    __device__ const ShellPair &ket_of(int k) const
    {
        return build.ket.pair[round[k].ket];
    }

    __device__ void tabulate(int i, int j) const
    {
        for (int item = threadIdx.x; item < count * tables_a_quartet; item += threads) {
            const int k = item / tables_a_quartet;
            const int axis = item % 3;
            const ShellPair *ket = &ket_of(k);
            if (j < ket->primitives) {
                const Primitive *p = &build.primitives[bra.primitive + i];
                const Primitive *q = &build.primitives[ket->primitive + j];
                const QuartetGeometry geometry = meet(p, q, Shape::roots);
                Root root =
                    root_at(&build.roots, &geometry, Shape::roots, item % tables_a_quartet / 3);
                root.weight *= ket == &bra ? 0.5 : 1;
                const AxisTerms terms =
                    terms_along(axis, &bra, ket, p, q, p->centre[axis] - q->centre[axis], root);
                tabulate_axis({moments - 1, 0, Shape::lc, Shape::ld}, &terms, 0, ket->span[axis],
                              shared + item * pitch);
            }
        }
    }

    __device__ void multiply_out()
    {
        const Momenta as_ket = {.c = Shape::la, .d = Shape::lb};
        const double *tables[3];

#pragma unroll
        for (int axis = 0; axis < 3; axis++) {
            tables[axis] = shared + (quartet * tables_a_quartet + axis) * pitch +
                           table_index({0, 0, Shape::lc, Shape::ld}, 0, 0, c, d, axis) * moments;
        }
#pragma unroll 1
        for (int root = 0; root < Shape::roots; root++) {
            double own[3][bra_table];
#pragma unroll
            for (int axis = 0; axis < 3; axis++) {
                share_ket_powers(as_ket, tables[axis] + root * 3 * pitch, bra.span[axis],
                                 own[axis]);
            }
#pragma unroll
            for (int n = 0; n < Shape::bras; n++) {
                const auto along = [&](int axis) {
                    return own[axis][table_index(as_ket, 0, 0, n % na, n / na, axis)];
                };
                value[n] += along(0) * along(1) * along(2);
            }
        }
    }

    /* Primitives fall in size, so the first that no quartet wants ends its loop. */
    __device__ int integrate()
    {
        const int own = min(quartet, count - 1);
        const Primitive *p = build.primitives + bra.primitive;
        const Primitive *q = build.primitives + ket_of(own).primitive;
        const int ket_primitives = quartet < count ? ket_of(own).primitives : 0;
        const double least = round[own].least(build);
        const auto is_wanted = [&](int i, int j) {
            return j < ket_primitives && p[i].bound * q[j].bound >= least;
        };
        int taken = 0;

        for (int j = 0; __syncthreads_or(is_wanted(0, j)) != 0; j++) {
            for (int i = 0;
                 i < bra.primitives && (i == 0 || __syncthreads_or(is_wanted(i, j)) != 0); i++) {
                tabulate(i, j);
                __syncthreads();
                if (is_wanted(i, j)) {
                    multiply_out();
                    taken += c == 0 && d == 0;
                }
            }
        }
        return taken;
    }

    __device__ const double *density(int row, int column) const
    {
        return build.matrices.density + element_at(&build.matrices, row, column);
    }

    /* This thread's terms of K for the bra's functions with `other`'s opposite: [a, then b]. */
    __device__ void share_exchange(int side, int other) const
    {
        double *partial = shared + side * (na + nb) * partial_pitch + threadIdx.x;
        double with_a[na] = {};
        double of_a[na];

#pragma unroll
        for (int a = 0; a < na; a++) {
            of_a[a] = __ldg(density(bra.function[0] + a, other));
        }
#pragma unroll
        for (int b = 0; b < nb; b++) {
            const double of_b = __ldg(density(bra.function[1] + b, other));
            double with_b = 0;
#pragma unroll
            for (int a = 0; a < na; a++) {
                with_a[a] += value[b * na + a] * of_b;
                with_b += value[b * na + a] * of_a[a];
            }
            partial[(na + b) * partial_pitch] = with_b;
        }
#pragma unroll
        for (int a = 0; a < na; a++) {
            partial[a * partial_pitch] = with_a[a];
        }
    }

    /* An element of K with c sums over a group's d, and one with d over its c. The first of a run
     * of quartets with the same shell there sums for them all. */
    template <int Side> __device__ void add_exchange() const
    {
        constexpr int rows = Side == 0 ? nc : nd;
        constexpr int outputs = rows * (na + nb);

        for (int item = threadIdx.x; item < count * outputs; item += threads) {
            const int first = (unsigned)item / outputs;
            const int column = (unsigned)item % (na + nb);
            const int row = (unsigned)item % outputs / (na + nb);
            const int start = functions[first][Side];
            const double *partial =
                shared + (Side * (na + nb) + column) * partial_pitch + (Side == 0 ? row : row * nc);
            constexpr bool in_runs = Side == 0;
            if (in_runs && first > 0 && functions[first - 1][Side] == start) {
                continue;
            }
            double sum = 0;
            int k = first;
            do {
#pragma unroll
                for (int term = 0; term < Shape::kets / rows; term++) {
                    sum += partial[k * Shape::kets + (Side == 0 ? term * nc : term)];
                }
            } while (in_runs && ++k < count && functions[k][Side] == start);
            const int own = column < na ? bra.function[0] + column : bra.function[1] + column - na;
            gpu::atomic_add(build.matrices.exchange + element_at(&build.matrices, start + row, own),
                            sum);
        }
    }

    __device__ void digest() const
    {
        double ket_density = 0;

        if (quartet < count) {
            const int row = ket_of(quartet).function[0] + c;
            const int column = ket_of(quartet).function[1] + d;
            double coulomb = 0;
            if (c == 0 && d == 0) {
                functions[quartet][0] = row;
                functions[quartet][1] = column;
            }
#pragma unroll
            for (int n = 0; n < Shape::bras; n++) {
                coulomb +=
                    value[n] * __ldg(density(bra.function[1] + n / na, bra.function[0]) + n % na);
            }
            gpu::atomic_add(build.matrices.coulomb + element_at(&build.matrices, column, row),
                            2 * coulomb);
            share_exchange(0, column);
            share_exchange(1, row);
            ket_density = __ldg(density(column, row));
        }
        add_bra_coulomb<na, nb>(build, bra.function[0], bra.function[1],
                                [&](int n) { return value[n] * ket_density; });
        __syncthreads();
        add_exchange<0>();
        add_exchange<1>();
    }
};

/* For the whole thread block. Returns how many there are; they keep their order within a warp. */
__device__ inline int list_survivors(const ClassBuild &build, Task task, Survivor *list)
{
    GPU_SHARED(int, count);

    if (threadIdx.x == 0) {
        count = 0;
    }
    __syncthreads();
    for (int ket = task.first + threadIdx.x; ket - own_lane() < task.end; ket += threads) {
        const Survivor found = task.screen(build, ket);
        const unsigned votes = gpu::ballot(found.ket >= 0);
        const int start =
            gpu::shuffle_from(own_lane() == 0 ? gpu::atomic_add(&count, __popc(votes)) : 0, 0);
        if (found.ket >= 0) {
            list[start + votes_before(votes)] = found;
        }
    }
    __syncthreads();
    return count;
}

template <class Shape>
__global__ __launch_bounds__(threads, Groups<Shape>::blocks_wanted) void quartets_by_groups(
    GPU_PARAMETER ClassBuild build, int pieces)
{
    using Round = Groups<Shape>;
    GPU_SHARED(Survivor[Round::chunk], list);
    GPU_SHARED(int[Round::quartets][2], functions);
    GPU_SHARED(double[Round::words], shared);
    const Task task = Task::number(build, blockIdx.x, Round::chunk, pieces);
    const int count = list_survivors(build, task, list);
    const ShellPair &bra = build.bra.pair[task.bra];
    int taken = 0;

    for (int first = 0; first < count; first += Round::quartets) {
        const int in_hand = min(count - first, +Round::quartets);
        Round round = {build, bra, list + first, in_hand, shared, functions};
        taken += round.integrate();
        round.digest();
    }
    report_work(build, threadIdx.x == 0 ? count : 0, taken);
}

template <class Shape> void launch_groups(Device *device, const ClassBuild &build)
{
    const int pieces = Task::pieces(device, build);

    gpu::launch(device, "quartets", quartets_by_groups<Shape>,
                Task::count(build, Groups<Shape>::chunk, pieces), threads, build, pieces);
}
