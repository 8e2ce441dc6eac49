#include "cube/cube.h"

static void write_row(FILE *file, int first, const double vector[3])
{
    fprintf(file, "%5d %19.14f %19.14f %19.14f\n", first, vector[0], vector[1], vector[2]);
}

void cube_write_header(FILE *file, const char *title, const Cube *cube)
{
    fprintf(file, "%s\nOUTER LOOP: X, MIDDLE LOOP: Y, INNER LOOP: Z\n", title);
    write_row(file, cube->atom_count, cube->origin);
    for (int axis = 0; axis < 3; axis++) {
        write_row(file, cube->size[axis], cube->voxel[axis]);
    }
    for (const CubeAtom *atom = cube->atoms; atom != cube->atoms + cube->atom_count; atom++) {
        fprintf(file, "%5.0f %11.6f %15.10f %15.10f %15.10f\n", atom->number, atom->charge,
                atom->at[0], atom->at[1], atom->at[2]);
    }
}

void cube_write_plane(FILE *file, const Cube *cube, const double *plane)
{
    enum { A_LINE = 6 };

    for (int y = 0; y < cube->size[1]; y++) {
        for (int z = 0; z < cube->size[2]; z++) {
            const bool ends_line = z % A_LINE == A_LINE - 1 || z == cube->size[2] - 1;
            fprintf(file, " % .10E%s", *plane++, ends_line ? "\n" : "");
        }
    }
}
