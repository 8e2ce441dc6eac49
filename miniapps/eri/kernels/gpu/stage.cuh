/* Kets come sorted by their first shell, so a run of threads has terms for the same elements of K.
 * Atomic additions to one address would queue up. So a warp lays its terms out in shared memory,
 * sums each run there, and adds the sums with neighbouring lanes on neighbouring elements. */
#pragma once

#include "eri/kernels/gpu/tasks.cuh"

template <int Size> struct Stage {
    double terms[gpu::warp_size][Size | 1]; /* odd, against bank conflicts */
    uint8_t run_start[gpu::warp_size + 1];

    /* Lanes in a row with the same key form a run. Returns how many there are. */
    __device__ int find_runs(int key)
    {
        const bool starts = gpu::shuffle_from(key, own_lane() - 1) != key || own_lane() == 0;
        const unsigned votes = gpu::ballot(starts);

        if (starts) {
            run_start[votes_before(votes)] = own_lane();
        }
        if (own_lane() == 0) {
            run_start[__popc(votes)] = gpu::warp_size;
        }
        return __popc(votes);
    }

    /* A lane's term k belongs `offset(k)` past its `start` in the matrix. */
    template <class Offset>
    __device__ void add_runs(double *matrix, int runs, int start, Offset offset) const
    {
        const int items = runs * Size;

        gpu::sync_warp();
#pragma unroll 1
        for (int done = 0; done < items; done += gpu::warp_size) {
            const int item = done + own_lane();
            const int run = (unsigned)min(item, items - 1) / Size;
            const int k = (unsigned)item % Size;
            const int first = run_start[run];
            const int end = run_start[run + 1];
            const int place = gpu::shuffle_from(start, first) + offset(k);
            double sum = 0;
#pragma unroll 1
            for (int lane = first; lane < end; lane += 4) {
                const auto term = [&](int more) {
                    return lane + more < end ? terms[lane + more][k] : 0;
                };
                sum += (terms[lane][k] + term(1)) + (term(2) + term(3));
            }
            if (item < items) {
                gpu::atomic_add(matrix + place, sum);
            }
        }
        gpu::sync_warp();
    }
};
