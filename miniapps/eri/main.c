#include "eri/tasks/problem.h"

typedef EriSettings OptionValues;

static const Option options[] = {
    {PROBLEM_KEY("input", OPTION_PATH, input),
     .help = "a molecule: an .xyz file, or a Gaussian job"},
    {PROBLEM_KEY("waters", OPTION_INTEGER, waters), .fallback = "0", .low = 0, .high = 6000,
     .help = "molecules in a generated water cluster, in place of a file"},
    {PROBLEM_KEY("glycines", OPTION_INTEGER, glycines), .fallback = "0", .low = 0, .high = 2800,
     .help = "residues in a generated glycine chain, in place of a file"},
    {PROBLEM_KEY("basis", OPTION_TEXT, basis),
     .help = "the basis set: a shipped one, or a .gbs file; by default the job's, or STO-3G"},
    {PROBLEM_KEY("charge", OPTION_INTEGER, charge), .fallback = "0", .low = -1000, .high = 1000,
     .help = "the molecule's charge; a job has its own, and an .xyz title may give one"},
    {PROBLEM_KEY("d-shells", OPTION_CHOICE, d_shells), .fallback = "auto",
     .choices = "auto|pure|cartesian",
     .help = "pure (5D) or Cartesian (6D) d shells; auto follows Gaussian's defaults"},
    {PROBLEM_KEY("f-shells", OPTION_CHOICE, f_shells), .fallback = "auto",
     .choices = "auto|pure|cartesian",
     .help = "pure (7F) or Cartesian (10F) f shells; auto follows Gaussian's defaults"},
    {PROBLEM_KEY("screen", OPTION_REAL, screen), .fallback = "1e-13", .low = 0, .high = 1e-6,
     .help = "the screening threshold: a quartet is skipped if its Schwarz bound times the density "
             "is less"},
    {PROBLEM_KEY("tolerance", OPTION_REAL, tolerance), .low = 1e-13, .high = 1e-3,
     .help = "the SCF's tolerance on the norm of FDS - SDF; by default, 1e-7 times the square root "
             "of the number of atoms"},
    {PROBLEM_KEY("density", OPTION_CHOICE, density), .fallback = "scf",
     .choices = "scf|inverse-overlap",
     .help = "the density of the timed builds; inverse-overlap needs no SCF, and weighs d and f "
             "shells more"},
    {TUNING_KEY("max-iterations", OPTION_INTEGER, max_iterations), .fallback = "200", .low = 1,
     .high = 10000, .help = "SCF iterations before the run fails"},
    {TUNING_KEY("matrices", OPTION_CHOICE, matrices), .fallback = "auto",
     .choices = "auto|device|scalapack",
     .help =
         "where the Fock matrix is diagonalised: on rank 0's device, or by ScaLAPACK on all ranks"},
    {0},
};

const Variant eri_variants[] = {
    {.name = "plain",
     .backend = BACKEND_CPU,
     .kernels = &kernels_cpu_plain,
     .about = "each root of each primitive straight into J and K"},
    {.name = "tuned",
     .backend = BACKEND_CPU,
     .kernels = &kernels_cpu_tuned,
     .about = "roots and primitives in the lanes of a vector"},
#if ASSAY_HAVE_GPU
    {.name = "plain",
     .backend = BACKEND_GPU,
     .kernels = &kernels_gpu_plain,
     .about = "the plain loops, with a thread for each quartet"},
    {.name = "tuned",
     .backend = BACKEND_GPU,
     .kernels = &kernels_gpu_tuned,
     .about = "a kernel for each class: a thread or a group for each quartet"},
#endif
    {0},
};

int main(int argc, char **argv)
{
    static const Workload *const workloads[] = {&task_fock, NULL};
    static const App app = {
        .name = "eri",
        .about =
            "Two-electron integrals and the Fock build in restricted Hartree-Fock, after Gaussian.",
        .default_case = "small",
        .file_option = "input",
        .own_problem_options = {"waters", "glycines"},
        .options = options,
        .settings_size = sizeof(EriSettings),
        .state_size = sizeof(Problem),
        .workloads = workloads,
        .perturbs_input = true,
        .split_work = "quartets",
        .suggest_machine = problem_suggest_machine,
    };
    return harness_main(&app, argc, argv);
}
