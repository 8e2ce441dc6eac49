/* Each operation starts after a barrier, and is timed on the host until the device has its result.
 * The numbers are integers that tell their rank and place, so that sums of them are exact. */
#include "limits/method/links.h"

#include "base/memory.h"
#include "base/units.h"

#include <math.h>
#include <stdlib.h>

enum { PASSES = 4 };

static double element(int rank, int64_t place)
{
    return 4096.0 * rank + (double)(place % 4093);
}

/* A rank's part of a collective, which moves as much as a pair's passes. */
static int64_t part_words(int64_t message, int64_t ranks)
{
    return divide_up(PASSES * message, ranks);
}

int64_t links_input_words(int64_t message, int64_t ranks)
{
    return part_words(message, ranks) * ranks;
}

int64_t links_output_words(int64_t message, int64_t ranks)
{
    return 2 * links_input_words(message, ranks) + smaller(ranks, MAX_PAIRED_RANKS) * message;
}

static int64_t words_of(const Links *links)
{
    return links_input_words(links->message, links->comm->team->size);
}

static size_t output_bytes(const Links *links)
{
    return (size_t)links_output_words(links->message, links->comm->team->size) * sizeof(double);
}

double *links_make_input(Device *device, const Team *team, int64_t message)
{
    const int64_t words = links_input_words(message, team->size);
    double *host = memory_large((size_t)words, sizeof *host);

    if (host == NULL) {
        return NULL;
    }
    for (int64_t k = 0; k < words; k++) {
        host[k] = element(team->rank, k);
    }
    double *input = device_upload(device, host, words, sizeof *host);
    free(host);
    return input;
}

void links_create(Links *links)
{
    links->summed = device_allocate(links->comm->device, MEMORY_DEVICE, output_bytes(links));
    if (links->summed != NULL) {
        links->gathered = links->summed + words_of(links);
        links->from_peers = links->gathered + words_of(links);
    }
    comm_reserve(links->comm, 2, (size_t)words_of(links) * sizeof(double));
}

void links_reset(const Links *links)
{
    Device *device = links->comm->device;

    device_fill(device, links->summed, NAN_BYTE, output_bytes(links));
    device_copy(device, STREAM_COMPUTE, links->summed, links->input,
                (size_t)words_of(links) * sizeof(double));
}

static double start_together(const Links *links)
{
    device_synchronize(links->comm->device, STREAM_COMPUTE);
    team_barrier(links->comm->team);
    return wall_seconds();
}

/* Returns `bytes`. */
static double keep_best(const Links *links, double *rate, double bytes, double start)
{
    device_synchronize(links->comm->device, STREAM_COMPUTE);
    *rate = fmax(*rate, bytes / (wall_seconds() - start));
    return bytes;
}

static double run_pair(Links *links, int first, int second)
{
    const int rank = links->comm->team->rank;
    const int peer = first + second - rank;
    const size_t bytes = (size_t)links->message * sizeof(double);
    const double start = start_together(links);

    if (rank != first && rank != second) {
        return 0;
    }
    for (int pass = 0; pass < PASSES; pass++) {
        comm_wait(
            comm_isendrecv(links->comm, ONE_MESSAGE((void *)links->input, bytes, peer, 0),
                           ONE_MESSAGE(links->from_peers + peer * links->message, bytes, peer, 0)));
    }
    return keep_best(links, &links->pair_rate[peer], PASSES * (double)bytes, start);
}

static double run_alltoall(Links *links)
{
    const int ranks = links->comm->team->size;
    const int64_t part = part_words(links->message, ranks) * (int64_t)sizeof(double);
    int64_t *bytes = memory_small((size_t)ranks, sizeof *bytes);

    for (int rank = 0; rank < ranks; rank++) {
        bytes[rank] = part;
    }
    const double start = start_together(links);
    comm_wait(comm_ialltoallv(links->comm, (void *)links->input, bytes, links->gathered, bytes));
    free(bytes);
    return keep_best(links, &links->alltoall_rate, (double)(part * (ranks - 1)), start);
}

double links_run(Links *links)
{
    const double start = start_together(links);

    comm_allreduce(links->comm, links->summed, words_of(links));
    double bytes =
        keep_best(links, &links->allreduce_rate, (double)words_of(links) * sizeof(double), start);
    bytes += run_alltoall(links);
    for (int second = 1; second < smaller(links->comm->team->size, MAX_PAIRED_RANKS); second++) {
        for (int first = 0; first < second; first++) {
            bytes += run_pair(links, first, second);
        }
    }
    return bytes;
}

static void expect(Check *check, const char *operation, double value, double expected)
{
    if (check_compare(check, value, expected, (Tolerance){.absolute = 0, .relative = 0})) {
        check_locate(check, "%s", operation);
    }
}

Status links_verify(const Links *links, Check *check)
{
    const Team *team = links->comm->team;
    const int64_t words = words_of(links), part = part_words(links->message, team->size);
    const int64_t peers = team->rank < MAX_PAIRED_RANKS ? smaller(team->size, MAX_PAIRED_RANKS) : 0;
    double *host = memory_large(output_bytes(links), 1);

    if (host == NULL) {
        return STATUS_CANNOT_RUN;
    }
    device_read(links->comm->device, host, links->summed, output_bytes(links));
    for (int64_t k = 0; k < words; k++) {
        expect(check, "the allreduce", host[k],
               team->size * (element(0, k) + element(team->size - 1, k)) / 2);
        expect(check, "the all-to-all", host[words + k],
               element((int)(k / part), team->rank * part + k % part));
    }
    for (int64_t k = 0; k < peers * links->message; k++) {
        const int peer = (int)(k / links->message);
        if (peer != team->rank) {
            expect(check, "a pair's message", host[2 * words + k],
                   element(peer, k % links->message));
        }
    }
    free(host);
    return device_status(links->comm->device);
}
