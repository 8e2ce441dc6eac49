/* FP64 products of 8 x 8 tiles by a whole warp: tensor instructions where the card has them, and
 * FMA elsewhere. With g = lane / 4 and t = lane % 4, a lane holds elements (g, 2t) and (g, 2t + 1)
 * of every tile, so these compute C += A B^T. */
#pragma once

#include "gpu/portability.cuh"

namespace gpu {

/* Where architecture_of() gives less, the calls below pass their operands by shuffles. That is
 * correct but slow, so a kernel that is bound by its products needs a form of its own in FMA. */
constexpr int tensor_architecture = 80;

__device__ inline void mma_8x8(double2 &c, double2 a, double2 b)
{
#if GPU_PTX_ARCHITECTURE >= 800
    asm("mma.sync.aligned.m8n8k4.row.col.f64.f64.f64.f64 {%0,%1}, {%2}, {%4}, {%0,%1};\n"
        "mma.sync.aligned.m8n8k4.row.col.f64.f64.f64.f64 {%0,%1}, {%3}, {%5}, {%0,%1};"
        : "+&d"(c.x), "+&d"(c.y)
        : "d"(a.x), "d"(a.y), "d"(b.x), "d"(b.y));
#else
    const int lane = threadIdx.x % warp_size;

    for (int u = 0; u < 4; u++) {
        const int row = lane / 4 * 4 + u;
        const int column = lane % 4 * 8 + u;
        const double2 left = {shuffle_from(a.x, row), shuffle_from(a.y, row)};
        c.x += left.x * shuffle_from(b.x, column) + left.y * shuffle_from(b.y, column);
        c.y += left.x * shuffle_from(b.x, column + 4) + left.y * shuffle_from(b.y, column + 4);
    }
#endif
}

/* Two tiles of A with one of B. On Hopper this takes no longer than one. */
__device__ inline void mma_16x8(double2 &c0, double2 &c1, double2 a0, double2 a1, double2 b)
{
#if GPU_PTX_ARCHITECTURE >= 900
    asm("mma.sync.aligned.m16n8k8.row.col.f64.f64.f64.f64 {%0,%1,%2,%3}, {%4,%5,%6,%7}, {%8,%9}, "
        "{%0,%1,%2,%3};"
        : "+d"(c0.x), "+d"(c0.y), "+d"(c1.x), "+d"(c1.y)
        : "d"(a0.x), "d"(a1.x), "d"(a0.y), "d"(a1.y), "d"(b.x), "d"(b.y));
#else
    mma_8x8(c0, a0, b);
    mma_8x8(c1, a1, b);
#endif
}

} // namespace gpu
