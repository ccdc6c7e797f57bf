"""Which slants are in a body's way, and whether it can slide along them."""

from ecs._jit import inline_kernel, kernel
from ecs._jit.integers import select
from ecs._state import SHAPED, State, X, Y
from ecs.systems.shapes import FLAT, NOTHING, face_met
from ecs.systems.solids import face_in_way


@inline_kernel
def face_of_blocker(state: State, slot: int, other: int, axis: int, direction: int) -> int:
    return face_met(state, slot, other, axis, direction) if state.flags[other] & SHAPED else FLAT


@kernel
def approaches(state: State, slot: int, face: int) -> bool:
    """A walk is a staircase, so a pixel may bump a slant that the body is leaving."""
    along_x = state.velocity[slot, X] * state.edges[face, X]
    return bool(along_x + state.velocity[slot, Y] * state.edges[face, Y] < 0)


@kernel
def way_round(state: State, face: int, axis: int, at_45_degrees: bool) -> int:
    """Return the side, 1 or -1, on which a pixel gets round a face; 0 if it is too head-on."""
    if face <= NOTHING:
        return 0
    head_on, aside = abs(state.edges[face, axis]), state.edges[face, 1 - axis]
    return select(aside > 0, 1, -1) if head_on < abs(aside) + at_45_degrees else 0


@kernel
def is_blocked(state: State, slot: int, nearby: int, axis: int, direction: int) -> bool:
    """Does any of the first `nearby` slots in `near`, which all meet the body, block its pixel?"""
    index = 0
    while index < nearby and not face_in_way(state, slot, state.near[index], axis, direction):
        index += 1
    return index < nearby


@kernel
def can_get_round(state: State, slot: int, nearby: int, axis: int, way: int, side: int) -> bool:
    """Is a pixel to one side free, and from there a pixel `way` along the axis?"""
    if side == 0 or is_blocked(state, slot, nearby, 1 - axis, side):
        return False
    state.position[slot, 1 - axis] += side
    free = not is_blocked(state, slot, nearby, axis, way)
    state.position[slot, 1 - axis] -= side
    return free


@kernel
def has_footing(state: State, slot: int, nearby: int) -> bool:
    """Is the body's pixel downward blocked, and not just by steep slants that it can slip off?"""
    blocked, side = False, 0
    for index in range(nearby):
        face = face_in_way(state, slot, state.near[index], Y, 1)
        if face:
            own_side = way_round(state, face, Y, False)
            side = own_side if own_side == side or not blocked else 0
            blocked = True
    return blocked and not can_get_round(state, slot, nearby, Y, 1, side)


@kernel
def stands_on_slope(state: State, slot: int, nearby: int) -> bool:
    """Does a slant of at most 45 degrees block the body's pixel downward?"""
    found = False
    for index in range(nearby):
        if state.flags[state.near[index]] & SHAPED:
            found |= (
                way_round(state, face_in_way(state, slot, state.near[index], Y, 1), X, True) != 0
            )
    return found
