/* How the tuned stencil divides a sweep among thread blocks. Lengths along z are in lanes: what one
 * thread loads at once, which is two real points, one real point, or one complex point. */
#pragma once

#include "stencil/kernels/kernels.h"

/* Planes in shared memory: one is worked on while the others arrive. */
enum { TILE_STAGES = 3 };

/* A thread fetches at most so many lanes of the tile's margins. */
enum { MARGIN_LOADS = 2 };

typedef struct {
    int size[3];
    int bands;
    int radius;
    int margin; /* the radius in lanes */
    int lane_bytes;
    int extra_fields; /* that the sweep reads, beside its input */
    int rows_a_thread;
    int max_threads;
    int max_shared_bytes;
    int resident_blocks; /* of the whole card */
} TileNeeds;

typedef struct {
    int size[3];         /* planes of a span, rows and lanes of a tile */
    int count[3];        /* of those, in a band */
    int threads;         /* 0 if no tile fits */
    int working_threads; /* the others only fetch margins */
    int pitch;           /* of a row with its margins */
    int input_lanes;     /* of a stage; the extra fields follow */
    int stage_lanes;
} Tiling;

C_LINKAGE Tiling tiling_choose(const TileNeeds *needs);
