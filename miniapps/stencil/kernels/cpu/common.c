/* The CPU's kernels that its variants share: AXPBY, dot products, the density and the
 * projectors. All are bound by memory. The projectors gather a sphere's points into short dense
 * arrays, so that their loops vectorise. */
#include "stencil/kernels/cpu/shared.h"

#include <string.h>

enum { RUN = 4096 }; /* words that a thread takes at a time */

static void axpby(Device *device, const AxpbyArgs *args)
{
    const double *y = args->y != NULL ? args->y : args->x;

    (void)device;
#pragma omp parallel for collapse(2) if (args->bands * args->words >= THREADED_WORDS)
    for (int64_t band = 0; band < args->bands; band++) {
        for (int64_t first = 0; first < args->words; first += RUN) {
            const double a = args->each != NULL ? args->each[2 * band] : args->a;
            const double b = args->each != NULL ? args->each[2 * band + 1] : args->b;
            const int64_t start = band * args->words + first;
            const int64_t end = start + smaller(RUN, args->words - first);
#pragma omp simd
            for (int64_t k = start; k < end; k++) {
                args->out[k] = a * args->x[k] + b * y[k] + args->offset;
            }
        }
    }
}

static DotProducts products_of(const double *x, const double *y, Range run)
{
    double sum = 0, xx = 0, xy = 0, yy = 0;

#pragma omp simd reduction(+ : sum, xx, xy, yy)
    for (int64_t k = run.first; k < run.first + run.count; k++) {
        sum += x[k];
        xx += x[k] * x[k];
        xy += x[k] * y[k];
        yy += y[k] * y[k];
    }
    return (DotProducts){.x = sum, .xx = xx, .xy = xy, .yy = yy};
}

static void products(Device *device, int64_t words, int bands, const double *x, const double *y,
                     DotProducts *sums)
{
    const int64_t parts = smaller(divide_up(words, RUN), PRODUCT_PARTS);
    DotProducts *partial = sums + bands;

    (void)device;
#pragma omp parallel for if (bands * words >= THREADED_WORDS)
    for (int64_t k = 0; k < bands * parts; k++) {
        const int64_t start = k / parts * words;
        partial[k] = products_of(x + start, y + start, range_part(words, parts, k % parts));
    }
    memset(sums, 0, (size_t)bands * sizeof *sums);
    for (int64_t k = 0; k < bands * parts; k++) {
        sums[k / parts] = dot_products_plus(sums[k / parts], partial[k]);
    }
}

static void density(Device *device, const Box *box, int bands, const double *in, double weight,
                    double *out)
{
    const int64_t points = box_points(box);

    (void)device;
#pragma omp parallel for if (bands * points >= THREADED_WORDS)
    for (int64_t first = 0; first < points; first += RUN) {
        const int64_t count = smaller(RUN, points - first);
        double sums[2 * RUN] = {0};
        for (int64_t band = 0; band < bands; band++) {
            const double *run = in + (band * points + first) * box->words;
            for (int64_t k = 0; k < count * box->words; k++) {
                sums[k] += run[k] * run[k];
            }
        }
        for (int64_t k = 0; k < count; k++) {
            const Complex sum = load(sums, k, box->words);
            out[first + k] = weight * (sum.re + sum.im);
        }
    }
}

/* A site's points are gathered into short dense arrays, so that the loop over them for each
 * projector vectorises. */
enum { GATHERED = 256 };

static void project_on_site(const Spheres *spheres, const Projection *args, int band, int site)
{
    const int words = spheres->words;
    const double *in = args->in + band * spheres->points * words;
    const int64_t end = spheres->site_start[site + 1];
    double sum[MAX_PROJECTORS][2] = {{0}};
    double part[2][GATHERED];

    for (int64_t first = spheres->site_start[site]; first < end; first += GATHERED) {
        const int count = (int)smaller(GATHERED, end - first);
        for (int e = 0; e < count; e++) {
            const Complex value = times(conjugate(entry_phase(spheres, first + e, words)),
                                        load(in, spheres->entry_point[first + e], words), words);
            part[0][e] = value.re;
            part[1][e] = value.im;
        }
        for (int k = 0; k < spheres->projectors * words; k++) {
            const double *projector = spheres->value + k / words * spheres->entries + first;
            const double *gathered = part[k % words];
            double dot = 0;
#pragma omp simd reduction(+ : dot)
            for (int e = 0; e < count; e++) {
                dot += projector[e] * gathered[e];
            }
            sum[k / words][k % words] += dot;
        }
    }
    for (int k = 0; k < spheres->projectors; k++) {
        store_projection(spheres, args, band, site, k, complex_of(sum[k][0], sum[k][1]), words);
    }
}

static void project(Device *device, const Spheres *spheres, const Projection *args)
{
    (void)device;
#pragma omp parallel for collapse(2) if (args->bands * spheres->entries >= THREADED_WORDS)
    for (int site = 0; site < spheres->sites; site++) {
        for (int band = 0; band < args->bands; band++) {
            project_on_site(spheres, args, band, site);
        }
    }
}

static void add_site(const Spheres *spheres, int band, int site, const double *weighted,
                     double *out)
{
    const int words = spheres->words;
    const double *weights = weighted + projection_index(spheres, band, site, 0) * words;
    const int64_t end = spheres->site_start[site + 1];

    for (int64_t first = spheres->site_start[site]; first < end; first += GATHERED) {
        const int count = (int)smaller(GATHERED, end - first);
        double part[2][GATHERED] = {{0}};
        for (int k = 0; k < spheres->projectors * words; k++) {
            const double *projector = spheres->value + k / words * spheres->entries + first;
            for (int e = 0; e < count; e++) {
                part[k % words][e] += weights[k] * projector[e];
            }
        }
        for (int e = 0; e < count; e++) {
            const int64_t point = band * spheres->points + spheres->entry_point[first + e];
            const Complex term = times(entry_phase(spheres, first + e, words),
                                       complex_of(part[0][e], part[1][e]), words);
            store(out, point, words, plus_scaled(load(out, point, words), 1, term));
        }
    }
}

static void add_projectors(Device *device, const Spheres *spheres, int bands,
                           const double *weighted, double *out)
{
    (void)device;
#pragma omp parallel for if (bands * spheres->entries >= THREADED_WORDS)
    for (int band = 0; band < bands; band++) {
        for (int site = 0; site < spheres->sites; site++) {
            add_site(spheres, band, site, weighted, out);
        }
    }
}

const CommonKernels cpu_common = {.axpby = axpby,
                                  .products = products,
                                  .density = density,
                                  .project = project,
                                  .add_projectors = add_projectors};
