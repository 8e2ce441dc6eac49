/* The kernels that the CPU's variants have in common. */
#include "cpu/shared.h"

#include <string.h>

enum { RUN = 4096 }; /* words that a thread takes at a time */

static void pack(Device *device, const Box *box, Region region, int bands, const double *field,
                 double *piece)
{
    const int64_t run = (int64_t)region.count[2] * box->words;

    (void)device;
#pragma omp parallel for collapse(2) if (bands * region_points(&region) >= THREADED_WORDS)
    for (int64_t band = 0; band < bands; band++) {
        for (int x = 0; x < region.count[0]; x++) {
            for (int y = 0; y < region.count[1]; y++) {
                const int64_t from =
                    box_index(box, band, region.first[0] + x, region.first[1] + y, region.first[2]);
                memcpy(piece + ((band * region.count[0] + x) * region.count[1] + y) * run,
                       field + from * box->words, (size_t)run * sizeof *piece);
            }
        }
    }
}

static void combine(Device *device, const Combination *call)
{
    const double *y = call->y != NULL ? call->y : call->x;

    (void)device;
#pragma omp parallel for collapse(2) if (call->bands * call->words >= THREADED_WORDS)
    for (int64_t band = 0; band < call->bands; band++) {
        for (int64_t first = 0; first < call->words; first += RUN) {
            const double a = call->each != NULL ? call->each[2 * band] : call->a;
            const double b = call->each != NULL ? call->each[2 * band + 1] : call->b;
            const int64_t start = band * call->words + first;
            const int64_t end = start + smaller(RUN, call->words - first);
#pragma omp simd
            for (int64_t k = start; k < end; k++) {
                call->out[k] = a * call->x[k] + b * y[k] + call->offset;
            }
        }
    }
}

static void weigh(Device *device, const Weighing *call)
{
    const int64_t words = box_words(&call->box);

    (void)device;
#pragma omp parallel for if (call->bands * words >= THREADED_WORDS)
    for (int band = 0; band < call->bands; band++) {
        for (int64_t word = 0; word < words; word++) {
            weigh_word(call, band, word);
        }
    }
}

static Products products_of(const double *x, const double *y, Range run)
{
    double sum = 0, xx = 0, xy = 0, yy = 0;

#pragma omp simd reduction(+ : sum, xx, xy, yy)
    for (int64_t k = run.first; k < run.first + run.count; k++) {
        sum += x[k];
        xx += x[k] * x[k];
        xy += x[k] * y[k];
        yy += y[k] * y[k];
    }
    return (Products){sum, xx, xy, yy};
}

static void products(Device *device, int64_t words, int bands, const double *x, const double *y,
                     Products *sums)
{
    const int64_t parts = smaller(divide_up(words, RUN), PRODUCT_PARTS);
    Products *partial = sums + bands;

    (void)device;
#pragma omp parallel for if (bands * words >= THREADED_WORDS)
    for (int64_t k = 0; k < bands * parts; k++) {
        const int64_t start = k / parts * words;
        partial[k] = products_of(x + start, y + start, range_part(words, parts, k % parts));
    }
    memset(sums, 0, (size_t)bands * sizeof *sums);
    for (int64_t k = 0; k < bands * parts; k++) {
        sums[k / parts] = products_plus(sums[k / parts], partial[k]);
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

static void project_on_site(const Spheres *spheres, const Projection *call, int band, int site)
{
    const int words = spheres->words;
    const double *in = call->in + band * spheres->points * words;
    const int64_t end = spheres->site_start[site + 1];
    double sum[MOST_PROJECTORS][2] = {{0}};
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
        store_projection(spheres, call, band, site, k, complex_of(sum[k][0], sum[k][1]), words);
    }
}

static void project(Device *device, const Spheres *spheres, const Projection *call)
{
    (void)device;
#pragma omp parallel for collapse(2) if (call->bands * spheres->entries >= THREADED_WORDS)
    for (int site = 0; site < spheres->sites; site++) {
        for (int band = 0; band < call->bands; band++) {
            project_on_site(spheres, call, band, site);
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

const Basics cpu_basics = {pack,    stencil_by_points, transfer_by_points, combine, weigh, products,
                           density, project,           add_projectors};
