#include "parallel/team.h"

#include "base/inline.h"
#include "base/memory.h"
#include "parallel/launch.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

Team team_start(int *argc, char ***argv)
{
    Team team = {.all = MPI_COMM_WORLD, .traffic = memory_small(1, sizeof(Traffic))};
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
    team.nodes = (int)team_sum(&team, team.node_rank == 0);
    return team;
}

void team_finish(Team *team)
{
    MPI_Comm_free(&team->node);
    free(team->traffic);
    MPI_Finalize();
}

void team_abort(const Team *team, Status status)
{
    fprintf(stderr, "error on rank %d (%s): %s\n", team->rank, team->host, failure_message());
    MPI_Abort(team->all, (int)status);
    exit((int)status);
}

void team_count_message(const Team *team, int to, int64_t bytes)
{
    team->traffic->messages += to != team->rank;
    team->traffic->bytes += to != team->rank ? bytes : 0;
}

void team_count_sum(const Team *team, int64_t bytes)
{
    team->traffic->sums += team->size > 1;
    team->traffic->summed_bytes += team->size > 1 ? bytes : 0;
}

Team team_split(const Team *team, int colour)
{
    Team part = {.node = MPI_COMM_NULL, .traffic = team->traffic};

    memcpy(part.host, team->host, sizeof part.host);
    MPI_Comm_split(team->all, colour, team->rank, &part.all);
    MPI_Comm_rank(part.all, &part.rank);
    MPI_Comm_size(part.all, &part.size);
    return part;
}

void team_dissolve(Team *part)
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
    return FAIL(failure.status, "%s", failure.message);
}

void team_barrier(const Team *team)
{
    MPI_Barrier(team->all);
}

bool team_all(const Team *team, bool condition)
{
    return team_sum(team, condition) == team->size;
}

double team_sum(const Team *team, double value)
{
    team_sum_each(team, &value, 1);
    return value;
}

double team_largest(const Team *team, double value)
{
    MPI_Allreduce(MPI_IN_PLACE, &value, 1, MPI_DOUBLE, MPI_MAX, team->all);
    return value;
}

void team_sum_each(const Team *team, double *values, int64_t count)
{
    const int64_t piece = LONGEST_MESSAGE / sizeof(double);

    team_count_sum(team, count * (int64_t)sizeof(double));
    for (int64_t first = 0; first < count && team->size > 1; first += piece) {
        MPI_Allreduce(MPI_IN_PLACE, values + first, (int)smaller(piece, count - first), MPI_DOUBLE,
                      MPI_SUM, team->all);
    }
}

void team_broadcast(const Team *team, void *data, size_t bytes)
{
    for (size_t sent = 0; sent < bytes; sent += LONGEST_MESSAGE) {
        const int piece = (int)smaller((int64_t)(bytes - sent), LONGEST_MESSAGE);
        MPI_Bcast((char *)data + sent, piece, MPI_BYTE, 0, team->all);
    }
}

void team_broadcast_text(const Team *team, char **text)
{
    size_t size = team->rank == 0 && *text != NULL ? strlen(*text) + 1 : 0;

    team_broadcast(team, &size, sizeof size);
    if (team->rank != 0) {
        free(*text);
        *text = size > 0 ? memory_small(size, 1) : NULL;
    }
    team_broadcast(team, *text, size);
}

void team_broadcast_json(const Team *team, json_t **value)
{
    char *text = team->rank == 0 ? json_dumps(*value, JSON_COMPACT) : NULL;

    team_broadcast_text(team, &text);
    if (team->rank != 0) {
        json_decref(*value);
        *value = json_loads(text, 0, NULL);
    }
    free(text);
}

json_t *team_gather(const Team *team, json_t *mine)
{
    enum { TAG = 1 };

    if (team->rank != 0) {
        char *text = json_dumps(mine, JSON_COMPACT | JSON_ENCODE_ANY);
        MPI_Ssend(text, (int)strlen(text), MPI_CHAR, 0, TAG, team->all);
        free(text);
        json_decref(mine);
        return NULL;
    }

    json_t *all = json_pack("[o]", mine);
    for (int rank = 1; rank < team->size; rank++) {
        MPI_Status arrival;
        int length = 0;
        MPI_Probe(rank, TAG, team->all, &arrival);
        MPI_Get_count(&arrival, MPI_CHAR, &length);
        char *text = memory_small((size_t)length, 1);
        MPI_Recv(text, length, MPI_CHAR, rank, TAG, team->all, MPI_STATUS_IGNORE);
        json_array_append_new(all, json_loadb(text, (size_t)length, JSON_DECODE_ANY, NULL));
        free(text);
    }
    return all;
}

void *team_collect(MPI_Comm group, const void *mine, int bytes)
{
    int size = 0;

    MPI_Comm_size(group, &size);
    void *all = memory_small((size_t)size, (size_t)bytes);
    MPI_Allgather(mine, bytes, MPI_BYTE, all, bytes, MPI_BYTE, group);
    return all;
}
