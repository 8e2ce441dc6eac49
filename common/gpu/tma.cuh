/* Hopper's Tensor Memory Accelerator (TMA), which copies from global to shared memory in the
 * background, and the mbarriers on which its copies complete. */
#pragma once

#include "gpu/portability.cuh"

namespace gpu {

/* In portable code, or that for an older architecture, the calls below do nothing. Launch a kernel
 * that uses them only if architecture_of() gives at least this. */
constexpr int tma_architecture = 90;

#if GPU_PTX_ARCHITECTURE >= 900
#define GPU_TMA_ASM(...) asm volatile(__VA_ARGS__)
#else
#define GPU_TMA_ASM(...)
#endif

/* Before CUDA 12.8 a copy could only name the cluster's shared memory, of which the block's is a
 * part. On cards without clusters, such as architecture 120, that form is a slow system call. */
#if CUDART_VERSION >= 12080
#define GPU_TMA_SPACE "shared::cta"
#else
#define GPU_TMA_SPACE "shared::cluster"
#endif

__device__ inline unsigned shared_address([[maybe_unused]] const void *shared)
{
#if GPU_IS_NVIDIA
    return (unsigned)__cvta_generic_to_shared(shared);
#else
    return 0;
#endif
}

/* An mbarrier, in shared memory. A phase ends when all of its arrivals and all of its expected
 * bytes have come. */
struct MBarrier {
    uint64_t state;

    __device__ unsigned address() const
    {
        return shared_address(this);
    }

    /* Follow it with __syncthreads(). */
    __device__ void init([[maybe_unused]] int arrivals)
    {
        GPU_TMA_ASM("mbarrier.init.shared::cta.b64 [%0], %1;\nfence.proxy.async.shared::cta;" ::"r"(
                        address()),
                    "r"(arrivals)
                    : "memory");
    }

    __device__ void arrive()
    {
        GPU_TMA_ASM("mbarrier.arrive.shared::cta.b64 _, [%0];" ::"r"(address()) : "memory");
    }

    __device__ void expect_bytes([[maybe_unused]] unsigned bytes)
    {
        GPU_TMA_ASM("mbarrier.expect_tx.relaxed.cta.shared::cta.b64 [%0], %1;" ::"r"(address()),
                    "r"(bytes)
                    : "memory");
    }

    /* The phase will also wait for this thread's copy_async() calls so far. */
    __device__ void expect_async_copies()
    {
        GPU_TMA_ASM("cp.async.mbarrier.arrive.shared::cta.b64 [%0];" ::"r"(address()) : "memory");
    }

    /* Waits for the end of the latest phase of this parity. Phase -1 counts as complete. */
    __device__ void wait([[maybe_unused]] unsigned parity)
    {
        GPU_TMA_ASM(
            "{\n.reg .pred done;\nagain: mbarrier.try_wait.parity.shared::cta.b64 done, [%0], %1;\n"
            "@!done bra again;\n}" ::"r"(address()),
            "r"(parity)
            : "memory");
    }

    /* A one-dimensional TMA copy. Both addresses and the length are multiples of 16 bytes. */
    __device__ void tma_load([[maybe_unused]] void *shared, [[maybe_unused]] const void *global,
                             [[maybe_unused]] unsigned bytes)
    {
        GPU_TMA_ASM("cp.async.bulk." GPU_TMA_SPACE ".global.mbarrier::complete_tx::bytes [%0], "
                    "[%1], %2, [%3];" ::"r"(shared_address(shared)),
                    "l"(global), "r"(bytes), "r"(address())
                    : "memory");
    }
};

#undef GPU_TMA_ASM
#undef GPU_TMA_SPACE

} // namespace gpu
