#include "particles/particles.h"

#include "base/memory.h"

#include <stdlib.h>

typedef struct {
    const Particle *particle;
} Entry;

static int compare_positions(const Particle *a, const Particle *b)
{
    for (int axis = 0; axis < 3; axis++) {
        if (a->position[axis] != b->position[axis]) {
            return a->position[axis] < b->position[axis] ? -1 : 1;
        }
    }
    return 0;
}

static int by_position_then_place(const void *left, const void *right)
{
    const Particle *a = ((const Entry *)left)->particle;
    const Particle *b = ((const Entry *)right)->particle;
    const int order = compare_positions(a, b);

    return order != 0 ? order : (a > b) - (a < b);
}

Status particles_refuse_coincident(const Particles *particles)
{
    Entry *sorted = memory_large((size_t)particles->count, sizeof *sorted);
    Status status = STATUS_OK;

    if (sorted == NULL) {
        return STATUS_CANNOT_RUN;
    }
    for (int64_t i = 0; i < particles->count; i++) {
        sorted[i].particle = &particles->list[i];
    }
    qsort(sorted, (size_t)particles->count, sizeof *sorted, by_position_then_place);
    for (int64_t k = 1; k < particles->count && status == STATUS_OK; k++) {
        const Particle *a = sorted[k - 1].particle;
        const Particle *b = sorted[k].particle;
        if (compare_positions(a, b) == 0 && a->mass + b->mass > 0) {
            status =
                FAIL(STATUS_BAD_INPUT,
                     "particles %td and %td (counted from 0) are at the same position, so their "
                     "force is infinite; remove one, or soften it with --eps",
                     a - particles->list, b - particles->list);
        }
    }
    free(sorted);
    return status;
}
