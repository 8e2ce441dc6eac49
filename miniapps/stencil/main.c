#include "stencil/tasks/problem.h"

#include "stencil/method/grid/transfers.h"

typedef StencilSettings OptionValues;
#define WITH_BANDS "scf|eigen|apply"

static const Option options[] = {
    {PROBLEM_KEY("cube", OPTION_PATH, cube),
     .help = "a Gaussian cube file: the grid, the cell, and the potential or charge"},
    {PROBLEM_KEY("grid", OPTION_LIST, grid), .low = 2, .high = MAX_AXIS_POINTS,
     .help = "grid intervals along each axis; by default, about 0.2 angstrom each"},
    {PROBLEM_KEY("cell", OPTION_LIST, cell), .low = -1e9, .high = 1e9,
     .help = "the cell, as 3 lengths or 3 vectors in bohr; with no CASE, the cell starts empty"},
    {PROBLEM_KEY("periodic", OPTION_LIST, periodic), .fallback = "1,1,1", .low = 0, .high = 1,
     .help = "1 for each periodic axis, and 0 for one with walls, where fields are zero"},
    {PROBLEM_KEY("kpoint", OPTION_LIST, kpoint), .low = -1e3, .high = 1e3, .tasks = WITH_BANDS,
     .help = "the k-point, in fractions of the reciprocal vectors; it makes the bands complex"},
    {PROBLEM_KEY("radius", OPTION_INTEGER, radius), .fallback = "3", .low = 1, .high = MAX_RADIUS,
     .help = "radius of the Laplacian's stencil, in grid points"},
    {PROBLEM_KEY("bands", OPTION_INTEGER, bands), .fallback = "8", .low = 1, .high = 40000,
     .tasks = WITH_BANDS, .help = "number of bands"},
    {PROBLEM_KEY("wells", OPTION_PATH, wells),
     .help = "a file of Gaussian wells, for the potential or the charge: rows of 'amplitude sigma "
             "x y z', with fractional centres"},
    {PROBLEM_KEY("harmonic", OPTION_LIST, harmonic), .low = 0, .high = 1e6,
     .help = "the frequencies of a trap in the middle of the cell"},
    {PROBLEM_KEY("structure", OPTION_CHOICE, structure), .fallback = "none",
     .choices = "none|lattice|tube",
     .help = "generated wells with projectors; --wells or --harmonic replaces them"},
    {PROBLEM_KEY("atoms", OPTION_INTEGER, atoms), .fallback = "8", .low = 1, .high = MAX_GAUSSIANS,
     .help = "number of wells in the generated structure"},
    {PROBLEM_KEY("projectors", OPTION_LIST, projectors), .low = -1e6, .high = 1e6,
     .tasks = WITH_BANDS,
     .help = "the projectors on each well, as sigma,cutoff,D0,D1,Q0,Q1; a cutoff of 0 gives none"},
    {PROBLEM_KEY("projector-count", OPTION_INTEGER, projector_count), .fallback = "4", .low = 4,
     .high = MAX_PROJECTORS, .tasks = WITH_BANDS,
     .help = "projectors on each well: 4, 13 (carbon) or 18 (copper)"},
    {PROBLEM_KEY("seed", OPTION_INTEGER, seed), .fallback = "1", .low = 0, .high = 1e15,
     .help = "random seed of the structure and the bands"},
    {PROBLEM_KEY("iterations", OPTION_INTEGER, iterations), .fallback = "10", .low = 1, .high = 1e6,
     .tasks = "scf", .help = "number of SCF iterations"},
    {PROBLEM_KEY("cycles", OPTION_INTEGER, cycles), .fallback = "5", .low = 2, .high = 100,
     .tasks = "scf", .help = "Poisson V-cycles in each iteration"},
    {PROBLEM_KEY("davidson", OPTION_INTEGER, davidson), .fallback = "12", .low = 0, .high = 1000,
     .tasks = "scf|eigen", .help = "Davidson steps from the random start, before RMM-DIIS"},
    {PROBLEM_KEY("tolerance", OPTION_REAL, tolerance), .low = 1e-100, .high = 1e100,
     .tasks = "eigen|poisson",
     .help = "the largest residual norm; by default 1e-6 for bands, and 1e-9 of the charge's norm "
             "for Poisson"},
    {TUNING_KEY("max-steps", OPTION_INTEGER, max_steps), .low = 1, .high = 1e6,
     .tasks = "eigen|poisson",
     .help = "steps before the solver gives up; by default 3000 for bands, and 1000 V-cycles for "
             "Poisson"},
    {TUNING_KEY("spare-bands", OPTION_INTEGER, spare_bands), .low = 1, .high = 40000,
     .tasks = "eigen",
     .help = "extra bands above the wanted ones; by default 6, plus an eighth of those"},
    {PROBLEM_KEY("operator", OPTION_CHOICE, operation), .fallback = "laplace", .tasks = "apply",
     .choices =
         "laplace|mehrstellen-a|mehrstellen-b|jacobi|restrict|interpolate|precondition|hamiltonian",
     .help = "the operator to apply"},
    {PROBLEM_KEY("width", OPTION_INTEGER, width), .fallback = "1", .low = 1, .high = MAX_WIDTH,
     .tasks = "apply", .help = "half-width of restriction and interpolation, in coarse points"},
    {PROBLEM_KEY("sweeps", OPTION_INTEGER, sweeps), .fallback = "1", .low = 1, .high = 1000,
     .tasks = "apply", .help = "number of Jacobi sweeps"},
    {TUNING_KEY("domains", OPTION_LIST, domains), .low = 1, .high = MAX_PARTS,
     .help = "domains along each axis; by default, chosen for the ranks"},
    {TUNING_KEY("band-groups", OPTION_INTEGER, band_groups), .low = 1, .high = 40000,
     .help = "number of band groups; by default, chosen for the ranks"},
    {TUNING_KEY("matrices", OPTION_CHOICE, matrices), .fallback = "auto",
     .choices = "auto|device|scalapack", .tasks = "scf|eigen",
     .help = "where the band matrices are factorised: on rank 0's device, or by ScaLAPACK on all "
             "ranks"},
    {0},
};

#define CPU_PLAIN {"plain", BACKEND_CPU, &kernels_cpu_plain, "a loop over the points"}
#define CPU_TUNED {"tuned", BACKEND_CPU, &kernels_cpu_tuned, "cache blocking, with SIMD"}
#define GPU_PLAIN {"plain", BACKEND_GPU, &kernels_gpu_plain, "a thread for each point"}
#define GPU_BRICKS                               \
    {"bricks", BACKEND_GPU, &kernels_gpu_bricks, \
     "3D blocking: a brick and its halo in shared memory"}
#define GPU_TUNED                              \
    {"tuned", BACKEND_GPU, &kernels_gpu_tuned, \
     "2.5D blocking, with asynchronous copies to shared memory"}
#define GPAW_CYCLE "the tuned kernels in GPAW's own V-cycle"

const Variant stencil_variants[] = {
    CPU_PLAIN, CPU_TUNED,
#if ASSAY_HAVE_GPU
    GPU_PLAIN, GPU_BRICKS, GPU_TUNED,
#endif
    {0},
};

const Variant poisson_variants[] = {
    CPU_PLAIN,
    {.name = "gpaw", .backend = BACKEND_CPU, .kernels = &kernels_cpu_tuned, .about = GPAW_CYCLE},
    CPU_TUNED,
#if ASSAY_HAVE_GPU
    GPU_PLAIN,
    GPU_BRICKS,
    {.name = "gpaw", .backend = BACKEND_GPU, .kernels = &kernels_gpu_tuned, .about = GPAW_CYCLE},
    GPU_TUNED,
#endif
    {0},
};

int main(int argc, char **argv)
{
    static const Workload *const workloads[] = {&task_scf, &task_eigen, &task_apply, &task_poisson,
                                                NULL};
    static const App app = {
        .name = "stencil",
        .about = "Real-space stencils, multigrid and RMM-DIIS, after GPAW's finite-difference "
                 "mode. Atomic units.",
        .default_case = "small",
        .file_option = "cube",
        .own_problem_options = {"cell"},
        .options = options,
        .settings_size = sizeof(StencilSettings),
        .state_size = sizeof(Problem),
        .workloads = workloads,
        .perturbs_input = true,
    };
    return harness_main(&app, argc, argv);
}
