/* The tuned transfer. The rules along x and y blend whole rows, which vectorises; the rule along z
 * then runs on the blend. */
#include "stencil/kernels/cpu/shared.h"

#include "base/memory.h"

#include <stdlib.h>
#include <string.h>

static void add_row(double *restrict blend, Complex factor, const double *restrict row, int count,
                    int words)
{
    if (factor.im == 0) {
        for (int k = 0; k < count * words; k++) {
            blend[k] += factor.re * row[k];
        }
        return;
    }
    for (int z = 0; z < count; z++) {
        store(blend, z, 2, plus_scaled(load(blend, z, 2), 1, times(factor, load(row, z, 2), 2)));
    }
}

/* The inputs that the rule along z reads, and the box's own. */
static Range span_of(const Transfer *transfer)
{
    const AxisRule *rule = &transfer->rule[2];
    int64_t first = 0;
    int64_t end = transfer->from.axis[2].count;

    for (int z = 0; z < transfer->to.axis[2].count; z++) {
        first = smaller(first, rule->first[z] - 1);
        end = larger(end, rule->first[z] + rule->taps + 1);
    }
    return (Range){first, end - first};
}

SHARED_INLINE void blend_rows(const Transfer *transfer, const TransferArgs *move, Point row,
                              Range span, double *blend, int words)
{
    const Box *from = &transfer->from;
    const int count = from->axis[2].count;

    memset(blend, 0, (size_t)count * words * sizeof *blend);
    for (int i = 0; i < transfer->rule[0].taps; i++) {
        const Tap x = tap_of(transfer, NULL, 0, row.at[0], i, words);
        for (int j = 0; j < transfer->rule[1].taps && x.weight != 0; j++) {
            const Tap y = tap_of(transfer, NULL, 1, row.at[1], j, words);
            if (y.weight != 0 && x.place.side == SIDE_OWN && y.place.side == SIDE_OWN) {
                add_row(blend,
                        plus_scaled(complex_of(0, 0), x.weight * y.weight,
                                    times(x.place.phase, y.place.phase, words)),
                        move->in +
                            box_index(from, row.band, x.place.index, y.place.index, 0) * words,
                        count, words);
            }
        }
    }
    for (int k = (int)span.first; k < span.first + span.count - count; k++) {
        const int z = k < 0 ? k : count + k;
        const Place place = locate(&from->axis[2], z, 0, words);
        store(blend, z, words,
              place.side == SIDE_OWN ? times(place.phase, load(blend, place.index, words), words)
                                     : complex_of(0, 0));
    }
}

SHARED_INLINE void apply_along_z(const Transfer *transfer, const double *restrict in,
                                 double *restrict out, int words)
{
    const AxisRule *rule = &transfer->rule[2];
    const int64_t count = transfer->to.axis[2].count;

    if (transfer->kind == TRANSFER_HALVE) {
        for (int64_t z = 0; z < count; z++) {
            for (int64_t k = 2 * z * words; k < (2 * z + 1) * words; k++) {
                out[k - z * words] = 0.5 * in[k] + 0.25 * (in[k - words] + in[k + words]);
            }
        }
    } else if (transfer->kind == TRANSFER_DOUBLE) {
        for (int64_t z = 0; z < count / 2; z++) {
            const Complex here = load(in, z, words);
            const Complex next = load(in, z + 1, words);
            store(out, 2 * z, words, here);
            store(out, 2 * z + 1, words,
                  complex_of(0.5 * (here.re + next.re), 0.5 * (here.im + next.im)));
        }
    } else if (transfer->from.axis[2].size == transfer->to.axis[2].size) {
        memcpy(out, in + rule->first[0] * words, (size_t)count * words * sizeof *out);
    } else {
        for (int64_t z = 0; z < count; z++) {
            Complex sum = {0, 0};
            for (int t = 0; t < rule->taps; t++) {
                sum = plus_scaled(sum, rule->weight[z * rule->taps + t],
                                  load(in, rule->first[z] + t, words));
            }
            store(out, z, words, sum);
        }
    }
    if (in_wall(&transfer->to.axis[2], 0)) {
        store(out, 0, words, complex_of(0, 0));
    }
}

SHARED_INLINE void move_row(const Transfer *transfer, const TransferArgs *move, Point row,
                            Range span, double *buffer, int words)
{
    const int64_t start = point_index(&transfer->to, row) * words;
    const int count = transfer->to.axis[2].count * words;
    double *blend = buffer - span.first * words;
    double *moved = buffer + span.count * words;

    blend_rows(transfer, move, row, span, blend, words);
    apply_along_z(transfer, blend, move->addend != NULL ? moved : move->out + start, words);
    for (int k = 0; move->addend != NULL && k < count; k++) {
        move->out[start + k] = moved[k] + move->addend_scale * move->addend[start + k];
    }
}

void transfer_by_rows(Device *device, const Transfer *transfer, const TransferArgs *move)
{
    const Box *to = &transfer->to;
    const Range span = span_of(transfer);

    (void)device;
#pragma omp parallel if (move->bands * (box_words(to) + box_words(&transfer->from)) >= \
                             THREADED_WORDS)
    {
        double *buffer = memory_small((size_t)(span.count + to->axis[2].count), sizeof(Complex));
#pragma omp for collapse(3)
        for (int band = 0; band < move->bands; band++) {
            for (int x = 0; x < to->axis[0].count; x++) {
                for (int y = 0; y < to->axis[1].count; y++) {
                    if (to->words == 2) {
                        move_row(transfer, move, (Point){.band = band, .at = {x, y, 0}}, span,
                                 buffer, 2);
                    } else {
                        move_row(transfer, move, (Point){.band = band, .at = {x, y, 0}}, span,
                                 buffer, 1);
                    }
                }
            }
        }
        free(buffer);
    }
}
