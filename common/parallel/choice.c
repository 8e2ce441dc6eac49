/* Chooses a transport by trying it: a message round a ring of the ranks, and a short allreduce. */
#include "parallel/transport.h"

#include "base/units.h"

#include <math.h>
#include <stdio.h>

/* Between a halo and a panel in length, so that both latency and bandwidth count. */
enum { PROBE_DOUBLES = 1 << 20, TIMED_ROUNDS = 3 };

static const Transport *const TRANSPORTS[TRANSPORT_COUNT] = {[TRANSPORT_NCCL] = &transport_nccl,
                                                             [TRANSPORT_IPC] = &transport_ipc,
                                                             [TRANSPORT_MPI] = &transport_mpi,
                                                             [TRANSPORT_STAGED] =
                                                                 &transport_staged};

/* Each rank's number goes to the next in the message's last element, and is then summed. */
static bool probe_once(Communicator *comm, double *sent, double *received)
{
    const Team *team = comm->team;
    const size_t bytes = PROBE_DOUBLES * sizeof(double);
    double last[2] = {team->rank, NAN};
    const int before = (team->rank + team->size - 1) % team->size;

    device_copy(comm->device, STREAM_COMPUTE, sent + PROBE_DOUBLES - 1, &last[0], sizeof(double));
    device_fill(comm->device, received + PROBE_DOUBLES - 1, NAN_BYTE, sizeof(double));
    comm_wait(comm_isendrecv(comm, ONE_MESSAGE(sent, bytes, (team->rank + 1) % team->size, 0),
                             ONE_MESSAGE(received, bytes, before, 0)));
    comm_allreduce(comm, sent + PROBE_DOUBLES - 1, 1);
    device_read(comm->device, &last[0], sent + PROBE_DOUBLES - 1, sizeof(double));
    device_read(comm->device, &last[1], received + PROBE_DOUBLES - 1, sizeof(double));
    return last[0] == team->size * (team->size - 1.0) / 2 && last[1] == before;
}

/* Gives the slowest rank's best time. A transport that has opened but does not work is an error. */
static Status probe(Communicator *comm, double *seconds)
{
    Device *device = comm->device;
    double *sent = device_allocate(device, MEMORY_DEVICE, 2 * sizeof(double) * PROBE_DOUBLES);
    bool right = true;

    TRY(team_agree(comm->team, device_status(device)));
    device_fill(device, sent, 0, PROBE_DOUBLES * sizeof(double));
    *seconds = INFINITY;
    for (int round = -1; round < TIMED_ROUNDS && !device_has_failed(device); round++) {
        const double start = wall_seconds();
        right = probe_once(comm, sent, sent + PROBE_DOUBLES) && right;
        *seconds = round >= 0 ? fmin(*seconds, wall_seconds() - start) : *seconds;
    }
    if (device_has_failed(device)) {
        /* The others may be waiting for this rank's messages. */
        team_abort(comm->team, device_status(device));
    }
    device_free(device, sent);
    *seconds = team_allreduce_max(comm->team, *seconds);
    return team_agree(
        comm->team,
        right ? STATUS_OK
              : FAIL(STATUS_CANNOT_RUN,
                     "the %s transport delivered wrong data; choose another with --transport",
                     comm->transport->name));
}

static Status open_named(const Team *team, Device *device, TransportKind kind,
                         Communicator **opened)
{
    char cause[MESSAGE_SIZE];
    double seconds = 0;

    if (comm_create(team, device, TRANSPORTS[kind], opened) != STATUS_OK) {
        snprintf(cause, sizeof cause, "%s", failure_message());
        return FAIL(STATUS_CANNOT_RUN, "cannot use the %s transport: %.900s",
                    TRANSPORTS[kind]->name, cause);
    }
    return team->size > 1 ? probe(*opened, &seconds) : STATUS_OK;
}

static Status open_fastest(const Team *team, Device *device, bool shares_gpus,
                           Communicator **opened)
{
    double least = INFINITY;

    /* Staging needs nothing, so it is the one to beat. */
    TRY(comm_create(team, device, &transport_staged, opened));
    TRY(probe(*opened, &least));
    /* NCCL refuses ranks that share a card, but takes a second to say so. */
    for (TransportKind kind = shares_gpus ? TRANSPORT_IPC : TRANSPORT_NCCL; kind < TRANSPORT_STAGED;
         kind++) {
        Communicator *comm = NULL;
        double seconds = INFINITY;
        const Status status = comm_create(team, device, TRANSPORTS[kind], &comm) == STATUS_OK
                                  ? probe(comm, &seconds)
                                  : STATUS_OK;
        const bool is_better = status == STATUS_OK && seconds < least;
        comm_destroy(is_better ? *opened : comm);
        TRY(status);
        if (is_better) {
            *opened = comm;
            least = seconds;
        }
    }
    return STATUS_OK;
}

Status comm_open(const Team *team, Device *device, TransportKind kind, bool shares_gpus,
                 Communicator **opened)
{
    *opened = NULL;
    if (kind != TRANSPORT_AUTO) {
        TRY(open_named(team, device, kind, opened));
    } else if (device_backend(device) == BACKEND_CPU) {
        *opened = comm_create_on_cpu(team, device);
    } else if (team->size == 1) {
        TRY(comm_create(team, device, &transport_staged, opened));
    } else {
        TRY(open_fastest(team, device, shares_gpus, opened));
    }
    (*opened)->shares_gpus = shares_gpus;
    return STATUS_OK;
}
