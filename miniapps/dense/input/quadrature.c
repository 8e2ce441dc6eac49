#include "dense/input/quadrature.h"

#include <math.h>

void quadrature_gauss_legendre(int count, Point *points)
{
    for (int k = 0; k < count; k++) {
        double t = cos(M_PI * (k + 0.75) / (count + 0.5)), slope = 0;
        for (int newton_step = 0; newton_step < 8; newton_step++) {
            double legendre = t, previous = 1;
            for (int n = 2; n <= count; n++) {
                const double next = ((2 * n - 1) * t * legendre - (n - 1) * previous) / n;
                previous = legendre;
                legendre = next;
            }
            slope = count * (previous - t * legendre) / (1 - t * t);
            t -= legendre / slope;
        }
        points[k] = (Point){.frequency = (1 + t) / (2 * (1 - t)),
                            .weight = 2 / ((1 - t * t) * slope * slope) / ((1 - t) * (1 - t))};
    }
}

enum { MEAN_STEPS = 12 };

/* The arithmetic-geometric mean of 1 and k', step by step, from which the elliptic integral K and
 * Jacobi's functions follow (Abramowitz and Stegun 16.4 and 17.6). */
typedef struct {
    double arithmetic[MEAN_STEPS + 1], half_difference[MEAN_STEPS + 1];
    double quarter_period;
} Elliptic;

static Elliptic elliptic_for(double complement)
{
    Elliptic elliptic = {.arithmetic = {1}};
    double geometric = complement;

    for (int n = 0; n < MEAN_STEPS; n++) {
        elliptic.arithmetic[n + 1] = (elliptic.arithmetic[n] + geometric) / 2;
        elliptic.half_difference[n + 1] = (elliptic.arithmetic[n] - geometric) / 2;
        geometric = sqrt(elliptic.arithmetic[n] * geometric);
    }
    elliptic.quarter_period = M_PI / (2 * elliptic.arithmetic[MEAN_STEPS]);
    return elliptic;
}

/* sc(u) = sn(u) / cn(u). */
static double jacobi_sc(const Elliptic *elliptic, double u)
{
    double amplitude = ldexp(elliptic->arithmetic[MEAN_STEPS] * u, MEAN_STEPS);

    for (int n = MEAN_STEPS; n > 0; n--) {
        const double ratio = elliptic->half_difference[n] / elliptic->arithmetic[n];
        amplitude = (amplitude + asin(ratio * sin(amplitude))) / 2;
    }
    return tan(amplitude);
}

/* The midpoint rule in u, with w = lowest sc(u) for the modulus whose complement is lowest /
 * highest. That map puts every pole of the spectrum equally far from the real axis, so the error
 * falls geometrically, and the points needed grow only as the logarithm of the range (Hale, Higham
 * and Trefethen 2008). */
int quadrature_fit(Spectrum spectrum, Point *points)
{
    const double ratio = fmin(spectrum.lowest / spectrum.highest, 0.5);
    const Elliptic elliptic = elliptic_for(ratio);
    /* The poles are at least pi/2 from the axis, so the error is at most 2 exp(-pi^2 / step). */
    const double wanted = elliptic.quarter_period * log(2 / QUADRATURE_AIM) / (M_PI * M_PI);
    const int count = (int)fmin(ceil(wanted), MAX_POINTS);
    const double step = elliptic.quarter_period / count;

    for (int k = 0; k < count; k++) {
        /* sc(K - u) = 1 / (k' sc(u)), which keeps the digits of the high frequencies. */
        const int mirror = count - 1 - k;
        const double sc = mirror <= k ? jacobi_sc(&elliptic, (mirror + 0.5) * step)
                                      : 1 / (ratio * jacobi_sc(&elliptic, (k + 0.5) * step));
        points[k] = (Point){.frequency = spectrum.lowest * sc,
                            .weight = step * spectrum.lowest * hypot(1, sc) * hypot(1, ratio * sc)};
    }
    return count;
}
