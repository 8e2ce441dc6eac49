/* The checks read or generate B afresh, and use plain loops on the host. */
#include "dense/verify/checks.h"

#include "base/memory.h"

#include <float.h>
#include <stdlib.h>
#include <string.h>

static const double ROUNDING = 1e-11;

/* What one pass over B gives, summed over the ranks. x is random. */
typedef struct {
    double traces[MAX_POINTS];
    double coupling; /* for tensor_spectrum() */
    double *x;
    double *response;  /* Q x, at the last point */
    double *projected; /* B_i w, for each i */
    double *norms;     /* of each B_i */
} TensorSums;

static double dot(const double *a, const double *b, int64_t count)
{
    double sum = 0;

#pragma omp simd reduction(+ : sum)
    for (int64_t k = 0; k < count; k++) {
        sum += a[k] * b[k];
    }
    return sum;
}

static void sum_slab(const Correlation *correlation, int i, const double *slab, TensorSums *pass)
{
    enum { BAND = 256 };
    const Tensor *tensor = &correlation->tensor;
    const Rpa *rpa = &correlation->rpa;
    const int64_t order = tensor->auxiliary;
    double(*column)[3] = memory_small((size_t)tensor->virtuals, sizeof *column);

#pragma omp parallel for
    for (int a = 0; a < tensor->virtuals; a++) {
        column[a][0] = dot(slab + a * order, slab + a * order, order);
        column[a][1] = dot(slab + a * order, pass->x, order);
        column[a][2] = mp2_weight(a);
    }
    for (int a = 0; a < tensor->virtuals; a++) {
        const double gap = tensor->virtual_energies[a] - tensor->occupied_energies[i];
        for (int k = 0; k < rpa->count; k++) {
            const double weight = 4 / (gap + pow(rpa->point[k].frequency, 2) / gap);
            pass->traces[k] += weight * column[a][0];
            column[a][1] *= k == rpa->count - 1 ? weight : 1;
        }
        pass->coupling += gap * column[a][0];
        pass->norms[i] = sqrt(pow(pass->norms[i], 2) + column[a][0]);
    }
#pragma omp parallel for
    for (int64_t first = 0; first < order; first += BAND) {
        for (int a = 0; a < tensor->virtuals; a++) {
            for (int64_t p = first; p < smaller(first + BAND, order); p++) {
                pass->response[p] += slab[a * order + p] * column[a][1];
                pass->projected[i * order + p] += slab[a * order + p] * column[a][2];
            }
        }
    }
    free(column);
}

static Status sum_tensor(const Team *team, const Correlation *correlation, TensorSums *pass)
{
    const Tensor *tensor = &correlation->tensor;
    Status status = STATUS_OK;

    for (int p = 0; p < tensor->auxiliary; p++) {
        pass->x[p] = mp2_weight(MAX_VIRTUALS + p);
    }
    for (int64_t k = 0; k < correlation->own.count && status == STATUS_OK; k++) {
        status = tensor_slab(tensor, (int)(correlation->own.first + k), correlation->slab);
        sum_slab(correlation, (int)(correlation->own.first + k), correlation->slab, pass);
    }
    TRY(team_agree(team, status));
    team_allreduce(team, REDUCE_SUM, pass->traces, MAX_POINTS);
    team_allreduce(team, REDUCE_SUM, &pass->coupling, 1);
    team_allreduce(team, REDUCE_SUM, pass->response, tensor->auxiliary);
    team_allreduce(team, REDUCE_SUM, pass->projected,
                   (int64_t)tensor->auxiliary * tensor->occupied);
    team_allreduce(team, REDUCE_SUM, pass->norms, tensor->occupied);
    return STATUS_OK;
}

static Status check_factor(Report *report, const Correlation *correlation, const TensorSums *pass)
{
    const Matrix factor = rpa_factor(correlation);
    const int64_t order = factor.rows;
    Check check = {.name = "factor",
                   .reason = "U^T U x against x + S (S^T x), at the last frequency; to rounding"};
    double *u = memory_large((size_t)(order * (order + 1)), sizeof *u);

    if (u == NULL) {
        return STATUS_CANNOT_RUN;
    }
    const Status status =
        device_copy_now(correlation->comm->device, u, factor.data, matrix_bytes(factor));
    double *u_x = u + order * order;
    for (int64_t j = 0; j < order; j++) {
        for (int64_t i = 0; i <= j; i++) {
            u_x[i] += u[i + j * order] * pass->x[j];
        }
    }
    const double scale = 1 + pass->traces[correlation->rpa.count - 1];
    for (int64_t j = 0; j < order; j++) {
        check_compare(&check, dot(u + j * order, u_x, j + 1), pass->x[j] + pass->response[j],
                      (Tolerance){.absolute = ROUNDING * scale / 10});
    }
    free(u);
    TRY(status);
    report_check(report, check);
    return STATUS_OK;
}

/* The integrand is the sum over the excitations of the integral of 2 x / (w^2 + x^2) from a gap to
 * that excitation, less Tr Q, which is a sum of such terms too. Each part gives at most |B|^2 in
 * the energy. So the rule's worst relative error for any x, times 2 |B|^2, bounds the energy's
 * error. */
static void check_quadrature(Report *report, const Correlation *correlation, const TensorSums *pass)
{
    enum { SAMPLES = 4096 };
    const Rpa *rpa = &correlation->rpa;
    const Spectrum spectrum = tensor_spectrum(&correlation->tensor, pass->coupling);
    const double square = dot(pass->norms, pass->norms, correlation->tensor.occupied);
    Check check = {.name = "quadrature",
                   .reason =
                       "its relative error for 1 / (w^2 + x^2), at any x from the least gap to "
                       "the highest excitation"};

    for (int sample = 0; sample <= SAMPLES; sample++) {
        const double x =
            spectrum.lowest * pow(spectrum.highest / spectrum.lowest, (double)sample / SAMPLES);
        double sum = 0;
        for (const Point *point = rpa->point; point < rpa->point + rpa->count; point++) {
            sum += point->weight / (x + point->frequency * point->frequency / x);
        }
        check_compare(&check, sum / M_PI_2, 1, (Tolerance){.absolute = 100 * QUADRATURE_AIM});
    }
    report_value(report, "quadrature_error_bound", 2 * square * check.error);
    if (rpa->fitted) {
        report_check(report, check);
    } else if (correlation->tensor.path != NULL && check.error > 1e-4) {
        report_note(report,
                    "%d Gauss-Legendre points may be too few for these gaps; without --points "
                    "the quadrature is fitted to them",
                    rpa->count);
    }
}

static Status check_rpa(Report *report, const Correlation *correlation, const TensorSums *pass)
{
    const Rpa *rpa = &correlation->rpa;
    /* Each element of the diagonal is rounded as a number near 1. */
    const double noise = 8 * DBL_EPSILON * correlation->tensor.auxiliary;
    Check traces = {.name = "traces",
                    .reason =
                        "Tr Q at every frequency, against the norms of B's columns; to rounding"};
    Check bounds = {.name = "determinant_bounds",
                    .reason = "ln det(I + Q) must lie between ln(1 + Tr Q) and Tr Q"};
    Check known = {
        .name = "rpa_formula",
        .reason = "every frequency against the generated tensor's closed formula; to rounding"};

    for (int k = 0; k < rpa->count; k++) {
        const Point *point = &rpa->point[k];
        const double trace = pass->traces[k];
        check_compare(&traces, point->trace, trace,
                      (Tolerance){.absolute = DBL_MIN, .relative = ROUNDING});
        check_compare(
            &bounds, point->log_determinant, (trace + log1p(trace)) / 2,
            (Tolerance){.absolute = (trace - log1p(trace)) / 2 + noise, .relative = ROUNDING});
        if (correlation->tensor.path == NULL && k % report->team->size == report->team->rank) {
            check_compare(&known, point->log_determinant - point->trace,
                          generated_rpa_integrand(&correlation->tensor, point->frequency),
                          (Tolerance){.absolute = noise + 1e-13 * trace, .relative = ROUNDING});
        }
    }
    report_check(report, traces);
    report_check(report, correlation->tensor.path == NULL ? known : bounds);
    if (!isnan(rpa->point[0].weight)) {
        check_quadrature(report, correlation, pass);
    }
    return check_factor(report, correlation, pass);
}

static Status recompute_pair(const Correlation *correlation, int i, int j, PairSums *sums)
{
    const Tensor *tensor = &correlation->tensor;
    const int64_t order = tensor->auxiliary;
    const double *of_i = correlation->slab;
    double *of_j = memory_large((size_t)slab_elements(tensor), sizeof *of_j);
    Status status = of_j != NULL ? tensor_slab(tensor, j, of_j) : STATUS_CANNOT_RUN;
    double direct = 0, exchange = 0;

    status = status == STATUS_OK ? tensor_slab(tensor, i, correlation->slab) : status;
    const int virtuals = status == STATUS_OK ? tensor->virtuals : 0;
#pragma omp parallel for schedule(dynamic) reduction(+ : direct, exchange)
    for (int a = 0; a < virtuals; a++) {
        for (int b = 0; b <= a; b++) {
            const double v = dot(of_i + a * order, of_j + b * order, order),
                         x = dot(of_i + b * order, of_j + a * order, order);
            const double denominator = tensor->virtual_energies[a] + tensor->virtual_energies[b] -
                                       tensor->occupied_energies[i] - tensor->occupied_energies[j];
            direct += (v * v + x * x) / denominator / (a == b ? 2 : 1);
            exchange += 2 * v * x / denominator / (a == b ? 2 : 1);
        }
    }
    free(of_j);
    *sums = (PairSums){.direct = direct, .exchange = exchange};
    return status;
}

/* `all` has each pair in one of its two places. */
static PairSums pair_in(const PairSums *all, int64_t occupied, int i, int j)
{
    const PairSums one = all[i * occupied + j],
                   other = i != j ? all[j * occupied + i] : (PairSums){0};
    return (PairSums){.direct = one.direct + other.direct,
                      .exchange = one.exchange + other.exchange,
                      .projection = one.projection + other.projection};
}

static void compare_pair(Check *check, PairSums found, PairSums expected, double norms)
{
    const Tolerance tolerance = {.absolute = ROUNDING * expected.direct + pow(ROUNDING * norms, 2) +
                                             DBL_MIN};

    check_compare(check, found.direct, expected.direct, tolerance);
    check_compare(check, found.exchange, expected.exchange, tolerance);
}

static Status check_mp2(Report *report, const Correlation *correlation, const TensorSums *pass,
                        PairSums *all)
{
    const Tensor *tensor = &correlation->tensor;
    const Team *team = report->team;
    const int64_t order = tensor->auxiliary, occupied = tensor->occupied;
    const bool generated = tensor->path == NULL;
    Check projections = {.name = "all_integrals",
                         .reason = "w^T (B_i^T B_j) w against (B_i w) . (B_j w), for every pair "
                                   "and a random w; to rounding"};
    Check pairs =
        generated
            ? (Check){.name = "mp2_formula",
                      .reason =
                          "every pair against the generated tensor's closed formula; to rounding"}
            : (Check){.name = "sampled_pairs",
                      .reason = "a pair for each rank, recomputed in plain loops; to rounding"};
    Status status = STATUS_OK;

    memcpy(all + correlation->own.first * occupied, correlation->mp2.result,
           (size_t)(correlation->own.count * occupied) * sizeof *all);
    team_allreduce(team, REDUCE_SUM, (double *)all,
                   occupied * occupied * (int64_t)(sizeof *all / sizeof(double)));
    for (int i = team->rank; i < occupied; i += team->size) {
        for (int j = 0; j <= i; j++) {
            const double norms = pass->norms[i] * pass->norms[j];
            if (check_compare(&projections, pair_in(all, occupied, i, j).projection,
                              dot(pass->projected + i * order, pass->projected + j * order, order),
                              (Tolerance){.absolute = ROUNDING * norms + DBL_MIN})) {
                check_locate(&projections, "the pair (%d, %d)", i, j);
            }
            if (generated) {
                compare_pair(&pairs, pair_in(all, occupied, i, j), generated_pair(tensor, i, j),
                             norms);
            }
        }
    }
    if (!generated && correlation->own.count > 0) {
        const int i = (int)correlation->own.first, j = (int)((i + occupied / 2) % occupied);
        PairSums expected;
        status = recompute_pair(correlation, i, j, &expected);
        compare_pair(&pairs, pair_in(all, occupied, i, j), expected,
                     pass->norms[i] * pass->norms[j]);
    }
    TRY(team_agree(team, status));
    report_check(report, projections);
    report_check(report, pairs);
    return STATUS_OK;
}

Status correlation_check(Report *report, const Correlation *correlation)
{
    const size_t order = (size_t)correlation->tensor.auxiliary,
                 occupied = (size_t)correlation->tensor.occupied;
    double *memory = memory_large((occupied + 2) * order + occupied, sizeof *memory);
    PairSums *all = memory_large(occupied * occupied, sizeof *all);
    Status status = STATUS_CANNOT_RUN;

    if (memory != NULL && all != NULL) {
        TensorSums pass = {.x = memory,
                           .response = memory + order,
                           .projected = memory + 2 * order,
                           .norms = memory + (occupied + 2) * order};
        status = sum_tensor(report->team, correlation, &pass);
        if (status == STATUS_OK && correlation->with_rpa) {
            status = check_rpa(report, correlation, &pass);
        }
        if (status == STATUS_OK && correlation->with_mp2) {
            status = check_mp2(report, correlation, &pass, all);
        }
    }
    free(memory);
    free(all);
    return status;
}
