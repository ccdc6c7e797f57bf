"""One mover's act, pixel by pixel."""

from ecs._builtins import Response
from ecs._jit import inline_kernel, kernel
from ecs._jit.integers import select
from ecs._records import EventKind
from ecs._state import ACCELERATION, COLLIDER, KILLED, SENSOR, SHAPED, State, X, Y
from ecs.systems.boxes import bounds_overlap, rest_of_walk
from ecs.systems.deflection import TURNED, hit_faces, hugs_slopes, step_down
from ecs.systems.events import report_blow
from ecs.systems.lifecycle import kill
from ecs.systems.motion import drift, take_pixels
from ecs.systems.pushing import push_freely, push_pixel
from ecs.systems.responses import respond
from ecs.systems.sensors import sense_step
from ecs.systems.slants import stands_on_slope
from ecs.systems.solids import blocks
from ecs.systems.survey import survey

_SURVEY = -2


@inline_kernel
def _survey_rest(state: State, slot: int) -> int:
    low, high = rest_of_walk(state, slot)
    high += hugs_slopes(state, slot) << 32
    # Nobody else moves during a walk, so where the others' sweeps lead does not matter.
    count = 0
    for index in range(survey(state, slot, low, high)):
        other = state.near[count] = state.near[index]
        count += bounds_overlap(state, other, low, high)
    return count


@inline_kernel
def _list_blockers(state: State, slot: int, nearby: int, axis: int, direction: int) -> int:
    count = 0
    if not state.flags[slot] & SENSOR:
        for index in range(nearby):
            other = state.near[index]
            state.blockers[count] = other
            count += blocks(state, slot, other, axis, direction)
    return count


@inline_kernel
def _hit_boxes(state: State, slot: int, blockers: int, axis: int, direction: int) -> None:
    for index in range(blockers):
        other = state.blockers[index]
        report_blow(state, EventKind.HIT, slot, other, axis, direction)
        if state.response[other] == Response.DIE:
            kill(state, other)


@inline_kernel
def _collide(state: State, slot: int, nearby: int, blockers: int, axis: int, direction: int) -> int:
    if state.features & SHAPED:
        blockers, nearby = hit_faces(state, slot, blockers, axis, direction), _SURVEY
    else:
        _hit_boxes(state, slot, blockers, axis, direction)
    if blockers > 0:
        respond(state, slot, blockers, axis, direction)
    return TURNED if blockers == TURNED else _SURVEY if state.rest[axis] else nearby


@inline_kernel
def _walk_pixel(state: State, slot: int, nearby: int, axis: int, direction: int) -> int:
    """Take or spend one pixel; return `nearby` if `near` still holds, else _SURVEY or TURNED."""
    blockers = _list_blockers(state, slot, nearby, axis, direction)
    if blockers:
        return _collide(state, slot, nearby, blockers, axis, direction)
    level = hugs_slopes(state, slot) and axis == X and state.velocity[slot, Y] >= 0
    on_slope = level and stands_on_slope(state, slot, nearby)
    state.position[slot, axis] += direction
    if state.features & SENSOR:
        sense_step(state, slot, nearby)
    if on_slope:
        step_down(state, slot)
    return _SURVEY if on_slope else nearby


@inline_kernel
def _walk(state: State, slot: int) -> None:
    """Walk until the pixels are spent, or a slant turns what is left of them."""
    rest = state.rest
    pushes = state.response[slot] == Response.PUSH and not state.flags[slot] & SENSOR
    if pushes:
        push_freely(state, slot)
    nearby = 0 if pushes else _SURVEY
    pixels_x, pixels_y = abs(rest[X]), abs(rest[Y])
    # How far the middle of the next x pixel lies beyond the middle of the next y pixel.
    x_lag = pixels_y - pixels_x
    while rest[X] | rest[Y] and nearby != TURNED:
        if nearby == _SURVEY:
            nearby = _survey_rest(state, slot)
        if not (nearby or pushes):
            state.position[slot, X] += rest[X]
            state.position[slot, Y] += rest[Y]
            rest[X] = rest[Y] = 0
            return
        axis = select((rest[Y] == 0) | ((rest[X] != 0) & (x_lag <= 0)), X, Y)
        x_lag += select(axis == X, 2 * pixels_y, -2 * pixels_x)
        direction = select(rest[axis] > 0, 1, -1)
        rest[axis] -= direction
        if pushes:
            push_pixel(state, slot, axis, direction)
        else:
            nearby = _walk_pixel(state, slot, nearby, axis, direction)


@kernel
def act(state: State, slot: int) -> None:
    if not state.flags[slot] & COLLIDER:
        drift(state, slot)
    elif not state.flags[slot] & KILLED:
        accelerated = state.features & ACCELERATION != 0
        state.rest[X] = take_pixels(state, 2 * slot + X, accelerated)
        state.rest[Y] = take_pixels(state, 2 * slot + Y, accelerated)
        while state.rest[X] | state.rest[Y]:
            _walk(state, slot)
    state.pending[slot] = 0
