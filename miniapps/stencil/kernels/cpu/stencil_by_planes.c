/* The tuned CPU stencil: cache blocking with SIMD. A thread sweeps a strip of rows over a span
 * of planes along x. It copies each plane of the strip, with its halo, into a ring buffer that
 * stays in its cache. That copy settles the boundaries, so every term of the stencil is then one
 * vector load at a fixed offset. */
#include "stencil/kernels/cpu/shared.h"

#include "base/memory.h"
#include "base/simd.h"

#include <omp.h>
#include <stdlib.h>

enum { RING_BYTES = 256 * 1024, VECTORS = 4, GROUP = VECTORS * DOUBLE_LANES };

typedef struct {
    const Stencil *stencil;
    const Sweep *sweep;
    int rows;   /* of a strip */
    int planes; /* of a span */
    int slots;
    int64_t margin; /* words before a row; whole vectors, so that rows are aligned */
    int64_t pitch;
    int64_t slot_words;
    Place beside[2 * MAX_REACH]; /* the points before a row, then those after it */
} Shape;

typedef struct {
    int64_t band;
    Range x, y;
} PlaneSpan;

static Shape shape_for(const Stencil *stencil, const Sweep *sweep)
{
    const Axis *axis = sweep->box.axis;
    const int words = sweep->box.words;
    Shape shape = {.stencil = stencil, .sweep = sweep, .slots = 2 * stencil->reach[0] + 1};

    shape.margin = round_up((int64_t)stencil->reach[2] * words, DOUBLE_LANES);
    shape.pitch = round_up((int64_t)axis[2].count * words, DOUBLE_LANES) + 2 * shape.margin;

    const int64_t fitting = RING_BYTES / (shape.slots * shape.pitch * (int64_t)sizeof(double));
    const int64_t strips = divide_up(axis[1].count, larger(fitting - 2 * stencil->reach[1], 16));
    const int64_t spans = divide_up(4 * omp_get_max_threads() - 3, strips * sweep->bands);
    shape.rows = (int)divide_up(axis[1].count, strips);
    shape.planes = (int)larger(divide_up(axis[0].count, spans), 2 * shape.slots);
    shape.slot_words = (shape.rows + 2 * stencil->reach[1]) * shape.pitch;
    for (int k = -stencil->reach[2]; k < stencil->reach[2]; k++) {
        shape.beside[k + stencil->reach[2]] =
            locate(&axis[2], k < 0 ? k : axis[2].count + k, 0, words);
    }
    return shape;
}

/* Row 0, point 0 of plane x. */
static double *plane_in(const Shape *shape, double *ring, int64_t x)
{
    return ring + (x + shape->slots) % shape->slots * shape->slot_words +
           shape->stencil->reach[1] * shape->pitch + shape->margin;
}

SHARED_INLINE void copy_row(const Shape *shape, int64_t band, Place x, Place y, double *row,
                            int words)
{
    const Box *box = &shape->sweep->box;
    const int count = box->axis[2].count;
    const int reach = shape->stencil->reach[2];
    const Complex phase = times(x.phase, y.phase, words);

    if (x.side != SIDE_OWN || y.side != SIDE_OWN) {
        memset(row - reach * words, 0, (size_t)(count + 2 * reach) * words * sizeof *row);
        return;
    }
    const double *from = shape->sweep->in + box_index(box, band, x.index, y.index, 0) * words;
    if (words == 1 || (phase.re == 1 && phase.im == 0)) {
        memcpy(row, from, (size_t)count * words * sizeof *row);
    } else {
        for (int z = 0; z < count; z++) {
            store(row, z, words, times(phase, load(from, z, words), words));
        }
    }
    for (int k = -reach; k < reach; k++) {
        const int z = k < 0 ? k : count + k;
        const Place place = shape->beside[k + reach];
        store(row, z, words,
              place.side == SIDE_OWN
                  ? times(times(phase, place.phase, words), load(from, place.index, words), words)
                  : complex_of(0, 0));
    }
}

static void copy_plane(const Shape *shape, const PlaneSpan *span, int x, double *ring)
{
    const Box *box = &shape->sweep->box;
    const Place plane = locate(&box->axis[0], x, 0, box->words);
    const int reach = shape->stencil->reach[1];

    for (int j = -reach; j < span->y.count + reach; j++) {
        const Place line = locate(&box->axis[1], (int)span->y.first + j, 0, box->words);
        double *row = plane_in(shape, ring, x) + j * shape->pitch;
        if (box->words == 2) {
            copy_row(shape, span->band, plane, line, row, 2);
        } else {
            copy_row(shape, span->band, plane, line, row, 1);
        }
    }
}

static inline Doubles vector_at(const double *words)
{
    Doubles vector;

    memcpy(&vector, words, sizeof vector);
    return vector;
}

/* `offsets` has two for each pair. */
SHARED_INLINE void sum_vectors(const Stencil *stencil, const int64_t *offsets, double centre,
                               const double *in, double *out, int vectors)
{
    Doubles sum[VECTORS];

    UNROLL
    for (int v = 0; v < vectors; v++) {
        sum[v] = centre * vector_at(in + v * DOUBLE_LANES);
    }
    for (int k = 0; k < stencil->pairs; k++) {
        const double *ahead = in + offsets[2 * k];
        const double *behind = in + offsets[2 * k + 1];
        UNROLL
        for (int v = 0; v < vectors; v++) {
            sum[v] += stencil->pair[k].weight *
                      (vector_at(ahead + v * DOUBLE_LANES) + vector_at(behind + v * DOUBLE_LANES));
        }
    }
    UNROLL
    for (int v = 0; v < vectors; v++) {
        memcpy(out + v * DOUBLE_LANES, &sum[v], sizeof sum[v]);
    }
}

static void add_row(double *restrict sum, double scale, const double *restrict row, int64_t words)
{
    for (int64_t k = 0; k < words; k++) {
        sum[k] += scale * row[k];
    }
}

SHARED_INLINE void add_potential(double *restrict sum, const double *potential, const double *in,
                                 int count, int words)
{
    for (int z = 0; z < count; z++) {
        store(sum, z, words, plus_scaled(load(sum, z, words), potential[z], load(in, z, words)));
    }
}

static void finish_row(const Sweep *sweep, int64_t band, int x, int y, const double *in,
                       double *sum)
{
    const Box *box = &sweep->box;
    const int count = box->axis[2].count;
    const int64_t words = (int64_t)count * box->words;
    const int64_t start = box_index(box, band, x, y, 0) * box->words;
    const bool wall = in_wall(&box->axis[0], x) || in_wall(&box->axis[1], y);

    if (sweep->potential != NULL && box->words == 2) {
        add_potential(sum, sweep->potential + box_index(box, 0, x, y, 0), in, count, 2);
    } else if (sweep->potential != NULL) {
        add_potential(sum, sweep->potential + box_index(box, 0, x, y, 0), in, count, 1);
    }
    if (sweep->addend != NULL) {
        add_row(sum, sweep->addend_scale, sweep->addend + start, words);
    }
    if (sweep->accumulate) {
        add_row(sum, 1, sweep->out + start, words);
    }
    if (wall || in_wall(&box->axis[2], 0)) {
        memset(sum, 0, (size_t)(wall ? words : box->words) * sizeof *sum);
    }
    memcpy(sweep->out + start, sum, (size_t)words * sizeof *sum);
}

/* Asks for a part of the next plane's rows, so that memory works while the core computes. A
 * prefetch past the end of a field is harmless. */
SHARED_INLINE void prefetch(const Sweep *sweep, int64_t in, int64_t out, int words)
{
    enum { LINE_WORDS = 8, TO_READ = 0, INTO_L2 = 2 };

    for (int k = 0; k < words; k += LINE_WORDS) {
        __builtin_prefetch(sweep->in + in + k, TO_READ, INTO_L2);
        __builtin_prefetch(sweep->out + out + k, TO_READ, INTO_L2);
        if (sweep->addend != NULL) {
            __builtin_prefetch(sweep->addend + out + k, TO_READ, INTO_L2);
        }
    }
}

static void sweep_plane(const Shape *shape, const PlaneSpan *span, int x, double *ring, double *sum)
{
    const Stencil *stencil = shape->stencil;
    const Sweep *sweep = shape->sweep;
    const Box *box = &sweep->box;
    const double *plane = plane_in(shape, ring, x);
    const double centre = stencil->centre - (sweep->shifts != NULL ? sweep->shifts[span->band] : 0);
    const int64_t words = shape->pitch - 2 * shape->margin;
    int64_t offsets[2 * MAX_PAIRS] = {0};

    for (int k = 0; k < 2 * stencil->pairs; k++) {
        const int *step = stencil->pair[k / 2].step;
        const int sign = k % 2 == 0 ? 1 : -1;
        offsets[k] = plane_in(shape, ring, x + sign * step[0]) - plane +
                     sign * (step[1] * shape->pitch + step[2] * box->words);
    }
    for (int j = 0; j < span->y.count; j++) {
        const double *row = plane + j * shape->pitch;
        const int y = (int)span->y.first + j;
        const int64_t in = box_index(box, span->band, x + stencil->reach[0] + 1, y, 0) * box->words;
        const int64_t out = box_index(box, span->band, x + 1, y, 0) * box->words;
        int64_t k = 0;
        for (; k + GROUP <= words; k += GROUP) {
            prefetch(sweep, in + k, out + k, GROUP);
            sum_vectors(stencil, offsets, centre, row + k, sum + k, VECTORS);
        }
        for (; k < words; k += DOUBLE_LANES) {
            prefetch(sweep, in + k, out + k, DOUBLE_LANES);
            sum_vectors(stencil, offsets, centre, row + k, sum + k, 1);
        }
        finish_row(sweep, span->band, x, y, row, sum);
    }
}

static void sweep_span(const Shape *shape, const PlaneSpan *span, double *ring)
{
    const int reach = shape->stencil->reach[0];

    for (int x = (int)span->x.first - reach; x < span->x.first + span->x.count + reach; x++) {
        copy_plane(shape, span, x, ring);
        if (x - reach >= span->x.first) {
            sweep_plane(shape, span, x - reach, ring, ring + shape->slots * shape->slot_words);
        }
    }
}

void stencil_by_planes(Device *device, const Stencil *stencil, const Sweep *sweep)
{
    const Axis *axis = sweep->box.axis;

    (void)device;
    if (sweep->bands == 0) {
        return;
    }
    const Shape shape = shape_for(stencil, sweep);
#pragma omp parallel if (sweep->bands * box_words(&sweep->box) >= THREADED_WORDS)
    {
        char *memory = memory_small(
            (size_t)(shape.slots * shape.slot_words + shape.pitch + DOUBLE_LANES), sizeof(double));
        double *ring = (double *)(memory + (SIMD_BYTES - (uintptr_t)memory % SIMD_BYTES));
#pragma omp for collapse(3)
        for (int band = 0; band < sweep->bands; band++) {
            for (int x = 0; x < axis[0].count; x += shape.planes) {
                for (int y = 0; y < axis[1].count; y += shape.rows) {
                    sweep_span(&shape,
                               &(PlaneSpan){.band = band,
                                            .x = {x, smaller(shape.planes, axis[0].count - x)},
                                            .y = {y, smaller(shape.rows, axis[1].count - y)}},
                               ring);
                }
            }
        }
        free(memory);
    }
}

const Kernels kernels_cpu_tuned = {
    .stencil = stencil_by_planes, .transfer = transfer_by_rows, .common = &cpu_common};
