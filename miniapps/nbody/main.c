#include "nbody/tasks/problem.h"

#define AT(member) .offset = offsetof(NbodySettings, member)

static const Option options[] = {
    {"input", OPTION_PATH, KEY_PROBLEM, AT(input),
     .help = "particles: a table, or a phi-GRAPE, Tipsy or Gadget HDF5 file"},
    {"particles", OPTION_INTEGER, KEY_PROBLEM, AT(particles), NULL, 1, 1e12,
     .help = "number of particles of a generated Plummer sphere, in place of a file"},
    {"seed", OPTION_INTEGER, KEY_PROBLEM, AT(seed), NULL, 1, 1e15,
     .help = "random seed of the generated sphere; by default, 1"},
    {"order", OPTION_INTEGER, KEY_PROBLEM, AT(order), "4", 4, 6,
     .help = "order of the Hermite method: 4 or 6"},
    {"precision", OPTION_CHOICE, KEY_PROBLEM, AT(precision), "double", .choices = "double|mixed",
     .help = "precision of the forces; mixed has FP32 pair terms and double-single separations"},
    {"eps", OPTION_REAL, KEY_PROBLEM, AT(eps), "0", 0, 1e100, .help = "Plummer softening length"},
    {"eta", OPTION_REAL, KEY_PROBLEM, AT(eta), "0.02", 1e-10, 1, .tasks = "evolve|small-blocks",
     .help = "Aarseth's accuracy parameter for the step size, inside the square root"},
    {"t-end", OPTION_REAL, KEY_PROBLEM, AT(t_end), NULL, -1e100, 1e100, .tasks = "evolve",
     .help = "the time to stop at; by default, 1 after the start"},
    {"dt-max", OPTION_REAL, KEY_PROBLEM, AT(dt_max), NULL, 1e-50, 1e50, .tasks = "evolve",
     .help = "the longest step; by default, an eighth of the dynamical time"},
    {"energy-tolerance", OPTION_REAL, KEY_PROBLEM, AT(energy_tolerance), NULL, 0, 1,
     .tasks = "evolve",
     .help = "the largest relative energy drift that verifies; by default, derived from eta"},
    {"block", OPTION_INTEGER, KEY_PROBLEM, AT(block), "32", 1, 65536, .tasks = "small-blocks",
     .help = "particles in each block"},
    {"steps", OPTION_INTEGER, KEY_PROBLEM, AT(steps), "4096", 1, 262144, .tasks = "small-blocks",
     .help = "blocks in each repetition"},
    {"snapshot", OPTION_PATH, KEY_TUNING, AT(snapshot), .tasks = "evolve",
     .help = "the final particles, as a table (.txt) or Gadget HDF5 (.h5)"},
    {0},
};

const Variant nbody_variants[] = {
    {"plain", BACKEND_CPU, &kernels_cpu_plain, "a thread for each sink, one pair at a time"},
    {"tuned", BACKEND_CPU, &kernels_cpu_tuned, "vectors of sources in cached tiles"},
#if ASSAY_HAVE_GPU
    {"plain", BACKEND_GPU, &kernels_gpu_plain,
     "a thread for each sink, sources from global memory"},
    {"tiled", BACKEND_GPU, &kernels_gpu_tiled,
     "a thread for each sink, with tiles of sources in shared memory"},
    {"split", BACKEND_GPU, &kernels_gpu_split,
     "sinks in registers, and sources split to fill the GPU"},
    {"tuned", BACKEND_GPU, &kernels_gpu_tuned,
     "as split, and on one rank a persistent kernel steps the small blocks"},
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
