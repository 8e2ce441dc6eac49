/* Bringing a factor's panels to the device. Private to this folder. */
#pragma once

#include "dense/method/pblas/pipeline.h"

/* A tile of C, in global and in local indices. */
typedef struct {
    const Product *product;
    Range global[2];
    Range local[2];
    Shape shape; /* full, unless it lies on the diagonal of a triangle */
    int64_t depth;
} Tile;

typedef struct {
    Range terms;
    int slot; /* 0 or 1 */
} Panel;

static inline bool pipeline_is_resident(const Pipeline *pipeline)
{
    return pipeline->comm->device == pipeline->worker;
}

static inline bool is_alone(const Product *product)
{
    return product->grid.parts[0] * product->grid.parts[1] == 1;
}

void feed_reserve(Pipeline *pipeline, const Tile *tile, int side);
void feed_begin_tile(Pipeline *pipeline, const Tile *tile, int side);
void feed_destroy(Feed *feed);

/* The stages of a panel, in order. The first packs it, and starts its messages. */
void feed_post(Pipeline *pipeline, const Tile *tile, int side, Panel panel);
void feed_land(Pipeline *pipeline, const Tile *tile, int side, Panel panel);

/* The panel on the worker, with its axes as the factor stores them. */
Matrix feed_take(Pipeline *pipeline, const Tile *tile, int side, Panel panel);
