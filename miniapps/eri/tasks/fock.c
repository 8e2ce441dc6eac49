/* An SCF, and then timed builds of J and K on its density. */
#include "eri/tasks/problem.h"

#include "base/json.h"
#include "base/memory.h"
#include "eri/verify/checks.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

static Scf *scf_of(const Job *job)
{
    return &state_of(job)->scf;
}

static Status find_density(Job *job)
{
    Problem *problem = job->state;
    const EriSettings *settings = job->settings;
    Scf *scf = &problem->scf;

    TRY(scf_create(scf, &problem->roots));
    if (scf->orthogonal.columns < scf->orthogonal.rows) {
        report_note(&job->report, "%lld linearly dependent functions have been removed",
                    (long long)(scf->orthogonal.rows - scf->orthogonal.columns));
    }
    if (settings->density == DENSITY_INVERSE_OVERLAP) {
        dense_gemm(job->device, 1, TRANSPOSE_B, scf->orthogonal, scf->orthogonal, 0, scf->density);
        return STATUS_OK;
    }
    TRY(guess_from_atoms(scf, &problem->molecule, &problem->roots));
    progress_stage(&job->progress, "SCF");
    TRY(scf_iterate(scf, settings->tolerance, (int)settings->max_iterations, &job->progress));
    progress_stage(&job->progress, "testing the SCF's stability");
    TRY(scf_find_minimum(scf, settings->tolerance, (int)settings->max_iterations,
                         &problem->minimum));
    if (problem->minimum.saddles > 0) {
        report_note(
            &job->report,
            "the SCF first converged on a saddle point, at %.9f hartree, which other programs "
            "may report; its instability was followed down to a minimum",
            problem->minimum.first_energy + nuclear_energy(&problem->molecule));
    }
    if (!(scf->error <= settings->tolerance)) {
        return FAIL(STATUS_WRONG_ANSWER,
                    "the SCF has not converged: after %d iterations its error is %.2g, not %.2g; "
                    "check the geometry and the "
                    "charge, or raise --max-iterations",
                    scf->iterations, scf->error, settings->tolerance);
    }
    return STATUS_OK;
}

static Status perturb_density(Job *job)
{
    const Matrix density = scf_of(job)->density;
    double *host = memory_small(matrix_bytes(density), 1);

    device_read(job->device, host, density.data, matrix_bytes(density));
    perturb(job->common->perturb, host, density.rows * density.columns);
    device_write(job->device, density.data, host, matrix_bytes(density));
    free(host);
    return device_status(job->device);
}

/* The SCF is not timed, so it takes the fastest kernels whatever the variant. */
static const void *const FASTEST_KERNELS[2] = {
    [BACKEND_CPU] = &kernels_cpu_tuned,
#if ASSAY_HAVE_GPU
    [BACKEND_GPU] = &kernels_gpu_tuned,
#endif
};

static Status setup(Job *job)
{
    Problem *problem = job->state;
    const EriSettings *settings = job->settings;
    const Molecule *molecule = &problem->molecule;
    const double start = wall_seconds();

    problem->roots = root_tables_create(2 * problem->basis.highest_l + 1);
    problem->scf = (Scf){.fock = {.comm = job->comm,
                                  .hybrid = job->machine->hybrid,
                                  .kernels = FASTEST_KERNELS,
                                  .basis = &problem->basis,
                                  .screen = settings->screen},
                         .atoms = molecule->atom,
                         .atom_count = molecule->atoms,
                         .electrons = molecule_electrons(molecule),
                         .distributed = settings->matrices == MATRICES_SCALAPACK};
    TRY(find_density(job));
    problem->scf_seconds = wall_seconds() - start - problem->minimum.testing_seconds;
    TRY(job->common->perturb != PERTURB_NONE ? perturb_density(job) : STATUS_OK);
    fock_use_kernels(&problem->scf.fock, job->kernels);
    return fock_balance(&problem->scf.fock, problem->scf.density);
}

static Status reset(Job *job)
{
    for (int k = TERM_COULOMB; k <= TERM_EXCHANGE; k++) {
        const Matrix built = scf_of(job)->term[k].matrix;
        device_fill(job->device, built.data, NAN_BYTE, matrix_bytes(built));
    }
    return STATUS_OK;
}

static Status run(Job *job, double *builds)
{
    Scf *scf = scf_of(job);

    *builds = 1;
    phase_add(job->phases, "SCF, before the timing", state_of(job)->scf_seconds, scf->iterations,
              NO_WORK);
    return fock_build(&scf->fock, job->phases, scf->density, scf->term[TERM_COULOMB].matrix,
                      scf->term[TERM_EXCHANGE].matrix);
}

static Status checksum(Job *job, double *sum)
{
    *sum = 0;
    for (int k = TERM_COULOMB; k <= TERM_EXCHANGE; k++) {
        const Matrix built = scf_of(job)->term[k].matrix;
        *sum += device_absolute_sum(job->device, built.data, built.rows * built.columns);
    }
    return device_status(job->device);
}

static Status corrupt(Job *job)
{
    const Matrix *exchange = &scf_of(job)->term[TERM_EXCHANGE].matrix;
    return job_corrupt(job, exchange->data + exchange->rows * exchange->columns / 2);
}

static void report_quartets(Job *job)
{
    const Fock *fock = &scf_of(job)->fock;
    const double pairs = 0.5 * fock->basis->shells * (fock->basis->shells + 1);
    json_t *rows = json_array();
    double total = 0;

    for (int index = 0; index < CLASSES; index++) {
        double counts[2] = {(double)fock->tally[index].quartets,
                            (double)fock->tally[index].primitives};
        team_allreduce(job->team, REDUCE_SUM, counts, 2);
        total += counts[0];
        if (counts[0] > 0) {
            json_array_append_new(rows, MAKE_OBJECT({"class", json_string(class_name(index))},
                                                    {"quartets", json_real(counts[0])},
                                                    {"primitives", json_real(counts[1])}));
        }
    }
    report_table(&job->report, "classes", rows);
    report_value(&job->report, "quartets", total);
    report_value(&job->report, "screened_fraction", 1 - total / (pairs * (pairs + 1) / 2));
}

/* The energies come from the timed J and K. */
static Status report_energies(Job *job)
{
    const Problem *problem = job->state;
    const Scf *scf = &problem->scf;
    const double nuclear = nuclear_energy(&problem->molecule);
    const int occupied = scf->electrons / 2;
    Report *report = &job->report;
    double energies[FOCK_TERMS];

    TRY(scf_energies(scf, energies));
    if (scf->iterations > 0) {
        report_value(report, "total_energy",
                     nuclear + energies[TERM_CORE] + energies[TERM_COULOMB] +
                         energies[TERM_EXCHANGE]);
        if (problem->minimum.saddles > 0) {
            report_value(report, "first_energy", nuclear + problem->minimum.first_energy);
        }
        report_value(report, "lowest_hessian_eigenvalue", problem->minimum.lowest_eigenvalue);
        report_value(report, "stability_seconds", problem->minimum.testing_seconds);
        report_value(report, "homo", scf->levels[occupied - 1]);
        report_value(report, "lumo",
                     occupied < scf->orthogonal.columns ? scf->levels[occupied] : NAN);
        report_value(report, "iterations", scf->iterations);
        report_value(report, "scf_share_in_builds", scf->fock_seconds / problem->scf_seconds);
    }
    report_value(report, "nuclear_energy", nuclear);
    report_value(report, "one_electron_energy", energies[TERM_CORE]);
    report_value(report, "coulomb_energy", energies[TERM_COULOMB]);
    report_value(report, "exchange_energy", energies[TERM_EXCHANGE]);
    report_value(report, "functions", problem->basis.functions);
    report_value(report, "least_overlap", scf->min_overlap);
    return STATUS_OK;
}

static Status verify(Job *job)
{
    TRY(report_energies(job));
    report_quartets(job);
    TRY(check_samples(&job->report, scf_of(job)));
    TRY(check_classes(&job->report, scf_of(job)));
    return check_all_elements(&job->report, scf_of(job));
}

/* A row for each atom: its atomic number, and x, y and z in bohr. */
static void write_nuclei(const Job *job, Result *result)
{
    const Molecule *molecule = &state_of(job)->molecule;
    const Range own = range_part(molecule->atoms, job->team->size, job->team->rank);
    double(*rows)[4] = memory_small((size_t)own.count, sizeof *rows);

    for (int k = 0; k < own.count; k++) {
        const Atom *atom = &molecule->atom[own.first + k];
        rows[k][0] = atom->element;
        memcpy(&rows[k][1], atom->at, sizeof atom->at);
    }
    h5_table(result_fields(result), "/fields/nuclei", H5T_NATIVE_DOUBLE, molecule->atoms, 4, own,
             rows);
    free(rows);
}

/* Each rank writes some rows of each matrix, which are symmetric. */
static Status write_fields(Job *job, Result *result)
{
    static const char *const paths[] = {"/fields/density", "/fields/core", "/fields/coulomb",
                                        "/fields/exchange"};
    const Scf *scf = scf_of(job);
    const Matrix matrices[] = {scf->density, scf->term[TERM_CORE].matrix,
                               scf->term[TERM_COULOMB].matrix, scf->term[TERM_EXCHANGE].matrix};
    const Range rows = range_part(scf->density.rows, job->team->size, job->team->rank);

    if (!job->common->fields) {
        return STATUS_OK;
    }
    write_nuclei(job, result);
    for (int k = 0; k < COUNT_OF(paths); k++) {
        const Matrix part = matrix_columns(matrices[k], rows);
        double *host = memory_small(matrix_bytes(part), 1);
        device_read(job->device, host, part.data, matrix_bytes(part));
        h5_table(result_fields(result), paths[k], H5T_NATIVE_DOUBLE, part.rows, (int)part.rows,
                 rows, host);
        free(host);
    }
    return device_status(job->device);
}

static void destroy(Job *job)
{
    Problem *problem = job->state;

    scf_destroy(&problem->scf);
    root_tables_destroy(&problem->roots);
    basis_free(&problem->basis);
    molecule_free(&problem->molecule);
}

const Workload task_fock = {
    .name = "fock",
    .about = "a Hartree-Fock SCF, and then J and K from its density",
    .figure = "J and K builds",
    .unit = "build/s",
    .variants = eri_variants,
    .plan = problem_plan,
    .setup = setup,
    .reset = reset,
    .run = run,
    .checksum = checksum,
    .checksum_tolerance = 1e-12, /* atomic additions come in any order */
    .corrupt = corrupt,
    .verify = verify,
    .write = write_fields,
    .destroy = destroy,
};
