/* The part of for_each.h that host code sees: the CPU's loops, and the choice of back end. */
#pragma once

#include <omp.h>

/* NOLINTBEGIN(bugprone-macro-parentheses): the arguments are types and names. */

#define DEVICE_INLINE SHARED_INLINE
#define PRAGMA(text) _Pragma(#text)

/* These go before a loop over a lane's share of an index's work; the second, if it adds to `sum`.
 */
#define LANE_LOOP PRAGMA(omp simd)
#define SUM_LOOP(sum) PRAGMA(omp simd reduction(+ : sum))

/* Loads a value that the loop never writes. */
#define READ_ONLY(pointer) (*(pointer))

/* With fewer indices than this, starting the threads costs more than they save. */
enum { MIN_THREADED_COUNT = 512, MIN_THREADED_WARPS = 128, MIN_THREADED_ELEMENTS = 1 << 14 };

/* A thread takes this many columns at a time, so that one long row is shared too. */
enum { COLUMN_CHUNK = 4096 };

enum { LANES = 1 };

/* These two return the counter's old value. */
DEVICE_INLINE int fetch_add_int(int *counter, int term)
{
    return __atomic_fetch_add(counter, term, __ATOMIC_RELAXED);
}

DEVICE_INLINE int64_t fetch_add_int64(int64_t *counter, int64_t term)
{
    return __atomic_fetch_add(counter, term, __ATOMIC_RELAXED);
}

/* Raises a counter to a value, if that is higher. Neither is negative. */
DEVICE_INLINE void raise_atomically(int64_t *highest, int64_t value)
{
#pragma omp critical
    *highest = larger(*highest, value);
}

/* Gives every lane the sum of all lanes' terms. */
DEVICE_INLINE double sum_over_lanes(double term)
{
    return term;
}

/* Stream compaction: the lanes that want a place get consecutive ones from `*next`, which every
 * lane advances past them. */
DEVICE_INLINE int64_t compact_lanes(int64_t *next, bool wanted)
{
    return (*next += wanted) - wanted;
}

#if ASSAY_HAVE_GPU
#define RETURN_IF_GPU(device, call)              \
    if (device_backend(device) == BACKEND_GPU) { \
        call;                                    \
        return;                                  \
    }
#else
#define RETURN_IF_GPU(device, call)
#endif

/* Each thread has its own copy of the arguments, so the compiler knows that no store changes them.
 */
#define LOOP(function, Args)                                                                  \
    static inline void function##_for_each(Device *device, int64_t count, const Args *given)  \
    {                                                                                         \
        RETURN_IF_GPU(device, function##_on_gpu(device, count, given))                        \
        count = device_has_failed(device) ? 0 : count;                                        \
        PRAGMA(omp parallel if (count >= MIN_THREADED_COUNT))                                 \
        {                                                                                     \
            const Args args = *given;                                                         \
            const Range own = range_part(count, omp_get_num_threads(), omp_get_thread_num()); \
            INDEPENDENT_ITERATIONS                                                            \
            for (int64_t i = own.first; i < own.first + own.count; i++) {                     \
                function(&args, i);                                                           \
            }                                                                                 \
        }                                                                                     \
    }

#define LOOP_BY_WARPS(function, Args)                                                       \
    static inline void function##_for_each(Device *device, int64_t count, const Args *args) \
    {                                                                                       \
        RETURN_IF_GPU(device, function##_on_gpu(device, count, args))                       \
        count = device_has_failed(device) ? 0 : count;                                      \
PRAGMA(omp parallel for schedule(guided) if (count >= MIN_THREADED_WARPS))                  \
        for (int64_t i = 0; i < count; i++) {                                               \
            function(args, i, 0);                                                           \
        }                                                                                   \
    }

#define LOOP_2D(function, Args)                                                           \
    static inline void function##_for_each(Device *device, int64_t rows, int64_t columns, \
                                           const Args *given)                             \
    {                                                                                     \
        RETURN_IF_GPU(device, function##_on_gpu(device, rows, columns, given))            \
        rows = device_has_failed(device) ? 0 : rows;                                      \
        PRAGMA(omp parallel if (rows * columns >= MIN_THREADED_ELEMENTS))                 \
        {                                                                                 \
            const Args args = *given;                                                     \
PRAGMA(omp for collapse(2) nowait)                                                        \
            for (int64_t row = 0; row < rows; row++) {                                    \
                for (int64_t first = 0; first < columns; first += COLUMN_CHUNK) {         \
                    const int64_t end = smaller(first + COLUMN_CHUNK, columns);           \
                    INDEPENDENT_ITERATIONS                                                \
                    for (int64_t column = first; column < end; column++) {                \
                        function(&args, row, column);                                     \
                    }                                                                     \
                }                                                                         \
            }                                                                             \
        }                                                                                 \
    }

#define REDUCTION(function, Args, Type, combine, identity)                            \
    static inline void function##_reduce(Device *device, int64_t count, Type *result, \
                                         const Args *args)                            \
    {                                                                                 \
        RETURN_IF_GPU(device, function##_on_gpu(device, count, result, args))         \
        if (device_has_failed(device)) {                                              \
            return;                                                                   \
        }                                                                             \
        *result = identity();                                                         \
        PRAGMA(omp parallel if (count >= MIN_THREADED_COUNT))                         \
        {                                                                             \
            Type partial = identity();                                                \
PRAGMA(omp for nowait)                                                                \
            for (int64_t i = 0; i < count; i++) {                                     \
                partial = combine(partial, function(args, i));                        \
            }                                                                         \
            PRAGMA(omp critical)                                                      \
            {                                                                         \
                *result = combine(*result, partial);                                  \
            }                                                                         \
        }                                                                             \
    }

/* NOLINTEND(bugprone-macro-parentheses) */
