#include "limits/tasks/measure.h"

#define SIZE(member) KEY_PROBLEM, .offset = offsetof(LimitsSettings, sizes.member), NULL

/* A size that is left unset is chosen to suit the machine. */
static const Option options[] = {
    {"copy-mib", OPTION_INTEGER, SIZE(copy_mib), 1, 1e8,
     .help = "MiB in each of two arrays, divided among the ranks on a device"},
    {"copy-passes", OPTION_INTEGER, SIZE(copy_passes), 1, 1e6, .help = "copies in each repetition"},
    {"fma-gflop", OPTION_REAL, SIZE(fma_gflop), 1e-3, 1e7,
     .help = "GFLOP of FMA for each rank and precision"},
    {"dgemm-order", OPTION_INTEGER, SIZE(dgemm_order), 1, 1e6,
     .help = "order of each rank's square matrices, for DGEMM"},
    {"dgemm-passes", OPTION_INTEGER, SIZE(dgemm_passes), 1, 1e6,
     .help = "DGEMM calls in each repetition"},
    {"transfer-mib", OPTION_INTEGER, SIZE(transfer_mib), 1, 1e6,
     .help = "MiB moved to and from each GPU, divided among its ranks"},
    {"message-mib", OPTION_INTEGER, SIZE(message_mib), 1, 1e6,
     .help = "MiB in a message, for MPI's bandwidth"},
    {"round-trips", OPTION_INTEGER, SIZE(round_trips), 1, 1e8,
     .help = "number of launches, and of messages, that measure each latency"},
    {"seed", OPTION_INTEGER, SIZE(seed), 1, 1e15,
     .help = "random seed of the numbers that are moved and multiplied"},
    {"doctor", OPTION_FLAG, KEY_TUNING, offsetof(LimitsSettings, doctor),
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
    static const Workload *const workloads[] = {&task_measure, NULL};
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
