#include "parallel/launch.h"

#include "base/inline.h"
#include "base/memory.h"

#include <mpi.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#if defined(OPEN_MPI) && OMPI_MAJOR_VERSION < 5
#define OPEN_MPI_BEFORE_5 1
#else
#define OPEN_MPI_BEFORE_5 0
#endif

#ifdef __GLIBC__
#include <sys/auxv.h>
#endif

static const char SLURM_SIZE[] = "SLURM_STEP_NUM_TASKS";

static int number_in(const char *variable)
{
    const char *text = variable != NULL ? getenv(variable) : NULL;

    return text != NULL ? (int)strtol(text, NULL, 10) : 0;
}

Launch launch_detect(void)
{
    /* The first that is set counts, since an mpirun may itself run inside a step of Slurm. */
    static const struct {
        const char *rank, *size;
    } launchers[] = {
        {"OMPI_COMM_WORLD_RANK", "OMPI_COMM_WORLD_SIZE"},
        {"PMI_RANK", "PMI_SIZE"},
        {"MV2_COMM_WORLD_RANK", "MV2_COMM_WORLD_SIZE"},
        {"PALS_RANKID", "PALS_LOCAL_SIZE"},
        {"SLURM_PROCID", SLURM_SIZE},
        {"PMIX_RANK", NULL},
    };

    for (int k = 0; k < COUNT_OF(launchers); k++) {
        const char *variable = launchers[k].size != NULL ? launchers[k].size : launchers[k].rank;
        /* What is typed into the shell of `srun --pty` inherits the variables of that step. */
        const bool typed = variable == SLURM_SIZE && getenv("SLURM_PTY_PORT") != NULL;
        if (getenv(variable) != NULL && !typed) {
            const int rank = number_in(launchers[k].rank);
            return (Launch){.variable = variable,
                            .rank = rank,
                            .min_size = (int)larger(number_in(launchers[k].size), rank + 1)};
        }
    }
    return (Launch){.min_size = 1};
}

/* Open MPI 4 loads plug-ins while its progress thread runs. If that thread then binds a symbol
 * lazily, glibc's loader can free the list of libraries under it, and MPI_Init crashes. Only
 * LD_BIND_NOW turns lazy binding off, and the loader reads it when a program starts. */
void launch_bind_symbols_now(const Launch *launch, char **argv)
{
#if OPEN_MPI_BEFORE_5 && defined(__GLIBC__)
    static const char ours[] = "assay";
    const char *setting = getenv("LD_BIND_NOW");
    const char *preloaded = getenv("LD_PRELOAD");

    if (setting != NULL) {
        if (strcmp(setting, ours) == 0) {
            unsetenv("LD_BIND_NOW"); /* MPI's helper programs must not inherit it. */
        }
        return;
    }
    /* A tool such as Valgrind would lose hold of the new process. And without PMIx, srun has MPI
     * load Slurm's plug-ins, which have symbols that can never be bound. */
    const bool under_tool = (preloaded != NULL && preloaded[0] != '\0') || getauxval(AT_BASE) == 0;
    const bool loads_slurm =
        getenv(SLURM_SIZE) != NULL && launch->variable != NULL && getenv("PMIX_RANK") == NULL;
    if (!under_tool && !loads_slurm) {
        setenv("LD_BIND_NOW", ours, 1);
        execv((const char *)getauxval(AT_EXECFN), argv); /* NOLINT(performance-no-int-to-ptr) */
        unsetenv("LD_BIND_NOW");
    }
#else
    (void)launch;
    (void)argv;
#endif
}

/* All of a user's Open MPI 4 jobs on a node share one session folder. One that ends removes it,
 * perhaps while another is starting in it. Open MPI removes this private one in the same way. */
static void use_private_session_folder(void)
{
    static const char parameter[] = "OMPI_MCA_orte_top_session_dir";
    const char *base = getenv("OMPI_MCA_orte_tmpdir_base");

    base = base != NULL ? base : getenv("TMPDIR");
    char *folder = memory_printf("%s/ompi.assay.XXXXXX", base != NULL ? base : "/tmp");
    if (getenv(parameter) == NULL && mkdtemp(folder) != NULL) {
        setenv(parameter, folder, 1);
    }
    free(folder);
}

void launch_configure_open_mpi(const Launch *launch)
{
    /* Before 4.1.7, parallel HDF5 writes can be corrupted without range locks (ompi#12718). */
    setenv("OMPI_MCA_fs_ufs_lock_algorithm", "3", 0);
    /* Started without mpirun, one rank needs no daemon, and so no ssh. */
    setenv("OMPI_MCA_ess_singleton_isolated", "1", 0);
    if (OPEN_MPI_BEFORE_5 && launch->variable == NULL) {
        use_private_session_folder();
    }
}

Status launch_check_size(const Launch *launch, int mpi_size)
{
    if (mpi_size == 1 && launch->min_size > 1) {
        return FAIL(STATUS_CANNOT_RUN,
                    "the launcher has started several processes (%s=%s), but MPI has left each "
                    "alone, so the launcher belongs to another MPI; use the mpirun of the MPI that "
                    "this program was built with, or give srun the right --mpi",
                    launch->variable, getenv(launch->variable));
    }
    return STATUS_OK;
}
