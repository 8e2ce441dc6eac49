#include "nbody/tasks/problem.h"

typedef NbodySettings OptionValues;

static const Option options[] = {
    {PROBLEM_KEY("input", OPTION_PATH, input),
     .help = "particles: a table, or a phi-GRAPE, Tipsy or Gadget HDF5 file"},
    {PROBLEM_KEY("particles", OPTION_INTEGER, particles), .low = 1, .high = 1e12,
     .help = "number of particles of a generated Plummer sphere, in place of a file"},
    {PROBLEM_KEY("seed", OPTION_INTEGER, seed), .low = 1, .high = 1e15,
     .help = "random seed of the generated sphere; by default, 1"},
    {PROBLEM_KEY("order", OPTION_INTEGER, order), .fallback = "4", .low = 4, .high = 6,
     .help = "order of the Hermite method: 4 or 6"},
    {PROBLEM_KEY("precision", OPTION_CHOICE, precision), .fallback = "double",
     .choices = "double|mixed",
     .help = "precision of the forces; mixed has FP32 pair terms and double-single separations"},
    {PROBLEM_KEY("eps", OPTION_REAL, eps), .fallback = "0", .low = 0, .high = 1e100,
     .help = "Plummer softening length"},
    {PROBLEM_KEY("eta", OPTION_REAL, eta), .fallback = "0.02", .low = 1e-10, .high = 1,
     .tasks = "evolve|small-blocks",
     .help = "Aarseth's accuracy parameter for the step size, inside the square root"},
    {PROBLEM_KEY("t-end", OPTION_REAL, t_end), .low = -1e100, .high = 1e100, .tasks = "evolve",
     .help = "the time to stop at; by default, 1 after the start"},
    {PROBLEM_KEY("dt-max", OPTION_REAL, dt_max), .low = 1e-50, .high = 1e50, .tasks = "evolve",
     .help = "the longest step; by default, an eighth of the dynamical time"},
    {PROBLEM_KEY("energy-tolerance", OPTION_REAL, energy_tolerance), .low = 0, .high = 1,
     .tasks = "evolve",
     .help = "the largest relative energy drift that verifies; by default, derived from eta"},
    {PROBLEM_KEY("block", OPTION_INTEGER, block), .fallback = "32", .low = 1, .high = 65536,
     .tasks = "small-blocks", .help = "particles in each block"},
    {PROBLEM_KEY("steps", OPTION_INTEGER, steps), .fallback = "4096", .low = 1, .high = 262144,
     .tasks = "small-blocks", .help = "blocks in each repetition"},
    {TUNING_KEY("snapshot", OPTION_PATH, snapshot), .tasks = "evolve",
     .help = "the final particles, as a table (.txt) or Gadget HDF5 (.h5)"},
    {0},
};

const Variant nbody_variants[] = {
    {.name = "plain",
     .backend = BACKEND_CPU,
     .kernels = &kernels_cpu_plain,
     .about = "a thread for each sink, one pair at a time"},
    {.name = "tuned",
     .backend = BACKEND_CPU,
     .kernels = &kernels_cpu_tuned,
     .about = "vectors of sources in cached tiles"},
#if ASSAY_HAVE_GPU
    {.name = "plain",
     .backend = BACKEND_GPU,
     .kernels = &kernels_gpu_plain,
     .about = "a thread for each sink, sources from global memory"},
    {.name = "tiled",
     .backend = BACKEND_GPU,
     .kernels = &kernels_gpu_tiled,
     .about = "a thread for each sink, with tiles of sources in shared memory"},
    {.name = "split",
     .backend = BACKEND_GPU,
     .kernels = &kernels_gpu_split,
     .about = "sinks in registers, and sources split to fill the GPU"},
    {.name = "tuned",
     .backend = BACKEND_GPU,
     .kernels = &kernels_gpu_tuned,
     .about = "as split, and a persistent kernel steps the small blocks"},
#endif
    {0},
};

int main(int argc, char **argv)
{
    static const Workload *const workloads[] = {&task_evolve, &task_forces, &task_small_blocks,
                                                NULL};
    static const App app = {
        .name = "nbody",
        .about = "Direct N-body with Hermite block steps, after phi-GRAPE, ph4, HiGPUs and "
                 "Sapporo. G = 1.",
        .default_case = "small",
        .file_option = "input",
        .options = options,
        .settings_size = sizeof(NbodySettings),
        .state_size = sizeof(Problem),
        .workloads = workloads,
        .perturbs_input = true,
        .split_work = "pairs",
    };
    return harness_main(&app, argc, argv);
}
