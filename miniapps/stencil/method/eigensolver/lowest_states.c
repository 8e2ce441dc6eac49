/* Converges the lowest eigenstates. Davidson steps bring random bands near them, and RMM-DIIS,
 * which is cheaper, then converges each band. RMM-DIIS can miss a state, so at the end the spare
 * bands search for one from a fresh random start. */
#include "stencil/method/eigensolver/lowest_states.h"

#include <math.h>

/* Progress is judged after so many steps. */
enum { ROUND = 8 };

static Status restore(States *states)
{
    TRY(states_orthonormalise(states));
    return states_diagonalise(states);
}

Status states_start(States *states, int davidson_steps)
{
    TRY(states_randomise(states, 0));
    for (int step = 1; step <= davidson_steps; step++) {
        TRY(states_davidson(states, 0));
        if (step % ROUND == 0 || step == davidson_steps) {
            TRY(restore(states));
        }
    }
    return STATUS_OK;
}

static bool has_steps_left(const Search *search)
{
    const int steps = search->rmm_steps + search->davidson_steps;

    progress_update(search->progress, (double)steps / search->max_steps);
    return steps < search->max_steps;
}

/* Keeps a NaN. */
static double largest_residual(const States *states, const Search *search)
{
    double largest = 0;

    for (int band = 0; band < search->wanted && !isnan(largest); band++) {
        largest = states->residuals[band] <= largest ? largest : states->residuals[band];
    }
    return largest;
}

static Status measure_barrier(States *states)
{
    return barrier_measure(&states->barrier, &states->hamiltonian, &states->preconditioner,
                           states->energies[states->count - 1]);
}

/* Bands that are well converged need no new directions. */
static int first_unconverged(const States *states, const Search *search)
{
    int band = 0;

    while (band < search->wanted - 1 && states->residuals[band] < search->tolerance / 4) {
        band++;
    }
    return band;
}

static Status take_round(States *states, Search *search, bool by_davidson)
{
    TRY(measure_barrier(states));
    for (int step = 0; step < ROUND && has_steps_left(search); step++) {
        if (by_davidson) {
            search->davidson_steps++;
            TRY(states_davidson(states, first_unconverged(states, search)));
        } else {
            search->rmm_steps++;
            states_rmm_diis(states);
            TRY(restore(states));
        }
        if (largest_residual(states, search) <= search->tolerance) {
            break;
        }
    }
    return by_davidson ? restore(states) : STATUS_OK;
}

static void measure(States *states, Search *search)
{
    engine_begin(states->engine, "residuals");
    states_measure_residuals(states);
    engine_end(states->engine, NO_WORK);
    search->residual = largest_residual(states, search);
}

/* RMM-DIIS can stall between two eigenvectors. A round of Davidson gets it moving again. */
static Status converge(States *states, Search *search)
{
    const double stalled = 0.8;
    bool by_davidson = false;

    for (measure(states, search); search->residual > search->tolerance && has_steps_left(search);) {
        const double before = search->residual;
        TRY(take_round(states, search, by_davidson));
        measure(states, search);
        by_davidson = !by_davidson && search->residual > stalled * before;
    }
    return STATUS_OK;
}

static double wanted_energy(const States *states, const Search *search)
{
    double sum = 0;

    for (int band = 0; band < search->wanted; band++) {
        sum += states->energies[band];
    }
    return sum;
}

/* Small residuals show that the bands are eigenstates, but not that they are the lowest. So the
 * spare bands start again from noise, and descend. A missed state would grow fastest in them, and
 * displace a wanted band. If instead the lowest spare settles above the wanted ones, with a
 * residual r under a tenth of its distance from them, at most 1% of it can lie below. */
static Status look_for_missed_states(States *states, Search *search)
{
    const int spare = search->wanted;
    /* Enough of a residual where there is no gap. A loose tolerance must not end the search. */
    const double degenerate = fmin(100 * search->tolerance, 1e-4);
    const double floor = wanted_energy(states, search) - search->wanted * search->tolerance;

    TRY(states_randomise(states, spare));
    for (int step = 1; search->unsettled > 1 && has_steps_left(search); step++) {
        const double gap = states->energies[spare] - states->energies[spare - 1];
        search->davidson_steps++;
        TRY(states_davidson(states, spare));
        if (wanted_energy(states, search) < floor) {
            search->missed++;
            search->unsettled = INFINITY;
            break;
        }
        search->unsettled = states->residuals[spare] / fmax(gap / 10, degenerate);
        if (step % ROUND == 0) {
            TRY(restore(states));
        }
    }
    return restore(states);
}

Status find_lowest_states(States *states, Search *search)
{
    search->rmm_steps = search->missed = 0;
    search->davidson_steps = search->first_davidson;
    /* With no spare band, the bands span the whole space. */
    search->unsettled = states->count > search->wanted ? INFINITY : 0;

    states->barrier.high = false;
    TRY(states_start(states, search->first_davidson));
    TRY(converge(states, search));
    while (search->residual <= search->tolerance && search->unsettled > 1 &&
           has_steps_left(search)) {
        TRY(look_for_missed_states(states, search));
        TRY(converge(states, search));
    }
    return STATUS_OK;
}
