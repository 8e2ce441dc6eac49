#include "fft/tasks/problem.h"

typedef FftSettings OptionValues;

static const Option options[] = {
    {PROBLEM_KEY("cube", OPTION_PATH, cube),
     .help = "a Gaussian cube file: the grid, the cell and the density"},
    {PROBLEM_KEY("charges", OPTION_PATH, charges),
     .help =
         "a file of Gaussian charges, alone or added to a cube: rows of 'q sigma x y z', in bohr"},
    {PROBLEM_KEY("molecules", OPTION_INTEGER, molecules), .fallback = "0", .low = 0,
     .high = (double)MAX_GAUSSIANS / CHARGES_A_MOLECULE,
     .help = "number of generated water molecules, in place of a file; 0 fills the cell"},
    {PROBLEM_KEY("grid", OPTION_LIST, grid), .low = 1, .high = MAX_AXIS_POINTS,
     .help = "grid points along each axis; by default, about 0.19 bohr apart"},
    {PROBLEM_KEY("cell", OPTION_LIST, cell), .low = -1e9, .high = 1e9,
     .help =
         "the cell, as 3 lengths or 3 vectors in bohr; by default, as large as the molecules need"},
    {PROBLEM_KEY("seed", OPTION_INTEGER, seed), .fallback = "1", .low = 0, .high = 1e15,
     .help = "random seed of the molecules' positions"},
    {PROBLEM_KEY("levels", OPTION_INTEGER, levels), .fallback = "4", .low = 1, .high = MAX_LEVELS,
     .tasks = "step", .help = "number of grid levels, each with a third of the last one's cutoff"},
    {PROBLEM_KEY("cutoff", OPTION_REAL, cutoff), .low = 1e-6, .high = 1e12,
     .help = "the largest G^2 that is kept, in Ry; by default, all waves are kept"},
    {PROBLEM_KEY("resident", OPTION_CHOICE, resident), .fallback = "true", .choices = "false|true",
     .help =
         "true keeps the fields on the device; false starts and ends in host memory, as CP2K does"},
    {TUNING_KEY("potential", OPTION_PATH, potential), .tasks = "step|hartree",
     .help = "a file to save the potential in, as .cube or .h5"},
    {TUNING_KEY("decomposition", OPTION_CHOICE, decomposition), .fallback = "auto",
     .choices = "auto|slabs|pencils",
     .help = "the decomposition of the grid; auto takes slabs, unless ranks outnumber planes"},
    {TUNING_KEY("chunks", OPTION_INTEGER, chunks), .low = 1, .high = MAX_AXIS_POINTS,
     .help = "number of chunks in which a rank's planes are pipelined through the all-to-alls; by "
             "default 8, or 1 where ranks share a GPU"},
    {0},
};

const Variant fft_variants[] = {
    {.name = "plain",
     .backend = BACKEND_CPU,
     .kernels = &fft_cpu_plain,
     .about = "a loop over the waves"},
    {.name = "tuned",
     .backend = BACKEND_CPU,
     .kernels = &fft_cpu_tuned,
     .about = "the Hartree kernel in vectors along each row"},
#if ASSAY_HAVE_GPU
    {.name = "plain",
     .backend = BACKEND_GPU,
     .kernels = &fft_gpu_plain,
     .about = "a thread for each wave"},
    {.name = "tuned",
     .backend = BACKEND_GPU,
     .kernels = &fft_gpu_tuned,
     .about = "several waves in flight for each thread"},
#endif
    {0},
};

int main(int argc, char **argv)
{
    static const Workload *const workloads[] = {&task_step, &task_hartree, &task_transform, NULL};
    static const App app = {
        .name = "fft",
        .about = "Plane-wave transforms, the Hartree potential and the density's gradient, after "
                 "CP2K. Atomic units.",
        .default_case = "small",
        .file_option = "cube",
        .file_task = "hartree",
        .own_problem_options = {"cell", "charges"},
        .options = options,
        .settings_size = sizeof(FftSettings),
        .state_size = sizeof(Problem),
        .workloads = workloads,
        .perturbs_input = true,
    };
    return harness_main(&app, argc, argv);
}
