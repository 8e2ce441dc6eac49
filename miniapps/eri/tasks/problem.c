#include "eri/tasks/problem.h"

#include "eri/input/core_shells.h"
#include "eri/input/gbs.h"
#include "eri/input/job.h"
#include "eri/method/fock/pairs.h"
#include "eri/method/scf/stability.h"

#include <limits.h>
#include <math.h>

/* A matrix is then still one column for BLAS, which counts in 32 bits. */
enum { MAX_FUNCTIONS = 46000 };

static bool is_job(const char *input)
{
    return input != NULL && !text_ends_with(input, ".xyz");
}

/* Link 0 describes one process, so it is not for a run on several ranks. */
void problem_suggest_machine(void *settings, const Team *team, MachineConfig *config)
{
    EriSettings *own = settings;

    if (is_job(own->input) && team->size == 1) {
        const Hardware hardware = {.count_cpus = placement_count_cpus,
                                   .gpus = config->backend != CHOOSE_CPU ? gpu_count() : 0};
        job_read_link0(own->input, hardware, &own->link0);
        link0_apply(&own->link0, config);
    }
}

static Status read_job(Job *job, Molecule *molecule)
{
    const EriSettings *settings = job->settings;
    Route route;

    if (settings->charge != 0) {
        return FAIL(STATUS_BAD_INPUT, "%s has its own charge, so --charge cannot go with it",
                    settings->input);
    }
    TRY(job_read(settings->input, settings->basis, &settings->link0, &route, molecule));
    if (settings->link0.used[LINK0_CPU]) {
        report_note(&job->report, "%%CPU has chosen the cores");
    }
    if (settings->link0.used[LINK0_GPUCPU]) {
        report_note(&job->report, "%%GPUCPU has chosen the GPUs");
    }
    if (route.further[0] != '\0') {
        report_note(&job->report,
                    "this is only the Hartree-Fock SCF at the input geometry. Not done: %s",
                    route.further);
    }
    if (route.idle[0] != '\0') {
        report_note(&job->report, "without effect here: %s", route.idle);
    }
    if (settings->basis != NULL) {
        report_note(&job->report, "--basis has replaced the job's own");
    }
    return STATUS_OK;
}

static const char *source_of(const EriSettings *settings)
{
    return text_or(settings->input, "the generated molecule");
}

/* The option wins over a file's title. */
static void choose_charge(Job *job, Molecule *molecule)
{
    EriSettings *settings = job->settings;

    if (!job_option_given(job, "charge")) {
        settings->charge = molecule->charge;
    } else if (molecule->charge != 0 && molecule->charge != settings->charge) {
        report_note(&job->report, "--charge has replaced the %d of the file's title",
                    molecule->charge);
    }
    molecule->charge = (int)settings->charge;
}

static Status make_molecule(Job *job, Molecule *molecule)
{
    const EriSettings *settings = job->settings;

    if ((settings->input != NULL) + (settings->waters > 0) + (settings->glycines > 0) != 1) {
        return FAIL(
            STATUS_BAD_INPUT,
            "give one of a file, --waters and --glycines; a case has its own, which 0 turns off");
    }
    molecule->form[0] = (ShellForm)settings->d_shells;
    molecule->form[1] = (ShellForm)settings->f_shells;
    if (is_job(settings->input)) {
        TRY(read_job(job, molecule));
        return molecule_check(molecule, settings->input);
    }
    if (settings->input != NULL) {
        TRY(xyz_read(settings->input, molecule));
    } else if (settings->waters > 0) {
        generate_waters((int)settings->waters, molecule);
    } else {
        generate_glycines((int)settings->glycines, molecule);
    }
    choose_charge(job, molecule);
    TRY(basis_assign(settings->basis != NULL ? settings->basis : "STO-3G", molecule));
    return molecule_check(molecule, source_of(settings));
}

Status problem_plan(Job *job, Plan *plan)
{
    Problem *problem = job->state;
    EriSettings *settings = job->settings;
    const Molecule *molecule = &problem->molecule;
    const Basis *basis = &problem->basis;
    double pairs = 0, primitives = 0;

    TRY(team_agree(job->team, make_molecule(job, &problem->molecule)));
    for (int k = 0; k < molecule->atoms; k++) {
        perturb(job->common->perturb, problem->molecule.atom[k].at, 3);
    }
    problem->basis = basis_create(molecule, -1);
    if (basis->working <= MAX_FUNCTIONS) {
        pairs_estimate(basis, &pairs, &primitives);
    }
    if (basis->working > MAX_FUNCTIONS || primitives > INT_MAX / 2) {
        return FAIL(
            STATUS_BAD_INPUT,
            "there are %d Cartesian functions; the limits are %d, and 2^30 pairs of primitives",
            basis->working, MAX_FUNCTIONS);
    }
    TRY(basis_check_core_shells(basis, molecule, source_of(settings)));
    settings->d_shells = (int)molecule->form[0];
    settings->f_shells = (int)molecule->form[1];
    settings->tolerance =
        isnan(settings->tolerance) ? 1e-7 * sqrt(molecule->atoms) : settings->tolerance;
    if (settings->matrices == MATRICES_AUTO) {
        settings->matrices =
            matrix_solver_should_distribute(job->machine->backend, plan->ranks, basis->functions)
                ? MATRICES_SCALAPACK
                : MATRICES_DEVICE;
    }
    snprintf(plan->problem, PLAN_TEXT,
             "RHF/%s %s %s: %d atoms, charge %d, %d electrons, %d functions in %d shells",
             molecule->basis[0] != '\0' ? molecule->basis : "Gen",
             molecule->form[0] == SHELLS_PURE ? "5D" : "6D",
             molecule->form[1] == SHELLS_PURE ? "7F" : "10F", molecule->atoms, molecule->charge,
             molecule_electrons(molecule), basis->functions, basis->shells);
    snprintf(plan->decomposition, PLAN_TEXT,
             "each rank has all matrices, and about %.0f of the bra pairs",
             ceil(pairs / (double)plan->ranks));
    snprintf(plan->work, PLAN_TEXT, "at most %.3g quartets a build, after an SCF",
             pairs * (pairs + 1) / 2);

    const double matrix = (double)basis->working * basis->working * sizeof(double);
    const double lists =
        pairs * (2 * sizeof(ShellPair) + sizeof(PairBound)) + primitives * 2 * sizeof(Primitive);
    double tables = SOLVER_FIXED_BYTES;
    for (int roots = 1; roots <= 2 * basis->highest_l + 1; roots++) {
        tables += (double)root_table_length(roots) * sizeof(Root);
    }
    plan->device_bytes = SCF_MATRICES * matrix + lists + tables;
    const double occupied = molecule_electrons(molecule) / 2.0;
    const double rotation = occupied * fmax(basis->functions - occupied, 0) * sizeof(double);
    plan->host_bytes = 4 * matrix + 2 * lists + STABILITY_ROTATIONS * rotation;
    return STATUS_OK;
}
