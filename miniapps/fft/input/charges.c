#include "fft/input/charges.h"

#include "base/memory.h"
#include "base/random.h"
#include "cube/cell.h"

#include <stdlib.h>

static const double RESOLVED = 7.5;         /* exp(-7.5^2 / 2) is 6e-13 */
static const double RADIUS_IN_SIGMAS = 8.3; /* outside it lies 1e-14 of the charge */

double charges_widest_sigma(const Levels *levels)
{
    return cell_narrowest_width(levels->cell) / 2;
}

Gaussians charges_of_waters(const Levels *levels, int molecules, uint64_t seed)
{
    static const struct {
        double electrons;
        int level;
        double spread; /* of its centre about the molecule's, in bohr */
    } clouds[CHARGES_A_MOLECULE] = {{2, 0, 0}, {1, 0, 3.6}, {1, 1, 3.6}, {3, 2, 0.5}, {1, 3, 0.5}};
    const double narrowest = (RESOLVED + 0.5) / level_reach(levels, 0);
    Gaussians charges = {.count = molecules * CHARGES_A_MOLECULE};

    charges.list = memory_small((size_t)charges.count, sizeof(Gaussian));
    for (int k = 0; k < charges.count; k++) {
        const int cloud = k % CHARGES_A_MOLECULE;
        const Uniforms site = random_uniforms(seed, (uint64_t)(k / CHARGES_A_MOLECULE), 0);
        const Uniforms shift = random_uniforms(seed, (uint64_t)k, 1);
        const double sigma =
            narrowest * sqrt(pow(3, (double)smaller(clouds[cloud].level, levels->count - 1)));
        charges.list[k] = (Gaussian){.strength = clouds[cloud].electrons,
                                     .sigma = fmin(sigma, charges_widest_sigma(levels))};
        cell_position(levels->cell, site.value, charges.list[k].centre);
        for (int c = 0; c < 3; c++) {
            charges.list[k].centre[c] += clouds[cloud].spread * (shift.value[c] - 0.5);
        }
    }
    return charges;
}

double charge_resolution(const Levels *levels, int level, const Gaussian *charge)
{
    return charge->sigma *
           fmin(level_reach(levels, level), sqrt(levels->level[level].waves.cutoff));
}

int charge_level(const Levels *levels, const Gaussian *charge)
{
    int level = levels->count - 1;

    while (level > 0 && charge_resolution(levels, level, charge) < RESOLVED) {
        level--;
    }
    return level;
}

/* A charge on a grid, with lengths in sigmas. */
typedef struct {
    double height;
    double step[3][3];
    double centre[3]; /* in points */
    int first[2], last[2];
} Cloud;

static Cloud cloud_of(const Gaussian *charge, const Levels *levels, const Level *level)
{
    Cloud cloud = {.height = charge->strength / pow(sqrt(2 * M_PI) * charge->sigma, 3)};

    for (int c = 0; c < 3; c++) {
        const double *reciprocal = level->waves.reciprocal[c];
        const double turns = vector_dot(reciprocal, charge->centre) / (2 * M_PI);
        const double reach = RADIUS_IN_SIGMAS * charge->sigma * vector_length(reciprocal) /
                             (2 * M_PI) * level->size[c];
        cloud.centre[c] = (turns - floor(turns)) * level->size[c];
        for (int k = 0; k < 3; k++) {
            cloud.step[c][k] = levels->cell[c][k] / level->size[c] / charge->sigma;
        }
        if (c < 2) {
            cloud.first[c] = (int)ceil(cloud.centre[c] - reach);
            cloud.last[c] = (int)floor(cloud.centre[c] + reach);
        }
    }
    return cloud;
}

/* Neighbouring values differ by a ratio that itself changes by a constant factor. Starting afresh
 * now and then keeps the rounding small. */
static void add_row(const Cloud *cloud, int x, int y, int size, double *row)
{
    enum { RUN = 16 };
    double offset[3];

    for (int k = 0; k < 3; k++) {
        offset[k] =
            (x - cloud->centre[0]) * cloud->step[0][k] + (y - cloud->centre[1]) * cloud->step[1][k];
    }
    const double step_square = vector_dot(cloud->step[2], cloud->step[2]);
    const double shift = vector_dot(offset, cloud->step[2]) / step_square;
    const double miss_square = vector_dot(offset, offset) - shift * shift * step_square;
    const double half =
        sqrt(fmax(RADIUS_IN_SIGMAS * RADIUS_IN_SIGMAS - miss_square, 0) / step_square);
    const double peak = cloud->centre[2] - shift;
    const double decay = exp(-step_square);
    const int end = (int)floor(peak + half) + 1;

    for (int start = (int)ceil(peak - half); start < end; start += RUN) {
        double value =
            cloud->height * exp(-(miss_square + (start - peak) * (start - peak) * step_square) / 2);
        double ratio = exp(-(start - peak + 0.5) * step_square);
        for (int z = start, place = wrapped_index(start, size); z < smaller(start + RUN, end);
             z++) {
            row[place] += value;
            value *= ratio;
            ratio *= decay;
            place = place + 1 < size ? place + 1 : 0;
        }
    }
}

/* The cloud's images that reach one plane of x. */
static void add_plane(const Cloud *cloud, const Level *level, int plane, double *rows)
{
    const int *size = level->size;

    for (int x = cloud->first[0] + wrapped_index(plane - cloud->first[0], size[0]);
         x <= cloud->last[0]; x += size[0]) {
        for (int y = cloud->first[1]; y <= cloud->last[1]; y++) {
            const int64_t row = wrapped_index(y, size[1]) - level->own[1].first;
            if (row >= 0 && row < level->own[1].count) {
                add_row(cloud, x, y, size[2], rows + row * size[2]);
            }
        }
    }
}

void charges_collocate(const Gaussians *charges, const Levels *levels, int level, double *density)
{
    const Level *grid = &levels->level[level];
    Cloud *clouds = memory_small((size_t)charges->count, sizeof *clouds);
    int count = 0;

    for (int k = 0; k < charges->count; k++) {
        if (charge_level(levels, &charges->list[k]) == level) {
            clouds[count++] = cloud_of(&charges->list[k], levels, grid);
        }
    }
#pragma omp parallel for schedule(dynamic)
    for (int64_t plane = 0; plane < grid->own[0].count; plane++) {
        for (int k = 0; k < count; k++) {
            add_plane(&clouds[k], grid, (int)(grid->own[0].first + plane),
                      density + plane * grid->own[1].count * grid->size[2]);
        }
    }
    free(clouds);
}
