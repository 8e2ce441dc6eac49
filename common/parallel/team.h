/* A team is an MPI communicator, with its operations on host memory. communicator.h has those on
 * device memory. */
#pragma once

#include "gpu/device.h"

#include <jansson.h>

/* In C++, mpi.h would also bring MPI-2's bindings, which need a library of their own. */
#define OMPI_SKIP_MPICXX 1
#define MPICH_SKIP_MPICXX 1
#include <mpi.h>

BEGIN_C_DECLARATIONS

/* What a rank has sent to others, and what it has given to allreduces that sum. */
typedef struct {
    int64_t messages, bytes;
    int64_t sums, summed_bytes;
} Traffic;

/* What a team shares with those that are split from it. */
typedef struct {
    Traffic traffic;
    /* May be NULL. Once this device has failed, the rank is out of step with the others, so all its
     * operations return at once, as if it were alone. Its caller must then end the job. */
    const Device *device;
    bool failure_agreed; /* team_agree() has told all ranks of a failure */
} TeamState;

typedef struct {
    MPI_Comm all;
    int rank;
    int size;
    MPI_Comm node; /* the ranks that share this one's memory */
    int node_rank;
    int node_size;
    int nodes;
    char host[MPI_MAX_PROCESSOR_NAME];
    TeamState *state;
} Team;

typedef enum { REDUCE_SUM, REDUCE_MAX, REDUCE_MIN } Reduction;

/* MPI counts in 32 bits, so anything longer travels in pieces of this many bytes. */
enum { MAX_MESSAGE_BYTES = 1 << 30 };

/* These start and end MPI. MPI's own errors are fatal, so its calls need no checks. */
Team team_start(int *argc, char ***argv);
void team_finish(Team *team);

/* Prints the latest failure with this rank's name, and ends all ranks. */
void team_abort(const Team *team, Status status) __attribute__((noreturn));

/* Whether the device in the team's state has failed. */
bool team_is_cut_off(const Team *team);

/* These count traffic that does not go through the calls below. */
void team_count_message(const Team *team, int to, int64_t bytes);
void team_count_allreduce(const Team *team, int64_t bytes);

/* Factors a number of ranks into the squarest grid, with the longer dimension first. */
void team_dims_create(int ranks, int dims[2]);

/* Blocking messages between two ranks. A send returns only once its receive has begun, so that many
 * senders cannot flood one rank. */
void team_send(const Team *team, const void *data, size_t bytes, int to);
void team_recv(const Team *team, void *data, size_t bytes, int from);
void team_sendrecv(const Team *team, const void *sent, int to, void *received, int from, int bytes);

/* ---- The rest are collective. */

/* The ranks that give the same `colour` form a team, in the order of their `key`. It has no `node`.
 */
Team team_split(const Team *team, int colour, int key);
void team_free(Team *part);

/* Gives every rank the status and message of the first one that failed. */
Status team_agree(const Team *team, Status status);

void team_barrier(const Team *team);

void team_allreduce(const Team *team, Reduction reduction, double *values, int64_t count);
double team_allreduce_sum(const Team *team, double value);
double team_allreduce_max(const Team *team, double value);
double team_allreduce_min(const Team *team, double value);
bool team_allreduce_and(const Team *team, bool condition);

/* Returns the sum of the lower ranks' counts. */
int64_t team_exscan(const Team *team, int64_t count);

/* These three broadcast from rank 0. */
void team_broadcast(const Team *team, void *data, size_t bytes);
void team_broadcast_text(const Team *team, char **text);
void team_broadcast_json(const Team *team, json_t **value);

/* Returns an array of every rank's value on rank 0, and NULL elsewhere. It takes over `own`. */
json_t *team_gather_json(const Team *team, json_t *own);

/* These return a new array with the `bytes` of every rank of the team, or of its node. */
void *team_allgather(const Team *team, const void *own, int bytes);
void *team_allgather_on_node(const Team *team, const void *own, int bytes);

/* Both arrays have `bytes` for each rank. */
void team_alltoall(const Team *team, const void *sent, void *received, int bytes);

/* The items for each rank, and from each, lie in the order of the ranks. */
void team_alltoallv(const Team *team, const void *sent, const int *sent_counts, void *received,
                    const int *received_counts, int item_bytes);

END_C_DECLARATIONS
