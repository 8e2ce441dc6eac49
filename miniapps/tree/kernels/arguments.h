/* The arguments of the element-wise loops in particles.h, build.h and export.h. */
#pragma once

#include "gpu/for_each.h"
#include "tree/kernels/keys.h"

/* A rank's particles, sorted by key. */
typedef struct {
    Frame frame;
    int count;
    Body *bodies;
    uint64_t *keys; /* the keys' coarse halves */
} SortedParticles;

typedef struct {
    SortedParticles particles;
    KeyHalf half;
    uint32_t *order;
    bool fresh; /* if not, the keys are made for the bodies in `order` */
    int *crowded;
} KeyArgs;

/* A Body or a Motion as plain words, so that one loop permutes both. */
typedef struct ALIGNED {
    uint64_t words[4];
} Record;

typedef struct {
    const uint32_t *order;
    const Record *from;
    Record *to;
} PermuteArgs;

typedef struct {
    Body *bodies;
    Motion *motions;
    const Force *forces;
    int count;
    double kick; /* includes the frame's unit */
    double drift;
    int64_t *hash;
} LeapfrogArgs;

typedef struct {
    Links links;
    int parent;
} Node;

typedef struct {
    SortedParticles particles;
    Node *nodes;
    int room;
    int *node_count; /* may exceed `room`, and such nodes are not written */
    int first;       /* the first node of the level that is being built */
    int *edges;      /* the end of each of its nodes' octants */
    Cell *cells;
    Box *boxes;
} BuildArgs;

/* A trial key in the search for the splitters between ranks. */
typedef struct {
    Key key;
    int64_t before; /* particles with smaller keys */
    int64_t cost;   /* the cost of those particles */
} SplitterProbe;

typedef struct {
    SortedParticles particles;
    const Motion *motions;
    int64_t *costs;
    SplitterProbe *probes;
} SplitterArgs;

typedef struct {
    BuildArgs tree;
    Box *boundary; /* boxes that hold all of a rank's particles */
    int *boundary_count;
    int box_count;
    bool *opened;
    int64_t *offsets; /* cells in the upper half, and bodies in the lower */
    Cell *cells;
    Body *bodies;
} ExportArgs;

enum {
    BOUNDARY_PARTS = 16,
    MAX_BOUNDARY_BOXES = 8 * (BOUNDARY_PARTS + 2) * MAX_DEPTH,
    HASH_BATCH = 64
};
