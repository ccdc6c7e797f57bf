"""What a character's rules ask of the solids around it, and the nudge round a corner."""

from typing import NamedTuple

from ecs._compile import entry_point, inline_kernel, kernel, optional_entry_point
from ecs._compile.integers import greatest, least, select
from ecs._compile.pairs import pair_of
from ecs._data.limits import INT64_MAX, NO_ENTITY
from ecs._data.records import Trial
from ecs._data.schema import ONE_WAY, SHAPED, State, X, Y
from ecs._tick.arithmetic import sort_slots
from ecs._tick.boxes import BOTH_AXES, high_corner, low_corner, sweep_of, widened
from ecs._tick.builtins import Nudge, Response
from ecs._tick.entities import handle_of
from ecs._tick.neighbours import neighbours_in
from ecs._tick.queries import find_boxes
from ecs._tick.shapes import FLAT, covers_part_of
from ecs._tick.slopes import take_pixel
from ecs._tick.solids import are_both_soft, face_in_way, is_blocked, is_solid, meet
from ecs._tick.storage import read_unchecked

# A trial looks for solids this many pixels ahead at a time.
_STRETCH = 64


@kernel
def _is_solid_box(state: State, slot: int) -> bool:
    return is_solid(state, slot) and not state.flags[slot] & SHAPED


@kernel
def _solids_near(state: State, slot: int, low: int, high: int) -> int:
    """Fill `near`, in slot order, with the solids near a box that could block a body."""
    count = 0
    for index in range(find_boxes(state, *widened(low, high))):
        other = state.near[count] = state.near[index]
        if other != slot and is_solid(state, other) and meet(state, slot, other):
            count += not are_both_soft(state, slot, other)
    sort_slots(state.near, count)
    return count


@kernel
def _normal_of(state: State, face: int, axis: int, direction: int) -> tuple[int, int]:
    if face == FLAT:
        return -direction * (1 - axis), -direction * axis
    return state.edges[face, X], state.edges[face, Y]


@kernel
def _try_pixel(state: State, slot: int, nearby: int, axis: int, direction: int) -> Trial:
    for index in range(nearby):
        face = face_in_way(state, slot, state.near[index], axis, direction)
        if face:
            normal_x, normal_y = _normal_of(state, face, axis, direction)
            return Trial(0, 0, handle_of(state, state.near[index]), normal_x, normal_y)
    state.position[slot, axis] += direction
    return Trial(0, 0, NO_ENTITY, 0, 0)


@entry_point
def try_move(state: State, slot: int, x: int, y: int) -> Trial:
    """Walk a body up to its first blocked pixel, and put it back."""
    if not _is_solid_box(state, slot):
        return Trial(x, y, NO_ENTITY, 0, 0)
    start_x, start_y = state.position[slot, X], state.position[slot, Y]
    rest_x, rest_y, x_lag, nearby = x, y, abs(y) - abs(x), 0
    met = Trial(0, 0, NO_ENTITY, 0, 0)
    for pixel in range(abs(x) + abs(y)):
        if not pixel % _STRETCH:
            ahead_x, ahead_y = (
                greatest(least(rest_x, _STRETCH), -_STRETCH),
                greatest(least(rest_y, _STRETCH), -_STRETCH),
            )
            low, high = sweep_of(state, slot, pair_of(ahead_x, ahead_y))
            nearby = _solids_near(state, slot, low, high)
        axis = select((rest_y == 0) | ((rest_x != 0) & (x_lag <= 0)), X, Y)
        x_lag += select(axis == X, 2 * abs(y), -2 * abs(x))
        met = _try_pixel(state, slot, nearby, axis, select(select(axis == X, x, y) > 0, 1, -1))
        if met.entity:
            break
        rest_x, rest_y = (
            start_x + x - state.position[slot, X],
            start_y + y - state.position[slot, Y],
        )
    state.position[slot, X], state.position[slot, Y] = start_x, start_y
    return Trial(x - rest_x, y - rest_y, met.entity, met.normal_x, met.normal_y)


@entry_point
def faces_squarely(state: State, slot: int, axis: int, direction: int) -> bool:
    """Is a pixel blocked by a wall, or by a ceiling? A slant of 45 degrees is no wall."""
    if not _is_solid_box(state, slot):
        return False
    for index in range(
        _solids_near(state, slot, low_corner(state, slot), high_corner(state, slot))
    ):
        face = face_in_way(state, slot, state.near[index], axis, direction)
        if face:
            normal_x, normal_y = _normal_of(state, face, axis, direction)
            if (abs(normal_x) > abs(normal_y)) == (axis == X):
                return True
    return False


class Offset(NamedTuple):
    x: int
    y: int
    squared: int  # INT64_MAX if there is none.


@kernel
def _fits_at(state: State, slot: int, nearby: int, x: int, y: int) -> bool:
    low, high = low_corner(state, slot) + x + (y << 32), high_corner(state, slot) + x + (y << 32)
    for index in range(nearby):
        other = state.near[index]
        if not state.flags[other] & ONE_WAY and covers_part_of(state, other, low, high):
            return False
    return True


@entry_point
def find_free_offset(state: State, slot: int, reach: int) -> Offset:
    """Return the shortest move that leaves a body in no solid: of two, the higher or the left."""
    if not _is_solid_box(state, slot):
        return Offset(0, 0, 0)
    best, around = Offset(0, 0, INT64_MAX), reach * BOTH_AXES
    nearby = _solids_near(
        state, slot, low_corner(state, slot) - around, high_corner(state, slot) + around
    )
    # Square rings, until one lies wholly beyond the best.
    for ring in range(reach + 1):
        if ring * ring > best.squared:
            break
        for y in range(-ring, ring + 1):
            for x in range(-ring, ring + 1, 1 if abs(y) == ring else 2 * ring):
                lead = best.squared - x * x - y * y or best.y - y or best.x - x
                if lead > 0 and _fits_at(state, slot, nearby, x, y):
                    best = Offset(x, y, x * x + y * y)
    return best


@inline_kernel
def _pixels_to_clear(
    state: State, slot: int, nearby: int, axis: int, way: int, side: int, most: int
) -> int:
    """Return how many free pixels to one side free a blocked one, or a number above `most`."""
    if state.velocity[slot, 1 - axis] * side < 0 and not state.acceleration[slot, 1 - axis]:
        return most + 1
    start, pixels = state.position[slot, 1 - axis], most + 1
    for taken in range(1, most + 1):
        if is_blocked(state, slot, nearby, 1 - axis, side):
            break
        state.position[slot, 1 - axis] += side
        if not is_blocked(state, slot, nearby, axis, way):
            pixels = taken
            break
    state.position[slot, 1 - axis] = start
    return pixels


@optional_entry_point
def nudge(state: State, slot: int, axis: int, direction: int) -> bool:
    """Take a blocked pixel by way of a few to one side, if the body can; return whether it did."""
    if state.response[slot] != Response.SLIDE or state.acceleration[slot, axis] * direction > 0:
        return False
    most = read_unchecked(Nudge, state, slot)[0]
    around = (most + 1) * BOTH_AXES
    nearby = neighbours_in(
        state, slot, low_corner(state, slot) - around, high_corner(state, slot) + around
    )
    back = _pixels_to_clear(state, slot, nearby, axis, direction, -1, most)
    forth = _pixels_to_clear(state, slot, nearby, axis, direction, 1, most)
    if least(back, forth) > most:
        return False
    for _ in range(least(back, forth)):
        take_pixel(state, slot, nearby, 1 - axis, -1 if back <= forth else 1)
    take_pixel(state, slot, nearby, axis, direction)
    return True
