#include "parallel/team.h"

#include "base/inline.h"
#include "base/memory.h"
#include "parallel/launch.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* This is above the tags of messages between devices, and within what every MPI allows. */
enum { HOST_TAG = 32767 };

Team team_start(int *argc, char ***argv)
{
    Team team = {.all = MPI_COMM_WORLD, .state = memory_small(1, sizeof(TeamState))};
    const Launch launch = launch_detect();
    int threading = 0;
    int length = 0;

    launch_configure_open_mpi(&launch);
    MPI_Init_thread(argc, argv, MPI_THREAD_FUNNELED, &threading);
    MPI_Comm_rank(team.all, &team.rank);
    MPI_Comm_size(team.all, &team.size);
    MPI_Comm_split_type(team.all, MPI_COMM_TYPE_SHARED, team.rank, MPI_INFO_NULL, &team.node);
    MPI_Comm_rank(team.node, &team.node_rank);
    MPI_Comm_size(team.node, &team.node_size);
    MPI_Get_processor_name(team.host, &length);
    team.nodes = (int)team_allreduce_sum(&team, team.node_rank == 0);
    return team;
}

void team_finish(Team *team)
{
    MPI_Comm_free(&team->node);
    free(team->state);
    MPI_Finalize();
}

void team_abort(const Team *team, Status status)
{
    fprintf(stderr, "error on rank %d (%s): %s\n", team->rank, team->host, failure_message());
    MPI_Abort(team->all, (int)status);
    exit((int)status);
}

bool team_is_cut_off(const Team *team)
{
    return team->state->device != NULL && device_has_failed(team->state->device);
}

static bool is_alone(const Team *team)
{
    return team->size == 1 || team_is_cut_off(team);
}

void team_count_message(const Team *team, int to, int64_t bytes)
{
    team->state->traffic.messages += to != team->rank;
    team->state->traffic.bytes += to != team->rank ? bytes : 0;
}

void team_count_allreduce(const Team *team, int64_t bytes)
{
    team->state->traffic.sums += team->size > 1;
    team->state->traffic.summed_bytes += team->size > 1 ? bytes : 0;
}

void team_dims_create(int ranks, int dims[2])
{
    dims[0] = dims[1] = 0;
    MPI_Dims_create(ranks, 2, dims);
}

static int piece_from(size_t offset, size_t bytes)
{
    return (int)smaller((int64_t)(bytes - offset), MAX_MESSAGE_BYTES);
}

void team_send(const Team *team, const void *data, size_t bytes, int to)
{
    for (size_t at = 0; at < bytes && !is_alone(team); at += MAX_MESSAGE_BYTES) {
        MPI_Ssend((const char *)data + at, piece_from(at, bytes), MPI_BYTE, to, HOST_TAG,
                  team->all);
    }
}

void team_recv(const Team *team, void *data, size_t bytes, int from)
{
    for (size_t at = 0; at < bytes && !is_alone(team); at += MAX_MESSAGE_BYTES) {
        MPI_Recv((char *)data + at, piece_from(at, bytes), MPI_BYTE, from, HOST_TAG, team->all,
                 MPI_STATUS_IGNORE);
    }
}

void team_sendrecv(const Team *team, const void *sent, int to, void *received, int from, int bytes)
{
    if (!team_is_cut_off(team)) {
        MPI_Sendrecv(sent, bytes, MPI_BYTE, to, HOST_TAG, received, bytes, MPI_BYTE, from, HOST_TAG,
                     team->all, MPI_STATUS_IGNORE);
    }
}

Team team_split(const Team *team, int colour, int key)
{
    Team part = {.node = MPI_COMM_NULL, .state = team->state};

    memcpy(part.host, team->host, sizeof part.host);
    MPI_Comm_split(team->all, colour, key, &part.all);
    MPI_Comm_rank(part.all, &part.rank);
    MPI_Comm_size(part.all, &part.size);
    return part;
}

void team_free(Team *part)
{
    if (part->size > 0) {
        MPI_Comm_free(&part->all);
    }
}

Status team_agree(const Team *team, Status status)
{
    int first = status == STATUS_OK ? team->size : team->rank;
    struct {
        Status status;
        char message[MESSAGE_SIZE];
    } failure = {.status = status};

    if (team_is_cut_off(team)) {
        return device_status(team->state->device);
    }
    MPI_Allreduce(MPI_IN_PLACE, &first, 1, MPI_INT, MPI_MIN, team->all);
    if (first == team->size) {
        return STATUS_OK;
    }
    if (first == 0) {
        snprintf(failure.message, MESSAGE_SIZE, "%s", failure_message());
    } else {
        snprintf(failure.message, MESSAGE_SIZE, "rank %d on %s: %s", team->rank, team->host,
                 failure_message());
    }
    MPI_Bcast(&failure, sizeof failure, MPI_BYTE, first, team->all);
    team->state->failure_agreed = true;
    return FAIL(failure.status, "%s", failure.message);
}

void team_barrier(const Team *team)
{
    if (!is_alone(team)) {
        MPI_Barrier(team->all);
    }
}

void team_allreduce(const Team *team, Reduction reduction, double *values, int64_t count)
{
    const MPI_Op operations[] = {
        [REDUCE_SUM] = MPI_SUM, [REDUCE_MAX] = MPI_MAX, [REDUCE_MIN] = MPI_MIN};
    const size_t bytes = (size_t)count * sizeof *values;

    if (reduction == REDUCE_SUM) {
        team_count_allreduce(team, (int64_t)bytes);
    }
    for (size_t at = 0; at < bytes && !is_alone(team); at += MAX_MESSAGE_BYTES) {
        MPI_Allreduce(MPI_IN_PLACE, (char *)values + at,
                      piece_from(at, bytes) / (int)sizeof *values, MPI_DOUBLE,
                      operations[reduction], team->all);
    }
}

double team_allreduce_sum(const Team *team, double value)
{
    team_allreduce(team, REDUCE_SUM, &value, 1);
    return value;
}

double team_allreduce_max(const Team *team, double value)
{
    team_allreduce(team, REDUCE_MAX, &value, 1);
    return value;
}

double team_allreduce_min(const Team *team, double value)
{
    team_allreduce(team, REDUCE_MIN, &value, 1);
    return value;
}

bool team_allreduce_and(const Team *team, bool condition)
{
    return team_allreduce_sum(team, condition) == team->size;
}

int64_t team_exscan(const Team *team, int64_t count)
{
    int64_t sum = count;

    if (!is_alone(team)) {
        MPI_Scan(&count, &sum, 1, MPI_INT64_T, MPI_SUM, team->all);
    }
    return sum - count;
}

void team_broadcast(const Team *team, void *data, size_t bytes)
{
    for (size_t at = 0; at < bytes && !is_alone(team); at += MAX_MESSAGE_BYTES) {
        MPI_Bcast((char *)data + at, piece_from(at, bytes), MPI_BYTE, 0, team->all);
    }
}

void team_broadcast_text(const Team *team, char **text)
{
    size_t size = team->rank == 0 && *text != NULL ? strlen(*text) + 1 : 0;

    team_broadcast(team, &size, sizeof size);
    if (team->rank != 0 && !is_alone(team)) {
        free(*text);
        *text = size > 0 ? memory_small(size, 1) : NULL;
    }
    team_broadcast(team, *text, size);
}

void team_broadcast_json(const Team *team, json_t **value)
{
    char *text = team->rank == 0 ? json_dumps(*value, JSON_COMPACT) : NULL;

    team_broadcast_text(team, &text);
    if (team->rank != 0 && !is_alone(team)) {
        json_decref(*value);
        *value = json_loads(text, 0, NULL);
    }
    free(text);
}

json_t *team_gather_json(const Team *team, json_t *own)
{
    if (team->rank != 0) {
        char *text = json_dumps(own, JSON_COMPACT | JSON_ENCODE_ANY);
        const size_t length = strlen(text);
        team_send(team, &length, sizeof length, 0);
        team_send(team, text, length, 0);
        free(text);
        json_decref(own);
        return NULL;
    }

    json_t *all = json_pack("[o]", own);
    for (int rank = 1; rank < team->size; rank++) {
        size_t length = 0;
        team_recv(team, &length, sizeof length, rank);
        char *text = memory_small(length, 1);
        team_recv(team, text, length, rank);
        json_array_append_new(all, json_loadb(text, length, JSON_DECODE_ANY, NULL));
        free(text);
    }
    return all;
}

void *team_allgather(const Team *team, const void *own, int bytes)
{
    char *all = memory_small((size_t)team->size, (size_t)bytes);

    memcpy(all + (size_t)team->rank * (size_t)bytes, own, (size_t)bytes);
    if (!is_alone(team)) {
        MPI_Allgather(MPI_IN_PLACE, 0, MPI_BYTE, all, bytes, MPI_BYTE, team->all);
    }
    return all;
}

void *team_allgather_on_node(const Team *team, const void *own, int bytes)
{
    const Team node = {
        .all = team->node, .rank = team->node_rank, .size = team->node_size, .state = team->state};

    return team_allgather(&node, own, bytes);
}

void team_alltoall(const Team *team, const void *sent, void *received, int bytes)
{
    if (team_is_cut_off(team)) {
        memset(received, 0, (size_t)team->size * (size_t)bytes);
    } else {
        MPI_Alltoall(sent, bytes, MPI_BYTE, received, bytes, MPI_BYTE, team->all);
    }
}

void team_alltoallv(const Team *team, const void *sent, const int *sent_counts, void *received,
                    const int *received_counts, int item_bytes)
{
    int *sent_firsts = memory_small((size_t)team->size, sizeof(int));
    int *received_firsts = memory_small((size_t)team->size, sizeof(int));
    MPI_Datatype item;

    for (int rank = 1; rank < team->size; rank++) {
        sent_firsts[rank] = sent_firsts[rank - 1] + sent_counts[rank - 1];
        received_firsts[rank] = received_firsts[rank - 1] + received_counts[rank - 1];
    }
    MPI_Type_contiguous(item_bytes, MPI_BYTE, &item);
    MPI_Type_commit(&item);
    if (!team_is_cut_off(team)) {
        MPI_Alltoallv(sent, sent_counts, sent_firsts, item, received, received_counts,
                      received_firsts, item, team->all);
    }
    MPI_Type_free(&item);
    free(sent_firsts);
    free(received_firsts);
}
