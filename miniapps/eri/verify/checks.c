#include "eri/verify/checks.h"

#include "base/memory.h"
#include "base/random.h"

#include <math.h>
#include <stdlib.h>

static const double ROUNDING = 1e-13;

static Status download(Device *device, Matrix matrix, double **host)
{
    *host = memory_large(matrix_bytes(matrix), 1);
    return *host == NULL ? STATUS_CANNOT_RUN
                         : device_copy_now(device, *host, matrix.data, matrix_bytes(matrix));
}

/* From `start` on and round, the nearest shell of momentum l with at most three primitives, if
 * there is one: the others cost much more, and test no other code. */
static const Shell *shell_near(const Basis *basis, int start, int l)
{
    const Shell *found = NULL;

    for (int k = 0; k < basis->shells && (found == NULL || found->primitives > 3); k++) {
        const Shell *shell = &basis->shell[(start + k) % basis->shells];
        found = shell->l == l && (found == NULL || shell->primitives < found->primitives) ? shell
                                                                                          : found;
    }
    return found;
}

/* An element has a term from each of N^2 quartets, and each that is screened out is under the
 * threshold. Most are far under it, and their signs differ; so they add up to about N times that.
 */
static Tolerance tolerance_for(const Scf *scf, double largest_density)
{
    const double order = scf->fock.basis->working;
    return (Tolerance){.absolute =
                           order * (10 * scf->fock.screen + ROUNDING * 0.1 * largest_density),
                       .relative = 10 * ROUNDING};
}

static Status compare_kind(Check checks[2], const Scf *scf, const double *density,
                           Tolerance tolerance, int high, int low)
{
    const Team *team = scf->fock.comm->team;
    const Basis *basis = scf->fock.basis;
    const Uniforms random = random_uniforms(0, (uint64_t)triangle_index(high, low), 0);
    const Shell *first = shell_near(basis, (int)(random.value[0] * basis->shells), high);
    const Shell *const shell[2] = {
        first, first != NULL ? shell_near(basis, (int)(first - basis->shell) + 2, low) : NULL};
    const int component[2] = {(int)(random.value[1] * (high + 1) * (high + 2) / 2),
                              (int)(random.value[2] * (low + 1) * (low + 2) / 2)};

    for (int k = 0; k < 2 && shell[1] != NULL; k++) {
        const Matrix built = k == 0 ? scf->fock.coulomb : scf->fock.exchange;
        double found = NAN;
        TRY(device_copy_now(scf->fock.comm->device, &found,
                            built.data + (shell[0]->first + component[0]) * built.stride +
                                shell[1]->first + component[1],
                            sizeof found));
        if (check_compare(&checks[k], found,
                          team_allreduce_sum(team, (k == 0 ? coulomb_element : exchange_element)(
                                                       team, basis, density, shell, component)),
                          tolerance)) {
            check_locate(&checks[k], "the %c shell of atom %d with the %c shell of atom %d",
                         "spdf"[high], shell[0] -> atom + 1, "spdf"[low], shell[1] -> atom + 1);
        }
    }
    return STATUS_OK;
}

static double largest_of(const double *values, int64_t count)
{
    double largest = 0;

    for (int64_t k = 0; k < count; k++) {
        largest = fmax(largest, fabs(values[k]));
    }
    return largest;
}

Status check_samples(Report *report, const Scf *scf)
{
    Check checks[2] = {
        {.name = "sampled_coulomb",
         .reason = "an element for each kind of pair, by McMurchie-Davidson; within the screening"},
        {.name = "sampled_exchange", .reason = "the same for K"}};
    const Matrix working = scf->fock.density;
    double *density = NULL;
    Status status = download(scf->fock.comm->device, working, &density);
    const Tolerance tolerance = tolerance_for(
        scf, status == STATUS_OK ? largest_of(density, working.rows * working.columns) : 0);

    for (int high = 0; high <= scf->fock.basis->highest_l; high++) {
        for (int low = 0; low <= high && status == STATUS_OK; low++) {
            status = compare_kind(checks, scf, density, tolerance, high, low);
        }
    }
    free(density);
    TRY(status);
    report_check(report, checks[0]);
    report_check(report, checks[1]);
    return STATUS_OK;
}

double probe_element(int64_t row, int64_t column)
{
    const double uniform =
        random_uniforms(1, (uint64_t)larger(row, column), (uint64_t)smaller(row, column)).value[0];

    return uniform < 0.5 ? uniform - 1 : uniform;
}

static Status upload_probe(Device *device, Matrix probe)
{
    double *host = memory_large(matrix_bytes(probe), 1);

    if (host == NULL) {
        return STATUS_CANNOT_RUN;
    }
#pragma omp parallel for
    for (int64_t row = 0; row < probe.rows; row++) {
        for (int64_t column = 0; column < probe.columns; column++) {
            host[row * probe.columns + column] = probe_element(row, column);
        }
    }
    const Status status = device_copy_now(device, probe.data, host, matrix_bytes(probe));
    free(host);
    return status;
}

/* The sum of x_ij y_ij, and of the terms' sizes. */
static Status trace_of(Device *device, Matrix x, Matrix y, double *trace, double *size)
{
    double *host[2] = {NULL, NULL};
    Status status = download(device, x, &host[0]);
    long double sum = 0;

    status = status == STATUS_OK ? download(device, y, &host[1]) : status;
    for (int64_t k = 0; k < x.rows * x.columns && status == STATUS_OK; k++) {
        sum += host[0][k] * host[1][k];
        *size += fabs(host[0][k] * host[1][k]);
    }
    *trace = (double)sum;
    free(host[0]);
    free(host[1]);
    return status;
}

/* Tr(X J[D]) = Tr(D J[X]) for any symmetric X, and likewise for K. */
Status check_all_elements(Report *report, Scf *scf)
{
    static const char *const names[2] = {"all_coulomb", "all_exchange"};
    Device *device = scf->fock.comm->device;
    const Matrix *work = scf->work;
    const double order = scf->fock.basis->working;

    TRY(upload_probe(device, work[0]));
    TRY(fock_build(&scf->fock, NULL, work[0], work[1], work[2]));
    for (int k = 0; k < 2; k++) {
        double traces[2];
        double size = 0;
        TRY(trace_of(device, work[0],
                     k == 0 ? scf->term[TERM_COULOMB].matrix : scf->term[TERM_EXCHANGE].matrix,
                     &traces[0], &size));
        TRY(trace_of(device, scf->density, work[1 + k], &traces[1], &size));
        report_compare(
            report, names[k],
            "its trace with a random matrix, against that with the roles swapped; "
            "within the screening",
            traces[0], traces[1],
            (Tolerance){.absolute = 10 * scf->fock.screen * order * order + ROUNDING * size});
    }
    return STATUS_OK;
}
