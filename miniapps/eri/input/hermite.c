#include "eri/input/hermite.h"

#include <math.h>
#include <string.h>

/* Each order along x, y and z whose total is at most `order`. */
#define EACH_DERIVATIVE(t, u, v, order)               \
    for (int(t) = 0; (t) <= (order); (t)++)           \
        for (int(u) = 0; (t) + (u) <= (order); (u)++) \
            for (int(v) = 0; (t) + (u) + (v) <= (order); (v)++)

/* Upwards from erf where that is stable; else the top one by its series, and downwards. */
void boys_function(int order, double x, double *values)
{
    const double decay = x < 100 ? exp(-x) : 0;

    if (x > 2 * order + 1) {
        values[0] = sqrt(M_PI / (4 * x)) * (x < 36 ? erf(sqrt(x)) : 1);
        for (int n = 0; n < order; n++) {
            values[n + 1] = ((2 * n + 1) * values[n] - decay) / (2 * x);
        }
        return;
    }
    double term = 1.0 / (2 * order + 1);
    double sum = term;
    for (int k = 1; term > 1e-17 * sum; k++) {
        term *= 2 * x / (2 * (order + k) + 1);
        sum += term;
    }
    values[order] = decay * sum;
    for (int n = order; n > 0; n--) {
        values[n - 1] = (2 * x * values[n] + decay) / (2 * n - 1);
    }
}

/* Multiplies an expansion of `order` by the distance from a centre that is `offset` from its own.
 */
static void raise_power(const double *from, int order, double offset, double exponent, double *to)
{
    for (int t = 0; t <= order + 1; t++) {
        to[t] = (t > 0 ? from[t - 1] / (2 * exponent) : 0) + (t <= order ? offset * from[t] : 0) +
                (t < order ? (t + 1) * from[t + 1] : 0);
    }
}

bool product_of(const Shell *a, int i, const Shell *b, int j, int extra_power, Product *product)
{
    const double exponent = a->exponent[i] + b->exponent[j];
    const double decay =
        a->exponent[i] * b->exponent[j] / exponent * square_distance(a->centre, b->centre);

    if (decay > MAX_DECAY) {
        return false;
    }
    product->l[0] = a->l;
    product->l[1] = b->l;
    product->exponent = exponent;
    product->weight = a->coefficient[i] * b->coefficient[j] * exp(-decay);
    for (int axis = 0; axis < 3; axis++) {
        const double centre =
            (a->exponent[i] * a->centre[axis] + b->exponent[j] * b->centre[axis]) / exponent;
        product->centre[axis] = centre;
        product->e[axis][0][0][0] = 1;
        for (int m = 0; m <= a->l; m++) {
            if (m > 0) {
                raise_power(product->e[axis][m - 1][0], m - 1, centre - a->centre[axis], exponent,
                            product->e[axis][m][0]);
            }
            for (int n = 1; n <= b->l + extra_power; n++) {
                raise_power(product->e[axis][m][n - 1], m + n - 1, centre - b->centre[axis],
                            exponent, product->e[axis][m][n]);
            }
        }
    }
    return true;
}

void derivatives_clear(int order, Derivatives derivatives)
{
    EACH_DERIVATIVE (t, u, v, order) {
        derivatives[t][u][v] = 0;
    }
}

/* In place, from the highest total order down: each level needs only lower orders of the level
 * before. */
static void next_level(int order, const double offset[3], Derivatives r)
{
    for (int t = order; t >= 0; t--) {
        for (int u = order - t; u >= 0; u--) {
            for (int v = order - t - u; v > 0; v--) {
                r[t][u][v] = offset[2] * r[t][u][v - 1] + (v > 1 ? (v - 1) * r[t][u][v - 2] : 0);
            }
            if (u > 0) {
                r[t][u][0] = offset[1] * r[t][u - 1][0] + (u > 1 ? (u - 1) * r[t][u - 2][0] : 0);
            } else if (t > 0) {
                r[t][0][0] = offset[0] * r[t - 1][0][0] + (t > 1 ? (t - 1) * r[t - 2][0][0] : 0);
            }
        }
    }
}

static void coulomb_derivatives(int order, double exponent, const double offset[3], double scale,
                                Derivatives r)
{
    double boys[HIGHEST_ORDER + 1];

    boys_function(order, exponent * square_distance(offset, (double[]){0, 0, 0}), boys);
    for (int n = 0; n <= order; n++) {
        boys[n] *= scale;
        scale *= -2 * exponent;
    }
    for (int n = order; n >= 0; n--) {
        next_level(order - n, offset, r);
        r[0][0][0] = boys[n];
    }
}

void add_coulomb_derivatives(int order, double exponent, const double offset[3], double scale,
                             Derivatives sum)
{
    Derivatives r;

    coulomb_derivatives(order, exponent, offset, scale, r);
    EACH_DERIVATIVE (t, u, v, order) {
        sum[t][u][v] += r[t][u][v];
    }
}

typedef struct {
    const double *e[3];
    int order[3];
} Expansion;

static Expansion expansion_of(const Product *product, int a, int b)
{
    Expansion expansion;

    for (int axis = 0; axis < 3; axis++) {
        const int i = power_of(product->l[0], a, axis);
        const int j = power_of(product->l[1], b, axis);
        expansion.e[axis] = product->e[axis][i][j];
        expansion.order[axis] = i + j;
    }
    return expansion;
}

double product_apply(const Product *product, int a, int b, Derivatives values)
{
    const Expansion x = expansion_of(product, a, b);
    double sum = 0;

    for (int t = 0; t <= x.order[0]; t++) {
        for (int u = 0; u <= x.order[1]; u++) {
            for (int v = 0; v <= x.order[2]; v++) {
                sum += x.e[0][t] * x.e[1][u] * x.e[2][v] * values[t][u][v];
            }
        }
    }
    return product->weight * sum;
}

void product_spread(const Product *product, int a, int b, double scale, Derivatives values)
{
    const Expansion x = expansion_of(product, a, b);

    for (int t = 0; t <= x.order[0]; t++) {
        for (int u = 0; u <= x.order[1]; u++) {
            for (int v = 0; v <= x.order[2]; v++) {
                values[t][u][v] += scale * product->weight * x.e[0][t] * x.e[1][u] * x.e[2][v];
            }
        }
    }
}

void add_potential_of(const Product *bra, const Product *ket, Derivatives source,
                      Derivatives potential)
{
    const double p = bra->exponent;
    const double q = ket->exponent;
    const double offset[3] = {bra->centre[0] - ket->centre[0], bra->centre[1] - ket->centre[1],
                              bra->centre[2] - ket->centre[2]};
    const int orders[2] = {bra->l[0] + bra->l[1], ket->l[0] + ket->l[1]};
    Derivatives r;

    coulomb_derivatives(orders[0] + orders[1], p * q / (p + q), offset,
                        2 * M_PI * M_PI * sqrt(M_PI / (p + q)) / (p * q), r);
    EACH_DERIVATIVE (i, j, k, orders[1]) {
        const double charge = (i + j + k) % 2 == 0 ? source[i][j][k] : -source[i][j][k];
        EACH_DERIVATIVE (t, u, v, charge != 0 ? orders[0] : -1) {
            /* NOLINTNEXTLINE(clang-analyzer-core.UndefinedBinaryOperatorResult): r is filled. */
            potential[t][u][v] += charge * r[t + i][u + j][v + k];
        }
    }
}
