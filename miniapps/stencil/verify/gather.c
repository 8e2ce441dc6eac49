#include "stencil/verify/gather.h"

#include "base/memory.h"
#include "base/random.h"

#include <math.h>
#include <stdlib.h>

double *download_band(Engine *engine, const Box *box, const double *field, int local)
{
    double *host = memory_small((size_t)box_words(box), sizeof *host);

    device_read(engine->device, host, field + local * box_words(box),
                (size_t)box_words(box) * sizeof *host);
    return host;
}

static Box box_of_rank(const Mesh *mesh, int rank)
{
    Box box = mesh->box;

    for (int c = 2; c >= 0; c--) {
        const int *cut = &mesh->cut[c][rank % mesh->parts[c]];
        box.axis[c].first = cut[0];
        box.axis[c].count = cut[1] - cut[0];
        rank /= mesh->parts[c];
    }
    return box;
}

/* Plane x of a box is added to the whole, or taken from it. */
static void move_plane(const Box *box, int x, double *plane, GlobalField whole, bool adding)
{
    const Box all = grid_box(&whole.grid);
    const Axis *axis = box->axis;

    for (int y = 0; y < axis[1].count; y++) {
        Number *row =
            whole.at + box_index(&all, 0, axis[0].first + x, axis[1].first + y, axis[2].first);
        for (int z = 0; z < axis[2].count; z++) {
            const int64_t point = box_index(box, 0, 0, y, z);
            if (adding) {
                const Complex value = load(plane, point, box->words);
                row[z] += value.re + I * value.im;
            } else {
                store(plane, point, box->words, complex_of(creal(row[z]), cimag(row[z])));
            }
        }
    }
}

static int plane_words(const Box *box)
{
    return box->axis[1].count * box->axis[2].count * box->words;
}

static void move_planes_of(const Team *workers, int rank, const Box *box, GlobalField whole,
                           bool adding)
{
    double *plane = memory_small((size_t)plane_words(box), sizeof *plane);

    for (int x = 0; x < box->axis[0].count; x++) {
        if (adding) {
            team_recv(workers, plane, (size_t)plane_words(box) * sizeof *plane, rank);
        }
        move_plane(box, x, plane, whole, adding);
        if (!adding) {
            team_send(workers, plane, (size_t)plane_words(box) * sizeof *plane, rank);
        }
    }
    free(plane);
}

/* It moves a plane at a time, so that rank 0 needs little room for another rank's box. */
static void move_all(Engine *engine, const Mesh *mesh, double *host, GlobalField whole, bool adding)
{
    const Team *workers = &engine->layout.workers;
    const int words = plane_words(&mesh->box);

    for (int x = 0; x < mesh->box.axis[0].count; x++) {
        double *plane = host + (int64_t)x * words;
        if (is_root(engine)) {
            move_plane(&mesh->box, x, plane, whole, adding);
        } else if (adding) {
            team_send(workers, plane, (size_t)words * sizeof *plane, 0);
        } else {
            team_recv(workers, plane, (size_t)words * sizeof *plane, 0);
        }
    }
    for (int rank = 1; rank < workers->size && is_root(engine); rank++) {
        const Box box = box_of_rank(mesh, rank);
        move_planes_of(workers, rank, &box, whole, adding);
    }
}

GlobalField gather_sum(Engine *engine, const Mesh *mesh, const double *host)
{
    const GlobalField whole =
        is_root(engine) ? global_zero(&mesh->grid) : (GlobalField){.grid = mesh->grid};

    move_all(engine, mesh, (double *)host, whole, true);
    return whole;
}

double *scatter(Engine *engine, const Mesh *mesh, GlobalField whole)
{
    double *host = memory_small((size_t)box_words(&mesh->box), sizeof *host);

    move_all(engine, mesh, host, whole, false);
    return host;
}

GlobalField gather_mixture(Engine *engine, const Mesh *mesh, const double *field, int bands,
                           const double *weight)
{
    const Layout *layout = &engine->layout;
    const int64_t words = box_words(&mesh->box);
    double *sum = memory_small((size_t)words, sizeof *sum);

    for (int band = layout->group; band < bands; band += layout->groups) {
        if (weight[band] != 0) {
            double *host = download_band(engine, &mesh->box, field, band / layout->groups);
            for (int64_t k = 0; k < words; k++) {
                sum[k] += weight[band] * host[k];
            }
            free(host);
        }
    }
    const GlobalField whole = gather_sum(engine, mesh, sum);
    free(sum);
    return whole;
}

GlobalField gather_band(Engine *engine, const Mesh *mesh, const double *field, int bands, int band)
{
    double *weight = memory_small((size_t)bands, sizeof *weight);

    weight[band] = 1;
    const GlobalField whole = gather_mixture(engine, mesh, field, bands, weight);
    free(weight);
    return whole;
}

GlobalField gather_field(Engine *engine, const Mesh *mesh, const double *field)
{
    return gather_band(engine, mesh, field, 1, 0);
}

double *random_weights(int count)
{
    double *weight = memory_small((size_t)count, sizeof *weight);

    for (int k = 0; k < count; k++) {
        const double uniform = random_uniforms(0, (uint64_t)k, 0).value[0];
        weight[k] = uniform < 0.5 ? uniform - 1 : uniform;
    }
    return weight;
}

void report_fields(Report *report, Check check, GlobalField found, GlobalField expected,
                   double relative)
{
    if (report->team->rank == 0) {
        const Tolerance tolerance = {.absolute = relative * global_largest(expected)};
        for (int64_t k = 0, points = grid_points(&found.grid); k < points; k++) {
            const bool real =
                check_compare(&check, creal(found.at[k]), creal(expected.at[k]), tolerance);
            if (check_compare(&check, cimag(found.at[k]), cimag(expected.at[k]), tolerance) ||
                real) {
                const int *size = found.grid.size;
                check_locate(&check, "point (%d, %d, %d)", (int)(k / size[2] / size[1]),
                             (int)(k / size[2] % size[1]), (int)(k % size[2]));
            }
        }
    }
    report_check(report, check);
}
