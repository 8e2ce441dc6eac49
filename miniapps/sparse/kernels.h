/* What the algebra asks of a back end. Every entry queues its work and returns. */
#pragma once

#include "gpu/device.h"
#include "matrix/value_steps.h"
#include "multiply/list_steps.h"

/* Each step's function and its argument. A wide step shares an item among the lanes of a warp. */
#define EACH_STEP(X)                \
    X(list_keys, KeyListing)        \
    X(mark_runs, Runs)              \
    X(list_runs, Runs)              \
    X(shape_blocks, Blend)          \
    X(measure_blocks, Placing)      \
    X(place_blocks, Placing)        \
    X(trim_tiles, Trimming)         \
    X(count_lines, LineCounts)      \
    X(count_candidates, Candidates) \
    X(filter_products, Pairing)     \
    X(find_batch_tiles, Tally)      \
    X(tally_products, Tally)

#define EACH_WIDE_STEP(X)    \
    X(blend_blocks, Blend)   \
    X(measure_norms, Sparse) \
    X(dot_blocks, Dotting)   \
    X(sum_discs, Discs)      \
    X(pair_tiles, Pairing)

/* NOLINTNEXTLINE(bugprone-macro-parentheses): a declarator */
#define STEP_ENTRY(name, Call) void (*name)(Device *, const Call *, int64_t items);

/* The entries that the variants do not differ in. */
typedef struct {
    EACH_STEP(STEP_ENTRY)
    EACH_WIDE_STEP(STEP_ENTRY)

    /* Each item becomes the sum of those before it. */
    void (*scan)(Device *, int64_t *items, int64_t count);
    void (*sum)(Device *, const double *items, int64_t count, double *total);

    /* Stable, by the lowest `bits`. Of each two buffers the first has the input; returns which has
     * the output. */
    int (*sort)(Device *, int64_t count, int bits, uint64_t *const keys[2],
                TilePair *const pairs[2]);
} Bookkeeping;

/* One way to launch the products. What the numbers mean is the variant's own affair. */
typedef struct {
    const char *name;
    int kernel;
    int depth;
    int resident;
} Launch;

/* C = alpha A B, or +=, for the blocks of C in the list's tiles. */
typedef struct {
    ProductList list;
    Sparse a, b, c;
    double alpha;
    bool accumulate;
    int longest;  /* block, along any dimension */
    bool uniform; /* all blocks are padded to the same square */
    int64_t *counter;
} Products;

typedef struct {
    /* Returns whether it has also left C's norms. */
    bool (*products)(Device *, const Products *, const Launch *);

    /* Those worth trying for blocks up to `longest`, ending in one with no name. The first is the
     * default. */
    const Launch *(*launches)(Device *, int longest);
    const Bookkeeping *steps;
} Kernels;

C_LINKAGE const Kernels kernels_cpu_plain;
C_LINKAGE const Kernels kernels_cpu_tuned;
C_LINKAGE const Kernels kernels_gpu_plain;
C_LINKAGE const Kernels kernels_gpu_warps;
C_LINKAGE const Kernels kernels_gpu_tuned;
