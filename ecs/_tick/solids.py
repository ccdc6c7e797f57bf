"""Who meets whom, and who blocks whom."""

from ecs._compile import inline_kernel, kernel, outlined_kernel
from ecs._compile.integers import select
from ecs._data.schema import COLLIDER, KILLED, ONE_WAY, SENSOR, SHAPED, SOFT, VELOCITY, State, X, Y
from ecs._tick.builtins import Response
from ecs._tick.shapes import FLAT, KINDS, NOTHING, SLANTED, face_met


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
def is_soft(state: State, slot: int) -> bool:
    """Is this a solid mover that has `Soft`?"""
    wanted = SOFT | VELOCITY | COLLIDER
    return bool(state.flags[slot] & (wanted | SENSOR) == wanted)


@inline_kernel
def are_both_soft(state: State, slot: int, other: int) -> bool:
    """Then neither can block the other, and the broad phase need not tell them of each other."""
    return state.features & SOFT != 0 and is_soft(state, slot) and is_soft(state, other)


@inline_kernel
def moves_as(state: State, slot: int, response: Response) -> bool:
    return bool((state.flags[slot] & VELOCITY != 0) & (state.response[slot] == response))


@inline_kernel
def has_caught(state: State, slot: int) -> bool:
    """A pusher's next pixel would clear that memory, so it may not just move."""
    return bool(state.caught[slot, X] | state.caught[slot, Y])


@inline_kernel
def _faces(state: State, slot: int, other: int, axis: int, direction: int) -> bool:
    """Would one pixel make the two overlap, when they do not now?"""
    along = state.position[other, axis] - state.position[slot, axis]
    across = state.position[other, 1 - axis] - state.position[slot, 1 - axis]
    touching = along == select(direction > 0, state.size[slot, axis], -state.size[other, axis])
    abreast = (across < state.size[slot, 1 - axis]) & (-across < state.size[other, 1 - axis])
    return bool(touching & abreast)


@inline_kernel
def face_blocking(state: State, slot: int, other: int, axis: int, direction: int) -> int:
    """Return the face of `other` in the way of a solid body's next pixel, given that they meet."""
    if (state.flags[slot] | state.flags[other]) & (ONE_WAY | SHAPED | SOFT):
        if state.flags[other] & SHAPED:
            return (
                face_met(state, slot, other, axis, direction) if is_solid(state, other) else NOTHING
            )
        if are_both_soft(state, slot, other):
            return NOTHING
        downward = axis * direction
        if state.flags[other] & ONE_WAY and downward != Y:
            return NOTHING
        if state.flags[slot] & ONE_WAY and state.flags[other] & VELOCITY and downward != -Y:
            return NOTHING
    return select(
        is_solid(state, other) & _faces(state, slot, other, axis, direction), FLAT, NOTHING
    )


@outlined_kernel
def face_in_way(state: State, slot: int, other: int, axis: int, direction: int) -> int:
    """Like `face_blocking`, but not inlined."""
    return face_blocking(state, slot, other, axis, direction)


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


@outlined_kernel
def is_blocked(state: State, slot: int, nearby: int, axis: int, direction: int) -> bool:
    """Does any of the first `nearby` slots in `near`, which all meet the body, block its pixel?"""
    index = 0
    while index < nearby and not face_in_way(state, slot, state.near[index], axis, direction):
        index += 1
    return index < nearby


@outlined_kernel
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
    return blocked and not (side and can_get_round(state, slot, nearby, Y, 1, side))


@kernel
def stands_on_slope(state: State, slot: int, nearby: int) -> bool:
    """Does a slant of at most 45 degrees block the body's pixel downward?"""
    found = False
    for index in range(nearby):
        if state.shape_aids[state.shape[state.near[index]], KINDS] & SLANTED:
            found |= (
                way_round(state, face_in_way(state, slot, state.near[index], Y, 1), X, True) != 0
            )
    return found
