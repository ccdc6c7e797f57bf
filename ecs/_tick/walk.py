"""One mover's act: its walk, pixel by pixel, and the quicker ways to the same end."""

from ecs._compile import inline_kernel, outlined_kernel
from ecs._compile.integers import (
    bits_from,
    greatest,
    least,
    places_above,
    rarely,
    select,
    unsigned_quotient,
)
from ecs._compile.pairs import (
    QUAD,
    pair_at,
    pair_difference,
    pair_of,
    pair_sum,
    part_of,
    store_pair,
    where_negative,
)
from ecs._data.limits import INT64_MAX, MAX_COORDINATE
from ecs._data.records import EventKind
from ecs._data.schema import COLLIDER, KILLED, NUDGED, ONE_WAY, SENSOR, SHAPED, SOFT, State, X, Y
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
from ecs._tick.characters import nudge
from ecs._tick.clearance import set_free_everywhere
from ecs._tick.events import report_blow
from ecs._tick.integrate import FORCED, drift_until_walker, take_pixels
from ecs._tick.lifecycle import kill
from ecs._tick.neighbours import bring_into_order, find_partners
from ecs._tick.push import push_freely, push_pixel
from ecs._tick.responses import respond
from ecs._tick.scanning import FIRST, MEMBERS, listed_neighbours
from ecs._tick.sensors import sense_step
from ecs._tick.shapes import (
    NOTHING,
    covers_part_of,
    filled_box,
    has_slant_under,
    has_slants,
    is_grid,
)
from ecs._tick.slopes import TURNED, hit_faces, hugs_slopes, step_down
from ecs._tick.solids import face_blocking, meet, moves_as, stands_on_slope

# Where a number of neighbours is expected, this may stand instead, as may TURNED.
_SEARCH_AGAIN = -2

# Each pixel is tested against all neighbours, so a long walk among many looks ahead in stretches.
# A stretch is this many pixels, and four times as many for as long as it has few neighbours.
_SHORTEST_STRETCH, _FEW_NEIGHBOURS = 64, 8
# Fewer than these are taken sooner one by one than by working out where they end.
_FEW_PIXELS = 3
_NEVER = 1 << 60


# ---- What is on the way


@outlined_kernel
def _hugs_on_the_way(state: State, slot: int, other: int, low: int, high: int) -> bool:
    return hugs_slopes(state, slot) and has_slant_under(state, other, low, high)


@inline_kernel
def _is_on_the_way(state: State, slot: int, other: int, low: int, high: int) -> bool:
    """Nobody else moves during a walk, so only where the others are now matters."""
    if state.flags[other] & SHAPED:
        return covers_part_of(state, other, low, high) or (
            has_slants(state) and _hugs_on_the_way(state, slot, other, low, high)
        )
    if not bounds_overlap(state, other, low, high):
        return False
    # A solid box that a body is in already cannot block it, since a walk never turns back into it.
    senses = (state.flags[slot] | state.flags[other]) & SENSOR != 0
    own_low, own_high = low_corner(state, slot), high_corner(state, slot)
    return senses or not bounds_overlap(state, other, own_low, own_high)


@inline_kernel
def _keep_on_the_way(state: State, slot: int, found: int, low: int, high: int) -> int:
    count = 0
    for index in range(found):
        other = state.near[index]
        if _is_on_the_way(state, slot, other, low, high) and meet(state, slot, other):
            state.near[count] = other
            count += 1
    return count


@inline_kernel
def _neighbours_on_the_way(state: State, slot: int, low: int, high: int, scanning: bool) -> int:
    """Fill `near` with what a body could meet while it moves within a box."""
    if scanning:
        # A slope that the body would hug lies a pixel beyond its sweep.
        found = listed_neighbours(state, slot, *widened(low, high))
    else:
        found = find_partners(state, slot, low, high + (hugs_slopes(state, slot) << 32))
    return _keep_on_the_way(state, slot, found, low, high)


@outlined_kernel
def _search_within(state: State, slot: int, reach: int) -> int:
    x, y = state.rest[X], state.rest[Y]
    x, y = greatest(least(x, reach), -reach), greatest(least(y, reach), -reach)
    low, high = sweep_of(state, slot, pair_of(x, y))
    nearby = _neighbours_on_the_way(state, slot, low, high, state.scanning != 0)
    sort_slots(state.near, nearby)
    return nearby


@inline_kernel
def _search_again(state: State, slot: int) -> tuple[int, int]:
    """Return the number of neighbours, and for how many pixels of the walk they are all."""
    longest, reach = greatest(abs(state.rest[X]), abs(state.rest[Y])), _SHORTEST_STRETCH
    nearby = _search_within(state, slot, reach)
    while reach < longest and nearby <= _FEW_NEIGHBOURS:
        further = _search_within(state, slot, 4 * reach)
        if further > 16 * _FEW_NEIGHBOURS:
            return _search_within(state, slot, reach), reach
        nearby, reach = further, 4 * reach
    return nearby, reach if reach < longest else INT64_MAX


# ---- Pixel by pixel


@inline_kernel
def _list_blockers(
    state: State, slot: int, nearby: int, axis: int, direction: int
) -> tuple[int, bool]:
    """Return the number of `blockers`, and whether any blocks with a slant."""
    count, slanted = 0, False
    if not state.flags[slot] & SENSOR:
        for index in range(nearby):
            other = state.blockers[count] = state.near[index]
            face = state.faces[count] = face_blocking(state, slot, other, axis, direction)
            count += face != NOTHING
            slanted |= face > NOTHING
    return count, slanted


@inline_kernel
def _hit_boxes(state: State, slot: int, blockers: int, axis: int, direction: int) -> None:
    for index in range(blockers):
        other = state.blockers[index]
        report_blow(state, EventKind.HIT, slot, other, axis, direction)
        if state.response[other] == Response.DIE:
            kill(state, other)


@inline_kernel
def _collide(
    state: State, slot: int, blockers: int, slanted: bool, axis: int, direction: int
) -> bool:
    """Return whether a slant has turned the walk."""
    if slanted:
        blockers = hit_faces(state, slot, blockers, axis, direction)
    else:
        _hit_boxes(state, slot, blockers, axis, direction)
    if blockers > 0:
        respond(state, slot, blockers, axis, direction)
    return blockers == TURNED


@inline_kernel
def _time_of(pixel: int, left: int, first: int, period: int) -> int:
    """Return when a walk takes its nth pixel from now, on an axis that has so many `left`."""
    return select(pixel <= 0, -_NEVER, select(pixel > left, _NEVER, first + (pixel - 1) * period))


@inline_kernel
def _time_abreast(
    state: State, slot: int, other: int, axis: int, first: int, period: int
) -> tuple[int, int]:
    """Return when a walk comes to overlap another's box on one axis, and when it ceases to."""
    gap, left = state.position[other, axis] - state.position[slot, axis], abs(state.rest[axis])
    own_size, size = state.size[slot, axis], state.size[other, axis]
    enters = select(state.rest[axis] >= 0, gap - own_size, -gap - size) + 1
    leaves = enters + own_size + size - 1
    return _time_of(enters, left, first, period), _time_of(leaves, left, first, period)


@inline_kernel
def _take_pixels_before(state: State, slot: int, axis: int, time: int, period: int) -> int:
    """`time` counts from the axis's next pixel. Return how many were taken."""
    left = state.rest[axis]
    pixels = unsigned_quotient(greatest(least(time, abs(left) * period), 0) + period - 1, period)
    state.position[slot, axis] += select(left > 0, pixels, -pixels)
    state.rest[axis] -= select(left > 0, pixels, -pixels)
    return pixels


@inline_kernel
def _skip_to_contact(
    state: State, slot: int, nearby: int, pixels_x: int, pixels_y: int, x_lag: int
) -> int:
    """Take at once all the pixels before the first that enters a box; return the new `x_lag`.

    Times are twice those of `_walk`, and y's are one later, since x goes first in a tie.
    """
    x_period, y_period, contact = 4 * greatest(pixels_y, 1), 4 * greatest(pixels_x, 1), _NEVER
    for index in range(nearby):
        across = _time_abreast(state, slot, state.near[index], X, 2 * x_lag, x_period)
        down = _time_abreast(state, slot, state.near[index], Y, 1, y_period)
        enters = greatest(across[0], down[0])
        meets = (enters > -_NEVER) & (enters < least(across[1], down[1]))
        contact = least(contact, select(meets, enters, _NEVER))
    taken_x = _take_pixels_before(state, slot, X, contact - 2 * x_lag, x_period)
    taken_y = _take_pixels_before(state, slot, Y, contact - 1, y_period)
    return x_lag + 2 * (taken_x * pixels_y - taken_y * pixels_x)


@inline_kernel
def _is_among_boxes(state: State, slot: int, nearby: int) -> bool:
    """Then nothing happens in a pixel that enters no other body."""
    flags = state.flags[slot]
    for index in range(nearby):
        flags |= state.flags[state.near[index]]
    return not flags & (SHAPED | SENSOR)


@inline_kernel
def _walk_pixel(state: State, slot: int, nearby: int, axis: int, direction: int) -> int:
    """Take or spend a pixel; return `nearby` if `near` still holds, or _SEARCH_AGAIN or TURNED."""
    blockers, slanted = _list_blockers(state, slot, nearby, axis, direction)
    if blockers:
        nudges = state.flags[slot] & NUDGED != 0 and not slanted
        if nudges and nudge(state, slot, axis, direction):
            return TURNED
        if _collide(state, slot, blockers, slanted, axis, direction):
            return TURNED
        # What is left of the walk may now be clear, and a search costs about three pixels.
        holds = not (slanted or nudges or state.rest[axis])
        short = abs(state.rest[1 - axis]) < _FEW_PIXELS
        return (
            nearby if holds and (short or _is_among_boxes(state, slot, nearby)) else _SEARCH_AGAIN
        )
    level = hugs_slopes(state, slot) and axis == X and state.velocity[slot, Y] >= 0
    on_slope = level and stands_on_slope(state, slot, nearby)
    state.position[slot, axis] += direction
    if state.features & SENSOR:
        sense_step(state, slot, nearby)
    if on_slope:
        step_down(state, slot)
    return _SEARCH_AGAIN if on_slope else nearby


@inline_kernel
def _spend_pixel(state: State, x_lag: int) -> tuple[int, int]:
    """Take the walk's next pixel out of `rest`; return its axis and its direction."""
    rest = state.rest
    axis = select((rest[Y] == 0) | ((rest[X] != 0) & (x_lag <= 0)), X, Y)
    direction = select(rest[axis] > 0, 1, -1)
    rest[axis] -= direction
    return axis, direction


@inline_kernel
def _pushes(state: State, slot: int) -> bool:
    return bool(state.response[slot] == Response.PUSH and not state.flags[slot] & SENSOR)


@inline_kernel
def _walk(state: State, slot: int, nearby: int) -> None:
    """Walk until the pixels are spent, or a slant or a nudge turns what is left of them."""
    rest, pushes = state.rest, _pushes(state, slot)
    pixels_x, pixels_y = abs(rest[X]), abs(rest[Y])
    # How far the middle of the next x pixel lies beyond the middle of the next y pixel.
    x_lag = pixels_y - pixels_x
    stretch = INT64_MAX
    while rest[X] | rest[Y] and nearby != TURNED:
        if nearby == _SEARCH_AGAIN or not stretch:
            nearby, stretch = _search_again(state, slot)
        if not (nearby or pushes) and stretch == INT64_MAX:
            state.position[slot, X] += rest[X]
            state.position[slot, Y] += rest[Y]
            rest[X] = rest[Y] = 0
            return
        long = abs(rest[X]) + abs(rest[Y]) >= _FEW_PIXELS and stretch == INT64_MAX and not pushes
        if long and _is_among_boxes(state, slot, nearby):
            x_lag = _skip_to_contact(state, slot, nearby, pixels_x, pixels_y, x_lag)
            if not rest[X] | rest[Y]:
                return
        axis, direction = _spend_pixel(state, x_lag)
        x_lag += select(axis == X, 2 * pixels_y, -2 * pixels_x)
        stretch -= stretch != INT64_MAX
        if pushes:
            push_pixel(state, slot, axis, direction)
        else:
            nearby = _walk_pixel(state, slot, nearby, axis, direction)


@outlined_kernel
def _walk_by(state: State, slot: int, x: int, y: int, nearby: int) -> None:
    state.rest[X], state.rest[Y] = x, y
    if _pushes(state, slot):
        push_freely(state, slot)
    while state.rest[X] | state.rest[Y]:
        _walk(state, slot, nearby)
        nearby = _SEARCH_AGAIN


# ---- Past one box, in closed form

_NO_AXIS = -1
_NOT_PLAIN = SENSOR | ONE_WAY | SOFT | NUDGED | KILLED


@inline_kernel
def _goes_straight(state: State, slot: int, other: int) -> bool:
    """Would a walk past one other, if that is a box, sense nothing and never turn?"""
    plain = (state.flags[slot] | state.flags[other]) & _NOT_PLAIN == 0
    reflects = (state.response[slot] == Response.BOUNCE) > moves_as(state, other, Response.BOUNCE)
    return bool(plain > reflects)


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
def _walk_past(state: State, slot: int, other: int, pixels: int, low: int, high: int) -> None:
    """Do as `_walk_by` does, for the commonest contact: with one box, and going straight.

    A hit ends the walk on its axis. What is left runs along the box's face, so it is free.
    """
    axis, taken = _contact_with(state, slot, pixels, low, high)
    if axis != _NO_AXIS:
        _shift(state, slot, taken)
        direction, left = select(part_of(pixels, axis) > 0, 1, -1), pair_difference(pixels, taken)
        state.rest[X], state.rest[Y], state.blockers[0] = part_of(left, X), part_of(left, Y), other
        state.rest[axis] -= direction
        _collide(state, slot, 1, False, axis, direction)
        pixels = pair_of(state.rest[X], state.rest[Y])
    _shift(state, slot, pixels)


@inline_kernel
def _as_box(state: State, slot: int, other: int, pixels: int) -> tuple[bool, int, int]:
    """Return whether one that is on a body's way blocks it just as a box would, and that box."""
    if not state.flags[other] & SHAPED:
        return True, low_corner(state, other), high_corner(state, other)
    low, high = sweep_of(state, slot, pixels)
    if not is_grid(state, other) or (
        has_slants(state) and _hugs_on_the_way(state, slot, other, low, high)
    ):
        return False, low, high
    is_full, low, high = filled_box(state, other, low, high)
    return is_full > bounds_overlap(state, slot, low, high), low, high


# ---- Choosing the way


@outlined_kernel
def _walk_among(state: State, slot: int, pixels: int, nearby: int) -> None:
    other = state.near[0]
    if nearby == 1 and _goes_straight(state, slot, other):
        is_box, low, high = _as_box(state, slot, other, pixels)
        if is_box:
            _walk_past(state, slot, other, pixels, low, high)
            return
    sort_slots(state.near, nearby)
    _walk_by(state, slot, *parts_of(pixels), nearby)


@outlined_kernel
def _move_unusually(state: State, slot: int, pixels: int) -> None:
    """Move a body that has no collider, pushes, or goes far."""
    if state.flags[slot] & COLLIDER:
        nearby = 0 if _pushes(state, slot) else _SEARCH_AGAIN
        _walk_by(state, slot, *parts_of(pixels), nearby)
        return
    if state.scanning:
        set_free_everywhere(state, slot)
    _shift(state, slot, pixels)


@inline_kernel
def _shift(state: State, slot: int, pixels: int) -> None:
    store_pair(state.position, slot, pair_sum(pair_at(state.position, slot), pixels))


@inline_kernel
def is_past_limit(state: State, slot: int) -> bool:
    return exceeds(pair_at(state.position, slot), MAX_COORDINATE)


@inline_kernel
def _move_with_care(state: State, slot: int, pixels: int, scanning: bool) -> None:
    state.turn = slot
    far = exceeds(pixels, 2 * _SHORTEST_STRETCH)
    if rarely(far or not state.flags[slot] & COLLIDER or _pushes(state, slot)):
        _move_unusually(state, slot, pixels)
    else:
        low, high = sweep_of(state, slot, pixels)
        nearby = _neighbours_on_the_way(state, slot, low, high, scanning)
        if nearby:
            _walk_among(state, slot, pixels, nearby)
        else:
            _shift(state, slot, pixels)
    if rarely(is_past_limit(state, slot)):
        state.escaping = 1


@inline_kernel
def _has_one_plain_partner(state: State, slot: int, pixels: int) -> bool:
    """Is it a box that can meet just one other box, off which it would not reflect?"""
    if state.partner_count[slot] != 1:
        return False
    other, (low, high) = state.partners[slot, 0], sweep_of(state, slot, pixels)
    as_planned = contains(state.sweep_lows[slot], state.sweep_highs[slot], low, high)
    special = (state.response[slot] == Response.PUSH) | (state.flags[other] & SHAPED != 0)
    plain = _goes_straight(state, slot, other) > (special | hugs_slopes(state, slot))
    return bool(as_planned & plain & meet(state, slot, other))


@inline_kernel
def _move_past_partner(state: State, slot: int, pixels: int) -> None:
    """Do as `_move_with_care` does, without its lists."""
    state.turn, other = slot, state.partners[slot, 0]
    bring_into_order(state, other)
    low, high = low_corner(state, other), high_corner(state, other)
    in_sweep = bounds_overlap(state, other, *sweep_of(state, slot, pixels))
    if in_sweep > bounds_overlap(state, slot, low, high):
        _walk_past(state, slot, other, pixels, low, high)
    else:
        _shift(state, slot, pixels)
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


@outlined_kernel
def _move_among_neighbours(state: State, slot: int, pixels: int) -> None:
    _move_with_care(state, slot, pixels, True)


@inline_kernel
def act_in_turn(state: State) -> None:
    """Give all the due movers of a world that scans their acts, four slots at a time."""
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
            _move_among_neighbours(state, first + row, pixels)
            due &= places_above(row)
