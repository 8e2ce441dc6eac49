/* The functions x^i y^j z^k of a shell, in the order xx, xy, xz, yy, yz, zz. */
#pragma once

#include "base/inline.h"

enum { HIGHEST_L = 3, MAX_COMPONENTS = 10, KINDS = 10, CLASSES = 55 };

#define COMPONENTS(l) (((l) + 1) * ((l) + 2) / 2)

/* Simple enough to fold to a constant in an unrolled loop. */
SHARED_INLINE int power_of(int l, int component, int axis)
{
    const int others = (component >= 1) + (component >= 3) + (component >= 6);
    const int z = component - others * (others + 1) / 2;
    return axis == 0 ? l - others : axis == 1 ? others - z : z;
}

/* The place of (high, low) in a triangle: a kind from two momenta, or a class from two kinds. */
SHARED_INLINE int triangle_index(int high, int low)
{
    return high * (high + 1) / 2 + low;
}
