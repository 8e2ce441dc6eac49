#include "solvers/spheres.h"

#include "base/memory.h"

#include <math.h>
#include <stdlib.h>

double spheres_expected_entries(const Model *model, const Box *box)
{
    const double all = (double)grid_points(&model->grid);
    const double volume = 4 * M_PI / 3 * pow(model->projectors.cutoff, 3);

    return model_sites(model) * fmin(volume / grid_point_volume(&model->grid), all) *
           (double)box_points(box) / all;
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

static void list_entry(const Nearby *nearby, void *context)
{
    Lister *lister = context;
    const Spheres *list = lister->list;
    const int64_t entry = lister->entry++;
    const double sigma = lister->shape->sigma;
    const double gaussian =
        pow(M_PI * sigma * sigma, -0.75) * exp(-nearby->square / (2 * sigma * sigma));

    list->entry_point[entry] = nearby->point;
    list->entry_site[entry] = lister->site;
    list->phase[entry] = complex_of(cos(2 * M_PI * nearby->turns), sin(2 * M_PI * nearby->turns));
    list->value[entry] = gaussian;
    for (int v = 0; v < 3; v++) {
        list->value[(v + 1) * list->entries + entry] =
            M_SQRT2 * nearby->offset[v] / sigma * gaussian;
    }
}

static int64_t visit_sites(const Model *model, const Box *box, Spheres *list,
                           void (*visit)(const Nearby *, void *))
{
    Lister lister = {&model->projectors, list};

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
    list->entry_point = (int64_t *)(list->value + PROJECTORS_A_SITE * list->entries);
    list->touched_entry = list->entry_point + list->entries;
    list->touched_start = list->touched_entry + list->entries;
    list->site_start = list->touched_start + list->entries + 1;
    list->entry_site = (int *)(list->site_start + list->sites + 1);
}

Status spheres_create(Device *device, const Model *model, const Box *box, Spheres *spheres)
{
    *spheres = (Spheres){model_sites(model), box->words, box_points(box)};
    if (spheres->sites == 0) {
        return STATUS_OK;
    }
    spheres->site_start = memory_small((size_t)spheres->sites + 1, sizeof(int64_t));
    spheres->entries = visit_sites(model, box, spheres, count_entry);
    free(spheres->site_start);

    const size_t bytes = (size_t)(spheres->entries * ENTRY_BYTES + (spheres->sites + 2) * 8);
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
