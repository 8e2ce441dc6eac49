#include "fft/verify/random_field.h"

#include "base/memory.h"
#include "base/random.h"

#include <stdlib.h>

RandomField random_field_create(const Level *level, uint64_t seed)
{
    RandomField random = {.level = level};

    for (int c = 0; c < 3; c++) {
        const int size = level->size[c];
        double complex *roots = memory_small((size_t)size, sizeof *roots);
        random.points[c] = memory_small((size_t)size, sizeof(double));
        random.waves[c] = memory_small((size_t)size, sizeof(double complex));
        for (int k = 0; k < size; k++) {
            const double centred = random_uniforms(seed, (uint64_t)k, 2).value[c] - 0.5;
            random.points[c][k] =
                centred + copysign(0.75, centred); /* no point has a small weight */
            roots[k] = cexp(2 * M_PI * I * k / size);
        }
        for (int frequency = 0; frequency < size; frequency++) {
            for (int k = 0; k < size; k++) {
                random.waves[c][frequency] += random.points[c][k] * roots[frequency * k % size];
            }
        }
        free(roots);
    }
    return random;
}

void random_field_destroy(RandomField *random)
{
    for (int c = 0; c < 3; c++) {
        free(random->points[c]);
        free(random->waves[c]);
    }
}

PointSums random_field_points(const RandomField *random, const double *field)
{
    const Range *own = random->level->own;
    const int length = random->level->size[2];
    double overlap = 0, squares = 0;

#pragma omp parallel for reduction(+ : overlap, squares)
    for (int64_t row = 0; row < own[0].count * own[1].count; row++) {
        double row_overlap = 0, row_squares = 0;
        for (int z = 0; z < length; z++) {
            row_overlap += random->points[2][z] * field[row * length + z];
            row_squares += field[row * length + z] * field[row * length + z];
        }
        overlap += random->points[0][own[0].first + row / own[1].count] *
                   random->points[1][own[1].first + row % own[1].count] * row_overlap;
        squares += row_squares;
    }
    return (PointSums){.overlap = overlap, .squares = squares};
}

bool random_field_keeps(const WaveBox *box, Wave wave, Keeping keeping)
{
    return keeping == KEEP_ALL || (wave_square(box, wave) <= box->cutoff &&
                                   (keeping == KEEP_SPHERE || !has_alias(box, wave)));
}

/* By the definitions, for a wave of the full box: frequencies run from -floor(n/2), and a field is
 * the real part of its sum. */
static void add_wave(const RandomField *random, Keeping keeping, Wave wave, double complex c,
                     WaveSums *sums)
{
    const WaveBox *box = &random->level->waves;
    const double square_of_c = creal(c) * creal(c) + cimag(c) * cimag(c);

    for (int k = 0; k < 3; k++) {
        const int size = box->axis[k].size;
        wave.f[k] -= 2 * wave.f[k] == size ? size : 0;
        c *= random->waves[k][wave.f[k] + (wave.f[k] < 0 ? size : 0)];
    }
    if (random_field_keeps(box, wave, keeping)) {
        const double square = wave_square(box, wave);
        const double kernel = square > 0 ? 4 * M_PI / square : 0;
        sums->overlap[DENSITY] += creal(c);
        sums->overlap[POTENTIAL] += kernel * creal(c);
        for (int k = 0; k < 3; k++) {
            sums->overlap[GRADIENT_X + k] -= wave_component(box, wave, k) * cimag(c);
        }
        sums->squares += square_of_c;
        sums->energy += kernel * square_of_c;
        sums->waves++;
    }
}

WaveSums random_field_waves(const RandomField *random, Keeping keeping, const WaveBox *holder,
                            const Complex *spectrum)
{
    enum { SUMS = sizeof(WaveSums) / sizeof(double), BATCH = 4096 };
    const WaveBox *box = &random->level->waves;
    const int64_t count = box_waves(box);
    union {
        WaveSums named;
        double each[SUMS];
    } total = {0}, batch;

#pragma omp parallel for private(batch)
    for (int64_t first = 0; first < count; first += BATCH) {
        batch.named = (WaveSums){0};
        for (int64_t place = first; place < smaller(first + BATCH, count); place++) {
            const Wave wave = wave_at(box, (uint32_t)place);
            if (keeping == KEEP_COARSE && has_alias(box, wave)) {
                continue;
            }
            const Complex c = spectrum[wave_place(holder, wave)];
            add_wave(random, keeping, wave, c.re + I * c.im, &batch.named);
            if (wave.f[2] > 0 && 2 * wave.f[2] < box->axis[2].size) {
                add_wave(random, keeping, (Wave){{-wave.f[0], -wave.f[1], -wave.f[2]}},
                         c.re - I * c.im, &batch.named);
            }
        }
#pragma omp critical
        for (int k = 0; k < SUMS; k++) {
            total.each[k] += batch.each[k];
        }
    }
    return total.named;
}
