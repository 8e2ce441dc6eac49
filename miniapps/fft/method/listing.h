/* A rank's list of waves, sorted by |G|^2, and where each level has them. */
#pragma once

#include "fft/kernels/kernels.h"
#include "fft/method/levels.h"

/* Host bytes for each wave of the finest box, while the list is made. */
enum { LISTING_BYTES = 24 };

/* What the list is sorted by. */
double listing_key(const WaveBox *box, uint32_t place);

/* On the device. A coarser level leaves out its Nyquist planes, as it cannot tell which of two
 * waves of the finest level they are. */
Status listings_create(Device *device, const Levels *levels, Listing listings[MAX_LEVELS]);
