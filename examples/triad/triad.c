/* A whole mini-app: a = b + 3 c, with the arrays divided among the ranks. */
#include "harness/app.h"

typedef struct {
    int64_t length;
} TriadSettings;

typedef struct {
    Range own;
    size_t bytes;
    double *a, *b, *c; /* on the device */
    double *host;
} Triad;

typedef void Kernel(Device *, double *a, const double *b, const double *c, int64_t count);
Kernel triad_on_gpu;

static void triad_on_cpu(Device *device, double *a, const double *b, const double *c, int64_t count)
{
    (void)device;
#pragma omp parallel for simd
    for (int64_t i = 0; i < count; i++) {
        a[i] = b[i] + 3 * c[i];
    }
}

static Status plan(Job *job, Plan *plan)
{
    const int64_t length = ((const TriadSettings *)job->settings)->length;

    plan->host_bytes = sizeof(double) * (double)divide_up(length, plan->ranks);
    plan->device_bytes = 3 * plan->host_bytes;
    snprintf(plan->problem, PLAN_TEXT, "three arrays of %lld", (long long)length);
    return STATUS_OK;
}

/* With i counted over all ranks, b = i and c = i / 2. The device frees its memory at the end. */
static Status setup(Job *job)
{
    Triad *t = job->state;

    t->own = range_part(((const TriadSettings *)job->settings)->length, job->team->size,
                        job->team->rank);
    t->bytes = (size_t)t->own.count * sizeof(double);
    t->host = device_allocate(job->device, MEMORY_PINNED, t->bytes);
    t->a = device_allocate(job->device, MEMORY_DEVICE, t->bytes);
    TRY(device_status(job->device));
    for (int array = 1; array <= 2; array++) {
        for (int64_t i = 0; i < t->own.count; i++) {
            t->host[i] = (double)(t->own.first + i) / array;
        }
        *(array == 1 ? &t->b : &t->c) =
            device_upload(job->device, t->host, t->own.count, sizeof(double));
    }
    return device_status(job->device);
}

static Status reset(Job *job)
{
    const Triad *t = job->state;

    device_fill(job->device, t->a, NAN_BYTE, t->bytes);
    return STATUS_OK;
}

static Status run(Job *job, double *work)
{
    const Triad *t = job->state;

    phase_begin(job->phases, "triad");
    ((Kernel *)job->variant->kernels)(job->device, t->a, t->b, t->c, t->own.count);
    phase_end(job->phases, (Work){2.0 * (double)t->own.count, 3.0 * (double)t->bytes, LIMIT_FP64});
    *work = 24 * (double)((const TriadSettings *)job->settings)->length;
    return STATUS_OK;
}

static Status checksum(Job *job, double *sum)
{
    const Triad *t = job->state;

    *sum = device_absolute_sum(job->device, t->a, t->own.count);
    return device_status(job->device);
}

static Status corrupt(Job *job)
{
    return job_corrupt(job, ((const Triad *)job->state)->a);
}

static Status verify(Job *job)
{
    const Triad *t = job->state;
    Check check = {"elements", "each against 2.5 i, which is exact in a double"};

    TRY(device_copy_now(job->device, t->host, t->a, t->bytes));
    for (int64_t i = 0; i < t->own.count; i++) {
        check_compare(&check, t->host[i], 2.5 * (double)(t->own.first + i), (Tolerance){0});
    }
    report_check(&job->report, check);
    return STATUS_OK;
}

int main(int argc, char **argv)
{
    static const Option options[] = {
        {"length", OPTION_INTEGER, KEY_PROBLEM, offsetof(TriadSettings, length), "1000", 1, 1e14,
         .help = "of each array"},
        {0},
    };
    static const Variant variants[] = {
        {"plain", BACKEND_CPU, triad_on_cpu, "a loop on all threads"},
#ifdef PROGRAM_HAS_GPU
        {"plain", BACKEND_GPU, triad_on_gpu, "a thread for each element"},
#endif
        {0},
    };
    static const Workload triad = {"triad",
                                   "a = b + 3 c",
                                   "bandwidth",
                                   "B/s",
                                   .variants = variants,
                                   .plan = plan,
                                   .setup = setup,
                                   .reset = reset,
                                   .run = run,
                                   .checksum = checksum,
                                   .checksum_tolerance = 1e-12,
                                   .corrupt = corrupt,
                                   .verify = verify};
    static const Workload *const workloads[] = {&triad, NULL};
    static const App app = {"triad",
                            "STREAM's triad.",
                            "small",
                            .options = options,
                            .settings_size = sizeof(TriadSettings),
                            .state_size = sizeof(Triad),
                            .workloads = workloads};

    return harness_main(&app, argc, argv);
}
