/* The part of a grid that one rank holds, and where a point beyond it is to be found.
 *
 * A field is [band][x][y][z], with no padding and no ghost points; a complex value is two words.
 * Along an axis with walls, point 0 lies in the wall. It is stored, and is always zero, so that
 * every axis of N intervals has N points. */
#pragma once

#include "base/inline.h"

#include <stdbool.h>

typedef struct {
    double re, im;
} Complex;

SHARED_INLINE Complex complex_of(double re, double im)
{
    const Complex z = {re, im};
    return z;
}

SHARED_INLINE Complex conjugate(Complex z)
{
    return complex_of(z.re, -z.im);
}

/* `words` is a constant wherever speed matters, so that real fields pay nothing for these. */
SHARED_INLINE Complex times(Complex a, Complex b, int words)
{
    return words == 2 ? complex_of(a.re * b.re - a.im * b.im, a.re * b.im + a.im * b.re)
                      : complex_of(a.re * b.re, 0);
}

SHARED_INLINE Complex plus_scaled(Complex sum, double factor, Complex z)
{
    return complex_of(sum.re + factor * z.re, sum.im + factor * z.im);
}

SHARED_INLINE Complex load(const double *field, int64_t point, int words)
{
    return complex_of(field[point * words], words == 2 ? field[point * words + 1] : 0);
}

SHARED_INLINE void store(double *field, int64_t point, int words, Complex value)
{
    field[point * words] = value.re;
    if (words == 2) {
        field[point * words + 1] = value.im;
    }
}

typedef struct {
    int size;  /* of the whole grid */
    int first; /* this rank's points */
    int count;
    bool walls;
    Complex phase; /* without walls, u(i + size) = phase u(i) */
} Axis;

typedef struct {
    Axis axis[3];
    int words;
} Box;

/* Points of a box, by local index. */
typedef struct {
    int first[3];
    int count[3];
} Region;

typedef struct {
    int64_t band;
    int at[3];
} Point;

SHARED_INLINE int64_t box_points(const Box *box)
{
    return (int64_t)box->axis[0].count * box->axis[1].count * box->axis[2].count;
}

SHARED_INLINE int64_t box_words(const Box *box)
{
    return box_points(box) * box->words;
}

SHARED_INLINE int64_t box_index(const Box *box, int64_t band, int x, int y, int z)
{
    return ((band * box->axis[0].count + x) * box->axis[1].count + y) * box->axis[2].count + z;
}

SHARED_INLINE Region box_region(const Box *box)
{
    const Region all = {.first = {0, 0, 0},
                        .count = {box->axis[0].count, box->axis[1].count, box->axis[2].count}};
    return all;
}

SHARED_INLINE int64_t region_points(const Region *region)
{
    return (int64_t)region->count[0] * region->count[1] * region->count[2];
}

SHARED_INLINE bool in_wall(const Axis *axis, int index)
{
    return axis->walls && axis->first + index == 0;
}

typedef enum { SIDE_LOW, SIDE_OWN, SIDE_HIGH, SIDE_NONE } Side;

typedef struct {
    Side side;
    int index;     /* in the box, or in the halo on that side */
    Complex phase; /* to multiply the stored value by */
} Place;

/* Where local index `index` is stored, which may be across the cell's boundary. */
SHARED_INLINE Place locate(const Axis *axis, int index, int halo_width, int words)
{
    Place place = {.side = SIDE_OWN, .index = index, .phase = {1, 0}};
    int global = axis->first + index;

    if (index >= 0 && index < axis->count) {
        return place;
    }
    if (axis->walls && (global < 0 || global >= axis->size)) {
        place.side = SIDE_NONE;
        return place;
    }
    for (; global < 0; global += axis->size) {
        place.phase = times(place.phase, conjugate(axis->phase), words);
    }
    for (; global >= axis->size; global -= axis->size) {
        place.phase = times(place.phase, axis->phase, words);
    }
    place.index = global - axis->first;
    if (place.index < 0 || place.index >= axis->count) {
        place.side = index < 0 ? SIDE_LOW : SIDE_HIGH;
        place.index = index < 0 ? index + halo_width : index - axis->count;
    }
    return place;
}

/* The neighbours' points next to a box: a piece for each choice of a side along each axis. */
enum { HALO_PIECES = 27, OWN_PIECE = 13 };

typedef struct {
    const double *data;
    int width[3];
    int64_t start[HALO_PIECES]; /* in points; a piece is [band][x][y][z] */
} Halo;

SHARED_INLINE int piece_at(Side x, Side y, Side z)
{
    return ((int)x * 3 + (int)y) * 3 + (int)z;
}
