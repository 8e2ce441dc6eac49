/* The ranks of a run, and the few things that they do together on host data. */
#pragma once

#include "base/status.h"

#include <jansson.h>
#include <mpi.h>
#include <stdbool.h>
#include <stdint.h>

/* What a rank has sent to others, and has given to sums over ranks. */
typedef struct {
    int64_t messages, bytes;
    int64_t sums, summed_bytes;
} Traffic;

typedef struct {
    MPI_Comm all;
    int rank;
    int size;
    MPI_Comm node; /* the ranks that share this one's memory */
    int node_rank;
    int node_size;
    int nodes;
    char host[MPI_MAX_PROCESSOR_NAME];
    Traffic *traffic; /* shared with the teams that are split from it */
} Team;

/* MPI counts in 32 bits, so anything longer travels in pieces of this many bytes. */
enum { LONGEST_MESSAGE = 1 << 30 };

/* Starts and ends MPI. MPI's own errors are fatal, so its calls need no checks. */
Team team_start(int *argc, char ***argv);
void team_finish(Team *team);

/* For a failure that the other ranks cannot know of: prints it, with this rank's name, and ends
 * all. */
_Noreturn void team_abort(const Team *team, Status status);

/* For traffic that does not go through the calls below. */
void team_count_message(const Team *team, int to, int64_t bytes);
void team_count_sum(const Team *team, int64_t bytes);

/* The rest are collective. */

/* The ranks that give the same `colour`, in their order. It has no `node`. */
Team team_split(const Team *team, int colour);
void team_dissolve(Team *part);

/* Gives every rank the status and message of the first one that failed. */
Status team_agree(const Team *team, Status status);

void team_barrier(const Team *team);
bool team_all(const Team *team, bool condition);
double team_sum(const Team *team, double value);
double team_largest(const Team *team, double value);

/* In place. */
void team_sum_each(const Team *team, double *values, int64_t count);

/* From rank 0. */
void team_broadcast(const Team *team, void *data, size_t bytes);
void team_broadcast_text(const Team *team, char **text);
void team_broadcast_json(const Team *team, json_t **value);

/* On rank 0, an array of every rank's value; NULL elsewhere. Takes over `mine`. */
json_t *team_gather(const Team *team, json_t *mine);

/* On every rank, a new array of the `bytes` that each rank of `group` gave. */
void *team_collect(MPI_Comm group, const void *mine, int bytes);
