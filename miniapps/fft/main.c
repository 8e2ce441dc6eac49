#include "fft/tasks/problem.h"

#define AT(member) .offset = offsetof(FftSettings, member)

static const Option options[] = {
    {"cube", OPTION_PATH, KEY_PROBLEM, AT(cube),
     .help = "a Gaussian cube file: the grid, the cell and the density"},
    {"charges", OPTION_PATH, KEY_PROBLEM, AT(charges),
     .help =
         "a file of Gaussian charges, alone or added to a cube: rows of 'q sigma x y z', in bohr"},
    {"molecules", OPTION_INTEGER, KEY_PROBLEM, AT(molecules), "0", 0,
     (double)MAX_GAUSSIANS / CHARGES_A_MOLECULE,
     .help = "number of generated water molecules, in place of a file; 0 fills the cell"},
    {"grid", OPTION_LIST, KEY_PROBLEM, AT(grid), NULL, 1, MAX_AXIS_POINTS,
     .help = "grid points along each axis; by default, about 0.19 bohr apart"},
    {"cell", OPTION_LIST, KEY_PROBLEM, AT(cell), NULL, -1e9, 1e9,
     .help =
         "the cell, as 3 lengths or 3 vectors in bohr; by default, as large as the molecules need"},
    {"seed", OPTION_INTEGER, KEY_PROBLEM, AT(seed), "1", 0, 1e15,
     .help = "random seed of the molecules' positions"},
    {"levels", OPTION_INTEGER, KEY_PROBLEM, AT(levels), "4", 1, MAX_LEVELS, .tasks = "step",
     .help = "number of grid levels, each with a third of the last one's cutoff"},
    {"cutoff", OPTION_REAL, KEY_PROBLEM, AT(cutoff), NULL, 1e-6, 1e12,
     .help = "the largest G^2 that is kept, in Ry; by default, all waves are kept"},
    {"resident", OPTION_CHOICE, KEY_PROBLEM, AT(resident), "true", .choices = "false|true",
     .help =
         "true keeps the fields on the device; false starts and ends in host memory, as CP2K does"},
    {"potential", OPTION_PATH, KEY_TUNING, AT(potential), .tasks = "step|hartree",
     .help = "a file to save the potential in, as .cube or .h5"},
    {"decomposition", OPTION_CHOICE, KEY_TUNING, AT(decomposition), "auto",
     .choices = "auto|slabs|pencils",
     .help = "the decomposition of the grid; auto takes slabs, unless ranks outnumber planes"},
    {"chunks", OPTION_INTEGER, KEY_TUNING, AT(chunks), "8", 1, MAX_AXIS_POINTS,
     .help = "number of chunks in which a rank's planes are pipelined through the all-to-alls"},
    {0},
};

const Variant fft_variants[] = {
    {"plain", BACKEND_CPU, &fft_cpu_plain, "a loop over the waves"},
    {"tuned", BACKEND_CPU, &fft_cpu_tuned, "the Hartree kernel in vectors along each row"},
#if ASSAY_HAVE_GPU
    {"plain", BACKEND_GPU, &fft_gpu_plain, "a thread for each wave"},
    {"tuned", BACKEND_GPU, &fft_gpu_tuned, "several waves in flight for each thread"},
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
