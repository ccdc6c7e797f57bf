"""Where a mover of a world that scans is *free*: it can just move there, and will meet nothing.

That is a box of positions, from `free_low` to `free_high`. It starts as all that the mover's fat
box holds. Each neighbour then cuts off one side, so that a body on a floor is free to go along it.
A static box that the body is in, such as a ladder, cuts off all the ways out.
"""

from ecs._compile import inline_kernel, outlined_kernel
from ecs._compile.integers import rarely
from ecs._compile.pairs import (
    Pairs,
    Quad,
    both,
    pair_at,
    pair_difference,
    pair_greatest,
    pair_least,
    pair_sum,
    quad_at,
    store_pair,
    swapped,
    unequal_rows,
    where_equal,
)
from ecs._data.limits import MAX_COORDINATE
from ecs._data.schema import BIAS, SHAPED, VELOCITY, State
from ecs._tick.boxes import bounds_overlap, high_corner, low_corner
from ecs._tick.builtins import Response
from ecs._tick.shapes import (
    CELLS_A_WORD,
    SLANTED,
    box_of_cells,
    cells_in,
    is_grid,
    kinds_along,
    reaches_into,
)


@inline_kernel
def free_in(low: Pairs, high: Pairs, size: Pairs) -> tuple[Pairs, Pairs]:
    """Return the least and the greatest position at which a body is a pixel clear of a box's sides.

    Whoever passes the coordinate limit must be noticed, so it is never free to.
    """
    lowest, highest = pair_sum(low, both(1 - BIAS)), pair_sum(high, both(-BIAS))
    highest = pair_least(pair_difference(highest, size), both(MAX_COORDINATE))
    return pair_greatest(lowest, both(-MAX_COORDINATE)), highest


@inline_kernel
def set_free_everywhere(state: State, slot: int) -> None:
    store_pair(state.free_low, slot, both(-MAX_COORDINATE))
    store_pair(state.free_high, slot, both(MAX_COORDINATE))


@inline_kernel
def confine(state: State, slot: int) -> None:
    store_pair(state.free_high, slot, both(-BIAS))


@inline_kernel
def rows_not_free(state: State, first: int, start: Quad, end: Quad) -> int:
    """Return a bit for each row of a quad that moves, and is not free all the way."""
    below = pair_difference(pair_least(start, end), quad_at(state.free_low, first))
    above = pair_difference(quad_at(state.free_high, first), pair_greatest(start, end))
    return unequal_rows(pair_least(pair_least(below, above), 0), 0) & unequal_rows(start, end)


@inline_kernel
def _keep_out_of(state: State, slot: int, low: int, high: int, berth: int) -> None:
    """Cut on the side where a box is furthest off. A body that is in it is then not free."""
    position = pair_at(state.position, slot)
    highest = pair_difference(pair_sum(low, both(-BIAS - berth)), pair_at(state.size, slot))
    lowest = pair_sum(high, both(1 - BIAS + berth))
    before, beyond = pair_difference(highest, position), pair_difference(position, lowest)
    gaps = pair_greatest(before, beyond)
    widest = pair_greatest(gaps, swapped(gaps))
    free_low, free_high = pair_at(state.free_low, slot), pair_at(state.free_high, slot)
    lowest, highest = pair_greatest(free_low, lowest), pair_least(free_high, highest)
    store_pair(state.free_low, slot, where_equal(beyond, widest, lowest, free_low))
    store_pair(state.free_high, slot, where_equal(before, widest, highest, free_high))


@inline_kernel
def _keep_overlapping(state: State, slot: int, low: int, high: int) -> None:
    """A box that a body is in neither blocks it nor senses anything new, until it comes out."""
    lowest = pair_difference(pair_sum(low, both(1 - BIAS)), pair_at(state.size, slot))
    highest = pair_sum(high, both(-BIAS))
    store_pair(state.free_low, slot, pair_greatest(pair_at(state.free_low, slot), lowest))
    store_pair(state.free_high, slot, pair_least(pair_at(state.free_high, slot), highest))


@outlined_kernel
def _keep_out_of_cells(state: State, slot: int, grid: int, low: int, high: int) -> int:
    """Cut by each row of a grid's cells under a box. Return their kinds, or -1 for too many."""
    overlaps, (column, end_of_columns), (first_row, end_of_rows) = cells_in(state, grid, low, high)
    if rarely(not overlaps or end_of_columns - column > CELLS_A_WORD):
        return -1 if overlaps else 0
    found = 0
    for row in range(first_row, end_of_rows):
        kinds = kinds_along(state, grid, row, column, end_of_columns)
        if kinds:
            start, end = box_of_cells(state, grid, column, kinds, (row, row + 1))
            # A body steps down a slope that it only touches.
            _keep_out_of(state, slot, start, end, int(kinds & SLANTED != 0))
            found |= kinds
    return found


@outlined_kernel
def _keep_out_of_shape(state: State, slot: int, other: int, low: int, high: int) -> bool:
    reaches = reaches_into(state, other, low, high)
    if reaches:
        _keep_out_of(state, slot, low_corner(state, other), high_corner(state, other), 1)
    return reaches


@inline_kernel
def keep_clear_of(state: State, slot: int, other: int, low: int, high: int) -> bool:
    """Return whether another, whose bounds overlap a mover's fat box, does reach into that."""
    flags = state.flags[other]
    if flags & SHAPED:
        kinds = _keep_out_of_cells(state, slot, other, low, high) if is_grid(state, other) else -1
        if kinds < 0:
            return _keep_out_of_shape(state, slot, other, low, high)
        return kinds != 0
    if flags & VELOCITY:
        start, end = pair_at(state.fat_low, other), pair_at(state.fat_high, other)
        # A pusher carries what it only touches.
        _keep_out_of(state, slot, start, end, int(state.response[slot] == Response.PUSH))
    elif rarely(bounds_overlap(state, slot, low_corner(state, other), high_corner(state, other))):
        _keep_overlapping(state, slot, low_corner(state, other), high_corner(state, other))
    else:
        _keep_out_of(state, slot, low_corner(state, other), high_corner(state, other), 0)
    return True
