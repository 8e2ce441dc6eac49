/* What a mini-app hands to the harness, and what it gets back. docs/new-mini-app.md has an
 * example. */
#pragma once

#include "build_info.h"
#include "harness/option.h"
#include "output/result.h"
#include "parallel/machine.h"
#include "timing/phases.h"
#include "timing/progress.h"
#include "verify/perturb.h"
#include "verify/report.h"

BEGIN_C_DECLARATIONS

/* The options that every mini-app has. */
typedef struct {
    char *task;
    int backend; /* a BackendChoice */
    char *variant;
    int64_t repeat;
    int64_t warmup;
    int64_t threads;
    int device_mpi; /* 0: auto, 1: off */
    int transport;  /* a TransportKind */
    int64_t transport_timeout;
    char *cpu_percent; /* these two only in a mini-app that splits its loops */
    NumberList gpus;
    char *output;
    bool overwrite;
    bool fields;
    char *limits_cache;
    bool json;
    bool dry_run;
    int64_t ranks;
    bool inject_fault;
    int perturb; /* a Perturbation */
} CommonSettings;

/* One implementation of the main kernel. The last one listed for a back end is its default. */
typedef struct {
    const char *name;
    Backend backend;
    const void *kernels; /* the app's own table */
    const char *about;
} Variant;

typedef struct {
    const CommonSettings *common;
    const Settings *options; /* all of them, for job_option_given() */
    void *settings;          /* the app's own; plan fills in those left unset */
    void *state;             /* the app's own, zeroed at first */
    const Variant *variant;  /* may be NULL during a dry run */
    const void *kernels[2];  /* by Backend, for the devices of a split loop */
    const Team *team;
    const Machine *machine; /* during a dry run it has no device */
    Device *device;
    Communicator *comm;
    Phases *phases;
    Progress progress;
    Report report;
    Limits limits; /* summed over the devices */
    Limits device_limits[MAX_DEVICES];
} Job;

/* Defines settings_of(job) and state_of(job), which give those two members their types. */
/* NOLINTBEGIN(bugprone-macro-parentheses): the arguments are types. */
#define DEFINE_JOB_ACCESSORS(AppSettings, AppState)        \
    static inline AppSettings *settings_of(const Job *job) \
    {                                                      \
        return job->settings;                              \
    }                                                      \
    static inline AppState *state_of(const Job *job)       \
    {                                                      \
        return job->state;                                 \
    }
/* NOLINTEND(bugprone-macro-parentheses) */

enum { PLAN_TEXT = 256 };

typedef struct {
    int64_t ranks;     /* given; in a dry run, not the team's size */
    double host_bytes; /* the most that any rank needs */
    double device_bytes;
    double root_bytes;   /* more host memory, on rank 0 alone */
    bool is_lower_bound; /* the bytes depend on the answer, and may be more */
    char problem[PLAN_TEXT];
    char decomposition[PLAN_TEXT];
    char work[PLAN_TEXT];
} Plan;

/* Every step runs on all ranks. Plan, setup and write may fail on one rank alone, and the
 * harness then tells the others; but they must call team_agree() before a collective of their
 * own. In the other steps a failure must come on all ranks, unless it is STATUS_CANNOT_RUN. From
 * setup to verify, that status ends the job through MPI_Abort if the ranks have not agreed on
 * it.
 *
 * A workload must have its name, figure, unit and variants, and the steps plan, run and verify.
 * Any other member may be left out. */
typedef struct {
    const char *name;
    const char *about;
    const char *figure; /* the figure of merit is work over seconds */
    const char *unit;
    const char *figure_phase; /* whose seconds those are; NULL for the whole run */
    const Variant *variants;  /* ends in an entry with no name */

    /* Validates, reads the input, estimates. Allocates nothing for the computation. */
    Status (*plan)(Job *, Plan *);
    Status (*setup)(Job *);

    /* Restores the start, and fills the outputs with NaN. */
    Status (*reset)(Job *);

    /* The timed part. Counts the work of all ranks. */
    Status (*run)(Job *, double *work);

    /* A bare library at the same job, or at the part of it that is worth `work`. It is
     * timed like `run`, before it, and gives the values baseline_rate and baseline_ratio. */
    Status (*baseline)(Job *, double *work);

    /* One number from this rank's output, which every repetition must reproduce. */
    Status (*checksum)(Job *, double *sum);
    double checksum_tolerance; /* relative */

    /* Spoils one element of the output. On rank 0 alone. */
    Status (*corrupt)(Job *);

    /* Adds values and checks to the report. */
    Status (*verify)(Job *);

    /* After a failed verification: if only a discretisation that the program chose itself is to
     * blame, such as a default time step, makes that finer, says so in a note, and returns true.
     * The run is then timed and verified again. */
    bool (*refine)(Job *);

    /* Fields and the app's own files. The result is saved even if this fails. */
    Status (*write)(Job *, Result *);

    /* Frees the state. It is also called after a failure in any step. */
    void (*destroy)(Job *);
} Workload;

typedef struct {
    const char *name; /* "nbody" */
    const char *about;
    const char *default_case;
    const char *file_option; /* the option that a FILE argument sets; NULL if there is none */
    const char *file_task;   /* and the task that it implies; NULL for the default */
    /* Options that make the problem the user's own: with one, the default case is not read. */
    const char *own_problem_options[2];
    const Option *options;
    size_t settings_size;
    size_t state_size;
    const Workload *const *workloads; /* ends in NULL; the first is the default */

    /* If it runs loops on job->machine->hybrid: the unit of the work that it declares there. */
    const char *split_work;

    /* May be NULL. Fills in, from the user's file, what the options have left unsaid of the
     * hardware. It cannot fail: the plan reads the file again. */
    void (*suggest_machine)(void *settings, const Team *, MachineConfig *);

    /* It passes its input through perturb(), and so has the option --perturb. */
    bool perturbs_input;

    /* Its verify step sets job->limits, so the harness does not. */
    bool measures_limits;

    /* If `wants_command`, `command` runs in place of a workload, on a machine not yet opened. */
    bool (*wants_command)(const void *settings);
    Status (*command)(const Machine *, const CommonSettings *);
} App;

/* Spoils a number in device memory for a corrupt step, by more than doubling it. */
Status job_corrupt(const Job *job, double *element);

/* Whether the command line or the case file has set this option, even to its default. */
bool job_option_given(const Job *job, const char *name);

/* The whole of main(). */
int harness_main(const App *app, int argc, char **argv);

END_C_DECLARATIONS
