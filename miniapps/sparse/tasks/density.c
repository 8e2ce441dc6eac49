/* The density matrix of generated water, or of a user's H and S. */
#include "sparse/tasks/problem.h"

#include "sparse/tasks/tuning.h"
#include "sparse/verify/checks.h"

#include <float.h>

/* As large as the density matrix, at the most: the operands and the unfiltered result of a product,
 * its packed copy, Z, and the product's lists. */
static const double MATRICES = 7;

static Status plan_files(Job *job, Plan *plan)
{
    Problem *problem = job->state;
    const SparseSettings *settings = job->settings;
    const FileSurvey *survey = problem->survey;

    if (settings->electrons == 0) {
        return FAIL(STATUS_BAD_INPUT, "give --electrons with --hamiltonian");
    }
    TRY(file_survey(job->team, settings->hamiltonian, &problem->survey[0]));
    if (settings->overlap != NULL) {
        TRY(file_survey(job->team, settings->overlap, &problem->survey[1]));
        if (survey[1].order != survey[0].order) {
            return FAIL(STATUS_BAD_INPUT, "%s has %d rows, and %s has %d", settings->hamiltonian,
                        survey[0].order, settings->overlap, survey[1].order);
        }
    }
    TRY(file_dimension(job->team, settings->blocks, survey[0].order, problem->dimension));
    const double size = (double)survey[0].order / problem->dimension->count;
    snprintf(plan->problem, PLAN_TEXT, "%d functions in %d blocks, %lld electrons%s",
             survey[0].order, problem->dimension->count, (long long)settings->electrons,
             settings->overlap == NULL ? ", in an orthogonal basis" : "");
    /* How far the density matrix fills in is not known yet. */
    plan->is_lower_bound = true;
    return problem_plan(
        job, plan, problem->dimension->count + (double)survey[0].entries / (size * size), MATRICES);
}

static Status plan_water(Job *job, Plan *plan)
{
    Problem *problem = job->state;
    SparseSettings *settings = job->settings;
    const Water *water = &problem->water;

    if (settings->overlap != NULL || settings->blocks != NULL) {
        return FAIL(STATUS_BAD_INPUT, "--overlap and --blocks go with --hamiltonian");
    }
    problem->water = (Water){.molecules = (int)settings->molecules,
                             .by_atoms = settings->blocking == 1,
                             .seed = (uint64_t)settings->seed};
    settings->electrons =
        settings->electrons > 0 ? settings->electrons : MOLECULE_ELECTRONS * settings->molecules;
    TRY(water_dimension(water, problem->dimension));
    snprintf(plan->problem, PLAN_TEXT,
             "%d water-like molecules: %lld functions in %d blocks, %lld electrons",
             water->molecules, (long long)dimension_length(problem->dimension),
             problem->dimension->count, (long long)settings->electrons);
    const double each = water->by_atoms ? ATOMS_A_MOLECULE * ATOMS_A_MOLECULE : 1;
    const double fill =
        water_density_fill(water, settings->filter) + 2 * water_hamiltonian_fill(water) / MATRICES;
    return problem_plan(job, plan, each * water->molecules * fill, MATRICES);
}

static Status plan(Job *job, Plan *plan)
{
    Problem *problem = job->state;
    SparseSettings *settings = job->settings;

    problem->dimensions = 1;
    settings->filter = isnan(settings->filter) ? 1e-9 : settings->filter;
    TRY(settings->hamiltonian != NULL ? plan_files(job, plan) : plan_water(job, plan));
    if (settings->electrons % 2 != 0 ||
        settings->electrons > 2 * dimension_length(problem->dimension)) {
        return FAIL(STATUS_BAD_INPUT,
                    "electrons must be even, and at most %lld: each orbital holds two",
                    2 * (long long)dimension_length(problem->dimension));
    }
    snprintf(plan->work, PLAN_TEXT, "some tens of multiplications, until the filter's accuracy");
    return STATUS_OK;
}

static Status load_matrices(Job *job)
{
    Problem *problem = job->state;
    const SparseSettings *settings = job->settings;
    Algebra *algebra = &problem->algebra;
    Density *density = &problem->density;

    TRY(team_agree(job->team, matrix_identity(algebra, problem->dimension, &density->identity)));
    if (settings->hamiltonian == NULL) {
        return water_create(algebra, &problem->water, problem->dimension, &density->hamiltonian,
                            &density->overlap);
    }
    TRY(file_load(algebra, settings->hamiltonian, &problem->survey[0], problem->dimension,
                  &density->hamiltonian));
    return settings->overlap != NULL
               ? file_load(algebra, settings->overlap, &problem->survey[1], problem->dimension,
                           &density->overlap)
               : matrix_identity(algebra, problem->dimension, &density->overlap);
}

static Status setup(Job *job)
{
    Problem *problem = job->state;
    const SparseSettings *settings = job->settings;
    Density *density = &problem->density;

    problem_setup(job);
    *density = (Density){.algebra = &problem->algebra,
                         .filter = settings->filter,
                         .occupied = (double)settings->electrons / 2,
                         .method = (Method)settings->method,
                         .min_gap = settings->min_gap};
    TRY(team_agree(job->team, load_matrices(job)));
    return tuning_choose(job, settings->tune,
                         (Multiplication){.alpha = 1,
                                          .a = &density->overlap,
                                          .b = &density->hamiltonian,
                                          .filter = density->filter});
}

static Status reset(Job *job)
{
    Density *density = &state_of(job)->density;

    device_fill(job->device, density->density.local.data, NAN_BYTE,
                sparse_data_bytes(&density->density.local));
    density_clear(density);
    problem_reset_statistics(job);
    return STATUS_OK;
}

static Status run(Job *job, double *flops)
{
    TRY(density_solve(&state_of(job)->density));
    *flops = problem_flops(job);
    return STATUS_OK;
}

static const BlockMatrix *output_of(const Job *job)
{
    return &state_of(job)->density.density;
}

static Status checksum(Job *job, double *sum)
{
    return problem_checksum(job, output_of(job), sum);
}

static Status corrupt(Job *job)
{
    return problem_corrupt(job, output_of(job));
}

static double largest_element(Job *job, const BlockMatrix *host)
{
    double largest = 0;

#pragma omp parallel for reduction(max : largest)
    for (int64_t k = 0; k < host->local.units * UNIT_WORDS; k++) {
        largest = fmax(largest, fabs(host->local.data[k]));
    }
    return team_allreduce_max(job->team, largest);
}

static void check_last_product(Job *job, const BlockMatrix *hosts)
{
    const Density *density = &state_of(job)->density;

    check_product(
        &job->report,
        (Multiplication){.alpha = 1, .a = &hosts[0], .b = &hosts[1], .filter = density->filter},
        &hosts[2]);
}

/* Each multiplication leaves up to a filter in each of a row's blocks, and the basis amplifies that
 * by the condition of S, which the largest elements of S and S^(-1/2) stand for. */
static void check_result(Job *job, const BlockMatrix *hosts)
{
    Problem *problem = job->state;
    const Density *density = &problem->density;
    const double overlap = largest_element(job, &hosts[2]);
    const double inverse = pow(largest_element(job, &hosts[3]), 2);
    const double row =
        matrix_blocks(&problem->algebra, &density->density) / problem->dimension->count;
    const double noise = density->filter * sqrt(row) +
                         64 * DBL_EPSILON * sqrt((double)dimension_length(problem->dimension));

    problem->better_filter = check_density(
        &job->report, &(DensityClaim){.density = &hosts[0],
                                      .hamiltonian = &hosts[1],
                                      .overlap = &hosts[2],
                                      .root = &hosts[3],
                                      .electrons = 2 * density->occupied,
                                      .filter = density->filter,
                                      .noise = 50 * noise * overlap * inverse,
                                      .energy_scale = inverse * largest_element(job, &hosts[1])});
    report_value(&job->report, "root_iterations", density->root_iterations);
    report_value(&job->report, "purification_iterations", density->iterations);
    problem_report(job, &density->density);
}

static Status verify(Job *job)
{
    const Density *density = &state_of(job)->density;

    TRY(problem_verify(job,
                       (const BlockMatrix *[]){&density->density, &density->hamiltonian,
                                               &density->overlap, &density->root},
                       4, check_result));
    return problem_verify(
        job, (const BlockMatrix *[]){&density->half, &density->root, &density->density}, 3,
        check_last_product);
}

static bool refine(Job *job)
{
    static const char *const of_the_filter[] = {"inverse_root", "idempotency", "commutator",
                                                "trace", NULL};
    Problem *problem = job->state;
    SparseSettings *settings = job->settings;

    if (job_option_given(job, "filter") || !(problem->better_filter >= DBL_EPSILON) ||
        report_failure_of_only(&job->report, of_the_filter) == 0) {
        return false;
    }
    report_note(&job->report,
                "a filter of %g was too loose for these matrices, so it was run again with %g",
                settings->filter, problem->better_filter);
    settings->filter = problem->density.filter = problem->better_filter;
    return true;
}

static Status write_fields(Job *job, Result *result)
{
    const Density *density = &state_of(job)->density;

    TRY(problem_write(job, result, "hamiltonian", &density->hamiltonian));
    TRY(problem_write(job, result, "overlap", &density->overlap));
    return problem_write(job, result, "density", &density->density);
}

const Workload task_density = {
    .name = "density",
    .about = "S^(-1/2) by Newton-Schulz, then the density matrix by purification",
    .figure = "useful flops",
    .unit = "flop/s",
    .variants = sparse_variants,
    .plan = plan,
    .setup = setup,
    .reset = reset,
    .run = run,
    .checksum = checksum,
    .checksum_tolerance = SPARSE_CHECKSUM_TOLERANCE,
    .corrupt = corrupt,
    .verify = verify,
    .refine = refine,
    .write = write_fields,
    .destroy = problem_destroy,
};
