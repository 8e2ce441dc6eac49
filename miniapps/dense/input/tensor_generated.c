/* A dense B of full rank, whose energies are known at any size. */
#include "dense/input/tensor.h"

#include "base/memory.h"
#include "base/random.h"

#include <stdlib.h>

enum { DRAW_ENERGIES, DRAW_MODES, DRAW_AMPLITUDES };

/* Orbital a has the mode shift + a, or shift - a. Opposite signs give the exchange terms. */
typedef struct {
    int shift, sign;
} Modes;

static Modes modes_of(const Tensor *tensor, int i)
{
    const Uniforms random = random_uniforms(tensor->seed, (uint64_t)i, DRAW_MODES);
    return (Modes){.shift = (int)(random.value[0] * tensor->auxiliary),
                   .sign = i % 2 == 0 ? 1 : -1};
}

static int mode_at(const Tensor *tensor, Modes modes, int a)
{
    return wrapped_index(modes.shift + modes.sign * a, tensor->auxiliary);
}

/* The amplitude puts Q's eigenvalues around 0.1, as in water. */
static double amplitude(const Tensor *tensor, int i, int a)
{
    const double pairs = (double)tensor->occupied * tensor->virtuals;
    const double centred =
        random_uniforms(tensor->seed, (uint64_t)i * MAX_VIRTUALS + (uint64_t)a, DRAW_AMPLITUDES)
            .value[0] -
        0.5;

    return (2 * centred + copysign(0.5, centred)) * sqrt(0.05 * fmin(tensor->auxiliary / pairs, 1));
}

void tensor_generate(Tensor *tensor, int auxiliary, int occupied, int virtuals, uint64_t seed)
{
    *tensor = (Tensor){.auxiliary = auxiliary,
                       .occupied = occupied,
                       .virtuals = virtuals,
                       .occupied_energies = memory_small((size_t)occupied, sizeof(double)),
                       .virtual_energies = memory_small((size_t)virtuals, sizeof(double)),
                       .seed = seed,
                       .hartley = memory_small((size_t)auxiliary, sizeof(double))};
    for (int i = 0; i < occupied; i++) {
        tensor->occupied_energies[i] =
            -1.3 +
            0.8 * (i + random_uniforms(seed, (uint64_t)i, DRAW_ENERGIES).value[0]) / occupied;
    }
    for (int a = 0; a < virtuals; a++) {
        tensor->virtual_energies[a] =
            0.1 + 3.5 * (a + random_uniforms(seed, (uint64_t)a, DRAW_ENERGIES).value[1]) / virtuals;
    }
    for (int k = 0; k < auxiliary; k++) {
        tensor->hartley[k] =
            (cos(2 * M_PI * k / auxiliary) + sin(2 * M_PI * k / auxiliary)) / sqrt(auxiliary);
    }
}

void generated_slab(const Tensor *tensor, int i, double *slab)
{
    const Modes modes = modes_of(tensor, i);
    const int auxiliary = tensor->auxiliary;

#pragma omp parallel for
    for (int a = 0; a < tensor->virtuals; a++) {
        const double height = amplitude(tensor, i, a);
        const int mode = mode_at(tensor, modes, a);
        for (int p = 0, phase = 0; p < auxiliary; p++) {
            slab[(int64_t)a * auxiliary + p] = height * tensor->hartley[phase];
            phase += phase + mode < auxiliary ? mode : mode - auxiliary;
        }
    }
}

double generated_rpa_integrand(const Tensor *tensor, double frequency)
{
    double *eigenvalues = memory_small((size_t)tensor->auxiliary, sizeof *eigenvalues);
    double sum = 0;

    for (int i = 0; i < tensor->occupied; i++) {
        const Modes modes = modes_of(tensor, i);
        for (int a = 0; a < tensor->virtuals; a++) {
            const double gap = tensor->virtual_energies[a] - tensor->occupied_energies[i];
            eigenvalues[mode_at(tensor, modes, a)] +=
                pow(amplitude(tensor, i, a), 2) * 4 * gap / (gap * gap + frequency * frequency);
        }
    }
    for (int mode = 0; mode < tensor->auxiliary; mode++) {
        sum += log1p(eigenvalues[mode]) - eigenvalues[mode];
    }
    free(eigenvalues);
    return sum;
}

PairSums generated_pair(const Tensor *tensor, int i, int j)
{
    const Modes of_i = modes_of(tensor, i), of_j = modes_of(tensor, j);
    const double occupied = tensor->occupied_energies[i] + tensor->occupied_energies[j];
    PairSums sums = {0};

    for (int a = 0; a < tensor->virtuals; a++) {
        const int first =
            wrapped_index(of_j.sign * (mode_at(tensor, of_i, a) - of_j.shift), tensor->auxiliary);
        for (int b = first; b < tensor->virtuals; b += tensor->auxiliary) {
            const double v = amplitude(tensor, i, a) * amplitude(tensor, j, b);
            const double x = mode_at(tensor, of_i, b) == mode_at(tensor, of_j, a)
                                 ? amplitude(tensor, i, b) * amplitude(tensor, j, a)
                                 : 0;
            const double denominator =
                tensor->virtual_energies[a] + tensor->virtual_energies[b] - occupied;
            sums.direct += v * v / denominator;
            sums.exchange += v * x / denominator;
        }
    }
    return sums;
}
