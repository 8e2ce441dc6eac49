/* The second line of an .xyz file. It is free text, but programs put key=value pairs there that
 * change what the file means, as in the extended XYZ format. */
#pragma once

#include "input/lines.h"

typedef struct {
    int charge;
    int element_column, position_column;
    double bohr; /* in the file's unit of length */
} XyzTitle;

/* What a file with no title means. */
XyzTitle xyz_plain_title(void);

/* Follows what the title says, or refuses it. */
Status xyz_read_title(const Lines *lines, const char *text, XyzTitle *title);
