#include "sparse/tasks/problem.h"

#define AT(member) .offset = offsetof(SparseSettings, member)
#define BANDS "multiply|products"

static const Option options[] = {
    {"filter", OPTION_REAL, KEY_PROBLEM, AT(filter), NULL, 0, 1e100, .tasks = "density|multiply",
     .help = "the norm under which a block is dropped (DBCSR's eps); by default 1e-9 for the "
             "density, and 0 for a multiplication"},
    {"seed", OPTION_INTEGER, KEY_PROBLEM, AT(seed), "1", 0, 1e15,
     .help = "random seed of the generated water or band matrices"},
    {"molecules", OPTION_INTEGER, KEY_PROBLEM, AT(molecules), "32", 1, 5e6, .tasks = "density",
     .help = "number of molecules of generated water"},
    {"blocking", OPTION_CHOICE, KEY_PROBLEM, AT(blocking), "molecules",
     .choices = "molecules|atoms", .tasks = "density",
     .help =
         "blocks of generated water: one of 23 for each molecule, or 13, 5 and 5 for its atoms"},
    {"hamiltonian", OPTION_PATH, KEY_PROBLEM, AT(hamiltonian), .tasks = "density",
     .help = "the Hamiltonian, in place of water: a Matrix Market or CP2K .csr file"},
    {"overlap", OPTION_PATH, KEY_PROBLEM, AT(overlap), .tasks = "density",
     .help = "the overlap matrix, in the same formats; without it, the basis is orthogonal"},
    {"blocks", OPTION_PATH, KEY_PROBLEM, AT(blocks), .tasks = "density",
     .help = "a file of the matrices' block sizes; without it, blocks of 16"},
    {"electrons", OPTION_INTEGER, KEY_PROBLEM, AT(electrons), NULL, 2, 4e9, .tasks = "density",
     .help = "number of electrons, two to an orbital; water has 8 a molecule"},
    {"method", OPTION_CHOICE, KEY_PROBLEM, AT(method), "trs4", .choices = "trs4|sign",
     .tasks = "density", .help = "the purification method"},
    {"least-gap", OPTION_REAL, KEY_PROBLEM, AT(min_gap), "1e-4", 1e-12, 1e6, .tasks = "density",
     .help = "the smallest HOMO-LUMO gap that is accepted, in hartree"},
    {"perf", OPTION_PATH, KEY_PROBLEM, AT(perf), .tasks = "multiply",
     .help = "a DBCSR benchmark description"},
    {"rows", OPTION_INTEGER, KEY_PROBLEM, AT(rows), "256", 1, MAX_BLOCKS, .tasks = BANDS,
     .help = "block rows of the generated band matrices"},
    {"band", OPTION_INTEGER, KEY_PROBLEM, AT(band), "25", 1, MAX_BLOCKS, .tasks = BANDS,
     .help = "blocks in each row of the band matrices"},
    {"block-sizes", OPTION_LIST, KEY_PROBLEM, AT(block_sizes), "23", 1, MAX_BLOCK_SIZE,
     .tasks = BANDS, .help = "block sizes of the band matrices, repeated cyclically"},
    {"grid-columns", OPTION_INTEGER, KEY_TUNING, AT(grid_columns), NULL, 1, 1e8,
     .help = "columns of the process grid; by default the grid is as square as possible"},
    {"tune", OPTION_FLAG, KEY_TUNING, AT(tune),
     .help = "time the launches for these block sizes, and keep the fastest beside the limits"},
    {0},
};

const Variant sparse_variants[] = {
    {"plain", BACKEND_CPU, &kernels_cpu_plain, "three loops for each product"},
    {"tuned", BACKEND_CPU, &kernels_cpu_tuned, "patches of C in vector registers"},
#if ASSAY_HAVE_GPU
    {"plain", BACKEND_GPU, &kernels_gpu_plain, "a thread for each element of C"},
    {"warps", BACKEND_GPU, &kernels_gpu_warps,
     "a warp for each block of C, in tensor instructions"},
    {"tuned", BACKEND_GPU, &kernels_gpu_tuned,
     "a persistent, warp-specialised tensor-core kernel, fed by TMA"},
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
