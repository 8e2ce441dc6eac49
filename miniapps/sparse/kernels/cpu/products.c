/* The block products on the CPU. A thread takes all products for one tile of C, whose blocks
 * then stay in its cache. The tuned micro-kernel is register-blocked: a patch of C stays in SIMD
 * registers while k runs, so the FMA units bound it, less what the padding wastes. */
#include "sparse/kernels/kernels.h"

#include "base/simd.h"

/* C += alpha A B. Blocks are row-major, and their rows are whole vectors. */
typedef struct {
    const double *a, *b;
    double *c;
    int m, n, k;
    int a_pitch, pitch; /* of A; of B and C */
    double alpha;
} Gemm;

static void multiply_plainly(const Gemm *gemm)
{
    for (int i = 0; i < gemm->m; i++) {
        for (int j = 0; j < gemm->n; j++) {
            double sum = 0;
            for (int k = 0; k < gemm->k; k++) {
                sum += gemm->a[i * gemm->a_pitch + k] * gemm->b[k * gemm->pitch + j];
            }
            gemm->c[i * gemm->pitch + j] += gemm->alpha * sum;
        }
    }
}

enum { TALLEST = 8, WIDEST = 3 };

/* A patch of C stays in registers: each step along k then loads rows + vectors values for rows x
 * vectors FMAs. */
SHARED_INLINE void multiply_patch(const Gemm *gemm, int row, int column, int rows, int vectors)
{
    const double *a = gemm->a + row * gemm->a_pitch;
    Doubles sum[TALLEST][WIDEST] = {{{0}}};

    for (int k = 0; k < gemm->k; k++) {
        const Doubles *b = (const Doubles *)(gemm->b + k * gemm->pitch + column);
        UNROLL
        for (int i = 0; i < rows; i++) {
            UNROLL
            for (int v = 0; v < vectors; v++) {
                sum[i][v] += a[i * gemm->a_pitch + k] * b[v];
            }
        }
    }
    UNROLL
    for (int i = 0; i < rows; i++) {
        Doubles *c = (Doubles *)(gemm->c + (row + i) * gemm->pitch + column);
        UNROLL
        for (int v = 0; v < vectors; v++) {
            c[v] += gemm->alpha * sum[i][v];
        }
    }
}

/* A patch may reach into the padding, which is zero and stays so. */
SHARED_INLINE void multiply_in_patches(const Gemm *gemm, int rows)
{
    for (int column = 0; column < gemm->n;) {
        const int64_t left = divide_up(gemm->n - column, DOUBLE_LANES);
        const int vectors = left == WIDEST + 1 ? 2 : (int)smaller(left, WIDEST);
        for (int row = 0; row < gemm->m; row += rows) {
            if (vectors == 3) {
                multiply_patch(gemm, row, column, rows, 3);
            } else if (vectors == 2) {
                multiply_patch(gemm, row, column, rows, 2);
            } else {
                multiply_patch(gemm, row, column, rows, 1);
            }
        }
        column += vectors * DOUBLE_LANES;
    }
}

static void multiply_by_fours(const Gemm *gemm)
{
    multiply_in_patches(gemm, 4);
}

static void multiply_by_eights(const Gemm *gemm)
{
    multiply_in_patches(gemm, 8);
}

static void take_step(const Products *args, int64_t tile, TilePair pair, int k, uint64_t mask,
                      void (*multiply)(const Gemm *))
{
    const Format format = args->c.format;

    for (; mask != 0; mask &= mask - 1) {
        const int r = __builtin_ctzll(mask) / MAX_TILE_SIDE;
        const int c = __builtin_ctzll(mask) % MAX_TILE_SIDE;
        const Block a = args->a.block[slot_in(format, pair.a, r, k)];
        const Block b = args->b.block[slot_in(format, pair.b, k, c)];
        multiply(&(Gemm){.a = block_data(&args->a, a),
                         .b = block_data(&args->b, b),
                         .c = block_data(&args->c, args->c.block[slot_in(format, tile, r, c)]),
                         .m = a.rows,
                         .n = b.columns,
                         .k = a.columns,
                         .a_pitch = in_units(a.columns) * PAD,
                         .pitch = in_units(b.columns) * PAD,
                         .alpha = args->alpha});
    }
}

static void take_batch(const Products *args, int64_t batch, void (*multiply)(const Gemm *))
{
    const ProductList *list = &args->list;
    const int side = args->c.format.side;
    const int64_t tile = list->batch_tile[batch];
    const Range slots = {tile * side * side, side * side};

    for (int64_t slot = slots.first; slot < slots.first + slots.count && !args->accumulate;
         slot++) {
        const Block block = args->c.block[slot];
        memset(block_data(&args->c, block), 0,
               (size_t)block_units(block) * UNIT_WORDS * sizeof(double));
    }
    for (int64_t pair = list->batch_start[batch]; pair < list->batch_start[batch + 1]; pair++) {
        for (int k = 0; k < side; k++) {
            take_step(args, tile, list->pair[pair], k, list->mask[pair * side + k], multiply);
        }
    }
    for (int64_t slot = slots.first; slot < slots.first + slots.count; slot++) {
        measure_norms(&args->c, slot, 0);
    }
}

/* `depth` is the rows of a patch, or 0 for none. */
static bool products(Device *device, const Products *args, const LaunchConfig *launch)
{
    const int64_t batches = device_status(device) == STATUS_OK ? args->list.batches : 0;

#pragma omp parallel for schedule(dynamic)
    for (int64_t batch = 0; batch < batches; batch++) {
        take_batch(args, batch,
                   launch->depth == 8   ? multiply_by_eights
                   : launch->depth == 4 ? multiply_by_fours
                                        : multiply_plainly);
    }
    return true;
}

static const LaunchConfig *plain_launches(Device *device, int longest)
{
    static const LaunchConfig only[] = {{.name = "plain"}, {0}};

    (void)device, (void)longest;
    return only;
}

/* Eight rows of three vectors need the 32 registers of AVX-512. */
static const LaunchConfig *tuned_launches(Device *device, int longest)
{
    static const LaunchConfig choices[][3] = {
        {{.name = "4 rows", .depth = 4}, {.name = "8 rows", .depth = 8}, {0}},
        {{.name = "8 rows", .depth = 8}, {.name = "4 rows", .depth = 4}, {0}}};

    (void)device, (void)longest;
    return choices[DOUBLE_LANES == 8];
}

const Kernels kernels_cpu_plain = {.products = products, .launches = plain_launches};
const Kernels kernels_cpu_tuned = {.products = products, .launches = tuned_launches};
