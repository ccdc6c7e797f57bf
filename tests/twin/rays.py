"""Rays against closed boxes, in exact fractions of the segment."""

import math
from fractions import Fraction

from .values import RayHit, X, Y


def nearest_hit(solids, start, end):
    travel = end[X] - start[X], end[Y] - start[Y]
    entries = [(found, solid) for solid in solids if (found := entry(solid, start, travel))]
    if not entries:
        return None
    (share, normal), solid = min(entries, key=lambda pair: (pair[0][0], pair[1].handle.slot))
    x, y = (math.trunc(share * length) for length in travel)
    return RayHit(solid.handle, start[X] + x, start[Y] + y, *normal, math.isqrt(x * x + y * y))


def entry(solid, start, travel):
    """The share of the segment before it first touches the solid, and the normal; or None."""
    size = solid.collider.width, solid.collider.height
    first, last, normal = Fraction(0), Fraction(1), (0, 0)
    for axis in (X, Y):
        low = solid.position[axis] - start[axis]
        high = low + size[axis]
        if travel[axis] == 0:
            if not low <= 0 <= high:
                return None
            continue
        near, far = sorted((Fraction(low, travel[axis]), Fraction(high, travel[axis])))
        # Strictly later, so a corner keeps the x face and a start on the box keeps no face.
        if near > first:
            facing = -1 if travel[axis] > 0 else 1
            first, normal = near, (facing, 0) if axis == X else (0, facing)
        last = min(last, far)
    return (first, normal) if first <= last else None
