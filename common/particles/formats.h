/* The readers and writers behind particles.h. Private to this folder. */
#pragma once

#include "output/h5.h"
#include "particles/particles.h"

#include <stdio.h>

Status table_read(Particles *particles, const char *path);
Status table_append(const Particles *particles, const OutputFile *output);

enum { TIPSY_HEADER_BYTES = 28 };
bool tipsy_recognises(const unsigned char header[TIPSY_HEADER_BYTES]);
Status tipsy_read(Particles *particles, const char *path, FILE *file, int64_t bytes);

/* Sets `*physical_units` if the file names some. */
Status gadget_read(Particles *particles, const char *path, bool *physical_units);

/* Collective. */
Status gadget_write(const Particles *particles, const Team *team, const OutputFile *output);
