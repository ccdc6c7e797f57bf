"""Walks among a few plain boxes, in closed form: the time of impact, and then the response.

A block of full tiles counts as a box. Each function here does just what `walk_by` would.
"""

from ecs._compile import inline_kernel, outlined_kernel
from ecs._compile.integers import (
    bit_count,
    lowest_bit,
    rarely,
    select,
    unsigned_quotient,
    without_lowest,
)
from ecs._compile.pairs import (
    pair_at,
    pair_difference,
    pair_of,
    pair_sum,
    part_of,
    where_negative,
)
from ecs._data.schema import KILLED, NUDGED, ONE_WAY, SENSOR, SHAPED, SOFT, State, X, Y
from ecs._tick.arithmetic import sort_slots
from ecs._tick.boxes import (
    bounds_overlap,
    core_of,
    half,
    high_corner,
    low_corner,
    overlap,
    parts_of,
    sweep_of,
)
from ecs._tick.builtins import Response
from ecs._tick.integrate import shift
from ecs._tick.patches import FILLED, HIGHS, LOWS, SLOTS
from ecs._tick.shapes import filled_box, has_slants, is_grid
from ecs._tick.solids import meet, moves_as
from ecs._tick.static_tree import is_as_indexed
from ecs._tick.walk import NEVER, collide, hugs_on_the_way

# Where a number of boxes is expected, this says that the walk must go pixel by pixel.
NOT_PLAIN = -1

_NO_AXIS = -1
_SPECIAL = SENSOR | ONE_WAY | SOFT | NUDGED | KILLED


# ---- Noting the boxes that are in the way, in `near`, `near_lows` and `near_highs`


@inline_kernel
def goes_straight(state: State, slot: int, other: int) -> bool:
    """Would a walk past another, if that is a box, sense nothing and never turn?"""
    plain = (state.flags[slot] | state.flags[other]) & _SPECIAL == 0
    reflects = (state.response[slot] == Response.BOUNCE) > moves_as(state, other, Response.BOUNCE)
    return bool(plain > reflects)


@inline_kernel
def _as_box(state: State, slot: int, other: int, pixels: int) -> tuple[bool, int, int]:
    """Return whether one that is on a body's way blocks it just as a box would, and that box."""
    if not state.flags[other] & SHAPED:
        return True, low_corner(state, other), high_corner(state, other)
    low, high = sweep_of(state, slot, pixels)
    if not is_grid(state, other) or (
        has_slants(state) and hugs_on_the_way(state, slot, other, low, high)
    ):
        return False, low, high
    is_full, low, high = filled_box(state, other, low, high)
    return is_full > bounds_overlap(state, slot, low, high), low, high


@inline_kernel
def note_neighbours(state: State, slot: int, pixels: int, nearby: int) -> int:
    """For those that `neighbours_on_the_way` has found. Return their number, or NOT_PLAIN."""
    if rarely(nearby > len(state.near_lows)):
        return NOT_PLAIN
    for index in range(nearby):
        if not goes_straight(state, slot, state.near[index]):
            return NOT_PLAIN
        is_box, low, high = _as_box(state, slot, state.near[index], pixels)
        if not is_box:
            return NOT_PLAIN
        state.near_lows[index], state.near_highs[index] = low, high
    return nearby


@inline_kernel
def _note_loose(state: State, slot: int, pixels: int, found: int) -> int:
    own, (start, end) = (
        (low_corner(state, slot), high_corner(state, slot)),
        sweep_of(state, slot, pixels),
    )
    count = 0
    for index in range(found):
        other = state.near[count] = state.near[index]
        low = state.near_lows[count] = low_corner(state, other)
        high = state.near_highs[count] = high_corner(state, other)
        plain = goes_straight(state, slot, other) > (state.flags[other] & SHAPED != 0)
        if rarely(meet(state, slot, other) > plain):
            return NOT_PLAIN
        # A box that a body is in already cannot block it.
        count += meet(state, slot, other) & overlap(low, high, start, end) > overlap(
            low, high, *own
        )
    return count


@inline_kernel
def _note_statics(state: State, slot: int, patch: int, boxes: int, count: int) -> int:
    while boxes:
        box, boxes = patch + lowest_bit(boxes), without_lowest(boxes)
        other = state.near[count] = state.patch_words[box + SLOTS]
        low = state.near_lows[count] = state.patch_words[box + LOWS]
        high = state.near_highs[count] = state.patch_words[box + HIGHS]
        matters = is_as_indexed(state, other) & meet(state, slot, other)
        # From within a block of tiles, a body may yet run into one of them.
        inside = overlap(low, high, low_corner(state, slot), high_corner(state, slot))
        if rarely(matters > (goes_straight(state, slot, other) > inside)):
            return NOT_PLAIN
        count += matters
    return count


@inline_kernel
def note_found(state: State, slot: int, pixels: int, patch: int, boxes: int, found: int) -> int:
    """Likewise for some boxes of a patch, and the loose colliders that a scan has put in `near`."""
    only_bounds = boxes & ~state.patch_words[patch + FILLED]
    if rarely(only_bounds or found + bit_count(boxes) > len(state.near_lows)):
        return NOT_PLAIN
    count = _note_loose(state, slot, pixels, found)
    return count if count == NOT_PLAIN else _note_statics(state, slot, patch, boxes, count)


# ---- Walking past them


@inline_kernel
def _contact_with(state: State, slot: int, pixels: int, low: int, high: int) -> tuple[int, int]:
    """Return the axis on which a box in a body's sweep blocks it, and the pixels taken until then.

    The body must be outside the box. If it goes round a corner of that, the axis is `_NO_AXIS`.
    """
    size, before = pair_at(state.size, slot), pair_difference(low, high_corner(state, slot))
    # The pixel with which the two come abreast on each axis, and the one with which they part.
    enters = where_negative(pixels, pair_difference(low_corner(state, slot), high), before)
    leaves = pair_sum(enters, pair_sum(pair_difference(high, low), size))
    count_x, count_y = abs(part_of(pixels, X)), abs(part_of(pixels, Y))
    # The nth pixel on an axis is taken at the time (2n - 1) over the number on that axis.
    time_x, time_y = 2 * part_of(enters, X) - 1, 2 * part_of(enters, Y) - 1
    axis = select((time_x < 0) | ((time_y > 0) & (time_x * count_y <= time_y * count_x)), Y, X)
    along, across = select(axis, count_y, count_x), select(axis, count_x, count_y)
    # An x pixel goes first in a tie.
    aside = unsigned_quotient(select(axis, time_y, time_x) * across + along - 1 + axis, 2 * along)
    ahead = part_of(enters, axis) - 1
    taken = pair_of(select(axis, aside, ahead), select(axis, ahead, aside))
    signed = where_negative(pixels, pair_difference(0, taken), taken)
    return select(aside < part_of(leaves, 1 - axis), axis, _NO_AXIS), signed


@inline_kernel
def _stop_at(state: State, slot: int, pixels: int, blockers: int, axis: int, taken: int) -> int:
    """Take the pixels before a contact, and hit the blockers; return the pixels that are left."""
    shift(state, slot, taken)
    direction, left = select(part_of(pixels, axis) > 0, 1, -1), pair_difference(pixels, taken)
    state.rest[X], state.rest[Y] = part_of(left, X), part_of(left, Y)
    state.rest[axis] -= direction
    collide(state, slot, blockers, False, axis, direction)
    return pair_of(state.rest[X], state.rest[Y])


@inline_kernel
def _presses_on(state: State, slot: int, pixels: int, low: int, high: int) -> bool:
    """Does a body touch the top of a box in its sweep, and stay over that all the way?"""
    start, end = core_of(state, slot, *sweep_of(state, slot, pixels))
    over = (half(start, X) <= half(high, X)) & (half(end, X) >= half(low, X))
    return bool(over & (half(high_corner(state, slot), Y) + 1 == half(low, Y)))


@inline_kernel
def walk_past(state: State, slot: int, other: int, pixels: int, low: int, high: int) -> None:
    """For the commonest case: one box in the sweep.

    A hit ends the walk on its axis. What is left runs along the box's face, so it is free.
    """
    state.blockers[0] = other
    if _presses_on(state, slot, pixels, low, high):
        # Whatever stands under gravity does this again and again, so the axis is worth a branch.
        x, y = parts_of(pixels)
        aside = unsigned_quotient(abs(x) + y, 2 * y)
        pixels = _stop_at(state, slot, pixels, 1, Y, pair_of(select(x < 0, -aside, aside), 0))
    else:
        axis, taken = _contact_with(state, slot, pixels, low, high)
        if axis != _NO_AXIS:
            pixels = _stop_at(state, slot, pixels, 1, axis, taken)
    shift(state, slot, pixels)


@inline_kernel
def _first_contact(state: State, slot: int, pixels: int, count: int) -> tuple[int, int, int]:
    """List the `blockers` that a body comes to first; return their number, the axis and pixels."""
    (start, end), blockers = sweep_of(state, slot, pixels), 0
    soonest, first_axis, first_taken = NEVER, _NO_AXIS, 0
    for index in range(count):
        other, low, high = state.near[index], state.near_lows[index], state.near_highs[index]
        if overlap(start, end, low, high):
            axis, taken = _contact_with(state, slot, pixels, low, high)
            time = abs(part_of(taken, X)) + abs(part_of(taken, Y))
            if axis != _NO_AXIS and time < soonest:
                soonest, first_axis, first_taken = time, axis, taken
                state.blockers[0], blockers = other, 1
            # A tile grid may have several boxes in a row, and is hit once.
            elif axis != _NO_AXIS and time == soonest and other != state.blockers[blockers - 1]:
                state.blockers[blockers], blockers = other, blockers + 1
    sort_slots(state.blockers, blockers)
    return blockers, first_axis, first_taken


@outlined_kernel
def _walk_past_several(state: State, slot: int, pixels: int, count: int) -> None:
    while pixels:
        blockers, axis, taken = _first_contact(state, slot, pixels, count)
        if not blockers:
            shift(state, slot, pixels)
            return
        pixels = _stop_at(state, slot, pixels, blockers, axis, taken)


@inline_kernel
def walk_past_noted(state: State, slot: int, pixels: int, count: int) -> None:
    if count == 1:
        walk_past(state, slot, state.near[0], pixels, state.near_lows[0], state.near_highs[0])
    elif count:
        _walk_past_several(state, slot, pixels, count)
    else:
        shift(state, slot, pixels)
