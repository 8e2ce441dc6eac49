#include "eri/tasks/problem.h"

#define AT(member) .offset = offsetof(EriSettings, member)

static const Option options[] = {
    {"input", OPTION_PATH, KEY_PROBLEM, AT(input),
     .help = "a molecule: an .xyz file, or a Gaussian job"},
    {"waters", OPTION_INTEGER, KEY_PROBLEM, AT(waters), "0", 0, 6000,
     .help = "molecules in a generated water cluster, in place of a file"},
    {"glycines", OPTION_INTEGER, KEY_PROBLEM, AT(glycines), "0", 0, 2800,
     .help = "residues in a generated glycine chain, in place of a file"},
    {"basis", OPTION_TEXT, KEY_PROBLEM, AT(basis),
     .help = "the basis set: a shipped one, or a .gbs file; by default the job's, or STO-3G"},
    {"charge", OPTION_INTEGER, KEY_PROBLEM, AT(charge), "0", -1000, 1000,
     .help = "the molecule's charge; a job has its own, and an .xyz title may give one"},
    {"d-shells", OPTION_CHOICE, KEY_PROBLEM, AT(d_shells), "auto", .choices = "auto|pure|cartesian",
     .help = "pure (5D) or Cartesian (6D) d shells; auto follows Gaussian's defaults"},
    {"f-shells", OPTION_CHOICE, KEY_PROBLEM, AT(f_shells), "auto", .choices = "auto|pure|cartesian",
     .help = "pure (7F) or Cartesian (10F) f shells; auto follows Gaussian's defaults"},
    {"screen", OPTION_REAL, KEY_PROBLEM, AT(screen), "1e-13", 0, 1e-6,
     .help = "the screening threshold: a quartet is skipped if its Schwarz bound times the density "
             "is less"},
    {"tolerance", OPTION_REAL, KEY_PROBLEM, AT(tolerance), NULL, 1e-13, 1e-3,
     .help = "the SCF's tolerance on the norm of FDS - SDF; by default, 1e-7 times the square root "
             "of the number of atoms"},
    {"density", OPTION_CHOICE, KEY_PROBLEM, AT(density), "scf", .choices = "scf|inverse-overlap",
     .help = "the density of the timed builds; inverse-overlap needs no SCF, and weighs d and f "
             "shells more"},
    {"max-iterations", OPTION_INTEGER, KEY_TUNING, AT(max_iterations), "200", 1, 10000,
     .help = "SCF iterations before the run fails"},
    {"matrices", OPTION_CHOICE, KEY_TUNING, AT(matrices), "auto",
     .choices = "auto|device|scalapack",
     .help =
         "where the Fock matrix is diagonalised: on rank 0's device, or by ScaLAPACK on all ranks"},
    {0},
};

const Variant eri_variants[] = {
    {"plain", BACKEND_CPU, &kernels_cpu_plain, "each root of each primitive straight into J and K"},
    {"tuned", BACKEND_CPU, &kernels_cpu_tuned, "roots and primitives in the lanes of a vector"},
#if ASSAY_HAVE_GPU
    {"plain", BACKEND_GPU, &kernels_gpu_plain, "the plain loops, with a thread for each quartet"},
    {"tuned", BACKEND_GPU, &kernels_gpu_tuned,
     "a kernel for each class: a thread or a group for each quartet"},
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
