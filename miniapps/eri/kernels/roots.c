/* Makes the tables. The weight exp(-x t^2) is sampled at Gauss-Legendre points, which turns the
 * problem into a discrete one; Stieltjes's recurrence then gives its orthogonal polynomials with
 * none of the cancellation that moments suffer from. */
#include "eri/kernels/roots.h"

#include "base/memory.h"

#include <math.h>
#include <stdlib.h>

typedef long double Wide;

enum { SAMPLES = 48 }; /* the positive half of a rule of twice as many */

typedef struct {
    Wide square[SAMPLES]; /* t^2 */
    Wide weight[SAMPLES];
} Samples;

/* p_(k+1) = (u - a_k) p_k - b_k p_(k-1), with `norm` the integral of p_k^2. */
typedef struct {
    Wide a[MAX_ROOTS], b[MAX_ROOTS], norm[MAX_ROOTS];
} Recurrence;

static Samples legendre_samples(void)
{
    enum { ORDER = 2 * SAMPLES };
    Samples samples;

    for (int k = 0; k < SAMPLES; k++) {
        Wide t = cosl(M_PI * (k + 0.75L) / (ORDER + 0.5L));
        Wide slope = 1;
        for (int step = 0; step < 6; step++) {
            Wide value = t, before = 1;
            for (int n = 1; n < ORDER; n++) {
                const Wide next = ((2 * n + 1) * t * value - n * before) / (n + 1);
                before = value;
                value = next;
            }
            slope = ORDER * (t * value - before) / (t * t - 1);
            t -= value / slope;
        }
        samples.square[k] = t * t;
        samples.weight[k] = 2 / ((1 - t * t) * slope * slope);
    }
    return samples;
}

static Recurrence recurrence_at(const Samples *samples, Wide x, int roots)
{
    Wide value[SAMPLES], before[SAMPLES] = {0};
    Recurrence recurrence = {{0}};

    for (int s = 0; s < SAMPLES; s++) {
        value[s] = sqrtl(samples->weight[s]) * expl(-x * samples->square[s] / 2);
    }
    for (int k = 0; k < roots; k++) {
        for (int s = 0; s < SAMPLES; s++) {
            recurrence.norm[k] += value[s] * value[s];
            recurrence.a[k] += value[s] * value[s] * samples->square[s];
        }
        recurrence.a[k] /= recurrence.norm[k];
        recurrence.b[k] = k > 0 ? recurrence.norm[k] / recurrence.norm[k - 1] : 0;
        for (int s = 0; s < SAMPLES; s++) {
            const Wide next =
                (samples->square[s] - recurrence.a[k]) * value[s] - recurrence.b[k] * before[s];
            before[s] = value[s];
            value[s] = next;
        }
    }
    return recurrence;
}

/* For u = t^2 x on the whole half line: Laguerre's polynomials of order -1/2. */
static Recurrence recurrence_far(void)
{
    Recurrence recurrence;

    for (int k = 0; k < MAX_ROOTS; k++) {
        recurrence.a[k] = 2 * k + 0.5L;
        recurrence.b[k] = k * (k - 0.5L);
        recurrence.norm[k] =
            k > 0 ? recurrence.norm[k - 1] * recurrence.b[k] : sqrtl(acosl(-1)) / 2;
    }
    return recurrence;
}

/* Returns p_n / p_n', and Christoffel's weight. */
static Wide newton_ratio(const Recurrence *recurrence, int roots, Wide u, Wide *weight)
{
    Wide value = 1, before = 0, slope = 0, slope_before = 0, sum = 0;

    for (int k = 0; k < roots; k++) {
        const Wide next = (u - recurrence->a[k]) * value - recurrence->b[k] * before;
        const Wide next_slope =
            value + (u - recurrence->a[k]) * slope - recurrence->b[k] * slope_before;
        sum += value * value / recurrence->norm[k];
        before = value, value = next, slope_before = slope, slope = next_slope;
    }
    *weight = 1 / sum;
    return value / slope;
}

/* All zeros are real and positive, so Newton's method from 0 climbs to the lowest one left. */
static void solve(const Recurrence *recurrence, int roots, Wide (*found)[2])
{
    for (int root = 0; root < roots; root++) {
        Wide u = 0, step = 1;
        for (int k = 0; k < 200 && fabsl(step) > 1e-17L * u; k++) {
            const Wide ratio = newton_ratio(recurrence, roots, u, &found[root][1]);
            Wide known = 0;
            for (int other = 0; other < root; other++) {
                known += 1 / (u - found[other][0]);
            }
            step = ratio / (1 - ratio * known);
            u -= step;
        }
        found[root][0] = u;
        newton_ratio(recurrence, roots, u, &found[root][1]);
    }
}

/* Through Chebyshev's points, by divided differences. `y` becomes the coefficients. */
static void interpolate(const Wide *place, Wide *y)
{
    for (int order = 1; order < PIECE_TERMS; order++) {
        for (int k = PIECE_TERMS - 1; k >= order; k--) {
            y[k] = (y[k] - y[k - 1]) / (place[k] - place[k - order]);
        }
    }
    for (int order = PIECE_TERMS - 2; order >= 0; order--) {
        for (int k = order; k < PIECE_TERMS - 1; k++) {
            y[k] -= place[order] * y[k + 1];
        }
    }
}

static void fit_piece(const Samples *samples, int roots, int piece, Root *terms)
{
    Wide place[PIECE_TERMS];
    Wide found[PIECE_TERMS][MAX_ROOTS][2];

    for (int k = 0; k < PIECE_TERMS; k++) {
        place[k] = cosl(M_PI * (k + 0.5L) / PIECE_TERMS) / 2;
        const Recurrence recurrence =
            recurrence_at(samples, (piece + 0.5L + place[k]) / PIECES_A_UNIT, roots);
        solve(&recurrence, roots, found[k]);
    }
    for (int root = 0; root < roots; root++) {
        Wide y[2][PIECE_TERMS];
        for (int k = 0; k < 2 * PIECE_TERMS; k++) {
            y[k % 2][k / 2] = found[k / 2][root][k % 2];
        }
        interpolate(place, y[0]);
        interpolate(place, y[1]);
        for (int k = 0; k < PIECE_TERMS; k++) {
            terms[root * PIECE_TERMS + k] =
                (Root){.node = (double)y[0][k], .weight = (double)y[1][k]};
        }
    }
}

static Anchor *make_anchors(const Samples *samples)
{
    Anchor *anchors = memory_small((size_t)FEW_ROOTS * ANCHORS, sizeof *anchors);

    for (int k = 0; k < FEW_ROOTS * ANCHORS; k++) {
        const int order = 2 * (k / ANCHORS) + 1 + TAYLOR_ORDER;
        const Wide x = (Wide)(k % ANCHORS) / ANCHORS_A_UNIT;
        Wide boys = 0;
        for (int s = 0; s < SAMPLES; s++) {
            boys += samples->weight[s] *
                    expl(order * logl(samples->square[s]) - x * samples->square[s]);
        }
        anchors[k] = (Anchor){.boys = (double)boys, .decay = (double)expl(-x)};
    }
    return anchors;
}

RootTables root_tables_create(int most)
{
    const Samples samples = legendre_samples();
    const Recurrence far = recurrence_far();
    RootTables tables = {.anchors = make_anchors(&samples)};

    for (int roots = 1; roots <= most; roots++) {
        Root *near = memory_small((size_t)root_table_length(roots), sizeof *near);
        Wide found[MAX_ROOTS][2];
#pragma omp parallel for
        for (int piece = 0; piece <= FAR_LIMIT(roots) * PIECES_A_UNIT; piece++) {
            fit_piece(&samples, roots, piece, near + piece * piece_length(roots));
        }
        tables.near[roots] = near;
        solve(&far, roots, found);
        for (int root = 0; root < roots; root++) {
            tables.far[roots][root] =
                (Root){.node = (double)found[root][0], .weight = (double)found[root][1]};
        }
    }
    return tables;
}

void root_tables_destroy(RootTables *tables)
{
    free((void *)tables->anchors);
    for (int roots = 1; roots <= MAX_ROOTS; roots++) {
        free((void *)tables->near[roots]);
    }
}
