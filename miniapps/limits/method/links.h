/* The links between ranks, through one transport: each pair alone, an allreduce and an all-to-all.
 */
#pragma once

#include "parallel/communicator.h"
#include "verify/check.h"

/* Pairs take turns, so only this many ranks take part in them: two nodes' worth, or more. */
enum { MAX_PAIRED_RANKS = 16 };

typedef struct {
    Communicator *comm;
    int64_t message; /* doubles between a pair */
    const double *input;
    double *summed, *gathered, *from_peers;

    /* The best of this rank's runs, in bytes a second. */
    double allreduce_rate;              /* of the array */
    double alltoall_rate;               /* sent to other ranks */
    double pair_rate[MAX_PAIRED_RANKS]; /* each way, with both ways busy */
} Links;

/* The doubles of the input, which all transports share, and of one transport's outputs. */
int64_t links_input_words(int64_t message, int64_t ranks);
int64_t links_output_words(int64_t message, int64_t ranks);

/* Returns device memory, or NULL after a failure. */
double *links_make_input(Device *device, const Team *team, int64_t message);

/* Set the first three members, then create. */
void links_create(Links *links);
void links_reset(const Links *links);

/* Collective. Returns the bytes that this rank has sent, counting an allreduce's array once. */
double links_run(Links *links);

/* Compares every element that has arrived. */
Status links_verify(const Links *links, Check *check);
