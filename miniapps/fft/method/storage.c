/* The solver's arrays: a real grid for each level and quantity, the box of waves, and the sorted
 * list. A grid that is not resident has a twin in pinned host memory. The gradient's grids first
 * serve as boxes, which saves three arrays of the finest level. */
#include "fft/method/solver.h"

#include "base/memory.h"

#include <stdlib.h>

Range solver_outputs(Task task)
{
    return task == TASK_STEP      ? (Range){POTENTIAL, 4}
           : task == TASK_HARTREE ? (Range){POTENTIAL, 1}
                                  : (Range){DENSITY, 1};
}

static size_t list_bytes(const Solver *solver)
{
    return (size_t)solver->listing[0].count * sizeof(Complex);
}

/* A gradient's grid first holds a box. */
static size_t device_grid_bytes(const Solver *solver, int level, int64_t quantity)
{
    const int64_t box = box_waves(&solver->levels.level[level].waves) * (int64_t)sizeof(Complex);

    return (size_t)larger((int64_t)grid_bytes(solver, level), quantity >= GRADIENT_X ? box : 0);
}

/* cuFFT's workspace, in boxes. It was measured as one for a 3D plan, and two chunks for slabs of
 * odd size. A large prime takes Bluestein's method. */
static double workspace_boxes(const Levels *levels)
{
    enum { MAX_RADIX = 127 };
    const double chunk = (double)transposition_capacity(levels) /
                         (double)larger(box_waves(&levels->level[0].waves), 1);
    double boxes = layout_ranks(&levels->layout) == 1 ? 1 : 2 * chunk;

    for (int c = 0; c < 3; c++) {
        boxes = rough_part(levels->level[0].size[c], MAX_RADIX) > 1 ? 4 : boxes;
    }
    return boxes;
}

void solver_bytes(const Solver *solver, double *host_bytes, double *device_bytes)
{
    const Levels *levels = &solver->levels;
    const Range outputs = solver_outputs(solver->task);
    const double waves = (double)box_waves(&levels->level[0].waves);
    const double box = waves * sizeof(Complex);
    double grids = 0, lists = box + waves * sizeof(uint32_t);

    for (int level = 0; level < levels->count; level++) {
        grids += (double)grid_bytes(solver, level);
        for (int64_t k = 0; k < outputs.count; k++) {
            grids += (double)device_grid_bytes(solver, level, outputs.first + k);
        }
        lists += sizeof(uint32_t) * (double)box_waves(&levels->level[level].waves);
    }
    *device_bytes = grids + transform_bytes(levels) + workspace_boxes(levels) * box +
                    (solver->task != TASK_HARTREE ? lists : 0);
    *host_bytes = transform_bytes(levels) - box + (solver->resident ? 0 : grids + box);
}

static void *storage_for(Solver *solver, void *on_device, size_t bytes)
{
    return solver->resident ? on_device : device_allocate(solver->device, MEMORY_PINNED, bytes);
}

static Field field_create(Solver *solver, int level, int64_t quantity)
{
    double *on_device =
        device_allocate(solver->device, MEMORY_DEVICE, device_grid_bytes(solver, level, quantity));

    return (Field){.on_device = on_device,
                   .stored = storage_for(solver, on_device, grid_bytes(solver, level))};
}

Status solver_create(Solver *solver, Communicator *comm, const FftKernels *kernels, Phases *phases)
{
    Device *device = solver->device = comm->device;
    const Range outputs = solver_outputs(solver->task);
    double *inputs[MAX_LEVELS] = {0};

    solver->storage = solver->resident ? device : device_open_cpu();
    solver->event = device_event_create(device, false);
    solver->totals = device_allocate(device, MEMORY_DEVICE, sizeof(Totals));
    solver->result = device_allocate(device, MEMORY_PINNED, sizeof(Totals));
    for (int level = 0; level < solver->levels.count; level++) {
        solver->input[level] = field_create(solver, level, DENSITY);
        inputs[level] = solver->input[level].on_device;
        for (int64_t k = 0; k < outputs.count; k++) {
            solver->output[level][outputs.first + k] =
                field_create(solver, level, outputs.first + k);
        }
    }
    if (solver->task != TASK_HARTREE) {
        TRY(listings_create(device, &solver->levels, solver->listing));
        solver->list = device_allocate(device, MEMORY_DEVICE, list_bytes(solver));
        solver->stored_list = solver->task == TASK_TRANSFORM
                                  ? storage_for(solver, solver->list, list_bytes(solver))
                                  : solver->list;
    }
    solver->transform =
        (Transform){.comm = comm, .kernels = kernels, .levels = &solver->levels, .phases = phases};
    return transform_create(&solver->transform, inputs);
}

void solver_destroy(Solver *solver)
{
    transform_destroy(&solver->transform);
    device_event_destroy(solver->device, solver->event);
    if (!solver->resident) {
        device_close(solver->storage);
    }
}

static void poison(Solver *solver, void *on_device, void *stored, size_t bytes)
{
    device_fill(solver->device, on_device, NAN_BYTE, bytes);
    if (stored != on_device) {
        device_fill(solver->storage, stored, NAN_BYTE, bytes);
    }
}

void solver_reset(Solver *solver)
{
    const Range outputs = solver_outputs(solver->task);

    for (int level = 0; level < solver->levels.count; level++) {
        for (int64_t k = 0; k < outputs.count; k++) {
            const Field *field = &solver->output[level][outputs.first + k];
            poison(solver, field->on_device, field->stored, grid_bytes(solver, level));
        }
        /* The bare transforms come first, and take the densities as they lie on the device. */
        if (!solver->resident && solver->has_run) {
            device_fill(solver->device, solver->input[level].on_device, NAN_BYTE,
                        grid_bytes(solver, level));
        }
    }
    poison(solver, solver->list, solver->stored_list, list_bytes(solver));
    *solver->result = (Totals){.weighted_squares = NAN, .mean = NAN};
}

double *field_fetch(const Solver *solver, int level, const Field *field)
{
    const size_t points = (size_t)level_own_points(&solver->levels.level[level]);
    double *copy = memory_large(points + 1, sizeof *copy);

    if (copy != NULL &&
        device_copy_now(solver->storage, copy, field->stored, points * sizeof *copy) != STATUS_OK) {
        free(copy);
        return NULL;
    }
    return copy;
}

Status list_fetch(const Solver *solver, Complex **list, uint32_t **places)
{
    const size_t count = (size_t)solver->listing[0].count;

    *list = memory_large(count + 1, sizeof **list);
    *places = memory_large(count + 1, sizeof **places);
    if (*list == NULL || *places == NULL) {
        return STATUS_CANNOT_RUN;
    }
    device_read(solver->device, *list, solver->stored_list, list_bytes(solver));
    return device_copy_now(solver->device, *places, solver->listing[0].place,
                           count * sizeof **places);
}
