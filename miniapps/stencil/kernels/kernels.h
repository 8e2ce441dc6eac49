/* The table of kernels, which each variant fills. Every entry queues its work and returns.
 *
 * Stencils and transfers are linear, so each is done in two steps. The first takes other ranks'
 * points to be zero, and runs while the halo exchange brings them. The second adds what they
 * contribute, along the rim of the box. */
#pragma once

#include "gpu/device.h"
#include "stencil/kernels/box.h"

enum { MAX_RADIUS = 6, MAX_DIRECTIONS = 6, MAX_PAIRS = MAX_RADIUS * MAX_DIRECTIONS };

/* In a skew cell, a direction may step over so many planes. */
enum { MAX_STEP = 4, MAX_REACH = MAX_STEP * MAX_RADIUS };

typedef struct {
    int step[3];
    double weight;
} Pair;

/* centre u(x) + the sum over the pairs of weight (u(x + step) + u(x - step)) */
typedef struct {
    double centre;
    int pairs;
    Pair pair[MAX_PAIRS];
    int reach[3];
    bool star; /* every step lies along an axis */
} Stencil;

/* out = stencil(in) + (potential - shift[band]) in + addend_scale addend. Absent terms are NULL. */
typedef struct {
    Box box;
    int bands;
    const double *in;
    double *out;
    const double *potential; /* one real field */
    const double *shifts;
    const double *addend;
    double addend_scale;
    bool accumulate; /* += in place of = */
} Sweep;

/* Along one axis, output i is the sum over t of weight[i taps + t] input(first[i] + t). */
typedef struct {
    int *first;
    double *weight;
    int taps;
} AxisRule;

/* The first two are the linear rules, between boxes that cover the same space. */
typedef enum { TRANSFER_HALVE, TRANSFER_DOUBLE, TRANSFER_OTHER } TransferKind;

/* Restriction or interpolation: one rule along each axis. */
typedef struct {
    Box from, to;
    AxisRule rule[3];
    TransferKind kind;
    int reach[3]; /* into the halo */
    Region inner; /* the outputs that need no halo */
    bool partial; /* onto a grid that all ranks hold: each moves its own points, for a sum */
} Transfer;

/* out = transfer(in) + addend_scale addend. The addend may be NULL, or `out` itself. */
typedef struct {
    int bands;
    const double *in;
    double *out;
    const double *addend;
    double addend_scale;
} TransferArgs;

/* out = a x + b y + offset. `each` may give a and b band by band; if y is NULL, b is 0.
 * `out` may be x or y. */
typedef struct {
    int64_t words; /* of one band */
    int bands;
    double *out;
    const double *x, *y;
    double a, b, offset;
    const double *each; /* [band][2] */
} AxpbyArgs;

/* x = keep x + factor y, where the two weights are real fields. y may be NULL. */
typedef struct {
    Box box;
    int bands;
    double *x;
    const double *keep;
    const double *y;
    const double *factor;
} ScaleArgs;

/* Sums over the words of one band. */
typedef struct {
    double x, xx, xy, yy;
} DotProducts;

SHARED_INLINE DotProducts dot_products_plus(DotProducts a, DotProducts b)
{
    const DotProducts sum = {
        .x = a.x + b.x, .xx = a.xx + b.xx, .xy = a.xy + b.xy, .yy = a.yy + b.yy};
    return sum;
}

/* A band's sum is made of at most this many partial sums, in a fixed order. */
enum { PRODUCT_PARTS = 1024 };

/* A site has 4, 13 or 18 projectors. */
enum { MAX_PROJECTORS = 18 };

/* An entry is one grid point within one site's sphere. */
typedef struct {
    int sites;
    int projectors; /* of each site */
    int words;
    int64_t points; /* of the box */
    int64_t entries;
    int64_t *site_start; /* [sites + 1]; entries are ordered by site */
    int64_t *entry_point;
    int *entry_site;
    double *value;  /* [projector][entry] */
    Complex *phase; /* [entry], for complex fields */

    /* The same by point, so that overlapping spheres are added with no race. */
    int64_t touched;
    int64_t *touched_start; /* [touched + 1], into touched_entry */
    int64_t *touched_entry;
} Spheres;

/* plain[band][site][k] = volume <p_k|in>, and weighted = (d[k] - shift[band] q[k]) plain */
typedef struct {
    int bands;
    const double *in;
    double *plain, *weighted; /* either may be NULL */
    const double *shifts;     /* may be NULL */
    double volume;
    double d[MAX_PROJECTORS], q[MAX_PROJECTORS];
} Projection;

/* The entries that the variants do not differ in. */
typedef struct {
    void (*axpby)(Device *, const AxpbyArgs *);

    /* `sums` has room for PRODUCT_PARTS + 1 a band; the results come first. */
    void (*products)(Device *, int64_t words, int bands, const double *x, const double *y,
                     DotProducts *sums);

    /* weight times the sum over the bands of |in|^2 */
    void (*density)(Device *, const Box *, int bands, const double *in, double weight, double *out);
    void (*project)(Device *, const Spheres *, const Projection *);

    /* out += the sum of p_k weighted[band][site][k] */
    void (*add_projectors)(Device *, const Spheres *, int bands, const double *weighted,
                           double *out);
} CommonKernels;

typedef struct {
    void (*stencil)(Device *, const Stencil *, const Sweep *);
    void (*transfer)(Device *, const Transfer *, const TransferArgs *);
    const CommonKernels *common;
} Kernels;

C_LINKAGE const CommonKernels cpu_common, gpu_common;
C_LINKAGE const Kernels kernels_cpu_plain;
C_LINKAGE const Kernels kernels_cpu_tuned;
C_LINKAGE const Kernels kernels_gpu_plain;
C_LINKAGE const Kernels kernels_gpu_bricks;
C_LINKAGE const Kernels kernels_gpu_tuned;

/* ---- Element-wise work, on any back end */

BEGIN_C_DECLARATIONS

/* With no `halo`, these apply an operator to a region, from the box's own points. With one, they
 * add what the halo contributes. */
void stencil_by_points(Device *device, const Stencil *stencil, const Sweep *sweep, const Halo *halo,
                       Region region);
void transfer_by_points(Device *device, const Transfer *transfer, const TransferArgs *move,
                        const Halo *halo, Region region);

/* Copies a region of every band into a message. */
void pack_region(Device *device, const Box *box, Region region, int bands, const double *field,
                 double *piece);

void scale_by_fields(Device *device, const ScaleArgs *args);

END_C_DECLARATIONS
