#include "dense/tasks/settings.h"

#define AT(member) .offset = offsetof(DenseSettings, member)
#define ENERGIES "correlation|rpa|mp2"
#define PRODUCTS "pdgemm|pdsyrk"

static const Option options[] = {
    {"tensor", OPTION_PATH, KEY_PROBLEM, AT(tensor), .tasks = ENERGIES,
     .help = "an HDF5 file with B(P,i,a), eps_occ and eps_virt"},
    {"auxiliary", OPTION_INTEGER, KEY_PROBLEM, AT(auxiliary), NULL, 1, MAX_AUXILIARY,
     .tasks = ENERGIES, .help = "auxiliary functions of a generated B, in place of a file"},
    {"occupied", OPTION_INTEGER, KEY_PROBLEM, AT(occupied), NULL, 1, MAX_OCCUPIED,
     .tasks = ENERGIES, .help = "occupied orbitals of the generated B"},
    {"virtual", OPTION_INTEGER, KEY_PROBLEM, AT(virtuals), NULL, 1, MAX_VIRTUALS, .tasks = ENERGIES,
     .help = "virtual orbitals of the generated B"},
    {"points", OPTION_INTEGER, KEY_PROBLEM, AT(points), NULL, 1, MAX_POINTS,
     .tasks = "correlation|rpa",
     .help = "Gauss-Legendre points over frequency; by default, a quadrature fitted to the gaps"},
    {"frequencies", OPTION_LIST, KEY_PROBLEM, AT(frequencies), NULL, 0, 1e9, .tasks = "rpa",
     .help = "frequencies in hartree, in place of the quadrature; there is then no energy"},
    {"size", OPTION_LIST, KEY_PROBLEM, AT(size), "2048", 1, 1e9, .tasks = PRODUCTS,
     .help = "matrix sizes: m,n,k for pdgemm, n,k for pdsyrk, or one number for all"},
    {"transpose", OPTION_CHOICE, KEY_PROBLEM, AT(transpose), "none", .choices = "none|a|b|both",
     .tasks = PRODUCTS, .help = "which factors are stored transposed"},
    {"triangle", OPTION_CHOICE, KEY_PROBLEM, AT(triangle), "upper", .choices = "upper|lower",
     .tasks = "pdsyrk", .help = "the triangle of C that is computed"},
    {"alpha", OPTION_REAL, KEY_PROBLEM, AT(alpha), "1", -1e9, 1e9, .tasks = PRODUCTS,
     .help = "the factor of the product"},
    {"beta", OPTION_REAL, KEY_PROBLEM, AT(beta), "0", -1e9, 1e9, .tasks = PRODUCTS,
     .help = "the factor of the old C"},
    {"resident", OPTION_CHOICE, KEY_PROBLEM, AT(resident), "true", .choices = "false|true",
     .tasks = PRODUCTS,
     .help = "true keeps the matrices on the device; false streams the matrices from host memory, "
             "and C back"},
    {"seed", OPTION_INTEGER, KEY_PROBLEM, AT(seed), "1", 0, 1e15,
     .help = "random seed of the generated tensor or matrices"},
    {"blocks", OPTION_LIST, KEY_TUNING, AT(blocks), "256", 1, 1e9, .tasks = PRODUCTS,
     .help = "rows and columns of the block-cyclic blocks"},
    {"process-grid", OPTION_LIST, KEY_TUNING, AT(grid), NULL, 1, 1e6, .tasks = PRODUCTS,
     .help = "the process grid, as rows,columns; by default, as square as the ranks allow"},
    {"panel", OPTION_INTEGER, KEY_TUNING, AT(panel), "4096", 1, 1e9, .tasks = PRODUCTS,
     .help = "the greatest depth of a panel, along k"},
    {"device-memory", OPTION_REAL, KEY_TUNING, AT(device_memory), NULL, 1000, 1e15,
     .tasks = PRODUCTS,
     .help = "device memory for tiles and panels, in bytes; by default, 40% of what is free"},
    {0},
};

static const DenseVariant cpu_scalapack = {METHOD_SCALAPACK};
static const DenseVariant cpu_plain = {METHOD_PLAIN, &energy_cpu_plain};
static const DenseVariant cpu_tuned = {METHOD_TUNED, &energy_cpu_tuned};
#if ASSAY_HAVE_GPU
static const DenseVariant gpu_plain = {METHOD_PLAIN, &energy_gpu_plain};
static const DenseVariant gpu_tuned = {METHOD_TUNED, &energy_gpu_tuned};
#endif

#define IN_TURN "copies, messages and products run one after another"
#define AT_ONCE "copies, messages and products overlap"
#define BY_DGEMM "all of Q by DGEMM, and a DGEMM for each pair"
#define BY_HALVES "a triangle of Q by SYRK, and several pairs in each DGEMM"

const Variant product_variants[] = {
    {"scalapack", BACKEND_CPU, &cpu_scalapack, "ScaLAPACK's own routine"},
    {"plain", BACKEND_CPU, &cpu_plain, IN_TURN},
    {"tuned", BACKEND_CPU, &cpu_tuned, AT_ONCE},
#if ASSAY_HAVE_GPU
    {"plain", BACKEND_GPU, &gpu_plain, IN_TURN},
    {"tuned", BACKEND_GPU, &gpu_tuned, AT_ONCE},
#endif
    {0},
};

const Variant correlation_variants[] = {
    {"plain", BACKEND_CPU, &cpu_plain, BY_DGEMM},
    {"tuned", BACKEND_CPU, &cpu_tuned, BY_HALVES},
#if ASSAY_HAVE_GPU
    {"plain", BACKEND_GPU, &gpu_plain, BY_DGEMM},
    {"tuned", BACKEND_GPU, &gpu_tuned, BY_HALVES},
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
