/* Purification. X starts as the Hamiltonian, turned over and scaled into [0, 1]. Polynomials then
 * drive its eigenvalues to 1 for the occupied states, and to 0 for the others. With D = X - X^2:
 *
 *     TRS4 (Niklasson, Tymczak and Challacombe 2003):  X <- X^2 (4 X - 3 X^2) + g D^2
 *
 * where g keeps the trace at the number of orbitals; outside 0 <= g <= 6, X <- X -+ D instead. With
 * g = 3 this is McWeeny's 3 X^2 - 2 X^3, which is the Newton-Schulz iteration for the sign of
 * 2 X - 1. That keeps no trace, so the sign method must search for the chemical potential. */
#include "sparse/method/density/density.h"

enum { MAX_STEPS = 200, MCWEENY = 3, HIGHEST_G = 6 };

typedef enum { GOING, PURE, TOO_MANY, TOO_FEW, NO_GAP } Outcome;

typedef struct {
    Density *problem;
    BlockMatrix x;
    double width; /* in hartree, of [0, 1] at the start */
    int steps;
    double g[MAX_STEPS];
} Purification;

static double polynomial(double g, double x)
{
    const double d = x - x * x;
    return g < 0 ? x - d : g > HIGHEST_G ? x + d : x * x * (4 * x - 3 * x * x) + g * d * d;
}

/* The eigenvalue at the start that the steps so far have taken to `level`. They are monotonic. */
static double origin_of(const Purification *run, double level)
{
    double low = 0;

    for (int halvings = 1; halvings < 53; halvings++) {
        double x = low + ldexp(1, -halvings);
        for (int step = 0; step < run->steps; step++) {
            x = polynomial(run->g[step], x);
        }
        low += x < level ? ldexp(1, -halvings) : 0;
    }
    return low;
}

/* Any wider gap would have been opened by now. */
static double resolution(const Purification *run)
{
    return run->width * (origin_of(run, 0.99) - origin_of(run, 0.01));
}

/* Frees the other two. */
static void advance(Purification *run, double g, BlockMatrix *square, BlockMatrix *defect)
{
    Density *problem = run->problem;
    Algebra *algebra = problem->algebra;

    run->g[run->steps++] = g;
    problem->iterations++;
    progress_update(algebra->progress, problem->iterations / (problem->iterations + 5.0));
    if (g < 0 || g > HIGHEST_G) {
        matrix_replace(algebra, &run->x,
                       MATRIX_SUM(algebra, {g < 0 ? 0 : 2, &run->x}, {g < 0 ? 1 : -1, square}));
    } else {
        /* X^2 (g + (4 - 2 g) X + (g - 3) X^2) */
        matrix_free(algebra, defect);
        matrix_replace(
            algebra, &run->x,
            MATRIX_SUM(algebra, {g, &problem->identity}, {4 - 2 * g, &run->x}, {g - 3, square}));
        matrix_replace(algebra, &run->x, density_product(problem, square, &run->x));
    }
    matrix_free(algebra, square);
    matrix_free(algebra, defect);
}

static Outcome take_step(Purification *run)
{
    Density *problem = run->problem;
    Algebra *algebra = problem->algebra;
    BlockMatrix square = density_product(problem, &run->x, &run->x);
    BlockMatrix defect = MATRIX_SUM(algebra, {1, &run->x}, {-1, &square});
    const double error = sqrt(matrix_dot(algebra, &defect, &defect));
    const double noise = density_noise(problem, &run->x);
    const double excess = matrix_dot(algebra, &problem->identity, &run->x) - problem->occupied;
    /* No eigenvalue is further from 0 or 1 than twice its own in D. */
    const double doubt = 2 * fabs(matrix_dot(algebra, &problem->identity, &defect)) + 0.5;
    /* Once no eigenvalue can change sides, g would be only a ratio of noises. */
    const bool settled = error < fmax(0.1, 3 * noise) && fabs(excess) < 0.5 + 3 * noise * noise;
    double g = MCWEENY;

    if (problem->method == METHOD_SIGN && fabs(excess) > doubt) {
        matrix_free(algebra, &square);
        matrix_free(algebra, &defect);
        return excess > 0 ? TOO_MANY : TOO_FEW;
    }
    if (problem->method == METHOD_TRS4 && !settled) {
        g = (problem->occupied - 4 * matrix_dot(algebra, &square, &run->x) +
             3 * matrix_dot(algebra, &square, &square)) /
            (error * error);
    }
    advance(run, g, &square, &defect);
    if (settled) {
        return 3 * error * error < noise || error < 3 * noise ? PURE
               : run->steps < MAX_STEPS                       ? GOING
                                                              : NO_GAP;
    }
    return run->steps < MAX_STEPS && isfinite(error) && resolution(run) > problem->min_gap ? GOING
                                                                                           : NO_GAP;
}

/* From the Hamiltonian's `range` of energies. It frees the Hamiltonian unless that is to be `kept`.
 */
static Outcome purify_from(Purification *run, BlockMatrix *hamiltonian, Interval range, bool kept)
{
    Algebra *algebra = run->problem->algebra;
    Outcome outcome = GOING;

    run->width = range.highest - range.lowest;
    run->steps = 0;
    matrix_replace(algebra, &run->x,
                   MATRIX_SUM(algebra, {range.highest / run->width, &run->problem->identity},
                              {-1 / run->width, hamiltonian}));
    if (!kept) {
        matrix_free(algebra, hamiltonian);
    }
    while (outcome == GOING) {
        outcome = take_step(run);
    }
    return outcome;
}

/* A trial that lands on a level cannot settle, though the gap may be elsewhere. The next moves
 * aside. */
static Outcome search_for_potential(Purification *run, BlockMatrix *hamiltonian, Interval bounds)
{
    const double min_gap = run->problem->min_gap;
    Interval search = bounds;
    Outcome outcome = GOING;

    for (int stuck = 0;
         outcome != PURE && stuck < 3 && search.highest - search.lowest > min_gap / 4;) {
        const double mu = search.lowest + (0.5 + 0.137 * stuck) * (search.highest - search.lowest);
        const double reach = fmax(bounds.highest - mu, mu - bounds.lowest);
        outcome = purify_from(run, hamiltonian,
                              (Interval){.lowest = mu - reach, .highest = mu + reach}, true);
        search = (Interval){.lowest = outcome == TOO_FEW ? mu : search.lowest,
                            .highest = outcome == TOO_MANY ? mu : search.highest};
        stuck += outcome == NO_GAP;
    }
    return outcome;
}

Status purify(Density *problem, BlockMatrix *x)
{
    Purification run = {.problem = problem};
    Interval bounds = matrix_spectrum(problem->algebra, x);
    /* An eigenvalue at exactly 0 or 1 could never move. */
    const double margin = 0.01 * (bounds.highest - bounds.lowest) + problem->min_gap;

    bounds = (Interval){.lowest = bounds.lowest - margin, .highest = bounds.highest + margin};
    problem->iterations = 0;
    Outcome outcome = GOING;
    if (problem->method == METHOD_TRS4) {
        outcome = purify_from(&run, x, bounds, false);
    } else {
        outcome = search_for_potential(&run, x, bounds);
    }
    matrix_replace(problem->algebra, x, run.x);
    TRY(device_status(problem->algebra->device));
    return outcome == PURE
               ? STATUS_OK
               : FAIL(
                     STATUS_BAD_INPUT,
                     "there is no gap of %g hartree above the lowest %.0f orbitals, so the density "
                     "matrix is "
                     "not a sparse projector; check --electrons, or lower --filter and --least-gap",
                     problem->min_gap, problem->occupied);
}
