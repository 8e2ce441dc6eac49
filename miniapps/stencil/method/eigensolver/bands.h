/* Products of whole sets of bands with each other, and with matrices.
 *
 * With several band groups, an all-to-all among the ranks that share a box turns the band
 * decomposition into a domain decomposition, a chunk of points at a time. Each rank then has all
 * the bands on a slice of the chunk. Every word crosses the network once, however many groups
 * there are. All calls are collective over those ranks. */
#pragma once

#include "gpu/dense.h"
#include "stencil/method/engine.h"

/* `count` bands, of which this rank has every groups-th, as the columns of `mine`. */
typedef struct {
    Matrix mine;
    int count;
} Bands;

typedef struct {
    Engine *engine;
    int64_t slice; /* points */
    double *buffer[3];
} BandAlgebra;

double bands_bytes(const Layout *layout, const Box *box, int count);
BandAlgebra bands_start(Engine *engine, const Box *box, int count);

Bands bands_at(const Layout *layout, double *data, int64_t rows, int words, int count);

/* `range` begins at a multiple of the number of groups. */
Bands bands_part(const Layout *layout, Bands bands, Range range);

/* out += scale left^H right, over this rank's points: the caller sums over the ranks. Column j is
 * needed only down to row j + `below_diagonal`. */
void bands_overlap(const BandAlgebra *algebra, double scale, Bands left, Bands right,
                   int64_t below_diagonal, Matrix out);

typedef struct {
    Bands bands;
    Matrix weights;
    double scale;
    bool upper; /* the weights are zero below the diagonal */
} MixTerm;

/* out = (or +=) the sum of scale bands weights, over one or two terms. It may be one of them. */
void bands_mix(const BandAlgebra *algebra, Bands out, bool accumulate, const MixTerm *terms,
               int count);
