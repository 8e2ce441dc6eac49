#include "dense/tasks/settings.h"

typedef DenseSettings OptionValues;
#define ENERGIES "correlation|rpa|mp2"
#define PRODUCTS "pdgemm|pdsyrk"

static const Option options[] = {
    {PROBLEM_KEY("tensor", OPTION_PATH, tensor), .tasks = ENERGIES,
     .help = "an HDF5 file with B(P,i,a), eps_occ and eps_virt"},
    {PROBLEM_KEY("auxiliary", OPTION_INTEGER, auxiliary), .low = 1, .high = MAX_AUXILIARY,
     .tasks = ENERGIES, .help = "auxiliary functions of a generated B, in place of a file"},
    {PROBLEM_KEY("occupied", OPTION_INTEGER, occupied), .low = 1, .high = MAX_OCCUPIED,
     .tasks = ENERGIES, .help = "occupied orbitals of the generated B"},
    {PROBLEM_KEY("virtual", OPTION_INTEGER, virtuals), .low = 1, .high = MAX_VIRTUALS,
     .tasks = ENERGIES, .help = "virtual orbitals of the generated B"},
    {PROBLEM_KEY("points", OPTION_INTEGER, points), .low = 1, .high = MAX_POINTS,
     .tasks = "correlation|rpa",
     .help = "Gauss-Legendre points over frequency; by default, a quadrature fitted to the gaps"},
    {PROBLEM_KEY("frequencies", OPTION_LIST, frequencies), .low = 0, .high = 1e9, .tasks = "rpa",
     .help = "frequencies in hartree, in place of the quadrature; there is then no energy"},
    {PROBLEM_KEY("size", OPTION_LIST, size), .fallback = "2048", .low = 1, .high = 1e9,
     .tasks = PRODUCTS,
     .help = "matrix sizes: m,n,k for pdgemm, n,k for pdsyrk, or one number for all"},
    {PROBLEM_KEY("transpose", OPTION_CHOICE, transpose), .fallback = "none",
     .choices = "none|a|b|both", .tasks = PRODUCTS, .help = "which factors are stored transposed"},
    {PROBLEM_KEY("triangle", OPTION_CHOICE, triangle), .fallback = "upper",
     .choices = "upper|lower", .tasks = "pdsyrk", .help = "the triangle of C that is computed"},
    {PROBLEM_KEY("alpha", OPTION_REAL, alpha), .fallback = "1", .low = -1e9, .high = 1e9,
     .tasks = PRODUCTS, .help = "the factor of the product"},
    {PROBLEM_KEY("beta", OPTION_REAL, beta), .fallback = "0", .low = -1e9, .high = 1e9,
     .tasks = PRODUCTS, .help = "the factor of the old C"},
    {PROBLEM_KEY("resident", OPTION_CHOICE, resident), .fallback = "true", .choices = "false|true",
     .tasks = PRODUCTS,
     .help = "true keeps the matrices on the device; false streams the matrices from host memory, "
             "and C back"},
    {PROBLEM_KEY("seed", OPTION_INTEGER, seed), .fallback = "1", .low = 0, .high = 1e15,
     .help = "random seed of the generated tensor or matrices"},
    {TUNING_KEY("blocks", OPTION_LIST, blocks), .fallback = "256", .low = 1, .high = 1e9,
     .tasks = PRODUCTS, .help = "rows and columns of the block-cyclic blocks"},
    {TUNING_KEY("process-grid", OPTION_LIST, grid), .low = 1, .high = 1e6, .tasks = PRODUCTS,
     .help = "the process grid, as rows,columns; by default, as square as the ranks allow"},
    {TUNING_KEY("panel", OPTION_INTEGER, panel), .fallback = "4096", .low = 1, .high = 1e9,
     .tasks = PRODUCTS, .help = "the greatest depth of a panel, along k"},
    {TUNING_KEY("device-memory", OPTION_REAL, device_memory), .low = 1000, .high = 1e15,
     .tasks = PRODUCTS,
     .help = "device memory for tiles and panels, in bytes; by default, 40% of what is free"},
    {0},
};

static const DenseVariant cpu_scalapack = {.method = METHOD_SCALAPACK};
static const DenseVariant cpu_plain = {.method = METHOD_PLAIN, .kernels = &energy_cpu_plain};
static const DenseVariant cpu_tuned = {.method = METHOD_TUNED, .kernels = &energy_cpu_tuned};
#if ASSAY_HAVE_GPU
static const DenseVariant gpu_plain = {.method = METHOD_PLAIN, .kernels = &energy_gpu_plain};
static const DenseVariant gpu_tuned = {.method = METHOD_TUNED, .kernels = &energy_gpu_tuned};
#endif

#define IN_TURN "copies, messages and products run one after another"
#define AT_ONCE "copies, messages and products overlap"
#define BY_DGEMM "all of Q by DGEMM, and a DGEMM for each pair"
#define BY_HALVES "a triangle of Q by SYRK, and several pairs in each DGEMM"

const Variant product_variants[] = {
    {.name = "scalapack",
     .backend = BACKEND_CPU,
     .kernels = &cpu_scalapack,
     .about = "ScaLAPACK's own routine"},
    {.name = "plain", .backend = BACKEND_CPU, .kernels = &cpu_plain, .about = IN_TURN},
    {.name = "tuned", .backend = BACKEND_CPU, .kernels = &cpu_tuned, .about = AT_ONCE},
#if ASSAY_HAVE_GPU
    {.name = "plain", .backend = BACKEND_GPU, .kernels = &gpu_plain, .about = IN_TURN},
    {.name = "tuned", .backend = BACKEND_GPU, .kernels = &gpu_tuned, .about = AT_ONCE},
#endif
    {0},
};

const Variant correlation_variants[] = {
    {.name = "plain", .backend = BACKEND_CPU, .kernels = &cpu_plain, .about = BY_DGEMM},
    {.name = "tuned", .backend = BACKEND_CPU, .kernels = &cpu_tuned, .about = BY_HALVES},
#if ASSAY_HAVE_GPU
    {.name = "plain", .backend = BACKEND_GPU, .kernels = &gpu_plain, .about = BY_DGEMM},
    {.name = "tuned", .backend = BACKEND_GPU, .kernels = &gpu_tuned, .about = BY_HALVES},
#endif
    {0},
};

int main(int argc, char **argv)
{
    static const Workload *const workloads[] = {&task_correlation, &task_rpa,    &task_mp2,
                                                &task_pdgemm,      &task_pdsyrk, NULL};
    static const App app = {
        .name = "dense",
        .about = "RPA, MP2 and ScaLAPACK's products on a GPU, after CP2K. Energies are in hartree.",
        .default_case = "small",
        .file_option = "tensor",
        .own_problem_options = {"size"},
        .options = options,
        .settings_size = sizeof(DenseSettings),
        .state_size = sizeof(DenseState),
        .workloads = workloads,
        .perturbs_input = true,
    };
    return harness_main(&app, argc, argv);
}
