/* A probe loads one part of the machine as hard as it can, and has an answer that can be checked.
 */
#pragma once

#include "limits/kernels.h"
#include "parallel/machine.h"
#include "timing/phases.h"
#include "verify/check.h"

typedef struct {
    int64_t copy_mib; /* each of two arrays, divided among the ranks that share a device */
    int64_t copy_passes;
    double fma_gflop;
    int64_t dgemm_order;
    int64_t
        dgemm_passes; /* a card holds its top speed for one product, then meets its power limit */
    int64_t transfer_mib;
    int64_t message_mib;
    int64_t round_trips; /* for latencies */
    int64_t seed;        /* of the inputs */
} ProbeSizes;

/* The doubles that a probe reads and writes, and where they are. */
typedef struct {
    int64_t inputs;
    int64_t outputs;
    MemoryKind input_kind;
    MemoryKind output_kind;
    int64_t message; /* doubles in each message to another rank */
} ProbeShape;

typedef struct Probe Probe;

typedef struct {
    const char *name;
    const char *reason; /* for its check */
    ProbeShape (*shape)(const ProbeSizes *, int sharers);
    Status (*run)(Probe *, Work *);

    /* `output` is a copy on the host. */
    Status (*verify)(const Probe *, const double *output, Check *);
} ProbeKind;

struct Probe {
    const ProbeKind *kind;
    const Machine *machine;
    const ProbeKernels *kernels;
    ProbeSizes sizes;
    ProbeShape shape;
    double *input;
    double *output;
    Work work; /* of one run */
};

enum { DOUBLES_PER_MIB = 1 << 17 };

/* The probe for each Limit. */
extern const ProbeKind *const limit_probes[LIMIT_COUNT];

/* Set the first four members, then create. The input is random, and differs from rank to rank. */
Status probe_create(Probe *probe);
void probe_destroy(Probe *probe);

/* Fills the output with NaN. */
void probe_reset(Probe *probe);

/* All ranks start together, as a phase named after the probe. Collective. */
Status probe_run(Probe *probe, Phases *phases);

Status probe_verify(const Probe *probe, Check *check);

/* Flops a second, or bytes a second if it does no arithmetic, from this rank's median time. */
double probe_rate(const Probe *probe, const Phases *phases);

/* Compares every element of `output` with the input that `rank` has. */
void probe_compare_with_input(const Probe *probe, const double *output, int rank, Check *check);

/* The verify step of a probe that only moves its input. */
Status probe_verify_moved(const Probe *probe, const double *output, Check *check);
