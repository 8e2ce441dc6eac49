/* CP2K's plane-wave step, and its two parts as kernels of their own.
 *
 * The densities of all grid levels are transformed to G space, and summed in one list that is
 * sorted by |G|. There the Hartree potential is 4 pi rho(G) / G^2, and the gradient i G rho(G).
 * Each level then takes back the waves that it can hold, and transforms them to real space. If
 * the fields live on the host, their copies overlap the transforms on other streams. */
#include "fft/method/solver.h"
#include "fft/kernels/elementwise.h"

/* The list goes to the host in so many pieces, each while the next is gathered. */
enum { LIST_PIECES = 8 };

static const char COPIES[] = "waiting for copies";

static void order_streams(Solver *solver, Stream first, Stream second)
{
    device_event_record(solver->device, solver->event, first);
    device_stream_wait(solver->device, second, solver->event);
}

static void wait_for_downloads(Solver *solver)
{
    if (!solver->resident) {
        phase_begin(solver->transform.phases, COPIES);
        order_streams(solver, STREAM_DOWNLOAD, STREAM_COMPUTE);
        phase_end(solver->transform.phases, NO_WORK);
    }
}

/* The copy runs beside the work that is queued already. A CPU copies at once. */
static void upload(Solver *solver, void *to, const void *from, size_t bytes)
{
    if (to != from) {
        phase_begin(solver->transform.phases, COPIES);
        device_copy(solver->device, STREAM_TRANSFER, to, from, bytes);
        order_streams(solver, STREAM_TRANSFER, STREAM_COMPUTE);
        phase_end(solver->transform.phases,
                  (Work){.flops = 0, .bytes = (double)bytes, .limit = LIMIT_NONE});
    }
}

/* The copy runs beside the work that is queued next. */
static void download(Solver *solver, void *to, const void *from, size_t bytes)
{
    if (to != from) {
        phase_begin(solver->transform.phases, COPIES);
        order_streams(solver, STREAM_COMPUTE, STREAM_DOWNLOAD);
        device_copy(solver->device, STREAM_DOWNLOAD, to, from, bytes);
        phase_end(solver->transform.phases,
                  (Work){.flops = 0, .bytes = (double)bytes, .limit = LIMIT_NONE});
    }
}

static Status to_waves(Solver *solver, int level)
{
    const Field *field = &solver->input[level];

    upload(solver, field->on_device, field->stored, grid_bytes(solver, level));
    return transform_run(&solver->transform, level, FFT_FORWARD, field->on_device,
                         solver->transform.box);
}

static Status to_points(Solver *solver, int level, Quantity quantity, Complex *box)
{
    const Field *field = &solver->output[level][quantity];

    TRY(transform_run(&solver->transform, level, FFT_BACKWARD, field->on_device, box));
    download(solver, field->stored, field->on_device, grid_bytes(solver, level));
    return STATUS_OK;
}

static Work moving(int64_t numbers)
{
    return (Work){.flops = 0, .bytes = (double)numbers * sizeof(Complex), .limit = LIMIT_FP64};
}

static double normalisation(const Solver *solver, int level)
{
    return 1 / level_points(&solver->levels.level[level]);
}

/* The finest level makes the list. */
static void gather(Solver *solver, Range piece)
{
    const Transform *transform = &solver->transform;

    phase_begin(transform->phases, "gather");
    transform->kernels->gather(solver->device, piece.count, solver->listing[0].place + piece.first,
                               normalisation(solver, 0), transform->box,
                               solver->list + piece.first);
    phase_end(transform->phases, moving(2 * piece.count));
}

static void add_to_list(Solver *solver, int level)
{
    const Transform *transform = &solver->transform;

    phase_begin(transform->phases, "gather");
    FOR_EACH(solver->device, add_wave_to_list, box_waves(&solver->levels.level[level].waves),
             &(AddArgs){.slot = solver->listing[level].slot,
                        .scale = normalisation(solver, level),
                        .box = transform->box,
                        .list = solver->list});
    phase_end(transform->phases, moving(3 * solver->listing[level].count));
}

/* They travel while the transforms go on. */
static void send_totals(Solver *solver)
{
    order_streams(solver, STREAM_COMPUTE, STREAM_DOWNLOAD);
    device_copy(solver->device, STREAM_DOWNLOAD, solver->result, solver->totals, sizeof(Totals));
}

/* One pass over the list makes all of a level's quantities. Each but the last waits its turn in the
 * grid of the next, which is not written until then. */
static Status bring_back(Solver *solver, int level)
{
    const Transform *transform = &solver->transform;
    const WaveBox *waves = &solver->levels.level[level].waves;
    const Range outputs = solver_outputs(solver->task);
    OutputBoxes boxes = {.count = (int)outputs.count, .first = (Quantity)outputs.first};

    for (int k = 0; k < boxes.count; k++) {
        boxes.box[k] = k + 1 < boxes.count
                           ? (Complex *)solver->output[level][boxes.first + k + 1].on_device
                           : transform->box;
    }
    phase_begin(transform->phases, "scatter");
    transform->kernels->scatter(solver->device, waves, solver->listing[level].slot, solver->list,
                                &boxes, level == 0 ? solver->totals : NULL);
    phase_end(transform->phases,
              moving(solver->listing[level].count + boxes.count * box_waves(waves)));
    if (level == 0) {
        send_totals(solver);
    }
    for (int k = 0; k < boxes.count; k++) {
        TRY(to_points(solver, level, boxes.first + k, boxes.box[k]));
    }
    return STATUS_OK;
}

/* ---- Each task goes on from the finest density's waves, which are in the box. */

/* CP2K's step: the levels' densities are summed in G space, and each gets back the potential and
 * the gradient. */
static Status run_step(Solver *solver)
{
    gather(solver, (Range){0, solver->listing[0].count});
    for (int level = 1; level < solver->levels.count; level++) {
        TRY(to_waves(solver, level));
        add_to_list(solver, level);
    }
    for (int level = 0; level < solver->levels.count; level++) {
        TRY(bring_back(solver, level));
    }
    return STATUS_OK;
}

/* With one level and one result, the waves can stay in their box. */
static Status run_hartree(Solver *solver)
{
    const Transform *transform = &solver->transform;
    const WaveBox *waves = &solver->levels.level[0].waves;

    phase_begin(transform->phases, "solve");
    transform->kernels->solve(solver->device, waves, normalisation(solver, 0), transform->box,
                              solver->totals);
    phase_end(transform->phases, moving(2 * box_waves(waves)));
    send_totals(solver);
    return to_points(solver, 0, POTENTIAL, transform->box);
}

/* The whole list reaches its storage before any of it starts back. */
static Status run_round_trip(Solver *solver)
{
    const int64_t count = solver->listing[0].count;
    const int pieces = solver->resident ? 1 : LIST_PIECES;

    for (int k = 0; k < pieces; k++) {
        const Range piece = range_part(count, pieces, k);
        gather(solver, piece);
        download(solver, solver->stored_list + piece.first, solver->list + piece.first,
                 (size_t)piece.count * sizeof(Complex));
    }
    wait_for_downloads(solver);
    TRY(device_wait_for_stream(solver->device, STREAM_DOWNLOAD));
    upload(solver, solver->list, solver->stored_list, (size_t)count * sizeof(Complex));
    return bring_back(solver, 0);
}

Status solver_run(Solver *solver)
{
    solver->has_run = true;
    TRY(to_waves(solver, 0));
    device_fill(solver->device, solver->totals, 0, sizeof(Totals));
    TRY(solver->task == TASK_STEP      ? run_step(solver)
        : solver->task == TASK_HARTREE ? run_hartree(solver)
                                       : run_round_trip(solver));
    wait_for_downloads(solver);
    TRY(device_wait_for_stream(solver->device, STREAM_DOWNLOAD));

    double sums[] = {solver->result->weighted_squares, solver->result->mean};
    team_allreduce(solver->transform.comm->team, REDUCE_SUM, sums, COUNT_OF(sums));
    *solver->result = (Totals){.weighted_squares = sums[0], .mean = sums[1]};
    return STATUS_OK;
}

Status solver_run_transforms(Solver *solver)
{
    const Range outputs = solver_outputs(solver->task);

    for (int level = 0; level < solver->levels.count; level++) {
        TRY(transform_run(&solver->transform, level, FFT_FORWARD, solver->input[level].on_device,
                          solver->transform.box));
        for (int64_t k = 0; k < outputs.count; k++) {
            TRY(transform_run(&solver->transform, level, FFT_BACKWARD,
                              solver->output[level][outputs.first + k].on_device,
                              solver->transform.box));
        }
    }
    return STATUS_OK;
}
