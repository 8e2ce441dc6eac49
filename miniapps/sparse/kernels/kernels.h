/* The table of the hot kernel, the block products, which each variant fills. Its entries queue
 * their work and return. */
#pragma once

#include "gpu/device.h"
#include "sparse/kernels/product_list.h"
#include "sparse/kernels/values.h"

/* One way to launch the products. Each variant gives the numbers its own meaning. */
typedef struct {
    const char *name;
    int kernel;
    int depth;
    int resident;
} LaunchConfig;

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
    bool (*products)(Device *, const Products *, const LaunchConfig *);

    /* Returns the configurations that are worth trying for blocks up to `longest`. The first is
     * the default, and the last has no name. */
    const LaunchConfig *(*launches)(Device *, int longest);
} Kernels;

C_LINKAGE const Kernels kernels_cpu_plain;
C_LINKAGE const Kernels kernels_cpu_tuned;
C_LINKAGE const Kernels kernels_gpu_plain;
C_LINKAGE const Kernels kernels_gpu_warps;
C_LINKAGE const Kernels kernels_gpu_tuned;
