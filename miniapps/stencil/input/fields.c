#include "stencil/input/fields.h"

#include "base/random.h"

#include <string.h>

static double noise(int64_t i, int64_t j, int64_t k, int64_t seed)
{
    const int64_t quadratic =
        31 * i * i + 57 * j * j + 83 * k * k + 11 * i * j + 17 * j * k + 23 * i * k;
    return (double)((quadratic + seed % 1009 * (i + 2 * j + 3 * k + 5)) % 1009) / 1009 - 0.5;
}

static void clear_walls(const Box *box, int x, int y, double *row)
{
    const bool global_row = in_wall(&box->axis[0], x) || in_wall(&box->axis[1], y);
    const int points = global_row ? box->axis[2].count : in_wall(&box->axis[2], 0);

    memset(row, 0, (size_t)points * box->words * sizeof *row);
}

void field_of_noise(const Box *box, int64_t seed, double sign, double *field)
{
    const Axis *axis = box->axis;

#pragma omp parallel for collapse(2)
    for (int x = 0; x < axis[0].count; x++) {
        for (int y = 0; y < axis[1].count; y++) {
            double *row = field + box_index(box, 0, x, y, 0) * box->words;
            for (int word = 0; word < box->words; word++) {
                for (int z = 0; z < axis[2].count; z++) {
                    row[z * box->words + word] = sign * noise(axis[0].first + x, axis[1].first + y,
                                                              axis[2].first + z, seed + 100 * word);
                }
            }
            clear_walls(box, x, y, row);
        }
    }
}

void field_at_random(const Box *box, uint64_t seed, uint64_t draw, double *field)
{
    const Axis *axis = box->axis;

#pragma omp parallel for collapse(2)
    for (int x = 0; x < axis[0].count; x++) {
        for (int y = 0; y < axis[1].count; y++) {
            double *row = field + box_index(box, 0, x, y, 0) * box->words;
            const int64_t line = (int64_t)(axis[0].first + x) * axis[1].size + axis[1].first + y;
            const int64_t start = (line * axis[2].size + axis[2].first) * box->words;
            Uniforms four = {{0}};
            for (int k = 0; k < axis[2].count * box->words; k++) {
                if (k == 0 || (start + k) % 4 == 0) {
                    four = random_uniforms(seed, (uint64_t)(start + k) / 4, draw);
                }
                row[k] = four.value[(start + k) % 4] - 0.5;
            }
            clear_walls(box, x, y, row);
        }
    }
}
