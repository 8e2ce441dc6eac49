/* The three plane-wave calculations, and the arrays that they work on. */
#pragma once

#include "fft/method/listing.h"
#include "fft/method/transform.h"

typedef enum { TASK_STEP, TASK_HARTREE, TASK_TRANSFORM } Task;

/* A real grid. Where it is not resident, it starts or ends in pinned host memory. */
typedef struct {
    double *on_device;
    double *stored;
} Field;

typedef struct {
    Task task;
    bool resident;
    Levels levels;
    Transform transform;
    Device *device;
    Device *storage; /* the same if resident, else the CPU */
    Field input[MAX_LEVELS];
    Field output[MAX_LEVELS][QUANTITIES]; /* those that the task makes */
    Listing listing[MAX_LEVELS];          /* not for TASK_HARTREE */
    Complex *list;
    Complex *stored_list;
    Totals *totals;
    Totals *result; /* pinned; summed over the ranks */
    DeviceEvent *event;
    bool has_run;
} Solver;

static inline size_t grid_bytes(const Solver *solver, int level)
{
    return (size_t)level_own_points(&solver->levels.level[level]) * sizeof(double);
}

/* The quantities that a task brings back to every level. */
Range solver_outputs(Task task);

/* Give the first three members. */
void solver_bytes(const Solver *solver, double *host_bytes, double *device_bytes);
Status solver_create(Solver *solver, Communicator *comm, const FftKernels *kernels, Phases *phases);
void solver_destroy(Solver *solver);

/* Fills all that a run produces with NaN. */
void solver_reset(Solver *solver);

/* A rank's part of a field, in new host memory. NULL on failure. */
double *field_fetch(const Solver *solver, int level, const Field *field);

/* Copies the list to the host, with each wave's place in the finest box. Free both, even on
 * failure. */
Status list_fetch(const Solver *solver, Complex **list, uint32_t **places);

/* These are collective. The second does the same transforms, and nothing else. */
Status solver_run(Solver *solver);
Status solver_run_transforms(Solver *solver);
