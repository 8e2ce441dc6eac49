/* The distributed 3D FFT. On one rank it is a single plan of the library.
 *
 * On several, each rank transforms along the axes that it holds whole, and an alltoallv then
 * makes another axis whole. Slabs need one such transposition, and pencils two. The planes go
 * through in chunks, as a software pipeline, so that one chunk's messages overlap another's
 * transforms. */
#include "fft/method/transform.h"

static int transposition_count(const Layout *layout)
{
    return layout->parts[1] > 1 ? 2 : layout->parts[0] > 1;
}

double transform_bytes(const Levels *levels)
{
    enum { BUFFERS = 5 }; /* two to send, two to receive, and a stage's own */

    return sizeof(Complex) * ((double)box_waves(&levels->level[0].waves) +
                              (double)transposition_count(&levels->layout) * BUFFERS *
                                  (double)transposition_capacity(levels));
}

static LevelPlans make_plans(Transform *transform, const Level *level, double *real)
{
    Fourier *fourier = transform->fourier;
    const int *size = level->size;
    const WaveAxis *axis = level->waves.axis;
    double *box = &transform->box->re;
    LevelPlans plans = {0};

    if (transform->transpositions == 0) {
        plans.real[0] = fft_plan(
            fourier,
            (FftShape){
                .real = true, .dimensions = 3, .size = {size[0], size[1], size[2]}, .batch = 1},
            real, box);
        return plans;
    }
    plans.along_x = fft_plan(fourier,
                             (FftShape){.real = false,
                                        .dimensions = 1,
                                        .size = {size[0]},
                                        .batch = (int64_t)axis[1].count * axis[2].count},
                             NULL, box);
    for (int shorter = 0; shorter < 2; shorter++) {
        const int64_t own = level->own[0].count;
        const int64_t planes = shorter               ? own % level->depth
                               : own >= level->depth ? level->depth
                                                     : 0;
        double *first = &transform->stage[1]->re;
        if (transform->transpositions == 1) {
            plans.real[shorter] = fft_plan(
                fourier,
                (FftShape){
                    .real = true, .dimensions = 2, .size = {size[1], size[2]}, .batch = planes},
                real, first);
        } else {
            plans.along_y[shorter] = fft_plan(fourier,
                                              (FftShape){.real = false,
                                                         .dimensions = 1,
                                                         .size = {size[1]},
                                                         .batch = planes * axis[2].count},
                                              NULL, first);
            plans.real[shorter] = fft_plan(fourier,
                                           (FftShape){.real = true,
                                                      .dimensions = 1,
                                                      .size = {size[2]},
                                                      .batch = planes * level->own[1].count},
                                           real, &transform->stage[2]->re);
        }
    }
    return plans;
}

Status transform_create(Transform *transform, double *const real[MAX_LEVELS])
{
    const Levels *levels = transform->levels;
    Device *device = transform->comm->device;

    transform->fourier = fourier_create(device);
    transform->transpositions = transposition_count(&levels->layout);
    transform->box = device_allocate(device, MEMORY_DEVICE,
                                     (size_t)box_waves(&levels->level[0].waves) * sizeof(Complex));
    for (int along = 0; along < transform->transpositions; along++) {
        transposition_create(&transform->transposition[along], transform->comm, levels, along);
        transform->stage[along + 1] = device_allocate(
            device, MEMORY_DEVICE, (size_t)transposition_capacity(levels) * sizeof(Complex));
    }
    TRY(device_status(device));
    for (int index = 0; index < levels->count; index++) {
        transform->plans[index] = make_plans(transform, &levels->level[index], real[index]);
    }
    return device_status(device);
}

void transform_destroy(Transform *transform)
{
    for (int along = 0; along < transform->transpositions; along++) {
        transposition_destroy(&transform->transposition[along]);
    }
    fourier_destroy(transform->fourier);
}

/* Stage 0 is the box, whose transform along x takes all chunks at once. The last stage meets the
 * real grid. Pencils have a stage for y between them. */
static void transform_chunk(Transform *transform, int stage, Chunk chunk, double *real)
{
    const Level *level = &transform->levels->level[chunk.level];
    const LevelPlans *plans = &transform->plans[chunk.level];
    const Range planes = level_chunk(level, (Range){0, level->own[0].count}, chunk.index);
    const bool shorter = planes.count < level->depth;

    if (stage > 0 && planes.count > 0) {
        fft_run(transform->fourier,
                stage == transform->transpositions ? plans->real[shorter] : plans->along_y[shorter],
                chunk.direction, real + planes.first * level->own[1].count * level->size[2],
                &transform->stage[stage]->re);
    }
}

/* The stage that a chunk reaches after `hops` transpositions. */
static int stage_after(const Transform *transform, FftDirection direction, int hops)
{
    return direction == FFT_FORWARD ? transform->transpositions - hops : hops;
}

static Transposition *transposition_after(Transform *transform, FftDirection direction, int hops)
{
    return &transform->transposition[stage_after(transform, direction, hops) -
                                     (direction == FFT_FORWARD)];
}

/* At each tick the device works on one chunk at every stage, while another crosses every
 * transposition. `first` has the chunk that enters the pipeline. */
static void tick(Transform *transform, Chunk first, double *real)
{
    const int chunks = transform->levels->level[first.level].chunks;
    const int last = transform->transpositions;
    const FftDirection direction = first.direction;

    for (int hops = 0; hops <= last; hops++) {
        const Chunk chunk = {
            .level = first.level, .index = first.index - 2 * hops, .direction = direction};
        const int stage = stage_after(transform, direction, hops);
        if (chunk.index >= 0 && chunk.index < chunks) {
            transform_chunk(transform, stage, chunk, real);
            if (hops < last) {
                transposition_start(transposition_after(transform, direction, hops), chunk,
                                    transform->stage[stage]);
            }
        }
    }
    phase_begin(transform->phases, "messages");
    for (int hops = 0; hops < last; hops++) {
        const Chunk chunk = {
            .level = first.level, .index = first.index - 2 * hops - 1, .direction = direction};
        if (chunk.index >= 0 && chunk.index < chunks) {
            transposition_finish(transposition_after(transform, direction, hops), chunk,
                                 transform->stage[stage_after(transform, direction, hops + 1)]);
        }
    }
    phase_end(transform->phases, NO_WORK);
}

static void run_distributed(Transform *transform, int level, FftDirection direction, double *real)
{
    const int ticks = transform->levels->level[level].chunks + 2 * transform->transpositions;
    const FftPlan *along_x = transform->plans[level].along_x;

    if (direction == FFT_BACKWARD) {
        fft_run(transform->fourier, along_x, direction, NULL, &transform->stage[0]->re);
    }
    for (int chunk = 0; chunk < ticks; chunk++) {
        tick(transform, (Chunk){.level = level, .index = chunk, .direction = direction}, real);
    }
    if (direction == FFT_FORWARD) {
        fft_run(transform->fourier, along_x, direction, NULL, &transform->stage[0]->re);
    }
}

Status transform_run(Transform *transform, int level, FftDirection direction, double *real,
                     Complex *box)
{
    const Level *grid = &transform->levels->level[level];
    const double points = (double)level_own_points(grid);

    transform->stage[0] = box;
    phase_begin(transform->phases, direction == FFT_FORWARD ? "forward" : "backward");
    if (transform->transpositions == 0) {
        fft_run(transform->fourier, transform->plans[level].real[0], direction, real,
                &transform->stage[0]->re);
    } else {
        run_distributed(transform, level, direction, real);
    }
    phase_end(transform->phases, (Work){.flops = 2.5 * points * log2(level_points(grid)),
                                        .bytes = points * sizeof(double) +
                                                 (double)box_waves(&grid->waves) * sizeof(Complex),
                                        .limit = LIMIT_FP64});
    return device_status(transform->comm->device);
}
