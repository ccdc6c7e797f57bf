"""What a walking body does about slants: hits them, slides along them, bounces off them."""

from ecs._builtins import Response
from ecs._jit import inline_kernel, kernel
from ecs._records import EventKind
from ecs._state import SENSOR, SHAPED, State, X, Y
from ecs.systems.boxes import high_corner, low_corner
from ecs.systems.events import report_at_angle, report_blow
from ecs.systems.lifecycle import kill
from ecs.systems.reflection import rebound_off, reflect_off
from ecs.systems.sensors import sense_step
from ecs.systems.shapes import FLAT
from ecs.systems.slants import (
    approaches,
    can_get_round,
    face_of_blocker,
    is_blocked,
    way_round,
)
from ecs.systems.survey import survey_around, survey_box

# Besides a number of blockers to respond to, `hit_faces` may return one of these.
DEALT_WITH, TURNED = 0, -1

_TWO_PIXELS_DOWN = 2 << 32


@kernel
def _take_pixel(state: State, slot: int, nearby: int, axis: int, direction: int) -> None:
    state.position[slot, axis] += direction
    if state.features & SENSOR:
        sense_step(state, slot, nearby)


@kernel
def _bounce_off(state: State, slot: int, face: int, axis: int, direction: int) -> None:
    if not state.acceleration[slot, X] | state.acceleration[slot, Y]:
        reflect_off(state, slot, face)
    elif not (
        rebound_off(state, slot, face, axis, direction) or state.acceleration[slot, 1 - axis]
    ):
        # It could otherwise rest on the slant for ever, since it cannot fall without first moving.
        nearby, side = survey_around(state, slot), 1 if state.edges[face, 1 - axis] > 0 else -1
        if not is_blocked(state, slot, nearby, 1 - axis, side):
            _take_pixel(state, slot, nearby, 1 - axis, side)


@kernel
def _hit(state: State, slot: int, other: int, face: int, axis: int, direction: int) -> None:
    if face == FLAT:
        report_blow(state, EventKind.HIT, slot, other, axis, direction)
    else:
        report_at_angle(state, slot, other, state.edges[face, X], state.edges[face, Y])
    if state.response[other] == Response.DIE:
        kill(state, other)


@kernel
def _keep_approached(state: State, slot: int, blockers: int, axis: int, direction: int) -> int:
    """Drop the slants that the body is not approaching; return how many blockers stay."""
    count = 0
    for index in range(blockers):
        other = state.blockers[index]
        face = face_of_blocker(state, slot, other, axis, direction)
        if face == FLAT or approaches(state, slot, face):
            state.blockers[count] = other
            count += 1
    return count


@kernel
def _slide_round(state: State, slot: int, blockers: int, axis: int, direction: int) -> bool:
    # Gravity does not pull a body down a slope of exactly 45 degrees.
    at_45_degrees = axis == X or state.acceleration[slot, Y] == 0
    side = 0
    for index in range(blockers):
        face = face_of_blocker(state, slot, state.blockers[index], axis, direction)
        own_side = way_round(state, face, axis, at_45_degrees)
        side = own_side if index == 0 or own_side == side else 0
    if side == 0:
        return False
    nearby = survey_around(state, slot)
    if not can_get_round(state, slot, nearby, axis, direction, side):
        return False
    _take_pixel(state, slot, nearby, 1 - axis, side)
    _take_pixel(state, slot, nearby, axis, direction)
    return True


@kernel
def hit_faces(state: State, slot: int, blockers: int, axis: int, direction: int) -> int:
    """Hit the blockers, and respond if all are slants; else return how many stay in `blockers`."""
    count = _keep_approached(state, slot, blockers, axis, direction)
    if count == 0:
        # Stepping aside against an acceleration would be energy from nowhere.
        if not state.acceleration[slot, 1 - axis]:
            _slide_round(state, slot, blockers, axis, direction)
        return DEALT_WITH
    slant = FLAT
    for index in range(count):
        face = face_of_blocker(state, slot, state.blockers[index], axis, direction)
        _hit(state, slot, state.blockers[index], face, axis, direction)
        slant = face if index == 0 or face == FLAT else slant
    if slant != FLAT and state.response[slot] == Response.BOUNCE:
        _bounce_off(state, slot, slant, axis, direction)
        return TURNED
    slides = slant != FLAT and state.response[slot] == Response.SLIDE
    return DEALT_WITH if slides and _slide_round(state, slot, count, axis, direction) else count


@inline_kernel
def hugs_slopes(state: State, slot: int) -> bool:
    """Is this a falling slider, in a world that may have slopes?"""
    if not state.features & SHAPED or state.acceleration[slot, Y] <= 0:
        return False
    return bool(state.response[slot] == Response.SLIDE and not state.flags[slot] & SENSOR)


@kernel
def step_down(state: State, slot: int) -> None:
    """Take a pixel downward, if that is just what it takes to stand on something."""
    low, high = low_corner(state, slot), high_corner(state, slot)
    nearby = survey_box(state, slot, low, high + _TWO_PIXELS_DOWN)
    if not is_blocked(state, slot, nearby, Y, 1):
        state.position[slot, Y] += 1
        lands = is_blocked(state, slot, nearby, Y, 1)
        state.position[slot, Y] -= 1
        if lands:
            _take_pixel(state, slot, nearby, Y, 1)
