"""Who meets whom, and who blocks whom."""

from ecs._builtins import Response
from ecs._jit import inline_kernel, kernel
from ecs._jit.integers import select
from ecs._state import COLLIDER, KILLED, ONE_WAY, SENSOR, SHAPED, VELOCITY, State, Y
from ecs.systems.shapes import FLAT, NOTHING, face_met


@inline_kernel
def meet(state: State, slot: int, other: int) -> bool:
    """An entity without a collider has no layer, so it meets nobody."""
    wanted: bool = state.mask[slot] & state.layer[other] != 0
    wants: bool = state.mask[other] & state.layer[slot] != 0
    return wanted & wants


@inline_kernel
def is_solid(state: State, slot: int) -> bool:
    return bool(state.flags[slot] & (COLLIDER | SENSOR | KILLED) == COLLIDER)


@inline_kernel
def moves_as(state: State, slot: int, response: Response) -> bool:
    return bool((state.flags[slot] & VELOCITY != 0) & (state.response[slot] == response))


@inline_kernel
def _faces(state: State, slot: int, other: int, axis: int, direction: int) -> bool:
    """Would one pixel make the two overlap, when they do not now?"""
    along = state.position[other, axis] - state.position[slot, axis]
    across = state.position[other, 1 - axis] - state.position[slot, 1 - axis]
    touching = along == select(direction > 0, state.size[slot, axis], -state.size[other, axis])
    abreast = (across < state.size[slot, 1 - axis]) & (-across < state.size[other, 1 - axis])
    return bool(touching & abreast)


@inline_kernel
def blocks(state: State, slot: int, other: int, axis: int, direction: int) -> bool:
    """Is `other` in the way of a solid body's next pixel, given that the two meet?"""
    if (state.flags[slot] | state.flags[other]) & (ONE_WAY | SHAPED):
        if state.flags[other] & SHAPED:
            return (
                is_solid(state, other) and face_met(state, slot, other, axis, direction) != NOTHING
            )
        downward = axis * direction
        if state.flags[other] & ONE_WAY and downward != Y:
            return False
        if state.flags[slot] & ONE_WAY and state.flags[other] & VELOCITY and downward != -Y:
            return False
    return is_solid(state, other) & _faces(state, slot, other, axis, direction)


@kernel
def face_in_way(state: State, slot: int, other: int, axis: int, direction: int) -> int:
    """Like `blocks`, but returns the face, and is not inlined."""
    if state.flags[other] & SHAPED and is_solid(state, other):
        return face_met(state, slot, other, axis, direction)
    return FLAT if blocks(state, slot, other, axis, direction) else NOTHING
