#include "tree/tasks/problem.h"

#define AT(member) .offset = offsetof(TreeSettings, member)

static const Option options[] = {
    {"input", OPTION_PATH, KEY_PROBLEM, AT(input),
     .help = "a file of particles, in any format that assay-nbody reads"},
    {"particles", OPTION_INTEGER, KEY_PROBLEM, AT(particles), NULL, 1, 1e12,
     .help = "number of particles to generate, in place of a file"},
    {"model", OPTION_CHOICE, KEY_PROBLEM, AT(model), "plummer", .choices = "plummer|galaxies",
     .help = "the generated model: a Plummer sphere, or two colliding disc galaxies"},
    {"seed", OPTION_INTEGER, KEY_PROBLEM, AT(seed), "1", 0, 1e15,
     .help = "random seed of the generated model"},
    {"eps", OPTION_REAL, KEY_PROBLEM, AT(eps), "0", 0, 1e99, .help = "Plummer softening length"},
    {"theta", OPTION_REAL, KEY_PROBLEM, AT(theta), "0.5", 0, 1,
     .help = "the opening angle; 0 is direct summation"},
    {"dt", OPTION_REAL, KEY_PROBLEM, AT(dt), NULL, 1e-50, 1e50, .tasks = "evolve",
     .help = "the time step, which shrinks to divide the span; else from the fastest orbit"},
    {"t-end", OPTION_REAL, KEY_PROBLEM, AT(t_end), NULL, -1e100, 1e100, .tasks = "evolve",
     .help = "the time to stop at; by default, 1 after the start"},
    {"energy-tolerance", OPTION_REAL, KEY_PROBLEM, AT(energy_tolerance), "0.01", 1e-12, 1,
     .tasks = "evolve", .help = "the largest relative energy drift that verifies"},
    {"median-error", OPTION_REAL, KEY_PROBLEM, AT(median_error), NULL, 0, 1,
     .help = "the highest force_error_median that verifies"},
    {"p99-error", OPTION_REAL, KEY_PROBLEM, AT(p99_error), NULL, 0, 1,
     .help = "the highest force_error_p99 that verifies"},
    {"snapshot", OPTION_PATH, KEY_TUNING, AT(snapshot), .tasks = "evolve",
     .help = "the final particles, as a table (.txt) or Gadget HDF5 (.h5)"},
    {0},
};

static const TreeKernels cpu_plain = {walk_cpu_plain, walk_cpu_plain};
static const TreeKernels cpu_tuned = {walk_cpu_groups, walk_cpu_plain};
#if ASSAY_HAVE_GPU
static const TreeKernels gpu_plain = {walk_gpu_plain, walk_gpu_plain};
static const TreeKernels gpu_tuned = {walk_gpu_groups, walk_gpu_plain};
#endif

const Variant tree_variants[] = {
    {"plain", BACKEND_CPU, &cpu_plain, "a walk for each particle"},
    {"tuned", BACKEND_CPU, &cpu_tuned,
     "a walk for each group of particles, vectorised over the group"},
#if ASSAY_HAVE_GPU
    {"plain", BACKEND_GPU, &gpu_plain, "a thread and a walk for each particle"},
    {"tuned", BACKEND_GPU, &gpu_tuned, "a warp for each group, which tests 32 cells at a time"},
#endif
    {0},
};

int main(int argc, char **argv)
{
    static const Workload *const workloads[] = {&task_evolve, &task_forces, NULL};
    static const App app = {
        .name = "tree",
        .about = "A Barnes-Hut tree code with quadrupoles, after Bonsai and Octgrav. G = 1.",
        .default_case = "small",
        .file_option = "input",
        .own_problem_options = {"particles"},
        .options = options,
        .settings_size = sizeof(TreeSettings),
        .state_size = sizeof(Problem),
        .workloads = workloads,
        .perturbs_input = true,
    };
    return harness_main(&app, argc, argv);
}
