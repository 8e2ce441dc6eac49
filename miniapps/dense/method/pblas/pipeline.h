/* A distributed product on a device, in the manner of SUMMA.
 *
 * C stays where it is. Each process gathers the panels of op(A) and op(B) that its part needs,
 * some thousand terms of the sum at a time, and multiplies one pair while the next is on its
 * way. If the matrices are in host memory, C is done in tiles that fit on the device, and each
 * strip of a tile is copied back as soon as it has had the last panel. */
#pragma once

#include "dense/method/pblas/product.h"
#include "parallel/communicator.h"
#include "timing/phases.h"

enum { STRIPS = 12 };

/* Indices, sorted by the process row or column that owns them in another matrix. */
typedef struct {
    Buffer list;
    int64_t *start; /* of each group, and the end; on the host */
} Groups;

/* The way of one factor's panels from their owners to the device. */
typedef struct {
    Groups sending;   /* this process's part of the outer axis, by its owner in C */
    Groups receiving; /* this process's part of C's axis, by its owner in the factor */
    Groups terms;     /* the summed axis, by its owner */
    Buffer sent;
    Buffer received[2]; /* in pinned memory, if the matrices are on the host */
    Buffer landed[2];
    Buffer panel;
    CommRequest *request;
    Message *messages[2]; /* to each peer, and from it */
    int peers;
} Feed;

typedef struct {
    /* Set these. On a grid of one process, no MPI is called. */
    Device *worker;
    Communicator *comm; /* the pipeline's own; its device has the matrices: the worker, or a CPU */
    double budget;      /* bytes on the worker; the same on all processes */
    int64_t deepest_panel;
    bool tuned;     /* else nothing overlaps */
    Phases *phases; /* may be NULL */

    Feed feed[2];
    Buffer sum;        /* a tile of the product */
    Buffer staging[2]; /* strips of it, on their way to be merged on the host */
    DeviceEvent *landed[2], *used[2], *summed[STRIPS], *fetched[2];
} Pipeline;

/* A tile's extent in global rows and columns of C, and a panel's depth. */
typedef struct {
    int64_t extent[2];
    int64_t depth;
    double bytes; /* on the worker, about */
} Tiling;

Tiling pipeline_tiling(const Product *product, bool resident, double budget, int64_t deepest_panel);

/* Gets the memory for a product. If this fails, nothing has been changed. */
Status pipeline_prepare(Pipeline *pipeline, const Product *product);

/* For a product with no size of 0. Collective. C is complete on return. */
Status pipeline_run(Pipeline *pipeline, const Product *product);

/* The devices free the memory, when they are closed. */
void pipeline_destroy(Pipeline *pipeline);
