/* Generated fields, keyed by global index, so the same on any ranks. One band, in host memory. */
#pragma once

#include "stencil/kernels/box.h"

/* A quadratic in the indices, modulo 1009, scaled to [-1/2, 1/2): cheap, and easy to restate in
 * another code. The imaginary part has `seed + 100`. */
void field_of_noise(const Box *box, int64_t seed, double sign, double *field);

/* Uniform in (-1/2, 1/2), and independent from one `draw` to the next. */
void field_at_random(const Box *box, uint64_t seed, uint64_t draw, double *field);
