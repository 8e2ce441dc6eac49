/* Copies from global to shared memory that pass through no register (cp.async). A thread gathers
 * them in groups, and waits until all but its latest `InFlight` groups have arrived. The portable
 * form goes through registers, and so is done at once. portability.cuh includes this file. */
#pragma once

#if GPU_USES_PTX
#include <cuda_pipeline.h>
#endif

namespace gpu {

template <class T> __device__ inline void copy_async(T *shared, const T *global)
{
#if GPU_USES_PTX
    __pipeline_memcpy_async(shared, global, sizeof(T));
#else
    *shared = *global;
#endif
}

__device__ inline void commit_copy_group()
{
#if GPU_USES_PTX
    __pipeline_commit();
#endif
}

template <int InFlight> __device__ inline void wait_for_copy_groups()
{
#if GPU_USES_PTX
    __pipeline_wait_prior(InFlight);
#endif
}

} // namespace gpu
