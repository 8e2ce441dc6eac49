/* The element-wise loops around the library's transforms. */
#pragma once

#include "fft/kernels/kernels.h"
#include "gpu/for_each.h"

typedef struct {
    const uint32_t *slot;
    double scale;
    const Complex *box;
    Complex *list;
} AddArgs;

/* Adds a wave of a coarse level's box to the list. */
DEVICE_INLINE void add_wave_to_list(const AddArgs *args, int64_t place)
{
    const uint32_t slot = args->slot[place];
    const Complex c = complex_scaled(args->box[place], args->scale);

    if (slot != NOT_LISTED) {
        const Complex sum = {args->list[slot].re + c.re, args->list[slot].im + c.im};
        args->list[slot] = sum;
    }
}
DEFINE_FOR_EACH(add_wave_to_list, AddArgs)

/* Where one frequency goes when its axis is split among the ranks. */
typedef struct {
    int before; /* frequencies in the messages to lower ranks */
    int count;  /* frequencies in its own message */
    int index;  /* its place among those */
} FrequencyPlace;

/* A 3D array, and the same packed as a message for each rank, in which the axes keep their order.
 */
typedef struct {
    uint32_t count[3];
    int64_t stride[3];
    int split_axis; /* 1 or 2 */
    const FrequencyPlace *places;
    bool packing;
    Complex *array, *packed;
} PackArgs;

/* A row of the loop is a line along the last axis. */
DEVICE_INLINE void pack_wave(const PackArgs *args, int64_t row, int64_t k)
{
    const int64_t planes = args->count[0];
    const int64_t i = (uint32_t)row / args->count[1], j = (uint32_t)row % args->count[1];
    const FrequencyPlace place = args->places[args->split_axis == 1 ? j : k];
    Complex *element =
        args->array + i * args->stride[0] + j * args->stride[1] + k * args->stride[2];
    Complex *packed =
        args->packed +
        (args->split_axis == 1
             ? (place.before * planes + i * place.count + place.index) * args->count[2] + k
             : place.before * planes * args->count[1] + row * place.count + place.index);

    if (args->packing) {
        *packed = *element;
    } else {
        *element = *packed;
    }
}
DEFINE_FOR_EACH_2D(pack_wave, PackArgs)
