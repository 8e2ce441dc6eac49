/* Each operator at one point. With no halo it takes the box's own points; with one, it adds the
 * halo's. */
#pragma once

#include "stencil/kernels/kernels.h"

SHARED_INLINE int halo_width(const Halo *halo, int axis)
{
    return halo != NULL ? halo->width[axis] : 0;
}

SHARED_INLINE Complex value_at(const Box *box, const double *field, const Halo *halo, int64_t band,
                               Place x, Place y, Place z, int words)
{
    const int piece = piece_at(x.side, y.side, z.side);

    if (x.side == SIDE_NONE || y.side == SIDE_NONE || z.side == SIDE_NONE ||
        (piece == OWN_PIECE) != (halo == NULL)) {
        return complex_of(0, 0);
    }
    const int planes = x.side == SIDE_OWN ? box->axis[0].count : halo_width(halo, 0);
    const int rows = y.side == SIDE_OWN ? box->axis[1].count : halo_width(halo, 1);
    const int columns = z.side == SIDE_OWN ? box->axis[2].count : halo_width(halo, 2);
    const int64_t point = ((band * planes + x.index) * rows + y.index) * columns + z.index;
    const Complex stored = halo == NULL ? load(field, point, words)
                                        : load(halo->data, halo->start[piece] + point, words);
    return times(times(times(x.phase, y.phase, words), z.phase, words), stored, words);
}

SHARED_INLINE Complex neighbour(const Box *box, const double *field, const Halo *halo, Point point,
                                int dx, int dy, int dz, int words)
{
    return value_at(box, field, halo, point.band,
                    locate(&box->axis[0], point.at[0] + dx, halo_width(halo, 0), words),
                    locate(&box->axis[1], point.at[1] + dy, halo_width(halo, 1), words),
                    locate(&box->axis[2], point.at[2] + dz, halo_width(halo, 2), words), words);
}

SHARED_INLINE int64_t point_index(const Box *box, Point point)
{
    return box_index(box, point.band, point.at[0], point.at[1], point.at[2]);
}

/* ---- Stencils */

SHARED_INLINE bool stays_inside(const Box *box, Point point, int axis, int step)
{
    return (unsigned)(point.at[axis] + step) < (unsigned)box->axis[axis].count;
}

SHARED_INLINE Complex sum_of_pairs(const Stencil *stencil, const Sweep *sweep, const Halo *halo,
                                   Point point, int words)
{
    const Box *box = &sweep->box;
    const double *here = sweep->in + point_index(box, point) * words;
    Complex sum = {0, 0};

    for (int k = 0; k < stencil->pairs; k++) {
        const Pair pair = stencil->pair[k];
        const int64_t offset =
            (int64_t)(pair.step[0] * box->axis[1].count + pair.step[1]) * box->axis[2].count +
            pair.step[2];
        UNROLL
        for (int sign = -1; sign <= 1; sign += 2) {
            const int dx = sign * pair.step[0], dy = sign * pair.step[1], dz = sign * pair.step[2];
            if (!(stays_inside(box, point, 0, dx) && stays_inside(box, point, 1, dy) &&
                  stays_inside(box, point, 2, dz))) {
                sum = plus_scaled(sum, pair.weight,
                                  neighbour(box, sweep->in, halo, point, dx, dy, dz, words));
            } else if (halo == NULL) {
                sum = plus_scaled(sum, pair.weight, load(here, sign * offset, words));
            }
        }
    }
    return sum;
}

SHARED_INLINE bool point_in_wall(const Box *box, Point point)
{
    return in_wall(&box->axis[0], point.at[0]) || in_wall(&box->axis[1], point.at[1]) ||
           in_wall(&box->axis[2], point.at[2]);
}

/* Adds the terms that need no neighbour to `sum`, and stores it. */
SHARED_INLINE void finish_sweep_at(const Sweep *sweep, Point point, double centre, Complex own,
                                   Complex sum, int words)
{
    const Box *box = &sweep->box;
    const int64_t here = point_index(box, point);

    if (sweep->potential != NULL) {
        centre += sweep->potential[box_index(box, 0, point.at[0], point.at[1], point.at[2])];
    }
    if (sweep->shifts != NULL) {
        centre -= sweep->shifts[point.band];
    }
    sum = plus_scaled(sum, centre, own);
    if (sweep->addend != NULL) {
        sum = plus_scaled(sum, sweep->addend_scale, load(sweep->addend, here, words));
    }
    if (sweep->accumulate) {
        sum = plus_scaled(sum, 1, load(sweep->out, here, words));
    }
    store(sweep->out, here, words, point_in_wall(box, point) ? complex_of(0, 0) : sum);
}

SHARED_INLINE void stencil_at(const Stencil *stencil, const Sweep *sweep, const Halo *halo,
                              Point point, int words)
{
    const Complex sum = sum_of_pairs(stencil, sweep, halo, point, words);
    const int64_t here = point_index(&sweep->box, point);

    if (halo == NULL) {
        finish_sweep_at(sweep, point, stencil->centre, load(sweep->in, here, words), sum, words);
    } else if (!point_in_wall(&sweep->box, point)) {
        store(sweep->out, here, words, plus_scaled(sum, 1, load(sweep->out, here, words)));
    }
}

/* ---- Transfers */

typedef struct {
    double weight;
    Place place;
} Tap;

SHARED_INLINE Tap tap_of(const Transfer *transfer, const Halo *halo, int axis, int output, int t,
                         int words)
{
    const AxisRule *rule = &transfer->rule[axis];
    const Tap tap = {.weight = rule->weight[output * rule->taps + t],
                     .place = locate(&transfer->from.axis[axis], rule->first[output] + t,
                                     halo_width(halo, axis), words)};
    return tap;
}

/* A tap of weight zero may lie beyond the halo, so it is not read. */
SHARED_INLINE void transfer_at(const Transfer *transfer, const TransferArgs *move, const Halo *halo,
                               Point point, int words)
{
    const int64_t here = point_index(&transfer->to, point);
    Complex sum = {0, 0};

    for (int i = 0; i < transfer->rule[0].taps; i++) {
        const Tap x = tap_of(transfer, halo, 0, point.at[0], i, words);
        for (int j = 0; j < transfer->rule[1].taps && x.weight != 0; j++) {
            const Tap y = tap_of(transfer, halo, 1, point.at[1], j, words);
            for (int k = 0; k < transfer->rule[2].taps && y.weight != 0; k++) {
                const Tap z = tap_of(transfer, halo, 2, point.at[2], k, words);
                if (z.weight != 0) {
                    sum = plus_scaled(sum, x.weight * y.weight * z.weight,
                                      value_at(&transfer->from, move->in, halo, point.band, x.place,
                                               y.place, z.place, words));
                }
            }
        }
    }
    if (halo != NULL) {
        sum = plus_scaled(sum, 1, load(move->out, here, words));
    } else if (move->addend != NULL) {
        sum = plus_scaled(sum, move->addend_scale, load(move->addend, here, words));
    }
    store(move->out, here, words, sum);
}

/* ---- Projectors */

SHARED_INLINE int64_t projection_index(const Spheres *spheres, int64_t band, int site, int k)
{
    return (band * spheres->sites + site) * spheres->projectors + k;
}

SHARED_INLINE Complex entry_phase(const Spheres *spheres, int64_t entry, int words)
{
    return words == 2 ? spheres->phase[entry] : complex_of(1, 0);
}

SHARED_INLINE void store_projection(const Spheres *spheres, const Projection *args, int band,
                                    int site, int k, Complex sum, int words)
{
    const double shift = args->shifts != NULL ? args->shifts[band] : 0;
    const Complex plain = plus_scaled(complex_of(0, 0), args->volume, sum);
    const int64_t index = projection_index(spheres, band, site, k);

    if (args->plain != NULL) {
        store(args->plain, index, words, plain);
    }
    if (args->weighted != NULL) {
        store(args->weighted, index, words,
              plus_scaled(complex_of(0, 0), args->d[k] - shift * args->q[k], plain));
    }
}
