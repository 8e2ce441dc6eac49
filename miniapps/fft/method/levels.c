/* The multigrid of CP2K's GPW method, and its decomposition. Each level has a third of the
 * cutoff of the one above, so its grid is sqrt(3) times coarser. The ranks form slabs or
 * pencils, and each rank's planes are cut into chunks for the pipelined transform. */
#include "fft/method/levels.h"

#include "cube/cell.h"

/* Waves that lie on the sphere are kept, however their length is rounded. */
static const double CUTOFF_MARGIN = 1 + 1e-12;

/* The load of the busiest rank, in real space and in G space. */
static int64_t load_of(const int size[3], int first, int second)
{
    return divide_up(size[0], first) * divide_up(size[1], second) * size[2] +
           2 * divide_up(size[1], first) * divide_up(size[2] / 2 + 1, second) * size[0];
}

Layout layout_create(const int size[3], int ranks, int rank, bool pencils)
{
    int second = 1;

    for (int factor = 1; pencils && (int64_t)factor * factor <= ranks; factor++) {
        second = ranks % factor == 0 ? factor : second;
    }
    if (pencils && (second == 1 || load_of(size, second, ranks / second) <
                                       load_of(size, ranks / second, second))) {
        second = ranks / second;
    }
    return (Layout){.parts = {ranks / second, second}, .place = {rank / second, rank % second}};
}

int layout_ranks(const Layout *layout)
{
    return layout->parts[0] * layout->parts[1];
}

int rough_part(int size, int largest_factor)
{
    for (int factor = 2; factor <= largest_factor; factor++) {
        while (size % factor == 0) {
            size /= factor;
        }
    }
    return size;
}

int friendly_size(double least)
{
    int size = (int)fmax(ceil(least), 1);

    while (rough_part(size, 5) > 1) {
        size++;
    }
    return size;
}

static Level level_create(const Levels *levels, const int size[3], double cutoff)
{
    const Layout *layout = &levels->layout;
    Level level = {.size = {size[0], size[1], size[2]}};

    level.waves.axis[0] = wave_axis(size[0], false, 1, 0);
    for (int c = 0; c < 2; c++) {
        level.own[c] = range_part(size[c], layout->parts[c], layout->place[c]);
        level.waves.axis[c + 1] =
            wave_axis(size[c + 1], c == 1, layout->parts[c], layout->place[c]);
    }
    cell_dual(levels->cell, level.waves.reciprocal);
    for (int k = 0; k < 9; k++) {
        level.waves.reciprocal[k / 3][k % 3] *= 2 * M_PI;
    }
    level.waves.cutoff = cutoff * CUTOFF_MARGIN;
    return level;
}

void levels_divide(Levels *levels, const int size[3], double cutoff, int chunks)
{
    const int parts = levels->layout.parts[0];
    const int64_t chunk_rows = divide_up(divide_up(size[0], parts), chunks) * size[1];

    for (int index = 0; index < levels->count; index++) {
        Level *level = &levels->level[index];
        int coarse[3];
        for (int c = 0; c < 3; c++) {
            coarse[c] = (int)smaller(size[c], friendly_size(size[c] / sqrt(pow(3, index))));
        }
        *level = level_create(levels, coarse, cutoff / pow(3, index));

        /* Coarse levels take fewer chunks, so that messages stay long. Each chunk must start on an
         * even point, as the libraries ask. */
        const int64_t planes = divide_up(coarse[0], parts);
        const int64_t depth = chunk_rows * size[2] / ((int64_t)coarse[1] * coarse[2]);
        const bool odd_planes = coarse[2] % 2 == 1;
        level->depth = (int)smaller(planes, odd_planes ? larger(depth - depth % 2, 2) : depth);
        level->chunks = (int)divide_up(planes, level->depth);
    }
}

double level_points(const Level *level)
{
    return (double)level->size[0] * level->size[1] * level->size[2];
}

int64_t level_own_points(const Level *level)
{
    return level->own[0].count * level->own[1].count * level->size[2];
}

double level_reach(const Levels *levels, int index)
{
    double reach = INFINITY;

    for (int c = 0; c < 3; c++) {
        const int first_missing = (levels->level[index].size[c] + 1) / 2;
        reach = fmin(reach, 2 * M_PI * first_missing / vector_length(levels->cell[c]));
    }
    return reach;
}

Range level_chunk(const Level *level, Range own, int chunk)
{
    const int64_t skipped = smaller((int64_t)chunk * level->depth, own.count);
    return (Range){own.first + skipped, smaller(level->depth, own.count - skipped)};
}
