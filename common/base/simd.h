/* The CPU's widest vectors, as GCC and Clang vector types. Only this file names an instruction set.
 */
#pragma once

#include <math.h>
#include <stdint.h>
#include <string.h>

#if defined(__AVX512F__)
#include <immintrin.h>
#define SIMD_BYTES 64
#elif defined(__AVX__)
#define SIMD_BYTES 32
#else
#define SIMD_BYTES 16
#endif

typedef double Doubles __attribute__((vector_size(SIMD_BYTES)));
typedef float Floats __attribute__((vector_size(SIMD_BYTES)));
typedef int64_t DoubleMask __attribute__((vector_size(SIMD_BYTES)));
typedef int32_t FloatMask __attribute__((vector_size(SIMD_BYTES)));

enum { DOUBLE_LANES = SIMD_BYTES / 8, FLOAT_LANES = SIMD_BYTES / 4 };

#if defined(__AVX512F__)

/* A 14-bit estimate y, times the series of (1 - e)^(-1/2) in its defect e = 1 - x y^2. This keeps
 * clear of the divider, which is many times slower than the FMA units. */
static inline Doubles doubles_rsqrt(Doubles x)
{
    const Doubles y = _mm512_rsqrt14_pd(x);
    const Doubles e = 1.0 - x * y * y;
    return y + y * e * (0.5 + e * (0.375 + e * 0.3125));
}

static inline Floats floats_rsqrt(Floats x)
{
    const Floats y = _mm512_rsqrt14_ps(x);
    return y + 0.5F * y * (1.0F - x * y * y);
}

#else

static inline Doubles doubles_rsqrt(Doubles x)
{
    for (int lane = 0; lane < DOUBLE_LANES; lane++) {
        x[lane] = sqrt(x[lane]);
    }
    return 1.0 / x;
}

static inline Floats floats_rsqrt(Floats x)
{
    for (int lane = 0; lane < FLOAT_LANES; lane++) {
        x[lane] = sqrtf(x[lane]);
    }
    return 1.0F / x;
}

#endif

/* Added in halves, so that each step is one vector instruction. */
static inline double doubles_sum(Doubles x)
{
    typedef double TwoDoubles __attribute__((vector_size(16)));
    TwoDoubles pairs[DOUBLE_LANES / 2];

    memcpy(pairs, &x, sizeof x);
    for (int half = DOUBLE_LANES / 4; half > 0; half /= 2) {
        for (int k = 0; k < half; k++) {
            pairs[k] += pairs[k + half];
        }
    }
    return pairs[0][0] + pairs[0][1];
}

/* Sums the lanes in double precision. */
static inline double floats_sum(Floats x)
{
    typedef float HalfFloats __attribute__((vector_size(SIMD_BYTES / 2)));
    HalfFloats halves[2];

    memcpy(halves, &x, sizeof x);
    return doubles_sum(__builtin_convertvector(halves[0], Doubles) +
                       __builtin_convertvector(halves[1], Doubles));
}
