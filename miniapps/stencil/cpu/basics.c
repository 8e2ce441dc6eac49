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

SHARED_INLINE void project_on_site(const Spheres *spheres, const Projection *call, int band,
                                   int site, int words)
{
    const double *in = call->in + band * spheres->points * words;
    Complex sum[PROJECTORS_A_SITE] = {{0}};

    for (int64_t entry = spheres->site_start[site]; entry < spheres->site_start[site + 1];
         entry++) {
        const Complex value = times(conjugate(entry_phase(spheres, entry, words)),
                                    load(in, spheres->entry_point[entry], words), words);
        UNROLL
        for (int k = 0; k < PROJECTORS_A_SITE; k++) {
            sum[k] = plus_scaled(sum[k], spheres->value[k * spheres->entries + entry], value);
        }
    }
    for (int k = 0; k < PROJECTORS_A_SITE; k++) {
        store_projection(spheres, call, band, site, k, sum[k], words);
    }
}

static void project(Device *device, const Spheres *spheres, const Projection *call)
{
    (void)device;
#pragma omp parallel for collapse(2) if (call->bands * spheres->entries >= THREADED_WORDS)
    for (int site = 0; site < spheres->sites; site++) {
        for (int band = 0; band < call->bands; band++) {
            if (spheres->words == 2) {
                project_on_site(spheres, call, band, site, 2);
            } else {
                project_on_site(spheres, call, band, site, 1);
            }
        }
    }
}

SHARED_INLINE void add_to_band(const Spheres *spheres, int band, const double *weighted,
                               double *out, int words)
{
    for (int site = 0; site < spheres->sites; site++) {
        for (int64_t entry = spheres->site_start[site]; entry < spheres->site_start[site + 1];
             entry++) {
            const int64_t point = band * spheres->points + spheres->entry_point[entry];
            store(out, point, words,
                  plus_scaled(load(out, point, words), 1,
                              projectors_at(spheres, entry, weighted, band, site, words)));
        }
    }
}

static void add_projectors(Device *device, const Spheres *spheres, int bands,
                           const double *weighted, double *out)
{
    (void)device;
#pragma omp parallel for if (bands * spheres->entries >= THREADED_WORDS)
    for (int band = 0; band < bands; band++) {
        if (spheres->words == 2) {
            add_to_band(spheres, band, weighted, out, 2);
        } else {
            add_to_band(spheres, band, weighted, out, 1);
        }
    }
}

const Basics cpu_basics = {pack,    stencil_by_points, transfer_by_points, combine, weigh, products,
                           density, project,           add_projectors};
