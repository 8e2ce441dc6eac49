/* Gaussian cube files: one number at each point of a grid. docs/cube-files.md has the format. */
#pragma once

#include "parallel/team.h"

typedef struct {
    int size[3];
    double voxel[3][3]; /* the step along each axis, in bohr */
    double *values;     /* the last index runs fastest */
} Cube;

/* Rank 0 reads the file, and every rank gets the cube. Without `with_values`, only the header is
 * read. Collective. */
Status cube_read(const Team *team, const char *path, bool with_values, Cube *cube);
