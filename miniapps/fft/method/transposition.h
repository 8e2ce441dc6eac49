/* An alltoallv among the ranks along one axis of the process grid, for one chunk of planes at a
 * time. Forwards, it scatters an axis of frequencies over the ranks, and gathers an axis of
 * points that they shared. */
#pragma once

#include "fft/kernels/elementwise.h"
#include "fft/method/levels.h"
#include "gpu/fft.h"
#include "parallel/communicator.h"

/* Two chunks can be under way, so there are two of each buffer. */
typedef struct {
    const Levels *levels;
    int along; /* 0: x for the second frequency; 1: y for the third */
    Team team;
    Communicator *comm;
    FrequencyPlace *places[MAX_LEVELS];
    Complex *sent[2], *received[2];
    CommRequest *request[2];
} Transposition;

typedef struct {
    int level;
    int index;
    FftDirection direction;
} Chunk;

/* The complex numbers that hold any chunk, on either side of either transposition. */
int64_t transposition_capacity(const Levels *levels);

/* Collective. Failure shows in device_status(). */
void transposition_create(Transposition *transposition, const Communicator *comm,
                          const Levels *levels, int along);
void transposition_destroy(Transposition *transposition);

/* Between these two calls the device can be given other work, and the next chunk can start. */
void transposition_start(Transposition *transposition, Chunk chunk, Complex *from);
void transposition_finish(Transposition *transposition, Chunk chunk, Complex *to);
