#include "limits/tasks/measure.h"

typedef LimitsSettings OptionValues;

/* A size that is left unset is chosen to suit the machine. */
static const Option options[] = {
    {PROBLEM_KEY("copy-mib", OPTION_INTEGER, sizes.copy_mib), .low = 1, .high = 1e8,
     .tasks = "measure", .help = "MiB in each of two arrays, divided among the ranks on a device"},
    {PROBLEM_KEY("copy-passes", OPTION_INTEGER, sizes.copy_passes), .low = 1, .high = 1e6,
     .tasks = "measure", .help = "copies in each repetition"},
    {PROBLEM_KEY("fma-gflop", OPTION_REAL, sizes.fma_gflop), .low = 1e-3, .high = 1e7,
     .tasks = "measure", .help = "GFLOP of FMA for each rank and precision"},
    {PROBLEM_KEY("dgemm-order", OPTION_INTEGER, sizes.dgemm_order), .low = 1, .high = 1e6,
     .tasks = "measure", .help = "order of each rank's square matrices, for DGEMM"},
    {PROBLEM_KEY("dgemm-passes", OPTION_INTEGER, sizes.dgemm_passes), .low = 1, .high = 1e6,
     .tasks = "measure", .help = "DGEMM calls in each repetition"},
    {PROBLEM_KEY("transfer-mib", OPTION_INTEGER, sizes.transfer_mib), .low = 1, .high = 1e6,
     .tasks = "measure", .help = "MiB moved to and from each GPU, divided among its ranks"},
    {PROBLEM_KEY("message-mib", OPTION_INTEGER, sizes.message_mib), .low = 1, .high = 1e6,
     .help = "MiB in a message, for the bandwidths between ranks"},
    {PROBLEM_KEY("round-trips", OPTION_INTEGER, sizes.round_trips), .low = 1, .high = 1e8,
     .tasks = "measure", .help = "number of launches, and of messages, that measure each latency"},
    {PROBLEM_KEY("seed", OPTION_INTEGER, sizes.seed), .low = 1, .high = 1e15, .tasks = "measure",
     .help = "random seed of the numbers that are moved and multiplied"},
    {TUNING_KEY("doctor", OPTION_FLAG, doctor),
     .help = "find out, without measuring, why a run fails, or is not on the GPU"},
    {0},
};

static bool wants_doctor(const void *settings)
{
    const LimitsSettings *own = settings;

    return own->doctor;
}

int main(int argc, char **argv)
{
    static const Workload *const workloads[] = {&task_measure, &task_links, NULL};
    static const App app = {
        .name = "limits",
        .about = "Measures the limits that the other mini-apps are judged against, rank by rank.",
        .default_case = "standard",
        .options = options,
        .settings_size = sizeof(LimitsSettings),
        .state_size = sizeof(Measurement),
        .workloads = workloads,
        .measures_limits = true,
        .wants_command = wants_doctor,
        .command = doctor_command,
    };
    return harness_main(&app, argc, argv);
}
