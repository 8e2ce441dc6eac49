/* All but the walk is a series of steps, each a function of one item. A CPU runs a step as a
 * parallel loop, and a GPU with a thread for each item. These are their arguments. */
#pragma once

#include "keys.h"

/* A rank's particles, sorted by key. */
typedef struct {
    Frame frame;
    int count;
    Body *bodies;
    uint64_t *keys; /* their coarse halves */
} Sorted;

typedef struct {
    Sorted particles;
    KeyHalf half;
    uint32_t *order;
    bool fresh; /* else the keys are of the bodies in that order */
    int *crowded;
} Keying;

/* Of bodies, or of motions. */
typedef struct ALIGNED {
    uint64_t words[4];
} Record;

typedef struct {
    const uint32_t *order;
    const Record *from;
    Record *to;
} Permuting;

typedef struct {
    Body *bodies;
    Motion *motions;
    const Force *forces;
    int count;
    double kick; /* includes the frame's unit */
    double drift;
    int64_t *digest;
} Leaping;

typedef struct {
    Links links;
    int parent;
} Node;

typedef struct {
    Sorted particles;
    Node *nodes;
    int room;
    int *node_count; /* may pass the room; the nodes are then not written */
    int first;       /* of the level that is worked on */
    int *edges;      /* the end of each of its nodes' octants */
    Cell *cells;
    Box *boxes;
} Building;

typedef struct {
    Key key;
    int64_t before; /* particles with smaller keys */
    int64_t cost;   /* and theirs */
} Sounding;

typedef struct {
    Sorted particles;
    const Motion *motions;
    int64_t *costs;
    Sounding *soundings;
} Searching;

typedef struct {
    Building tree;
    Box *outline; /* boxes that hold all of a rank's particles */
    int *outline_count;
    int box_count;
    bool *opened;
    int64_t *offsets; /* cells in the upper half, and bodies in the lower */
    Cell *cells;
    Body *bodies;
} Exporting;

enum { OUTLINE_PARTS = 16, MOST_OUTLINE = 8 * (OUTLINE_PARTS + 2) * MOST_DEPTH, DIGEST_BATCH = 64 };

#define EACH_STEP(DO)           \
    DO(make_key, Keying)        \
    DO(find_crowd, Keying)      \
    DO(permute, Permuting)      \
    DO(leap, Leaping)           \
    DO(digest_batch, Leaping)   \
    DO(find_edge, Building)     \
    DO(make_children, Building) \
    DO(weigh_leaf, Building)    \
    DO(weigh_branch, Building)  \
    DO(list_cost, Searching)    \
    DO(sound_key, Searching)    \
    DO(outline_cell, Exporting) \
    DO(mark_opened, Exporting)  \
    DO(count_export, Exporting) \
    DO(export_cell, Exporting)
