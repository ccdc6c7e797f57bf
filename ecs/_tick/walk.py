"""A mover's walk, pixel by pixel. `impacts.py` has a quicker way to the same end, among boxes."""

from ecs._compile import inline_kernel, outlined_kernel
from ecs._compile.integers import greatest, least, rarely, select, unsigned_quotient
from ecs._compile.pairs import pair_of
from ecs._data.limits import INT64_MAX
from ecs._data.records import EventKind
from ecs._data.schema import NUDGED, SENSOR, SHAPED, State, X, Y
from ecs._tick.arithmetic import sort_slots
from ecs._tick.boxes import bounds_overlap, core_of, high_corner, low_corner, sweep_of, widened
from ecs._tick.builtins import Response
from ecs._tick.characters import nudge
from ecs._tick.events import report_blow
from ecs._tick.lifecycle import kill
from ecs._tick.neighbours import find_partners
from ecs._tick.push import push_freely, push_pixel
from ecs._tick.responses import respond
from ecs._tick.scanning import listed_neighbours, search
from ecs._tick.sensors import sense_step
from ecs._tick.shapes import NOTHING, covers_part_of, has_slant_under, has_slants
from ecs._tick.slopes import TURNED, hit_faces, hugs_slopes, step_down
from ecs._tick.solids import face_blocking, meet, stands_on_slope

# Where a number of neighbours is expected, this may stand instead, as may TURNED.
SEARCH_AGAIN = -2

# Each pixel is tested against all neighbours, so a long walk among many looks ahead in stretches.
# A stretch is this many pixels, and four times as many for as long as it has few neighbours.
SHORTEST_STRETCH, _FEW_NEIGHBOURS = 64, 8
# Fewer than these are taken sooner one by one than by working out where they end.
_FEW_PIXELS = 3
NEVER = 1 << 60


# ---- What is on the way


@outlined_kernel
def hugs_on_the_way(state: State, slot: int, other: int, low: int, high: int) -> bool:
    return hugs_slopes(state, slot) and has_slant_under(state, other, low, high)


@outlined_kernel
def _stays_in(state: State, slot: int, other: int, low: int, high: int) -> bool:
    """Does a body overlap another wherever it is within a box? Then no sensor has news of them."""
    # After a long walk the core is inside out. A box or a polygon is then still tested against the
    # worst place for each side, and a grid has no cells there.
    return covers_part_of(state, other, *core_of(state, slot, low, high))


@inline_kernel
def _is_on_the_way(state: State, slot: int, other: int, low: int, high: int) -> bool:
    """Nobody else moves during a walk, so only where the others are now matters."""
    senses = (state.flags[slot] | state.flags[other]) & SENSOR != 0
    if rarely(senses) and _stays_in(state, slot, other, low, high):
        return False
    if state.flags[other] & SHAPED:
        return covers_part_of(state, other, low, high) or (
            has_slants(state) and hugs_on_the_way(state, slot, other, low, high)
        )
    if not bounds_overlap(state, other, low, high):
        return False
    # A solid box that a body is in already cannot block it, since a walk never turns back into it.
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
def neighbours_on_the_way(state: State, slot: int, low: int, high: int, scanning: bool) -> int:
    """Fill `near` with what a body could meet while it moves within a box."""
    # A slope that the body would hug lies a pixel beyond its sweep.
    if not scanning:
        found = find_partners(state, slot, low, high + (hugs_slopes(state, slot) << 32))
    elif state.indexed:
        found = listed_neighbours(state, slot, *widened(low, high))
    else:
        found = search(state, slot, low, high + (hugs_slopes(state, slot) << 32))
    return _keep_on_the_way(state, slot, found, low, high)


@outlined_kernel
def _search_within(state: State, slot: int, reach: int) -> int:
    x, y = state.rest[X], state.rest[Y]
    x, y = greatest(least(x, reach), -reach), greatest(least(y, reach), -reach)
    low, high = sweep_of(state, slot, pair_of(x, y))
    nearby = neighbours_on_the_way(state, slot, low, high, state.scanning != 0)
    sort_slots(state.near, nearby)
    return nearby


@inline_kernel
def _search_again(state: State, slot: int) -> tuple[int, int]:
    """Return the number of neighbours, and for how many pixels of the walk they are all."""
    longest, reach = greatest(abs(state.rest[X]), abs(state.rest[Y])), SHORTEST_STRETCH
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
def collide(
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
    return select(pixel <= 0, -NEVER, select(pixel > left, NEVER, first + (pixel - 1) * period))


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
    x_period, y_period, contact = 4 * greatest(pixels_y, 1), 4 * greatest(pixels_x, 1), NEVER
    for index in range(nearby):
        across = _time_abreast(state, slot, state.near[index], X, 2 * x_lag, x_period)
        down = _time_abreast(state, slot, state.near[index], Y, 1, y_period)
        enters = greatest(across[0], down[0])
        meets = (enters > -NEVER) & (enters < least(across[1], down[1]))
        contact = least(contact, select(meets, enters, NEVER))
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
    """Take or spend a pixel; return `nearby` if `near` still holds, or SEARCH_AGAIN or TURNED."""
    blockers, slanted = _list_blockers(state, slot, nearby, axis, direction)
    if blockers:
        nudges = state.flags[slot] & NUDGED != 0 and not slanted
        if nudges and nudge(state, slot, axis, direction):
            return TURNED
        if collide(state, slot, blockers, slanted, axis, direction):
            return TURNED
        # What is left of the walk may now be clear, and a search costs about three pixels.
        holds = not (slanted or nudges or state.rest[axis])
        short = abs(state.rest[1 - axis]) < _FEW_PIXELS
        return nearby if holds and (short or _is_among_boxes(state, slot, nearby)) else SEARCH_AGAIN
    level = hugs_slopes(state, slot) and axis == X and state.velocity[slot, Y] >= 0
    on_slope = level and stands_on_slope(state, slot, nearby)
    state.position[slot, axis] += direction
    if state.features & SENSOR:
        sense_step(state, slot, nearby)
    if on_slope:
        step_down(state, slot)
    return SEARCH_AGAIN if on_slope else nearby


@inline_kernel
def _spend_pixel(state: State, x_lag: int) -> tuple[int, int]:
    """Take the walk's next pixel out of `rest`; return its axis and its direction."""
    rest = state.rest
    axis = select((rest[Y] == 0) | ((rest[X] != 0) & (x_lag <= 0)), X, Y)
    direction = select(rest[axis] > 0, 1, -1)
    rest[axis] -= direction
    return axis, direction


@inline_kernel
def is_pusher(state: State, slot: int) -> bool:
    return bool(state.response[slot] == Response.PUSH and not state.flags[slot] & SENSOR)


@inline_kernel
def _walk(state: State, slot: int, nearby: int) -> None:
    """Walk until the pixels are spent, or a slant or a nudge turns what is left of them."""
    rest, pushes = state.rest, is_pusher(state, slot)
    pixels_x, pixels_y = abs(rest[X]), abs(rest[Y])
    # How far the middle of the next x pixel lies beyond the middle of the next y pixel.
    x_lag = pixels_y - pixels_x
    stretch = INT64_MAX
    while rest[X] | rest[Y] and nearby != TURNED:
        if nearby == SEARCH_AGAIN or not stretch:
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
def walk_by(state: State, slot: int, x: int, y: int, nearby: int) -> None:
    state.rest[X], state.rest[Y] = x, y
    if is_pusher(state, slot):
        push_freely(state, slot)
    while state.rest[X] | state.rest[Y]:
        _walk(state, slot, nearby)
        nearby = SEARCH_AGAIN
