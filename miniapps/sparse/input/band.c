#include "sparse/input/generated.h"

#include "base/random.h"

static void fill_at_random(const BlockMatrix *host, BlockPlace place, Block block, const void *seed)
{
    Uniforms four = {{0}};

    for (int k = 0; k < block.rows * block.columns; k++) {
        if (k % 4 == 0) {
            four = random_uniforms(*(const uint64_t *)seed,
                                   (uint64_t)place.row * MAX_BLOCKS + (uint64_t)place.column,
                                   (uint64_t)k / 4);
        }
        *element_of(&host->local, block, k / block.columns, k % block.columns) =
            four.value[k % 4] - 0.5;
    }
}

Status band_create(Algebra *algebra, const Dimension *dimension, int width, uint64_t seed,
                   BlockMatrix *matrix)
{
    Pattern pattern = {.algebra = algebra, .rows = dimension, .columns = dimension};

    for (int row = 0; row < dimension->count; row++) {
        for (int k = 0; k < width; k++) {
            pattern_add(&pattern, row, (row + k - width / 2 + dimension->count) % dimension->count);
        }
    }
    return host_generate(algebra, &pattern, fill_at_random, &seed, matrix);
}
