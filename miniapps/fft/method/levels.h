/* The grids, and a rank's part of each. */
#pragma once

#include "fft/kernels/waves.h"

enum { MAX_LEVELS = 4, MAX_AXIS_POINTS = 8192 };

/* Ranks form a 2D grid. Its first axis divides x in real space and the second frequency in G space.
 * Its second axis divides y and the third frequency; slabs have only one part along it. */
typedef struct {
    int parts[2];
    int place[2];
} Layout;

typedef struct {
    int size[3];
    Range own[2]; /* along x and y; z is whole */
    WaveBox waves;
    int depth;  /* planes of x that go through the transpositions together */
    int chunks; /* of that depth, on the rank with most planes */
} Level;

typedef struct {
    double cell[3][3];
    Layout layout;
    int count;
    Level level[MAX_LEVELS]; /* from the finest */
} Levels;

Layout layout_create(const int size[3], int ranks, int rank, bool pencils);
int layout_ranks(const Layout *layout);

/* What is left when all factors up to the largest are divided out. */
int rough_part(int size, int largest_factor);

/* The least size from `least` on that has no prime factor above 5. */
int friendly_size(double least);

/* Give the cell, the layout and the count. Each level has a third of the last one's cutoff. */
void levels_divide(Levels *levels, const int size[3], double cutoff, int chunks);

double level_points(const Level *level);
int64_t level_own_points(const Level *level);

/* The radius of the largest sphere of waves that a level's grid holds, whatever its cutoff. */
double level_reach(const Levels *levels, int index);

/* Some planes of a rank that has `own`. */
Range level_chunk(const Level *level, Range own, int chunk);
