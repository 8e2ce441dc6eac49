#include "gpu/shares.h"

#include <math.h>

void shares_fixed(int64_t count, int devices, double last_share, Range *parts)
{
    const int64_t last = devices > 1 ? llround(last_share * (double)count) : count;

    for (int index = 0; index < devices - 1; index++) {
        parts[index] = range_part(count - last, devices - 1, index);
    }
    parts[devices - 1] = (Range){count - last, last};
}

/* Each pass drops the devices that would not have started by the end that the last pass found. */
static double common_end(int64_t count, int devices, const CostModel *costs)
{
    double end = costs[0].start + (double)count * costs[0].each;

    for (int pass = 0; pass < devices; pass++) {
        double rate = 0, lost = 0;
        for (int index = 0; index < devices; index++) {
            if (index == 0 || costs[index].start < end) {
                rate += 1 / costs[index].each;
                lost += costs[index].start / costs[index].each;
            }
        }
        end = ((double)count + lost) / rate;
    }
    return end;
}

void shares_by_cost(int64_t count, int devices, const CostModel *costs, double worthwhile,
                    Range *parts)
{
    const double end = common_end(count, devices, costs);
    const double saved = costs[0].start + (double)count * costs[0].each - end;
    int64_t left = count;

    /* Rounded down, since one index too many can make a slow device the last by far. */
    for (int index = devices - 1; index > 0; index--) {
        const double in_time =
            saved > worthwhile ? (end - costs[index].start) / costs[index].each : 0;
        const int64_t taken = smaller(left, (int64_t)fmax(0, in_time));
        left -= taken;
        parts[index] = (Range){left, taken};
    }
    parts[0] = (Range){0, left};
}
