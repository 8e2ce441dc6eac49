/* A grid in its cell, and its domain decomposition into boxes. A coarser grid is cut at the same
 * places in space, so that multigrid transfers need only thin halos. */
#include "stencil/method/grid/grid.h"

#include <math.h>

int64_t grid_points(const Grid *grid)
{
    return (int64_t)grid->size[0] * grid->size[1] * grid->size[2];
}

int64_t grid_unknowns(const Grid *grid)
{
    int64_t unknowns = 1;

    for (int c = 0; c < 3; c++) {
        unknowns *= grid->size[c] - !grid->periodic[c];
    }
    return unknowns;
}

double grid_spacing(const Grid *grid, int axis)
{
    const double *vector = grid->cell[axis];
    return vector_length(vector) / grid->size[axis];
}

double grid_point_volume(const Grid *grid)
{
    return cell_volume(grid->cell) / (double)grid_points(grid);
}

bool grid_all_periodic(const Grid *grid)
{
    return grid->periodic[0] && grid->periodic[1] && grid->periodic[2];
}

bool grid_divisible_by(const Grid *grid, int factor)
{
    return grid->size[0] % factor == 0 && grid->size[1] % factor == 0 &&
           grid->size[2] % factor == 0;
}

Grid grid_real(const Grid *grid)
{
    Grid real = *grid;

    real.bloch = false;
    real.k[0] = real.k[1] = real.k[2] = 0;
    return real;
}

Box grid_box(const Grid *grid)
{
    Box box = {.words = grid->bloch ? 2 : 1};

    for (int c = 0; c < 3; c++) {
        const double angle = 2 * M_PI * grid->k[c];
        box.axis[c] = (Axis){.size = grid->size[c],
                             .first = 0,
                             .count = grid->size[c],
                             .walls = !grid->periodic[c],
                             .phase = {cos(angle), sin(angle)}};
    }
    return box;
}

/* Cuts fall on multiples of four where that costs little balance. Then the boxes of the next two
 * coarser grids cover the same space, which the tuned transfers need. */
int mesh_cut(int size, int parts, int part)
{
    const int granule = size >= 12 * parts ? 4 : size >= 6 * parts ? 2 : 1;
    return part == parts ? size : granule * ((2 * part * size / granule + parts) / (2 * parts));
}

static Mesh with_box(Mesh mesh)
{
    mesh.box = grid_box(&mesh.grid);
    for (int c = 0; c < 3; c++) {
        const int *cut = &mesh.cut[c][mesh.place[c]];
        mesh.box.axis[c].first = cut[0];
        mesh.box.axis[c].count = cut[1] - cut[0];
    }
    return mesh;
}

Mesh mesh_create(const Grid *grid, const int parts[3], const int place[3])
{
    Mesh mesh = {.grid = *grid};

    for (int c = 0; c < 3; c++) {
        mesh.parts[c] = parts[c];
        mesh.place[c] = place[c];
        for (int part = 0; part <= parts[c]; part++) {
            mesh.cut[c][part] = mesh_cut(grid->size[c], parts[c], part);
        }
    }
    return with_box(mesh);
}

Mesh mesh_whole(const Grid *grid)
{
    return mesh_create(grid, (int[]){1, 1, 1}, (int[]){0, 0, 0});
}

Mesh mesh_resized(const Mesh *mesh, const int size[3])
{
    Mesh resized = *mesh;

    for (int c = 0; c < 3; c++) {
        resized.grid.size[c] = size[c];
        for (int part = 0; part <= mesh->parts[c]; part++) {
            resized.cut[c][part] =
                (int)divide_up((int64_t)mesh->cut[c][part] * size[c], mesh->grid.size[c]);
        }
    }
    return with_box(resized);
}

Mesh mesh_scaled(const Mesh *mesh, int numerator, int denominator)
{
    int size[3];

    for (int c = 0; c < 3; c++) {
        size[c] = mesh->grid.size[c] * numerator / denominator;
    }
    return mesh_resized(mesh, size);
}

Mesh mesh_real(const Mesh *mesh)
{
    Mesh real = *mesh;

    real.grid = grid_real(&mesh->grid);
    return with_box(real);
}

bool mesh_is_divided(const Mesh *mesh)
{
    return mesh->parts[0] * mesh->parts[1] * mesh->parts[2] > 1;
}

bool mesh_holds(const Mesh *mesh, const int width[3])
{
    bool holds = true;

    for (int c = 0; c < 3; c++) {
        for (int part = 0; part < mesh->parts[c] && mesh->parts[c] > 1; part++) {
            holds = holds && mesh->cut[c][part + 1] - mesh->cut[c][part] >= width[c];
        }
    }
    return holds;
}
