/* The products on the CPU. A thread takes a batch, whose blocks then stay in its cache. */
#include "cpu/bookkeeping.h"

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

static void take_step(const Products *call, int64_t tile, TilePair pair, int k, uint64_t mask,
                      void (*multiply)(const Gemm *))
{
    const Format format = call->c.format;

    for (; mask != 0; mask &= mask - 1) {
        const int r = __builtin_ctzll(mask) / LONGEST_SIDE;
        const int c = __builtin_ctzll(mask) % LONGEST_SIDE;
        const Block a = call->a.block[slot_in(format, pair.a, r, k)];
        const Block b = call->b.block[slot_in(format, pair.b, k, c)];
        multiply(&(Gemm){block_data(&call->a, a), block_data(&call->b, b),
                         block_data(&call->c, call->c.block[slot_in(format, tile, r, c)]), a.rows,
                         b.columns, a.columns, in_units(a.columns) * PAD, in_units(b.columns) * PAD,
                         call->alpha});
    }
}

static void take_batch(const Products *call, int64_t batch, void (*multiply)(const Gemm *))
{
    const ProductList *list = &call->list;
    const int side = call->c.format.side;
    const int64_t tile = list->batch_tile[batch];
    const Range slots = {tile * side * side, side * side};

    for (int64_t slot = slots.first; slot < slots.first + slots.count && !call->accumulate;
         slot++) {
        const Block block = call->c.block[slot];
        memset(block_data(&call->c, block), 0,
               (size_t)block_units(block) * UNIT_WORDS * sizeof(double));
    }
    for (int64_t pair = list->batch_start[batch]; pair < list->batch_start[batch + 1]; pair++) {
        for (int k = 0; k < side; k++) {
            take_step(call, tile, list->pair[pair], k, list->mask[pair * side + k], multiply);
        }
    }
    for (int64_t slot = slots.first; slot < slots.first + slots.count; slot++) {
        measure_norms(&call->c, slot, 0);
    }
}

/* `depth` is the rows of a patch, or 0 for none. */
static bool products(Device *device, const Products *call, const Launch *launch)
{
    const int64_t batches = device_status(device) == STATUS_OK ? call->list.batches : 0;

#pragma omp parallel for schedule(dynamic)
    for (int64_t batch = 0; batch < batches; batch++) {
        take_batch(call, batch,
                   launch->depth == 8   ? multiply_by_eights
                   : launch->depth == 4 ? multiply_by_fours
                                        : multiply_plainly);
    }
    return true;
}

static const Launch *plain_launches(Device *device, int longest)
{
    static const Launch only[] = {{"plain"}, {0}};

    (void)device, (void)longest;
    return only;
}

/* Eight rows of three vectors need the 32 registers of AVX-512. */
static const Launch *tuned_launches(Device *device, int longest)
{
    static const Launch choices[][3] = {{{"4 rows", .depth = 4}, {"8 rows", .depth = 8}, {0}},
                                        {{"8 rows", .depth = 8}, {"4 rows", .depth = 4}, {0}}};

    (void)device, (void)longest;
    return choices[DOUBLE_LANES == 8];
}

const Kernels kernels_cpu_plain = {products, plain_launches, &cpu_bookkeeping};
const Kernels kernels_cpu_tuned = {products, tuned_launches, &cpu_bookkeeping};
