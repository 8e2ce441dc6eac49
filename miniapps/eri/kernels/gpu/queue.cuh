/* A warp's kets that have survived the screening wait here, until there is one for each lane. */
#pragma once

#include "eri/kernels/gpu/tasks.cuh"

struct Queue {
    static constexpr int chunk = 1024; /* kets in a task: more would leave a long tail */
    static constexpr int at_once = 2;  /* for each lane, so that their loads overlap */
    static constexpr int room = 128;
    Survivor ring[room];

    /* Returns the new tail. */
    __device__ int refill(const ClassBuild &build, Task &task, int head, int tail)
    {
        for (; tail - head < gpu::warp_size && task.first < task.end;
             task.first += at_once * gpu::warp_size) {
            Survivor found[at_once];
#pragma unroll
            for (int k = 0; k < at_once; k++) {
                found[k] = task.screen(build, task.first + k * gpu::warp_size + own_lane());
            }
#pragma unroll
            for (int k = 0; k < at_once; k++) {
                const unsigned votes = gpu::ballot(found[k].ket >= 0);
                if (found[k].ket >= 0) {
                    ring[(unsigned)(tail + votes_before(votes)) % room] = found[k];
                }
                tail += __popc(votes);
            }
        }
        gpu::sync_warp();
        return tail;
    }

    /* A lane that is left over repeats the last. */
    __device__ Survivor take(int head, int tail) const
    {
        return ring[(unsigned)min(head + own_lane(), tail - 1) % room];
    }
};
