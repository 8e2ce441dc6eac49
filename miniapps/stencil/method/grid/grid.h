/* A whole grid in its cell, and its division among the ranks. Lengths are in bohr. */
#pragma once

#include "base/status.h"
#include "cube/cell.h"
#include "stencil/kernels/box.h"

enum { MAX_AXIS_POINTS = 16384, MAX_PARTS = 256 };

typedef struct {
    int size[3];
    double cell[3][3]; /* a lattice vector in each row */
    bool periodic[3];
    bool bloch; /* fields are complex */
    double k[3];
} Grid;

int64_t grid_points(const Grid *grid);

/* Those that are in no wall. */
int64_t grid_unknowns(const Grid *grid);

double grid_spacing(const Grid *grid, int axis);
double grid_point_volume(const Grid *grid);
bool grid_all_periodic(const Grid *grid);
bool grid_divisible_by(const Grid *grid, int factor);

/* Returns the same grid for real fields. */
Grid grid_real(const Grid *grid);

/* The box that holds all of it. */
Box grid_box(const Grid *grid);

/* A grid cut into boxes, of which this rank has one. With one part along every axis, each rank has
 * the whole. */
typedef struct {
    Grid grid;
    int parts[3];
    int place[3];
    int cut[3][MAX_PARTS + 1];
    Box box;
} Mesh;

/* Where part `part` of an axis begins. */
int mesh_cut(int size, int parts, int part);

Mesh mesh_create(const Grid *grid, const int parts[3], const int place[3]);
Mesh mesh_whole(const Grid *grid);

/* Another grid in the same cell. A point goes to the rank whose space it lies in. */
Mesh mesh_resized(const Mesh *mesh, const int size[3]);
Mesh mesh_scaled(const Mesh *mesh, int numerator, int denominator);
Mesh mesh_real(const Mesh *mesh);

bool mesh_is_divided(const Mesh *mesh);

/* Whether every box of a divided axis has `width` points along it, and so holds its neighbour's
 * halo. */
bool mesh_holds(const Mesh *mesh, const int width[3]);
