/* In the SCF's density a class such as (ff|ff) weighs next to nothing, so a fault in its kernel
 * could hide there. Here the run's kernels build J and K once more, for a random density on three
 * shells of each angular momentum. Among those shells, J and K then hold every component of every
 * class with a weight near 1, and are few enough to recompute by McMurchie and Davidson's method.
 */
#include "eri/verify/checks.h"

#include "base/memory.h"
#include "eri/input/hermite.h"

#include <math.h>
#include <stdlib.h>

enum {
    SHELLS_A_MOMENTUM = 3,
    MAX_SHELLS = SHELLS_A_MOMENTUM * (HIGHEST_L + 1),
    MAX_FUNCTIONS = MAX_SHELLS * MAX_COMPONENTS,
    PAIR_COMPONENTS = MAX_COMPONENTS * MAX_COMPONENTS,
};

typedef double Block[MAX_FUNCTIONS][MAX_FUNCTIONS];

typedef struct {
    int shells;
    const Shell *shell[MAX_SHELLS]; /* by rising momentum */
    int first[MAX_SHELLS + 1];      /* of each one's functions in a Block */
    Block density, found[2], expected[2];
} Sample;

/* ---- Choosing the shells */

static bool is_chosen(const Sample *sample, const Shell *shell, bool or_its_atom)
{
    bool chosen = false;

    for (int k = 0; k < sample->shells; k++) {
        const Shell *other = sample->shell[k];
        chosen |=
            other == shell || (or_its_atom && other->l == shell->l && other->atom == shell->atom);
    }
    return chosen;
}

/* The best shell is on a new atom near the centre, so that its integrals are large and have no
 * symmetry. On that atom, the last turn takes the longest contraction, and the others the most
 * diffuse shell. */
static double rank_of(const Sample *sample, const Shell *shell, const double centre[3], int turn)
{
    const double within_atom = turn == SHELLS_A_MOMENTUM - 1
                                   ? -shell->primitives
                                   : log(shell->exponent[shell->primitives - 1]);

    return 1e6 * is_chosen(sample, shell, true) + sqrt(square_distance(shell->centre, centre)) +
           1e-3 * within_atom;
}

static void choose_shells(const Basis *basis, Sample *sample)
{
    const Shell *highest = basis->shell;

    while (highest->l < basis->highest_l) {
        highest++;
    }
    for (int k = 0; k < SHELLS_A_MOMENTUM * (basis->highest_l + 1); k++) {
        const Shell *best = NULL;
        double best_rank = INFINITY;
        for (const Shell *shell = basis->shell; shell < basis->shell + basis->shells; shell++) {
            const double rank = rank_of(sample, shell, highest->centre, k % SHELLS_A_MOMENTUM);
            if (shell->l == k / SHELLS_A_MOMENTUM && !is_chosen(sample, shell, false) &&
                rank < best_rank) {
                best = shell;
                best_rank = rank;
            }
        }
        if (best != NULL) {
            sample->first[sample->shells + 1] = sample->first[sample->shells] + COMPONENTS(best->l);
            sample->shell[sample->shells++] = best;
        }
    }
}

/* ---- The run's kernels */

static void upload_density(Device *device, const Sample *sample, Matrix density)
{
    device_fill(device, density.data, 0, matrix_bytes(density));
    for (int pair = 0; pair < sample->shells * sample->shells; pair++) {
        const Shell *a = sample->shell[pair / sample->shells],
                    *b = sample->shell[pair % sample->shells];
        const Range rows = {a->user_first, shell_functions(a)};
        const Range columns = {b->user_first, shell_functions(b)};
        double block[PAIR_COMPONENTS];
        for (int64_t k = 0; k < rows.count * columns.count; k++) {
            block[k] = probe_element(rows.first + k % rows.count, columns.first + k / rows.count);
        }
        dense_copy(device, matrix_part(density, rows, columns),
                   matrix_at(block, rows.count, columns.count, 1));
        (void)device_wait(device);
    }
}

static void download_block(Device *device, const Sample *sample, Matrix working, Block block)
{
    const Matrix host = matrix_at(block[0], MAX_FUNCTIONS, MAX_FUNCTIONS, 1);

    for (int pair = 0; pair < sample->shells * sample->shells; pair++) {
        const int a = pair / sample->shells, b = pair % sample->shells;
        const int rows = COMPONENTS(sample->shell[a]->l), columns = COMPONENTS(sample->shell[b]->l);
        dense_copy(
            device,
            matrix_part(host, (Range){sample->first[a], rows}, (Range){sample->first[b], columns}),
            matrix_part(working, (Range){sample->shell[a]->first, rows},
                        (Range){sample->shell[b]->first, columns}));
    }
}

/* ---- The independent integrals */

/* The potential of each of the ket's components, on one primitive of the bra. */
static void sum_ket(const Product *bra, const Shell *c, const Shell *d, Derivatives *potentials)
{
    const int components = COMPONENTS(c->l) * COMPONENTS(d->l);
    Product ket;
    Derivatives source;

    for (int cd = 0; cd < components; cd++) {
        derivatives_clear(bra->l[0] + bra->l[1], potentials[cd]);
    }
    for (int k = 0; k < c->primitives * d->primitives; k++) {
        const bool present = product_of(c, k / d->primitives, d, k % d->primitives, 0, &ket);
        for (int cd = 0; cd < components && present; cd++) {
            derivatives_clear(c->l + d->l, source);
            product_spread(&ket, cd / COMPONENTS(d->l), cd % COMPONENTS(d->l), 1, source);
            add_potential_of(bra, &ket, source, potentials[cd]);
        }
    }
}

/* Adds (ij|kl) to J and K in each of its eight orders. */
static void add_integral(const Sample *sample, const int index[4], double value, Block *sums)
{
    for (int order = 0; order < 8; order++) {
        const int *bra = index + (order & 4 ? 2 : 0), *ket = index + (order & 4 ? 0 : 2);
        const int i = bra[order & 1], j = bra[!(order & 1)];
        const int k = ket[order >> 1 & 1], l = ket[!(order & 2)];
        sums[0][i][j] += value * sample->density[k][l];
        sums[1][i][k] += value * sample->density[j][l];
    }
}

static void add_quartet(const Sample *sample, const int q[4], Derivatives *potentials, Block *sums)
{
    const Shell *a = sample->shell[q[0]], *b = sample->shell[q[1]];
    const int nb = COMPONENTS(b->l), nd = COMPONENTS(sample->shell[q[3]]->l);
    const int kets = COMPONENTS(sample->shell[q[2]]->l) * nd;
    /* Equal shells make some of the eight orders the same. */
    const int repeats =
        (1 + (q[0] == q[1])) * (1 + (q[2] == q[3])) * (1 + (q[0] == q[2] && q[1] == q[3]));
    Product bra;

    for (int k = 0; k < a->primitives * b->primitives; k++) {
        if (!product_of(a, k / b->primitives, b, k % b->primitives, 0, &bra)) {
            continue;
        }
        sum_ket(&bra, sample->shell[q[2]], sample->shell[q[3]], potentials);
        for (int n = 0; n < COMPONENTS(a->l) * nb * kets; n++) {
            const int ab = n / kets, cd = n % kets;
            const int index[4] = {sample->first[q[0]] + ab / nb, sample->first[q[1]] + ab % nb,
                                  sample->first[q[2]] + cd / nd, sample->first[q[3]] + cd % nd};
            add_integral(sample, index,
                         product_apply(&bra, ab / nb, ab % nb, potentials[cd]) / repeats, sums);
        }
    }
}

static void recompute(const Team *team, Sample *sample)
{
    const int n = sample->shells;

#pragma omp parallel
    {
        Derivatives *potentials = memory_small(PAIR_COMPONENTS, sizeof *potentials);
        Block *sums = memory_small(2, sizeof *sums);
#pragma omp for schedule(dynamic, 16)
        for (int k = team->rank; k < n * n * n * n; k += team->size) {
            const int q[4] = {k / (n * n * n), k / (n * n) % n, k / n % n, k % n};
            if (q[1] <= q[0] && q[3] <= q[2] && q[2] * n + q[3] <= q[0] * n + q[1]) {
                add_quartet(sample, q, potentials, sums);
            }
        }
#pragma omp critical
        for (int k = 0; k < 2 * MAX_FUNCTIONS; k++) {
            for (int j = 0; j < MAX_FUNCTIONS; j++) {
                sample->expected[k % 2][k / 2][j] += sums[k % 2][k / 2][j];
            }
        }
        free(sums);
        free(potentials);
    }
    team_allreduce(team, REDUCE_SUM, (double *)sample->expected,
                   sizeof sample->expected / sizeof(double));
}

static void compare(Report *report, const Sample *sample, double screen)
{
    const int functions = sample->first[sample->shells];
    /* An element has a term of about 1 from each pair of functions; any may be screened out. */
    const Tolerance tolerance = {.absolute = functions * (functions * screen + 1e-12),
                                 .relative = 1e-12};
    Check check = {.name = "all_classes",
                   .reason = "J and K of a random density on three shells of each momentum, by "
                             "McMurchie-Davidson; within the screening"};

    for (int n = 0; n < 2 * sample->shells * sample->shells; n++) {
        const int matrix = n % 2, a = n / 2 / sample->shells, b = n / 2 % sample->shells;
        for (int i = sample->first[a]; i < sample->first[a + 1]; i++) {
            for (int j = sample->first[b]; j < sample->first[b + 1]; j++) {
                if (check_compare(&check, sample->found[matrix][i][j],
                                  sample->expected[matrix][i][j], tolerance)) {
                    check_locate(&check, "%c between %c and %c shells", "JK"[matrix],
                                 "spdf"[sample->shell[a]->l], "spdf"[sample->shell[b]->l]);
                }
            }
        }
    }
    report_check(report, check);
}

Status check_classes(Report *report, Scf *scf)
{
    Fock *fock = &scf->fock;
    Device *device = fock->comm->device;
    Sample *sample = memory_small(1, sizeof *sample);

    choose_shells(fock->basis, sample);
    upload_density(device, sample, scf->work[0]);
    Status status = fock_build(fock, NULL, scf->work[0], scf->work[1], scf->work[2]);
    download_block(device, sample, fock->density, sample->density);
    download_block(device, sample, fock->coulomb, sample->found[0]);
    download_block(device, sample, fock->exchange, sample->found[1]);
    status = status == STATUS_OK ? device_wait(device) : status;
    if (status == STATUS_OK) {
        recompute(report->team, sample);
        compare(report, sample, fock->screen);
    }
    free(sample);
    return status;
}
