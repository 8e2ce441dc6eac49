#include "tree/tasks/problem.h"

typedef TreeSettings OptionValues;

static const Option options[] = {
    {PROBLEM_KEY("input", OPTION_PATH, input),
     .help = "a file of particles, in any format that assay-nbody reads"},
    {PROBLEM_KEY("particles", OPTION_INTEGER, particles), .low = 1, .high = 1e12,
     .help = "number of particles to generate, in place of a file"},
    {PROBLEM_KEY("model", OPTION_CHOICE, model), .fallback = "plummer",
     .choices = "plummer|galaxies",
     .help = "the generated model: a Plummer sphere, or two colliding disc galaxies"},
    {PROBLEM_KEY("seed", OPTION_INTEGER, seed), .fallback = "1", .low = 0, .high = 1e15,
     .help = "random seed of the generated model"},
    {PROBLEM_KEY("eps", OPTION_REAL, eps), .fallback = "0", .low = 0, .high = 1e99,
     .help = "Plummer softening length"},
    {PROBLEM_KEY("theta", OPTION_REAL, theta), .fallback = "0.5", .low = 0, .high = 1,
     .help = "the opening angle; 0 is direct summation"},
    {PROBLEM_KEY("dt", OPTION_REAL, dt), .low = 1e-50, .high = 1e50, .tasks = "evolve",
     .help = "the time step, which shrinks to divide the span; else from the fastest orbit"},
    {PROBLEM_KEY("t-end", OPTION_REAL, t_end), .low = -1e100, .high = 1e100, .tasks = "evolve",
     .help = "the time to stop at; by default, 1 after the start"},
    {PROBLEM_KEY("energy-tolerance", OPTION_REAL, energy_tolerance), .fallback = "0.01",
     .low = 1e-12, .high = 1, .tasks = "evolve",
     .help = "the largest relative energy drift that verifies"},
    {PROBLEM_KEY("median-error", OPTION_REAL, median_error), .low = 0, .high = 1,
     .help = "the highest force_error_median that verifies"},
    {PROBLEM_KEY("p99-error", OPTION_REAL, p99_error), .low = 0, .high = 1,
     .help = "the highest force_error_p99 that verifies"},
    {TUNING_KEY("snapshot", OPTION_PATH, snapshot), .tasks = "evolve",
     .help = "the final particles, as a table (.txt) or Gadget HDF5 (.h5)"},
    {0},
};

static const TreeKernels cpu_plain = {.walk = walk_cpu_plain, .plain_walk = walk_cpu_plain};
static const TreeKernels cpu_tuned = {.walk = walk_cpu_groups, .plain_walk = walk_cpu_plain};
#if ASSAY_HAVE_GPU
static const TreeKernels gpu_plain = {.walk = walk_gpu_plain, .plain_walk = walk_gpu_plain};
static const TreeKernels gpu_tuned = {.walk = walk_gpu_groups, .plain_walk = walk_gpu_plain};
#endif

const Variant tree_variants[] = {
    {.name = "plain",
     .backend = BACKEND_CPU,
     .kernels = &cpu_plain,
     .about = "a walk for each particle"},
    {.name = "tuned",
     .backend = BACKEND_CPU,
     .kernels = &cpu_tuned,
     .about = "a walk for each group of particles, vectorised over the group"},
#if ASSAY_HAVE_GPU
    {.name = "plain",
     .backend = BACKEND_GPU,
     .kernels = &gpu_plain,
     .about = "a thread and a walk for each particle"},
    {.name = "tuned",
     .backend = BACKEND_GPU,
     .kernels = &gpu_tuned,
     .about = "a warp for each group, which tests 32 cells at a time"},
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
