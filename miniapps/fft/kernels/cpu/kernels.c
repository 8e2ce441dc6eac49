/* The CPU's kernels between the transforms: gather, scatter and the Hartree kernel. The tuned
 * Hartree kernel is vectorised along each row of the box, where G is linear in the index. */
#include "fft/kernels/kernels.h"

/* Below this many items, starting the threads costs more than they save. */
enum { THREADED_ITEMS = 1 << 14 };

/* Terms are summed in batches: one at a time, the millions of tiny ones would be rounded away. */
enum { BATCH = 1024 };

static void gather(Device *device, int64_t count, const uint32_t *place, double scale,
                   const Complex *box, Complex *list)
{
    (void)device;
#pragma omp parallel for if (count >= THREADED_ITEMS)
    for (int64_t k = 0; k < count; k++) {
        list[k] = complex_scaled(box[place[k]], scale);
    }
}

static void scatter(Device *device, const WaveBox *waves, const uint32_t *slot, const Complex *list,
                    const OutputBoxes *boxes, Totals *totals)
{
    const int64_t count = box_waves(waves);
    double sum = 0;

    (void)device;
#pragma omp parallel for reduction(+ : sum) if (count >= THREADED_ITEMS)
    for (int64_t first = 0; first < count; first += BATCH) {
        const int64_t length = smaller(BATCH, count - first);
        Complex c[BATCH];
        double part = 0;
        /* In a loop of their own, many of these cache misses are under way at once. */
        for (int64_t k = 0; k < length; k++) {
            c[k] = listed(list, slot[first + k]);
        }
        for (int64_t k = 0; k < length; k++) {
            part += scatter_one(waves, (uint32_t)(first + k), c[k], boxes, totals);
        }
        sum += part;
    }
    if (totals != NULL) {
        totals->weighted_squares += sum;
    }
}

static void solve_plain(Device *device, const WaveBox *waves, double scale, Complex *box,
                        Totals *totals)
{
    const int64_t count = box_waves(waves);
    double sum = 0;

    (void)device;
#pragma omp parallel for reduction(+ : sum) if (count >= THREADED_ITEMS)
    for (int64_t first = 0; first < count; first += BATCH) {
        double part = 0;
        for (int64_t place = first; place < smaller(first + BATCH, count); place++) {
            part +=
                solve_one(waves, (uint32_t)place, complex_scaled(box[place], scale), box, totals);
        }
        sum += part;
    }
    totals->weighted_squares += sum;
}

/* Between its ends a row has no aliases, and G goes along a line. */
static double solve_inside_row(const WaveBox *waves, Wave first, double scale, Complex *row)
{
    const WaveAxis *axis = &waves->axis[2];
    const double cutoff = waves->cutoff;
    double start[3], step[3], sum = 0;

    for (int c = 0; c < 3; c++) {
        start[c] = wave_component(waves, first, c);
        step[c] = axis->parts * waves->reciprocal[2][c];
    }
#pragma omp simd reduction(+ : sum)
    for (int k = 1; k < axis->count - 1; k++) {
        const double x = start[0] + k * step[0], y = start[1] + k * step[1],
                     z = start[2] + k * step[2];
        const double square = x * x + y * y + z * z;
        const double factor = (square <= cutoff ? 4 * M_PI * scale : 0) / square;
        sum += factor * (row[k].re * row[k].re + row[k].im * row[k].im);
        row[k].re *= factor;
        row[k].im *= factor;
    }
    return 2 * scale * sum;
}

static void solve_by_rows(Device *device, const WaveBox *waves, double scale, Complex *box,
                          Totals *totals)
{
    const int64_t count = box_waves(waves);
    const int64_t length = larger(waves->axis[2].count, 1);
    double sum = 0;

    (void)device;
#pragma omp parallel for reduction(+ : sum) if (count >= THREADED_ITEMS)
    for (int64_t start = 0; start < count; start += length) {
        const Wave first = wave_at(waves, (uint32_t)start);
        const bool regular = !has_alias(waves, first) && length > 2;
        double part = regular ? solve_inside_row(waves, first, scale, box + start) : 0;
        for (int64_t k = 0; k < length; k += regular ? length - 1 : 1) {
            part += solve_one(waves, (uint32_t)(start + k), complex_scaled(box[start + k], scale),
                              box, totals);
        }
        sum += part;
    }
    totals->weighted_squares += sum;
}

const FftKernels fft_cpu_plain = {.gather = gather, .scatter = scatter, .solve = solve_plain};
const FftKernels fft_cpu_tuned = {.gather = gather, .scatter = scatter, .solve = solve_by_rows};
