#include "tasks/problem.h"

#include "grid/transfers.h"

#define AT(member) .offset = offsetof(StencilSettings, member)
#define WITH_BANDS "scf|eigen|apply"

static const Option options[] = {
    {"cube", OPTION_PATH, KEY_PROBLEM, AT(cube),
     .help = "a Gaussian cube file: the grid, the cell, and the potential or charge"},
    {"grid", OPTION_LIST, KEY_PROBLEM, AT(grid), NULL, 2, LONGEST_AXIS,
     .help = "intervals along each axis; else about 0.2 angstrom each"},
    {"cell", OPTION_LIST, KEY_PROBLEM, AT(cell), NULL, -1e9, 1e9,
     .help = "3 lengths or 3 vectors, in bohr; with no CASE, the cell starts empty"},
    {"periodic", OPTION_LIST, KEY_PROBLEM, AT(periodic), "1,1,1", 0, 1,
     .help = "for each axis; 0 is a wall, where fields are zero"},
    {"kpoint", OPTION_LIST, KEY_PROBLEM, AT(kpoint), NULL, -1e3, 1e3, .tasks = WITH_BANDS,
     .help = "in fractions of the reciprocal vectors; makes the bands complex"},
    {"radius", OPTION_INTEGER, KEY_PROBLEM, AT(radius), "3", 1, LARGEST_RADIUS,
     .help = "of the Laplacian"},
    {"bands", OPTION_INTEGER, KEY_PROBLEM, AT(bands), "8", 1, 40000, .tasks = WITH_BANDS,
     .help = "how many"},
    {"wells", OPTION_PATH, KEY_PROBLEM, AT(wells),
     .help = "rows of 'amplitude sigma x y z', centres fractional: the potential or charge"},
    {"harmonic", OPTION_LIST, KEY_PROBLEM, AT(harmonic), NULL, 0, 1e6,
     .help = "the frequencies of a trap in the middle of the cell"},
    {"structure", OPTION_CHOICE, KEY_PROBLEM, AT(structure), "none", .choices = "none|lattice|tube",
     .help = "generated wells with projectors; either of the two above replaces it"},
    {"atoms", OPTION_INTEGER, KEY_PROBLEM, AT(atoms), "8", 1, MOST_GAUSSIANS,
     .help = "wells in that structure"},
    {"projectors", OPTION_LIST, KEY_PROBLEM, AT(projectors), NULL, -1e6, 1e6, .tasks = WITH_BANDS,
     .help = "sigma,cutoff,D0,D1,Q0,Q1: those on each well; a cutoff of 0 gives none"},
    {"projector-count", OPTION_INTEGER, KEY_PROBLEM, AT(projector_count), "4", 4, MOST_PROJECTORS,
     .tasks = WITH_BANDS, .help = "projectors on each well: 4, 13 (carbon) or 18 (copper)"},
    {"seed", OPTION_INTEGER, KEY_PROBLEM, AT(seed), "1", 0, 1e15,
     .help = "of all that is generated"},
    {"iterations", OPTION_INTEGER, KEY_PROBLEM, AT(iterations), "10", 1, 1e6, .tasks = "scf",
     .help = "how many"},
    {"cycles", OPTION_INTEGER, KEY_PROBLEM, AT(cycles), "5", 2, 100, .tasks = "scf",
     .help = "of the Poisson solver, in each iteration"},
    {"davidson", OPTION_INTEGER, KEY_PROBLEM, AT(davidson), "12", 0, 1000, .tasks = "scf|eigen",
     .help = "steps from the random start, before RMM-DIIS"},
    {"tolerance", OPTION_REAL, KEY_PROBLEM, AT(tolerance), NULL, 1e-100, 1e100,
     .tasks = "eigen|poisson", .help = "a residual's norm; else 1e-6, or 1e-9 of the charge's"},
    {"max-steps", OPTION_INTEGER, KEY_TUNING, AT(max_steps), NULL, 1, 1e6, .tasks = "eigen|poisson",
     .help = "before giving up; else 3000, or 1000 cycles"},
    {"spare-bands", OPTION_INTEGER, KEY_TUNING, AT(spare_bands), NULL, 1, 40000, .tasks = "eigen",
     .help = "carried above the wanted ones; else 6 and an eighth of those"},
    {"operator", OPTION_CHOICE, KEY_PROBLEM, AT(operation), "laplace", .tasks = "apply",
     .choices =
         "laplace|mehrstellen-a|mehrstellen-b|jacobi|restrict|interpolate|precondition|hamiltonian",
     .help = "which"},
    {"width", OPTION_INTEGER, KEY_PROBLEM, AT(width), "1", 1, LARGEST_WIDTH, .tasks = "apply",
     .help = "of restriction and interpolation"},
    {"sweeps", OPTION_INTEGER, KEY_PROBLEM, AT(sweeps), "1", 1, 1000, .tasks = "apply",
     .help = "of Jacobi"},
    {"domains", OPTION_LIST, KEY_TUNING, AT(domains), NULL, 1, MOST_PARTS,
     .help = "along each axis; else chosen for the ranks"},
    {"band-groups", OPTION_INTEGER, KEY_TUNING, AT(band_groups), NULL, 1, 40000,
     .help = "likewise"},
    {"matrices", OPTION_CHOICE, KEY_TUNING, AT(matrices), "auto",
     .choices = "auto|device|scalapack", .tasks = "scf|eigen",
     .help = "who decomposes the band matrices: rank 0's device, or all ranks"},
    {0},
};

#define CPU_PLAIN {"plain", BACKEND_CPU, &kernels_cpu_plain, "a loop over the points"}
#define CPU_TUNED \
    {"tuned", BACKEND_CPU, &kernels_cpu_tuned, "vectors, from planes kept in the cache"}
#define GPU_PLAIN {"plain", BACKEND_GPU, &kernels_gpu_plain, "a thread for each point"}
#define GPU_BRICKS \
    {"bricks", BACKEND_GPU, &kernels_gpu_bricks, "a brick and its margins in shared memory"}
#define GPU_TUNED \
    {"tuned", BACKEND_GPU, &kernels_gpu_tuned, "tiles that march along x, fetched ahead"}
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
