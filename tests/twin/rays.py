"""Rays against closed shapes, in exact fractions of the segment."""

import math
from fractions import Fraction

from .shapes import dot, is_slant, normals, pieces, reach
from .values import RayHit, X, Y


def nearest_hit(solids, start, end):
    travel = end[X] - start[X], end[Y] - start[Y]
    entries = [(found, solid) for solid in solids if (found := entry(solid, start, travel))]
    if not entries:
        return None
    (share, _, normal), solid = min(entries, key=lambda pair: (pair[0][0], pair[1].handle.slot))
    x, y = (math.trunc(share * length) for length in travel)
    return RayHit(solid.handle, start[X] + x, start[Y] + y, *normal, math.isqrt(x * x + y * y))


def entry(solid, start, travel):
    found = [piece_entry(piece, start, travel) for piece in pieces(solid)]
    return min(filter(None, found), default=None)


def piece_entry(piece, start, travel):
    """The share of the segment before it touches, whether at a corner, and the normal; or None."""
    entries, exits = {}, [1]
    for normal in normals(piece):
        outside, closing = dot(start, normal) - reach(piece, normal), -dot(travel, normal)
        if closing > 0:
            entries[normal] = Fraction(outside, closing)
        elif closing < 0:
            exits.append(Fraction(outside, closing))
        elif outside > 0:
            return None
    share = max([0, *entries.values()])
    if share > min(exits):
        return None
    entered = [normal for normal in entries if entries[normal] == share] if share else [(0, 0)]
    return share, len(entered) > 1, max(entered, key=is_slant)
