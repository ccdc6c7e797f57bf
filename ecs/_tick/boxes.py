"""Packed boxes: two corners of one word each, so that a subtraction compares both axes.

A corner holds x in its low half and y in its high half. Both are biased to be positive, and the
high corner is the last pixel inside the box. A half that goes negative then shows in its sign bit.
"""

from ecs._compile import inline_kernel
from ecs._compile.pairs import (
    Quad,
    axes_above,
    both,
    equal_rows,
    pair_at,
    pair_difference,
    pair_greatest,
    pair_least,
    pair_of,
    pair_shifted,
    pair_sum,
    part_of,
)
from ecs._data.schema import BIAS, State, X, Y

BOTH_AXES = 1 + (1 << 32)

_SIGNS = (1 << 31) - (1 << 63)


@inline_kernel
def corner(x: int, y: int) -> int:
    return x + (y << 32) + BIAS * BOTH_AXES


@inline_kernel
def half(packed: int, axis: int) -> int:
    return packed >> 32 * axis & 0xFFFF_FFFF


@inline_kernel
def parts_of(pair: int) -> tuple[int, int]:
    return part_of(pair, X), part_of(pair, Y)


@inline_kernel
def centre_of(state: State, slot: int) -> int:
    """Return a pair, with no bias."""
    return pair_sum(pair_at(state.position, slot), pair_shifted(pair_at(state.size, slot), both(1)))


@inline_kernel
def low_corner(state: State, slot: int) -> int:
    return pair_sum(pair_at(state.position, slot), both(BIAS))


@inline_kernel
def high_corner(state: State, slot: int) -> int:
    return pair_sum(
        pair_sum(pair_at(state.position, slot), pair_at(state.size, slot)), both(BIAS - 1)
    )


@inline_kernel
def sweep_of(state: State, slot: int, pixels: int) -> tuple[int, int]:
    """Return the box that holds a body all the way as it moves by a pair of pixels."""
    low, high = low_corner(state, slot), high_corner(state, slot)
    return pair_sum(low, pair_least(pixels, 0)), pair_sum(high, pair_greatest(pixels, 0))


@inline_kernel
def core_of(state: State, slot: int, low: int, high: int) -> tuple[int, int]:
    """Return what all of a body's places in a sweep have in common. It may be inside out."""
    inside = pair_sum(pair_at(state.size, slot), both(-1))
    return pair_difference(high, inside), pair_sum(low, inside)


@inline_kernel
def widened(low: int, high: int) -> tuple[int, int]:
    """Return a box with one more pixel on each side."""
    return pair_sum(low, both(-1)), pair_sum(high, both(1))


@inline_kernel
def exceeds(pair: int, limit: int) -> bool:
    """Is either half further than this from zero?"""
    return axes_above(pair_greatest(pair, pair_difference(0, pair)), both(limit)) != 0


@inline_kernel
def rest_of_walk(state: State, slot: int) -> tuple[int, int]:
    return sweep_of(state, slot, pair_of(state.rest[X], state.rest[Y]))


@inline_kernel
def overlap(low: int, high: int, other_low: int, other_high: int) -> bool:
    return ((high - other_low) | (other_high - low)) & _SIGNS == 0


@inline_kernel
def rows_overlapping(lows: Quad, highs: Quad, low: int, high: int) -> int:
    """Return a bit for each of four boxes that overlaps this one."""
    start = pair_greatest(lows, low)
    return equal_rows(pair_least(pair_least(highs, high), start), start)


@inline_kernel
def bounds_overlap(state: State, slot: int, low: int, high: int) -> bool:
    return not axes_above(low, high_corner(state, slot)) | axes_above(low_corner(state, slot), high)


@inline_kernel
def contains(low: int, high: int, inner_low: int, inner_high: int) -> bool:
    return not axes_above(low, inner_low) | axes_above(inner_high, high)
