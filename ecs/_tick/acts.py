"""Giving movers their acts, each by the quickest way that ends as its walk would."""

from ecs._compile import inline_kernel, optional_entry_point, outlined_kernel
from ecs._compile.integers import bits_from, lowest_bit, places_above, rarely, without_lowest
from ecs._compile.pairs import QUAD, pair_at, pair_of, pair_sum
from ecs._data.limits import MAX_COORDINATE
from ecs._data.schema import ACCELERATION, COLLIDER, KILLED, MOVERS, SHAPED, SOFT, State
from ecs._tick.arithmetic import sort_slots
from ecs._tick.boxes import (
    bounds_overlap,
    contains,
    exceeds,
    high_corner,
    low_corner,
    parts_of,
    sweep_of,
    widened,
)
from ecs._tick.builtins import Response
from ecs._tick.clearance import set_free_everywhere
from ecs._tick.impacts import (
    NOT_PLAIN,
    goes_straight,
    note_found,
    note_neighbours,
    walk_past,
    walk_past_noted,
)
from ecs._tick.integrate import FORCED, drift_until_walker, shift, take_pixels
from ecs._tick.members import END, next_word, word_of
from ecs._tick.neighbours import bring_into_order
from ecs._tick.patches import NO_PATCH, look_up
from ecs._tick.scanning import FEW_MOVERS, FIRST, MEMBERS, note_walkers, scan
from ecs._tick.shapes import has_slants
from ecs._tick.slopes import hugs_slopes
from ecs._tick.solids import has_caught, meet
from ecs._tick.walk import (
    SEARCH_AGAIN,
    SHORTEST_STRETCH,
    is_pusher,
    neighbours_on_the_way,
    walk_by,
)

# ---- With any broad phase


@outlined_kernel
def _walk_among(state: State, slot: int, pixels: int, nearby: int) -> None:
    if note_neighbours(state, slot, pixels, nearby) != NOT_PLAIN:
        walk_past_noted(state, slot, pixels, nearby)
    else:
        sort_slots(state.near, nearby)
        walk_by(state, slot, *parts_of(pixels), nearby)


@outlined_kernel
def _move_unusually(state: State, slot: int, pixels: int) -> None:
    """Move a body that has no collider, pushes, or goes far."""
    if state.flags[slot] & COLLIDER:
        nearby = 0 if is_pusher(state, slot) else SEARCH_AGAIN
        walk_by(state, slot, *parts_of(pixels), nearby)
        return
    if state.scanning:
        set_free_everywhere(state, slot)
    shift(state, slot, pixels)


@inline_kernel
def is_past_limit(state: State, slot: int) -> bool:
    return exceeds(pair_at(state.position, slot), MAX_COORDINATE)


@inline_kernel
def _move_with_care(state: State, slot: int, pixels: int, scanning: bool) -> None:
    state.turn = slot
    far = exceeds(pixels, 2 * SHORTEST_STRETCH)
    if rarely(far or not state.flags[slot] & COLLIDER or is_pusher(state, slot)):
        _move_unusually(state, slot, pixels)
    else:
        low, high = sweep_of(state, slot, pixels)
        nearby = neighbours_on_the_way(state, slot, low, high, scanning)
        if nearby:
            _walk_among(state, slot, pixels, nearby)
        else:
            shift(state, slot, pixels)
    if rarely(is_past_limit(state, slot)):
        state.escaping = 1


# ---- With pairs


@inline_kernel
def _has_one_plain_partner(state: State, slot: int, pixels: int) -> bool:
    """Is it a box that can meet just one other box, off which it would not reflect?"""
    if state.partner_count[slot] != 1:
        return False
    other, (low, high) = state.partners[slot, 0], sweep_of(state, slot, pixels)
    as_planned = contains(state.sweep_lows[slot], state.sweep_highs[slot], low, high)
    special = (state.response[slot] == Response.PUSH) | (state.flags[other] & SHAPED != 0)
    plain = goes_straight(state, slot, other) > (special | hugs_slopes(state, slot))
    return bool(as_planned & plain & meet(state, slot, other))


@inline_kernel
def _move_past_partner(state: State, slot: int, pixels: int) -> None:
    """Do as `_move_with_care` does, without its lists."""
    state.turn, other = slot, state.partners[slot, 0]
    bring_into_order(state, other)
    low, high = low_corner(state, other), high_corner(state, other)
    in_sweep = bounds_overlap(state, other, *sweep_of(state, slot, pixels))
    if in_sweep > bounds_overlap(state, slot, low, high):
        walk_past(state, slot, other, pixels, low, high)
    else:
        shift(state, slot, pixels)
    state.escaping |= is_past_limit(state, slot)


@inline_kernel
def act(state: State, slot: int) -> None:
    """Give a walker of a world that does not scan its act."""
    flags = state.flags[slot]
    if flags & KILLED or not flags & FORCED | pair_at(state.velocity, slot):
        return
    pixels = take_pixels(state, slot, flags)
    if pixels:
        if _has_one_plain_partner(state, slot, pixels):
            _move_past_partner(state, slot, pixels)
        else:
            _move_with_care(state, slot, pixels, False)


# ---- With scanning, and fat boxes


@optional_entry_point
def move_among_neighbours(state: State, slot: int, pixels: int) -> None:
    _move_with_care(state, slot, pixels, True)


@inline_kernel
def act_in_turn(state: State) -> None:
    """Give all the due movers of a world with fat boxes their acts, four slots at a time."""
    walkers = 0
    for index in range(state.quad_count):
        first, due = state.quads[index, FIRST], state.quads[index, MEMBERS]
        while True:
            # Asked each time, since a walker may have killed a later one.
            if state.idle_count:
                due &= ~bits_from(state.idle[first >> 6], first)
            if not due:
                break
            row, pixels = drift_until_walker(state, first, due)
            if not rarely(row != QUAD):
                break
            move_among_neighbours(state, first + row, pixels)
            due, walkers = due & places_above(row), walkers + 1
    # A batch would have to build grids anew in each step.
    if rarely(state.mover_count > FEW_MOVERS) and not state.spare:
        note_walkers(state, walkers)


# ---- With scanning, and a search for each act


@inline_kernel
def _move_past_found(
    state: State, slot: int, pixels: int, patch: int, boxes: int, found: int
) -> None:
    count = note_found(state, slot, pixels, patch, boxes, found)
    if rarely(count == NOT_PLAIN or state.response[slot] == Response.PUSH):
        move_among_neighbours(state, slot, pixels)
    else:
        walk_past_noted(state, slot, pixels, count)


@inline_kernel
def _search_and_move(state: State, slot: int, pixels: int, below: int) -> None:
    """A patch lies within the coordinate limit, so nobody who has one can escape."""
    low, high = sweep_of(state, slot, pixels)
    start, end = low, pair_sum(high, below)
    if rarely(not state.flags[slot] & COLLIDER or state.response[slot] == Response.PUSH):
        if not state.flags[slot] & COLLIDER or has_caught(state, slot):
            move_among_neighbours(state, slot, pixels)
            return
        # A pusher carries what it only touches.
        start, end = widened(low, high)
    patch, boxes = look_up(state, slot, low, high)
    if rarely(boxes == NO_PATCH):
        move_among_neighbours(state, slot, pixels)
        return
    found = scan(state, start, end, 0, slot, False)
    if boxes | found:
        _move_past_found(state, slot, pixels, patch, boxes, found)
    else:
        shift(state, slot, pixels)


@optional_entry_point
def act_by_searching(state: State) -> None:
    """Give all the due movers of a world that scans, but has no fat boxes, their acts."""
    # A body steps down a slope that it only touches.
    word, below = 0, pair_of(0, int(has_slants(state)))
    while word != END:
        due = word_of(state, MOVERS, word) & ~state.idle[word]
        # To accelerate all, if only by zero, is quicker than to guess who has a pull.
        forces = ACCELERATION | state.features & SOFT
        while due:
            slot, due = word << 6 | lowest_bit(due), without_lowest(due)
            pixels = 0 if rarely(state.flags[slot] & KILLED) else take_pixels(state, slot, forces)
            if pixels:
                _search_and_move(state, slot, pixels, below)
        word = next_word(state, MOVERS, word + 1)
