/* Probes of the paths into a device. Copies between pinned memory and the device measure the
 * host link, and an empty kernel the launch latency. Messages round a ring of ranks measure
 * MPI's latency and bandwidth, from device to device. Each probe moves numbers that can be
 * checked afterwards. */
#include "limits/method/link_probes.h"

enum { PASSES = 4, TAG = 0 };

static const char EXACT[] = "every element equals its source, exactly";

/* ---- Between pinned host memory and the device */

static ProbeShape upload_shape(const ProbeSizes *sizes, int sharers)
{
    const int64_t count = sizes->transfer_mib * DOUBLES_PER_MIB / sharers;
    return (ProbeShape){.inputs = count, .outputs = count, .input_kind = MEMORY_PINNED};
}

static ProbeShape download_shape(const ProbeSizes *sizes, int sharers)
{
    const int64_t count = upload_shape(sizes, sharers).inputs;
    return (ProbeShape){.inputs = count, .outputs = count, .output_kind = MEMORY_PINNED};
}

static Status transfer_run(Probe *probe, Work *work)
{
    const size_t bytes = (size_t)probe->shape.outputs * sizeof(double);

    for (int pass = 0; pass < PASSES; pass++) {
        device_copy(probe->machine->device, STREAM_COMPUTE, probe->output, probe->input, bytes);
    }
    *work = (Work){.bytes = PASSES * (double)bytes, .limit = LIMIT_NONE};
    return STATUS_OK;
}

const ProbeKind probe_host_to_device = {.name = "host_to_device",
                                        .reason = EXACT,
                                        .shape = upload_shape,
                                        .run = transfer_run,
                                        .verify = probe_verify_moved};
const ProbeKind probe_device_to_host = {.name = "device_to_host",
                                        .reason = EXACT,
                                        .shape = download_shape,
                                        .run = transfer_run,
                                        .verify = probe_verify_moved};

/* ---- Launching a kernel and waiting for it */

static ProbeShape launch_shape(const ProbeSizes *sizes, int sharers)
{
    (void)sizes, (void)sharers;
    return (ProbeShape){.outputs = 1};
}

static Status launch_run(Probe *probe, Work *work)
{
    for (int64_t trip = 0; trip < probe->sizes.round_trips; trip++) {
        probe->kernels->tick(probe->machine->device, probe->output, trip == 0);
        TRY(device_wait_for_stream(probe->machine->device, STREAM_COMPUTE));
    }
    *work = NO_WORK;
    return STATUS_OK;
}

static Status launch_verify(const Probe *probe, const double *output, Check *check)
{
    check_compare(check, output[0], (double)probe->sizes.round_trips,
                  (Tolerance){.absolute = 0, .relative = 0});
    return STATUS_OK;
}

const ProbeKind probe_launch_latency = {.name = "launch_latency",
                                        .reason = "every launch has counted itself",
                                        .shape = launch_shape,
                                        .run = launch_run,
                                        .verify = launch_verify};

/* ---- Around a ring of ranks, from device to device, all at once */

static int neighbour(const Probe *probe, int step)
{
    const Team *team = probe->machine->team;
    return (team->rank + team->size + step) % team->size;
}

static Status ring_run(Probe *probe, Work *work)
{
    const size_t bytes = (size_t)probe->shape.message * sizeof(double);

    for (int64_t first = 0; first < probe->shape.outputs; first += probe->shape.message) {
        comm_wait(
            comm_isendrecv(probe->machine->comm,
                           ONE_MESSAGE(probe->input + first, bytes, neighbour(probe, 1), TAG),
                           ONE_MESSAGE(probe->output + first, bytes, neighbour(probe, -1), TAG)));
    }
    const bool measures_bandwidth = probe->shape.message > 1;
    *work = (Work){.bytes = measures_bandwidth ? (double)probe->shape.outputs * sizeof(double) : 0,
                   .limit = LIMIT_NONE};
    return STATUS_OK;
}

static Status ring_verify(const Probe *probe, const double *output, Check *check)
{
    probe_compare_with_input(probe, output, neighbour(probe, -1), check);
    return STATUS_OK;
}

static ProbeShape latency_shape(const ProbeSizes *sizes, int sharers)
{
    (void)sharers;
    return (ProbeShape){.inputs = sizes->round_trips, .outputs = sizes->round_trips, .message = 1};
}

static ProbeShape bandwidth_shape(const ProbeSizes *sizes, int sharers)
{
    const int64_t message = sizes->message_mib * DOUBLES_PER_MIB;

    (void)sharers;
    return (ProbeShape){
        .inputs = PASSES * message, .outputs = PASSES * message, .message = message};
}

const ProbeKind probe_mpi_latency = {.name = "mpi_latency",
                                     .reason = EXACT,
                                     .shape = latency_shape,
                                     .run = ring_run,
                                     .verify = ring_verify};
const ProbeKind probe_mpi_bandwidth = {.name = "mpi_bandwidth",
                                       .reason = EXACT,
                                       .shape = bandwidth_shape,
                                       .run = ring_run,
                                       .verify = ring_verify};
