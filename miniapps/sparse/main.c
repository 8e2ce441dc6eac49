#include "sparse/tasks/problem.h"

typedef SparseSettings OptionValues;
#define BANDS "multiply|products"

static const Option options[] = {
    {PROBLEM_KEY("filter", OPTION_REAL, filter), .low = 0, .high = 1e100,
     .tasks = "density|multiply",
     .help = "the norm under which a block is dropped (DBCSR's eps); by default 1e-9 for the "
             "density, and 0 for a multiplication"},
    {PROBLEM_KEY("seed", OPTION_INTEGER, seed), .fallback = "1", .low = 0, .high = 1e15,
     .help = "random seed of the generated water or band matrices"},
    {PROBLEM_KEY("molecules", OPTION_INTEGER, molecules), .fallback = "32", .low = 1, .high = 5e6,
     .tasks = "density", .help = "number of molecules of generated water"},
    {PROBLEM_KEY("blocking", OPTION_CHOICE, blocking), .fallback = "molecules",
     .choices = "molecules|atoms", .tasks = "density",
     .help =
         "blocks of generated water: one of 23 for each molecule, or 13, 5 and 5 for its atoms"},
    {PROBLEM_KEY("hamiltonian", OPTION_PATH, hamiltonian), .tasks = "density",
     .help = "the Hamiltonian, in place of water: a Matrix Market or CP2K .csr file"},
    {PROBLEM_KEY("overlap", OPTION_PATH, overlap), .tasks = "density",
     .help = "the overlap matrix, in the same formats; without it, the basis is orthogonal"},
    {PROBLEM_KEY("blocks", OPTION_PATH, blocks), .tasks = "density",
     .help = "a file of the matrices' block sizes; without it, blocks of 16"},
    {PROBLEM_KEY("electrons", OPTION_INTEGER, electrons), .low = 2, .high = 4e9, .tasks = "density",
     .help = "number of electrons, two to an orbital; water has 8 a molecule"},
    {PROBLEM_KEY("method", OPTION_CHOICE, method), .fallback = "trs4", .choices = "trs4|sign",
     .tasks = "density", .help = "the purification method"},
    {PROBLEM_KEY("least-gap", OPTION_REAL, min_gap), .fallback = "1e-4", .low = 1e-12, .high = 1e6,
     .tasks = "density", .help = "the smallest HOMO-LUMO gap that is accepted, in hartree"},
    {PROBLEM_KEY("perf", OPTION_PATH, perf), .tasks = "multiply",
     .help = "a DBCSR benchmark description"},
    {PROBLEM_KEY("rows", OPTION_INTEGER, rows), .fallback = "256", .low = 1, .high = MAX_BLOCKS,
     .tasks = BANDS, .help = "block rows of the generated band matrices"},
    {PROBLEM_KEY("band", OPTION_INTEGER, band), .fallback = "25", .low = 1, .high = MAX_BLOCKS,
     .tasks = BANDS, .help = "blocks in each row of the band matrices"},
    {PROBLEM_KEY("block-sizes", OPTION_LIST, block_sizes), .fallback = "23", .low = 1,
     .high = MAX_BLOCK_SIZE, .tasks = BANDS,
     .help = "block sizes of the band matrices, repeated cyclically"},
    {TUNING_KEY("grid-columns", OPTION_INTEGER, grid_columns), .low = 1, .high = 1e8,
     .help = "columns of the process grid; by default the grid is as square as possible"},
    {TUNING_KEY("tune", OPTION_FLAG, tune),
     .help = "time the launches for these block sizes, and keep the fastest beside the limits"},
    {0},
};

const Variant sparse_variants[] = {
    {.name = "plain",
     .backend = BACKEND_CPU,
     .kernels = &kernels_cpu_plain,
     .about = "three loops for each product"},
    {.name = "tuned",
     .backend = BACKEND_CPU,
     .kernels = &kernels_cpu_tuned,
     .about = "patches of C in vector registers"},
#if ASSAY_HAVE_GPU
    {.name = "plain",
     .backend = BACKEND_GPU,
     .kernels = &kernels_gpu_plain,
     .about = "a thread for each element of C"},
    {.name = "warps",
     .backend = BACKEND_GPU,
     .kernels = &kernels_gpu_warps,
     .about = "a warp for each block of C, in tensor instructions"},
    {.name = "tuned",
     .backend = BACKEND_GPU,
     .kernels = &kernels_gpu_tuned,
     .about = "a persistent, warp-specialised tensor-core kernel, fed by TMA"},
#endif
    {0},
};

int main(int argc, char **argv)
{
    static const Workload *const workloads[] = {&task_density, &task_multiply, &task_products,
                                                NULL};
    static const App app = {
        .name = "sparse",
        .about = "Block-sparse multiplication and linear-scaling DFT, after CP2K and DBCSR.",
        .default_case = "small",
        .file_option = "perf",
        .file_task = "multiply",
        .own_problem_options = {"hamiltonian"},
        .options = options,
        .settings_size = sizeof(SparseSettings),
        .state_size = sizeof(Problem),
        .workloads = workloads,
        .perturbs_input = true,
    };
    return harness_main(&app, argc, argv);
}
