#include "gpu/shares.h"

#include <math.h>

void shares_fixed(int64_t count, int sides, double last_share, Range *parts)
{
    const int64_t last = sides > 1 ? llround(last_share * (double)count) : count;

    for (int side = 0; side < sides - 1; side++) {
        parts[side] = range_part(count - last, sides - 1, side);
    }
    parts[sides - 1] = (Range){count - last, last};
}

/* Each pass drops the sides that would not have started by the end that the last pass found. */
static double common_end(int64_t count, int sides, const Pace *paces)
{
    double end = paces[0].start + (double)count * paces[0].each;

    for (int pass = 0; pass < sides; pass++) {
        double rate = 0, lost = 0;
        for (int side = 0; side < sides; side++) {
            if (side == 0 || paces[side].start < end) {
                rate += 1 / paces[side].each;
                lost += paces[side].start / paces[side].each;
            }
        }
        end = ((double)count + lost) / rate;
    }
    return end;
}

void shares_by_pace(int64_t count, int sides, const Pace *paces, double worthwhile, Range *parts)
{
    const double end = common_end(count, sides, paces);
    const double saved = paces[0].start + (double)count * paces[0].each - end;
    int64_t left = count;

    /* Rounded down, since one index too many can make a slow side the last by far. */
    for (int side = sides - 1; side > 0; side--) {
        const double in_time =
            saved > worthwhile ? (end - paces[side].start) / paces[side].each : 0;
        const int64_t taken = smaller(left, (int64_t)fmax(0, in_time));
        left -= taken;
        parts[side] = (Range){left, taken};
    }
    parts[0] = (Range){0, left};
}
