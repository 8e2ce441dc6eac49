#include "stencil/tasks/problem.h"

#include "stencil/method/grid/transfers.h"

#define AT(member) .offset = offsetof(StencilSettings, member)
#define WITH_BANDS "scf|eigen|apply"

static const Option options[] = {
    {"cube", OPTION_PATH, KEY_PROBLEM, AT(cube),
     .help = "a Gaussian cube file: the grid, the cell, and the potential or charge"},
    {"grid", OPTION_LIST, KEY_PROBLEM, AT(grid), NULL, 2, MAX_AXIS_POINTS,
     .help = "grid intervals along each axis; by default, about 0.2 angstrom each"},
    {"cell", OPTION_LIST, KEY_PROBLEM, AT(cell), NULL, -1e9, 1e9,
     .help = "the cell, as 3 lengths or 3 vectors in bohr; with no CASE, the cell starts empty"},
    {"periodic", OPTION_LIST, KEY_PROBLEM, AT(periodic), "1,1,1", 0, 1,
     .help = "1 for each periodic axis, and 0 for one with walls, where fields are zero"},
    {"kpoint", OPTION_LIST, KEY_PROBLEM, AT(kpoint), NULL, -1e3, 1e3, .tasks = WITH_BANDS,
     .help = "the k-point, in fractions of the reciprocal vectors; it makes the bands complex"},
    {"radius", OPTION_INTEGER, KEY_PROBLEM, AT(radius), "3", 1, MAX_RADIUS,
     .help = "radius of the Laplacian's stencil, in grid points"},
    {"bands", OPTION_INTEGER, KEY_PROBLEM, AT(bands), "8", 1, 40000, .tasks = WITH_BANDS,
     .help = "number of bands"},
    {"wells", OPTION_PATH, KEY_PROBLEM, AT(wells),
     .help = "a file of Gaussian wells, for the potential or the charge: rows of 'amplitude sigma "
             "x y z', with fractional centres"},
    {"harmonic", OPTION_LIST, KEY_PROBLEM, AT(harmonic), NULL, 0, 1e6,
     .help = "the frequencies of a trap in the middle of the cell"},
    {"structure", OPTION_CHOICE, KEY_PROBLEM, AT(structure), "none", .choices = "none|lattice|tube",
     .help = "generated wells with projectors; --wells or --harmonic replaces them"},
    {"atoms", OPTION_INTEGER, KEY_PROBLEM, AT(atoms), "8", 1, MAX_GAUSSIANS,
     .help = "number of wells in the generated structure"},
    {"projectors", OPTION_LIST, KEY_PROBLEM, AT(projectors), NULL, -1e6, 1e6, .tasks = WITH_BANDS,
     .help = "the projectors on each well, as sigma,cutoff,D0,D1,Q0,Q1; a cutoff of 0 gives none"},
    {"projector-count", OPTION_INTEGER, KEY_PROBLEM, AT(projector_count), "4", 4, MAX_PROJECTORS,
     .tasks = WITH_BANDS, .help = "projectors on each well: 4, 13 (carbon) or 18 (copper)"},
    {"seed", OPTION_INTEGER, KEY_PROBLEM, AT(seed), "1", 0, 1e15,
     .help = "random seed of the structure and the bands"},
    {"iterations", OPTION_INTEGER, KEY_PROBLEM, AT(iterations), "10", 1, 1e6, .tasks = "scf",
     .help = "number of SCF iterations"},
    {"cycles", OPTION_INTEGER, KEY_PROBLEM, AT(cycles), "5", 2, 100, .tasks = "scf",
     .help = "Poisson V-cycles in each iteration"},
    {"davidson", OPTION_INTEGER, KEY_PROBLEM, AT(davidson), "12", 0, 1000, .tasks = "scf|eigen",
     .help = "Davidson steps from the random start, before RMM-DIIS"},
    {"tolerance", OPTION_REAL, KEY_PROBLEM, AT(tolerance), NULL, 1e-100, 1e100,
     .tasks = "eigen|poisson",
     .help = "the largest residual norm; by default 1e-6 for bands, and 1e-9 of the charge's norm "
             "for Poisson"},
    {"max-steps", OPTION_INTEGER, KEY_TUNING, AT(max_steps), NULL, 1, 1e6, .tasks = "eigen|poisson",
     .help = "steps before the solver gives up; by default 3000 for bands, and 1000 V-cycles for "
             "Poisson"},
    {"spare-bands", OPTION_INTEGER, KEY_TUNING, AT(spare_bands), NULL, 1, 40000, .tasks = "eigen",
     .help = "extra bands above the wanted ones; by default 6, plus an eighth of those"},
    {"operator", OPTION_CHOICE, KEY_PROBLEM, AT(operation), "laplace", .tasks = "apply",
     .choices =
         "laplace|mehrstellen-a|mehrstellen-b|jacobi|restrict|interpolate|precondition|hamiltonian",
     .help = "the operator to apply"},
    {"width", OPTION_INTEGER, KEY_PROBLEM, AT(width), "1", 1, MAX_WIDTH, .tasks = "apply",
     .help = "half-width of restriction and interpolation, in coarse points"},
    {"sweeps", OPTION_INTEGER, KEY_PROBLEM, AT(sweeps), "1", 1, 1000, .tasks = "apply",
     .help = "number of Jacobi sweeps"},
    {"domains", OPTION_LIST, KEY_TUNING, AT(domains), NULL, 1, MAX_PARTS,
     .help = "domains along each axis; by default, chosen for the ranks"},
    {"band-groups", OPTION_INTEGER, KEY_TUNING, AT(band_groups), NULL, 1, 40000,
     .help = "number of band groups; by default, chosen for the ranks"},
    {"matrices", OPTION_CHOICE, KEY_TUNING, AT(matrices), "auto",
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
    {"gpaw", BACKEND_CPU, &kernels_cpu_tuned, GPAW_CYCLE},
    CPU_TUNED,
#if ASSAY_HAVE_GPU
    GPU_PLAIN,
    GPU_BRICKS,
    {"gpaw", BACKEND_GPU, &kernels_gpu_tuned, GPAW_CYCLE},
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
