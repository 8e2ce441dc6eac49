/* A table of Gaussians, a row each: strength, sigma, x, y, z. */
#pragma once

#include "parallel/team.h"

enum { MAX_GAUSSIANS = 100000 };

typedef struct {
    double strength;
    double sigma;
    double centre[3];
} Gaussian;

typedef struct {
    int count;
    Gaussian *list;
} Gaussians;

/* What the rows stand for. */
typedef struct {
    const char *noun;     /* "well" */
    const char *strength; /* the first column's name */
    const char *headings; /* all that it may be headed by, that name first */
    const char *units;    /* and those that its heading may name */
    bool fractional;      /* centres are in fractions of the cell, and not in bohr */
} GaussianKind;

/* Collective. */
Status gaussians_read(const Team *team, const char *path, const GaussianKind *kind,
                      Gaussians *gaussians);
