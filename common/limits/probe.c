#include "limits/probe.h"

#include "base/memory.h"
#include "base/random.h"

#include <stdlib.h>

#pragma omp declare reduction(worst:Check : check_merge(&omp_out, &omp_in)) \
    initializer(omp_priv = omp_orig)

/* Elements 4 quad to 4 quad + 3 of a rank's input. Mixed signs toggle more bits, and so draw
 * the power that real data does. */
static Uniforms input_quad(const Probe *probe, int rank, int64_t quad)
{
    Uniforms numbers = random_uniforms((uint64_t)rank, (uint64_t)quad, (uint64_t)probe->sizes.seed);

    for (int k = 0; k < 4; k++) {
        numbers.value[k] = 2 * numbers.value[k] - 1;
    }
    return numbers;
}

static Status fill_input(Probe *probe)
{
    const int64_t count = probe->shape.inputs;
    double *host = memory_large((size_t)count, sizeof *host);

    if (host == NULL) {
        return STATUS_CANNOT_RUN;
    }
#pragma omp parallel for
    for (int64_t first = 0; first < count; first += 4) {
        const Uniforms quad = input_quad(probe, probe->machine->team->rank, first / 4);
        for (int64_t i = first; i < smaller(first + 4, count); i++) {
            host[i] = quad.value[i - first];
        }
    }
    const Status status =
        device_copy_now(probe->machine->device, probe->input, host, (size_t)count * sizeof *host);
    free(host);
    return status;
}

Status probe_create(Probe *probe)
{
    const Machine *machine = probe->machine;
    const ProbeShape shape = probe->kind->shape(&probe->sizes, machine->sharers);

    probe->shape = shape;
    probe->input =
        device_allocate(machine->device, shape.input_kind, (size_t)shape.inputs * sizeof(double));
    probe->output =
        device_allocate(machine->device, shape.output_kind, (size_t)shape.outputs * sizeof(double));
    if (shape.message > 0) {
        comm_reserve(machine->comm, 2, (size_t)shape.message * sizeof(double));
    }
    TRY(device_status(machine->device));
    return fill_input(probe);
}

void probe_destroy(Probe *probe)
{
    device_free(probe->machine->device, probe->input);
    device_free(probe->machine->device, probe->output);
}

void probe_reset(Probe *probe)
{
    device_fill(probe->machine->device, probe->output, NAN_BYTE,
                (size_t)probe->shape.outputs * sizeof(double));
}

Status probe_run(Probe *probe, Phases *phases)
{
    TRY(device_wait(probe->machine->device));
    team_barrier(probe->machine->team);
    phase_begin(phases, probe->kind->name);
    TRY(probe->kind->run(probe, &probe->work));
    phase_end(phases, probe->work);
    return STATUS_OK;
}

Status probe_verify(const Probe *probe, Check *check)
{
    const size_t count = (size_t)probe->shape.outputs;
    double *output = memory_large(count, sizeof *output);

    *check = (Check){.name = probe->kind->name, .reason = probe->kind->reason};
    if (output == NULL) {
        return STATUS_CANNOT_RUN;
    }
    Status status =
        device_copy_now(probe->machine->device, output, probe->output, count * sizeof *output);
    if (status == STATUS_OK) {
        status = probe->kind->verify(probe, output, check);
    }
    free(output);
    return status;
}

double probe_rate(const Probe *probe, const Phases *phases)
{
    const double amount = probe->work.flops > 0 ? probe->work.flops : probe->work.bytes;
    return amount / phases_median_seconds(phases, probe->kind->name);
}

void probe_compare_with_input(const Probe *probe, const double *output, int rank, Check *check)
{
    const int64_t count = probe->shape.outputs;
    Check all = *check;

#pragma omp parallel for reduction(worst : all)
    for (int64_t first = 0; first < count; first += 4) {
        const Uniforms quad = input_quad(probe, rank, first / 4);
        for (int64_t i = first; i < smaller(first + 4, count); i++) {
            if (check_compare(&all, output[i], quad.value[i - first],
                              (Tolerance){.absolute = 0, .relative = 0})) {
                check_locate(&all, "element %lld of %lld", (long long)i, (long long)count);
            }
        }
    }
    *check = all;
}

Status probe_verify_moved(const Probe *probe, const double *output, Check *check)
{
    probe_compare_with_input(probe, output, probe->machine->team->rank, check);
    return STATUS_OK;
}
