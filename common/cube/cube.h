/* Gaussian cube files: one number at each point of a grid. docs/cube-files.md has the format. */
#pragma once

#include "parallel/team.h"

#include <stdio.h>

typedef struct {
    double number;
    double charge;
    double at[3];
} CubeAtom;

/* Lengths are in bohr. */
typedef struct {
    int size[3];
    double voxel[3][3]; /* the step along each axis */
    double origin[3];
    int atom_count;
    double *values;  /* the last index runs fastest */
    CubeAtom *atoms; /* on rank 0 alone */
} Cube;

/* Rank 0 reads the file, and every rank gets the cube. Without `with_values`, only the header is
 * read. Collective. */
Status cube_read(const Team *team, const char *path, bool with_values, Cube *cube);

/* The lattice vectors that its grid spans, as rows. */
void cube_cell(const Cube *cube, double cell[3][3]);

/* A file is its header, and then each plane of the first axis. Failure shows in ferror(). */
void cube_write_header(FILE *file, const char *title, const Cube *cube);
void cube_write_plane(FILE *file, const Cube *cube, const double *plane);
