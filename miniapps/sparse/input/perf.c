/* DBCSR's random matrices: its seeds, and LAPACK's multiplicative generator modulo 2^48. */
#include "sparse/input/perf.h"

static const uint64_t LOW_48_BITS = (UINT64_C(1) << 48) - 1;

static double next_uniform(uint64_t *state)
{
    *state = *state * UINT64_C(33952834046453) & LOW_48_BITS;
    return (double)*state * 0x1p-48;
}

/* The row and column count from 1. */
static uint64_t state_of(uint64_t row, uint64_t rows, uint64_t column, uint64_t matrix)
{
    const uint64_t mixed = 2 * (row - 1 + column * rows) * (1 + matrix % 65536) + 1;
    return (mixed & LOW_48_BITS) ^
           (UINT64_C(2029) << 36 | UINT64_C(1153) << 24 | UINT64_C(3541) << 12);
}

Status perf_dimension(const Perf *perf, int along, Dimension *dimension)
{
    int left = perf->length[along];

    for (int pair = 0; left > 0; pair = (pair + 1) % perf->pairs[along]) {
        for (int k = 0; k < perf->pair[along][pair][0] && left > 0; k++) {
            const int size = (int)smaller(perf->pair[along][pair][1], left);
            TRY(dimension_append(dimension, size));
            left -= size;
        }
    }
    return dimension_finish(dimension);
}

static void fill_block(const BlockMatrix *host, BlockPlace place, Block block, const void *matrix)
{
    uint64_t state = state_of((uint64_t)place.row + 1, (uint64_t)host->rows->count,
                              (uint64_t)place.column + 1, *(const uint64_t *)matrix);

    for (int j = 0; j < block.columns; j++) {
        for (int i = 0; i < block.rows; i++) {
            *element_of(&host->local, block, i, j) = next_uniform(&state);
        }
    }
}

Status perf_create(Algebra *algebra, const Perf *perf, int which, const Dimension *rows,
                   const Dimension *columns, BlockMatrix *matrix)
{
    static const uint64_t numbers[] = {
        [PERF_A] = 12341315, [PERF_B] = 12341316, [PERF_C] = 12341314};
    const double absent = perf->absent[which];
    Pattern pattern = {.algebra = algebra, .rows = rows, .columns = columns};
    uint64_t state = state_of(7, 42, 3, numbers[which]);

    /* The gaps between present blocks are geometric. */
    for (double block = -1; absent < 1;) {
        const double uniform = next_uniform(&state);
        block += 1 + (absent > 0 ? floor(log(uniform) / log(absent)) : 0);
        if (block >= (double)rows->count * columns->count) {
            break;
        }
        pattern_add(&pattern, (int)((int64_t)block / columns->count),
                    (int)((int64_t)block % columns->count));
    }
    return host_generate(algebra, &pattern, fill_block, &numbers[which], matrix);
}

void perf_checksums(const BlockMatrix *host, double sums[2])
{
    const Sparse *matrix = &host->local;
    long double squares = 0;
    long double placed = 0;

#pragma omp parallel for reduction(+ : squares, placed)
    for (int64_t slot = 0; slot < sparse_slots(matrix); slot++) {
        const Block block = matrix->block[slot];
        for (int i = 0; i < block.rows; i++) {
            const double row = (double)(host->rows->start[row_of_slot(matrix, slot)] + i + 1);
            const int64_t first = host->columns->start[column_of_slot(matrix, slot)];
            for (int j = 0; j < block.columns; j++) {
                const double value = *element_of(matrix, block, i, j);
                squares += value * value;
                placed += value * log(row * (double)(first + j + 1));
            }
        }
    }
    sums[0] = (double)squares;
    sums[1] = (double)placed;
}
