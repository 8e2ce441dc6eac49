/* The weights of restriction and interpolation. A transfer is a tensor product of one rule along
 * each axis, and a rule is a table of taps for each output point. So one kernel serves any width
 * and any ratio of sizes. */
#include "stencil/method/grid/transfers.h"

#include "base/memory.h"

#include <math.h>
#include <stdlib.h>

/* The weights of the coarse points 1/2, 3/2, ... of their spacing from a midpoint. */
static const double MIDPOINT[MAX_WIDTH][MAX_WIDTH] = {
    {1.0 / 2},
    {9.0 / 16, -1.0 / 16},
    {150.0 / 256, -25.0 / 256, 3.0 / 256},
    {1225.0 / 2048, -245.0 / 2048, 49.0 / 2048, -5.0 / 2048},
};

typedef struct {
    const Axis *from, *to;
    int width;
} Line;

/* What coarse point n gives to fine point i. Neither index is wrapped into the cell. */
static double interpolation_weight(int fine_size, int coarse_size, int width, int i, int n)
{
    if (fine_size == 2 * coarse_size) {
        const int distance = abs(i - 2 * n);
        return distance % 2 == 0      ? distance == 0
               : distance < 2 * width ? MIDPOINT[width - 1][distance / 2]
                                      : 0;
    }
    return fmax(0, 1 - fabs((double)i * coarse_size - (double)n * fine_size) / fine_size);
}

/* The indices are local. */
static double weight_of(Line line, int output, int input)
{
    const int from = line.from->size;
    const int to = line.to->size;

    if (in_wall(line.to, output)) {
        return 0;
    }
    output += line.to->first;
    input += line.from->first;
    return from > to ? interpolation_weight(from, to, line.width, input, output) * to / from
                     : interpolation_weight(to, from, line.width, output, input);
}

/* From the first input with a weight to the last; for a point in a wall, the nearest one. */
static Range inputs_of(Line line, int output)
{
    const int nearest =
        (int)((int64_t)(line.to->first + output) * line.from->size / line.to->size) -
        line.from->first;
    int first = nearest - 2 * MAX_WIDTH;
    int last = nearest + 2 * MAX_WIDTH;

    while (first < nearest && weight_of(line, output, first) == 0) {
        first++;
    }
    while (last > nearest && weight_of(line, output, last) == 0) {
        last--;
    }
    return (Range){first, last - first + 1};
}

static AxisRule rule_create(Device *device, Line line)
{
    const size_t outputs = (size_t)line.to->count;
    int taps = 1;

    for (int output = 0; output < line.to->count; output++) {
        taps = (int)larger(taps, inputs_of(line, output).count);
    }
    int *first = memory_small(outputs, sizeof *first);
    double *weight = memory_small(outputs * taps, sizeof *weight);
    for (int output = 0; output < line.to->count; output++) {
        first[output] = (int)inputs_of(line, output).first;
        for (int t = 0; t < taps; t++) {
            weight[output * taps + t] = weight_of(line, output, first[output] + t);
        }
    }
    const AxisRule rule = {
        .first = device_upload(device, first, line.to->count, sizeof *first),
        .weight = device_upload(device, weight, (int64_t)outputs * taps, sizeof *weight),
        .taps = taps};
    free(first);
    free(weight);
    return rule;
}

static int reach_of(Line line)
{
    const int from = line.from->size;
    const int to = line.to->size;

    if (from == line.from->count || from == to) {
        return 0;
    }
    return from < to ? line.width : from == 2 * to ? 2 * line.width - 1 : 2;
}

static Range outputs_needing_no_halo(Line line)
{
    int first = 0;
    int end = line.to->count;

    if (reach_of(line) > 0) {
        /* With wide rules, a point that coincides with an input lies among those that need more. */
        for (int output = 0; output < line.to->count; output++) {
            const Range inputs = inputs_of(line, output);
            first = inputs.first < 0 ? output + 1 : first;
            end = inputs.first + inputs.count > line.from->count ? (int)smaller(end, output) : end;
        }
    }
    return (Range){first, larger(end - first, 0)};
}

static bool halves(const Box *fine, const Box *coarse)
{
    bool all = true;

    for (int c = 0; c < 3; c++) {
        const Axis *a = &fine->axis[c];
        const Axis *b = &coarse->axis[c];
        all = all && a->size == 2 * b->size && a->first == 2 * b->first && a->count == 2 * b->count;
    }
    return all;
}

Transfer transfer_create(Device *device, const Mesh *from, const Mesh *to, int width)
{
    Transfer transfer = {.from = from->box,
                         .to = to->box,
                         .kind = TRANSFER_OTHER,
                         .partial = mesh_is_divided(from) && !mesh_is_divided(to)};

    for (int c = 0; c < 3; c++) {
        const Line line = {.from = &from->box.axis[c], .to = &to->box.axis[c], .width = width};
        const Range inner = outputs_needing_no_halo(line);
        transfer.rule[c] = rule_create(device, line);
        transfer.reach[c] = transfer.partial ? 0 : reach_of(line);
        transfer.inner.first[c] = (int)inner.first;
        transfer.inner.count[c] = (int)inner.count;
    }
    if (width == 1 && halves(&from->box, &to->box)) {
        transfer.kind = TRANSFER_HALVE;
    } else if (width == 1 && halves(&to->box, &from->box)) {
        transfer.kind = TRANSFER_DOUBLE;
    }
    return transfer;
}
