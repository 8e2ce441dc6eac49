#include "solver.h"

/* The list crosses the link in so many pieces, each beside the kernel of the next. */
enum { LIST_PIECES = 8 };

static const char COPIES[] = "waiting for copies";

static void order_streams(Solver *solver, Stream first, Stream second)
{
    device_event_record(solver->device, solver->event, first);
    device_stream_wait(solver->device, second, solver->event);
}

static void wait_for_copies(Solver *solver, Stream stream)
{
    phase_begin(solver->transform.phases, COPIES);
    order_streams(solver, stream, STREAM_COMPUTE);
    phase_end(solver->transform.phases, NO_WORK);
}

/* The copy runs beside the work that is queued already. A CPU copies at once. */
static void upload(Solver *solver, void *to, const void *from, size_t bytes)
{
    if (to != from) {
        phase_begin(solver->transform.phases, COPIES);
        device_copy(solver->device, STREAM_TRANSFER, to, from, bytes);
        order_streams(solver, STREAM_TRANSFER, STREAM_COMPUTE);
        phase_end(solver->transform.phases, (Work){0, (double)bytes, LIMIT_NONE});
    }
}

/* The copy runs beside the work that is queued next. */
static void download(Solver *solver, void *to, const void *from, size_t bytes)
{
    if (to != from) {
        phase_begin(solver->transform.phases, COPIES);
        order_streams(solver, STREAM_COMPUTE, STREAM_DOWNLOAD);
        device_copy(solver->device, STREAM_DOWNLOAD, to, from, bytes);
        phase_end(solver->transform.phases, (Work){0, (double)bytes, LIMIT_NONE});
    }
}

static Status to_waves(Solver *solver, int level)
{
    const Field *field = &solver->input[level];

    upload(solver, field->on_device, field->at_home,
           (size_t)level_own_points(&solver->levels.level[level]) * sizeof(double));
    return transform_run(&solver->transform, level, FFT_FORWARD, field->on_device);
}

static Status to_points(Solver *solver, int level, Quantity quantity)
{
    const Field *field = &solver->output[level][quantity];

    TRY(transform_run(&solver->transform, level, FFT_BACKWARD, field->on_device));
    download(solver, field->at_home, field->on_device,
             (size_t)level_own_points(&solver->levels.level[level]) * sizeof(double));
    return STATUS_OK;
}

static Range whole_list(const Solver *solver, int level)
{
    return (Range){0, solver->listing[level].count};
}

/* Only the finest level's listing is taken in pieces. */
static Listing piece_of(const Solver *solver, int level, Range piece)
{
    const Listing *whole = &solver->listing[level];
    return (Listing){piece.count, whole->place + piece.first, whole->slot};
}

static Work moving(int64_t waves, int numbers_each)
{
    return (Work){0, (double)waves * numbers_each * sizeof(Complex), LIMIT_FP64};
}

static void gather(Solver *solver, int level, Range piece)
{
    const Transform *transform = &solver->transform;

    phase_begin(transform->phases, "gather");
    transform->kernels->gather(solver->device, piece_of(solver, level, piece),
                               1 / level_points(&solver->levels.level[level]),
                               transform_box(transform), solver->list + piece.first);
    phase_end(transform->phases, moving(piece.count, level == 0 ? 2 : 3));
}

static void scatter(Solver *solver, int level, Range piece, Quantity quantity)
{
    const Transform *transform = &solver->transform;
    const WaveBox *waves = &solver->levels.level[level].waves;
    const bool summed = level == 0 && quantity == solver_outputs(solver->task).first;
    const bool clears = piece.first == 0 && solver->listing[level].count < box_waves(waves);

    phase_begin(transform->phases, "scatter");
    if (clears) {
        device_fill(solver->device, transform_box(transform), 0,
                    (size_t)box_waves(waves) * sizeof(Complex));
    }
    transform->kernels->scatter(solver->device, waves, piece_of(solver, level, piece), quantity,
                                solver->list + piece.first, transform_box(transform),
                                summed ? solver->totals : NULL);
    phase_end(
        transform->phases,
        moving(2 * piece.count + (clears ? box_waves(waves) - solver->listing[level].count : 0),
               1));
}

/* CP2K's step: the levels' densities are summed in G space, and each gets back the potential and
 * the gradient. */
static Status run_step(Solver *solver)
{
    for (int level = 0; level < solver->levels.count; level++) {
        TRY(to_waves(solver, level));
        gather(solver, level, whole_list(solver, level));
    }
    for (int level = 0; level < solver->levels.count; level++) {
        for (Quantity quantity = POTENTIAL; quantity < QUANTITIES; quantity++) {
            scatter(solver, level, whole_list(solver, level), quantity);
            TRY(to_points(solver, level, quantity));
        }
    }
    return STATUS_OK;
}

/* With one level and one result, the waves can stay in their box. */
static Status run_hartree(Solver *solver)
{
    const Transform *transform = &solver->transform;
    const Level *level = &solver->levels.level[0];

    TRY(to_waves(solver, 0));
    phase_begin(transform->phases, "solve");
    transform->kernels->solve(solver->device, &level->waves, 1 / level_points(level),
                              transform_box(transform), solver->totals);
    phase_end(transform->phases, moving(box_waves(&level->waves), 2));
    return to_points(solver, 0, POTENTIAL);
}

/* The whole list is in its home before any of it starts back. */
static Status run_round_trip(Solver *solver)
{
    const int64_t count = solver->listing[0].count;
    const int64_t pieces = solver->resident || count < LIST_PIECES ? 1 : LIST_PIECES;

    TRY(to_waves(solver, 0));
    for (int k = 0; k < pieces; k++) {
        const Range piece = range_part(count, pieces, k);
        gather(solver, 0, piece);
        download(solver, solver->list_at_home + piece.first, solver->list + piece.first,
                 (size_t)piece.count * sizeof(Complex));
    }
    if (!solver->resident) {
        wait_for_copies(solver, STREAM_DOWNLOAD);
        TRY(device_wait_for_stream(solver->device, STREAM_DOWNLOAD));
    }
    for (int k = 0; k < pieces; k++) {
        const Range piece = range_part(count, pieces, k);
        upload(solver, solver->list + piece.first, solver->list_at_home + piece.first,
               (size_t)piece.count * sizeof(Complex));
        scatter(solver, 0, piece, DENSITY);
    }
    return to_points(solver, 0, DENSITY);
}

Status solver_run(Solver *solver)
{
    solver->has_run = true;
    device_fill(solver->device, solver->totals, 0, sizeof(Totals));
    TRY(solver->task == TASK_STEP      ? run_step(solver)
        : solver->task == TASK_HARTREE ? run_hartree(solver)
                                       : run_round_trip(solver));
    if (!solver->resident) {
        wait_for_copies(solver, STREAM_DOWNLOAD);
    }
    TRY(device_copy_now(solver->device, solver->result, solver->totals, sizeof(Totals)));

    double sums[] = {solver->result->weighted_squares, solver->result->mean};
    team_sum_each(solver->transform.exchange->team, sums, COUNT_OF(sums));
    *solver->result = (Totals){sums[0], sums[1]};
    return STATUS_OK;
}

Status solver_run_transforms(Solver *solver)
{
    const Range outputs = solver_outputs(solver->task);

    for (int level = 0; level < solver->levels.count; level++) {
        TRY(transform_run(&solver->transform, level, FFT_FORWARD, solver->input[level].on_device));
        for (int64_t k = 0; k < outputs.count; k++) {
            TRY(transform_run(&solver->transform, level, FFT_BACKWARD,
                              solver->output[level][outputs.first + k].on_device));
        }
    }
    return STATUS_OK;
}
