#include "stencil/input/spheres.h"

#include "base/memory.h"

#include <math.h>
#include <stdlib.h>

/* Its values, its phase, three indices and its site. */
static int64_t entry_bytes(int projectors)
{
    return 8 * projectors + 16 + 3 * 8 + 4;
}

double spheres_expected_bytes(const Model *model, const Box *box)
{
    const double all = (double)grid_points(&model->grid);
    const double volume = 4 * M_PI / 3 * pow(model->projectors.cutoff, 3);

    return model_sites(model) * fmin(volume / grid_point_volume(&model->grid), all) *
           (double)box_points(box) / all * (double)entry_bytes(model->projectors.count);
}

typedef struct {
    const ProjectorShape *shape;
    Spheres *list;
    int site;
    int64_t entry;
} Lister;

static void count_entry(const Nearby *nearby, void *context)
{
    (void)nearby;
    ((Lister *)context)->entry++;
}

/* At an offset in units of sigma, and without their common Gaussian: real solid harmonics, times a
 * Laguerre polynomial in the second function of each angular momentum. */
static void oscillator_polynomials(double x, double y, double z, double value[MAX_PROJECTORS])
{
    const double square = x * x + y * y + z * z;
    const double p[3] = {M_SQRT2 * x, M_SQRT2 * y, M_SQRT2 * z};
    const double d[5] = {2 * x * y, 2 * y * z, (3 * z * z - square) / sqrt(3), 2 * x * z,
                         x * x - y * y};

    value[0] = 1;
    value[4] = (1.5 - square) / sqrt(1.5);
    for (int m = 0; m < 3; m++) {
        value[1 + m] = p[m];
        value[5 + m] = p[m] * (2.5 - square) / sqrt(2.5);
    }
    for (int m = 0; m < 5; m++) {
        value[8 + m] = d[m];
        value[13 + m] = d[m] * (3.5 - square) / sqrt(3.5);
    }
}

static void list_entry(const Nearby *nearby, void *context)
{
    Lister *lister = context;
    const Spheres *list = lister->list;
    const int64_t entry = lister->entry++;
    const double sigma = lister->shape->sigma;
    const double gaussian =
        pow(M_PI * sigma * sigma, -0.75) * exp(-nearby->square / (2 * sigma * sigma));
    double polynomial[MAX_PROJECTORS];

    list->entry_point[entry] = nearby->point;
    list->entry_site[entry] = lister->site;
    list->phase[entry] = complex_of(cos(2 * M_PI * nearby->turns), sin(2 * M_PI * nearby->turns));
    oscillator_polynomials(nearby->offset[0] / sigma, nearby->offset[1] / sigma,
                           nearby->offset[2] / sigma, polynomial);
    for (int k = 0; k < list->projectors; k++) {
        list->value[k * list->entries + entry] = polynomial[k] * gaussian;
    }
}

static int64_t visit_sites(const Model *model, const Box *box, Spheres *list,
                           void (*visit)(const Nearby *, void *))
{
    Lister lister = {.shape = &model->projectors, .list = list};

    for (; lister.site < list->sites; lister.site++) {
        visit_nearby(&model->grid, box, model->wells.list[lister.site].centre,
                     model->projectors.cutoff, visit, &lister);
        list->site_start[lister.site + 1] = lister.entry;
    }
    return lister.entry;
}

/* A counting sort. `next` has a zero for each point of the box. */
static void list_by_point(Spheres *list, int64_t *next)
{
    int64_t start = 0;

    for (int64_t entry = 0; entry < list->entries; entry++) {
        next[list->entry_point[entry]]++;
    }
    for (int64_t point = 0; point < list->points; point++) {
        const int64_t count = next[point];
        next[point] = start;
        start += count;
        if (count > 0) {
            list->touched_start[++list->touched] = start;
        }
    }
    for (int64_t entry = 0; entry < list->entries; entry++) {
        list->touched_entry[next[list->entry_point[entry]]++] = entry;
    }
}

/* Lays the arrays out in one block, so that one copy takes them to the device. */
static void lay_out(Spheres *list, char *block)
{
    list->phase = (Complex *)block;
    list->value = (double *)(list->phase + list->entries);
    list->entry_point = (int64_t *)(list->value + list->projectors * list->entries);
    list->touched_entry = list->entry_point + list->entries;
    list->touched_start = list->touched_entry + list->entries;
    list->site_start = list->touched_start + list->entries + 1;
    list->entry_site = (int *)(list->site_start + list->sites + 1);
}

Status spheres_create(Device *device, const Model *model, const Box *box, Spheres *spheres)
{
    *spheres = (Spheres){.sites = model_sites(model),
                         .projectors = model->projectors.count,
                         .words = box->words,
                         .points = box_points(box)};
    if (spheres->sites == 0) {
        return STATUS_OK;
    }
    spheres->site_start = memory_small((size_t)spheres->sites + 1, sizeof(int64_t));
    spheres->entries = visit_sites(model, box, spheres, count_entry);
    free(spheres->site_start);

    const size_t bytes =
        (size_t)(spheres->entries * entry_bytes(spheres->projectors) + (spheres->sites + 2) * 8);
    char *block = memory_large(bytes, 1);
    int64_t *next = memory_large((size_t)spheres->points, sizeof *next);
    Status status = STATUS_CANNOT_RUN;
    if (block != NULL && next != NULL) {
        lay_out(spheres, block);
        visit_sites(model, box, spheres, list_entry);
        list_by_point(spheres, next);
        lay_out(spheres, device_allocate(device, MEMORY_DEVICE, bytes));
        status = device_copy_now(device, spheres->phase, block, bytes);
    }
    free(block);
    free(next);
    return status;
}
