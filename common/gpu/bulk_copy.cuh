/* Copies to shared memory by the card's copy engine, and the barriers that they complete on. */
#pragma once

#include "gpu/portability.cuh"

namespace gpu {

/* In code for an older architecture, or for AMD, the calls below do nothing. See architecture_of().
 */
constexpr int bulk_copy_architecture = 90;

#if __CUDA_ARCH__ >= 900
#define GPU_BULK_ASM(...) asm volatile(__VA_ARGS__)
#else
#define GPU_BULK_ASM(...)
#endif

/* Before CUDA 12.8 a copy could only name the cluster's shared memory, of which the block's is a
 * part. On cards without clusters, such as architecture 120, that form is a slow system call. */
#if CUDART_VERSION >= 12080
#define GPU_BULK_SPACE "shared::cta"
#else
#define GPU_BULK_SPACE "shared::cluster"
#endif

__device__ inline unsigned shared_address([[maybe_unused]] const void *shared)
{
#if GPU_IS_NVIDIA
    return (unsigned)__cvta_generic_to_shared(shared);
#else
    return 0;
#endif
}

/* In shared memory. A phase ends when all its arrivals, and all the bytes promised, have come. */
struct Barrier {
    uint64_t state;

    __device__ unsigned address() const
    {
        return shared_address(this);
    }

    /* Follow it with __syncthreads(). */
    __device__ void start([[maybe_unused]] int arrivals)
    {
        GPU_BULK_ASM(
            "mbarrier.init.shared::cta.b64 [%0], %1;\nfence.proxy.async.shared::cta;" ::"r"(
                address()),
            "r"(arrivals)
            : "memory");
    }

    __device__ void arrive()
    {
        GPU_BULK_ASM("mbarrier.arrive.shared::cta.b64 _, [%0];" ::"r"(address()) : "memory");
    }

    __device__ void promise([[maybe_unused]] unsigned bytes)
    {
        GPU_BULK_ASM("mbarrier.expect_tx.relaxed.cta.shared::cta.b64 [%0], %1;" ::"r"(address()),
                     "r"(bytes)
                     : "memory");
    }

    /* The phase will also wait for this thread's copy_in_background() calls so far. */
    __device__ void promise_own_copies()
    {
        GPU_BULK_ASM("cp.async.mbarrier.arrive.shared::cta.b64 [%0];" ::"r"(address()) : "memory");
    }

    /* For the end of the latest phase of this parity. At the start, that of phase -1 has passed. */
    __device__ void wait([[maybe_unused]] unsigned parity)
    {
        GPU_BULK_ASM(
            "{\n.reg .pred done;\nagain: mbarrier.try_wait.parity.shared::cta.b64 done, [%0], %1;\n"
            "@!done bra again;\n}" ::"r"(address()),
            "r"(parity)
            : "memory");
    }

    /* Both addresses and the length are multiples of 16 bytes. */
    __device__ void copy([[maybe_unused]] void *shared, [[maybe_unused]] const void *global,
                         [[maybe_unused]] unsigned bytes)
    {
        GPU_BULK_ASM("cp.async.bulk." GPU_BULK_SPACE ".global.mbarrier::complete_tx::bytes [%0], "
                     "[%1], %2, [%3];" ::"r"(shared_address(shared)),
                     "l"(global), "r"(bytes), "r"(address())
                     : "memory");
    }
};

#undef GPU_BULK_ASM
#undef GPU_BULK_SPACE

} // namespace gpu
