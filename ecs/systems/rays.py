"""Nearest-hit rays. Places along a ray are exact fractions: a numerator over a positive span."""

import math

from ecs._jit import entry_point, kernel
from ecs._jit.integers import greatest, least
from ecs._limits import NO_ENTITY
from ecs._records import RayHit
from ecs._state import State, X, Y
from ecs.systems.boxes import corner
from ecs.systems.handles import handle_of
from ecs.systems.queries import find_colliders
from ecs.systems.solids import is_solid

_INSIDE = -1
# Most rays end soon, so the search starts with a piece about this long, in pixels.
_FIRST_PIECE = 64


@kernel
def _slab(state: State, slot: int, axis: int, start: int, delta: int) -> tuple[int, int, int]:
    """Return where the ray enters and leaves a closed box's extent on one axis, and the span."""
    low = state.position[slot, axis] - start
    high = low + state.size[slot, axis]
    if delta > 0:
        return low, high, delta
    if delta < 0:
        return -high, -low, -delta
    return 0, 1 if low <= 0 <= high else -1, 1


@kernel
def _entry(state: State, slot: int, x: int, y: int, dx: int, dy: int) -> tuple[int, int, int]:
    """Return where the ray enters a box, the span, and the face's axis. A miss has no span."""
    enter_x, leave_x, span_x = _slab(state, slot, X, x, dx)
    enter_y, leave_y, span_y = _slab(state, slot, Y, y, dy)
    place, span, axis = 0, 1, _INSIDE
    if enter_x > 0:
        place, span, axis = enter_x, span_x, X
    if enter_y * span > place * span_y:
        place, span, axis = enter_y, span_y, Y
    if place > span or place * span_x > leave_x * span or place * span_y > leave_y * span:
        span = 0
    return place, span, axis


@kernel
def _scaled(delta: int, place: int, span: int) -> int:
    # Toward zero, so that the point never lies beyond the face that was hit.
    return delta * place // span if delta >= 0 else -(-delta * place // span)


@kernel
def _whole_root(square: int) -> int:
    # The float is only a first guess, so its last bit decides nothing.
    root = int(math.sqrt(square)) + 1
    while root * root > square:
        root -= 1
    return root


@kernel
def _describe(state: State, slot: int, x: int, y: int, dx: int, dy: int) -> RayHit:
    place, span, axis = _entry(state, slot, x, y, dx, dy)
    gone_x, gone_y = _scaled(dx, place, span), _scaled(dy, place, span)
    normal_x = (-1 if dx > 0 else 1) * (axis == X)
    normal_y = (-1 if dy > 0 else 1) * (axis == Y)
    distance = _whole_root(gone_x * gone_x + gone_y * gone_y)
    return RayHit(handle_of(state, slot), x + gone_x, y + gone_y, normal_x, normal_y, distance)


@kernel
def _find_along(state: State, x: int, y: int, dx: int, dy: int) -> int:
    # Two pixels to spare: one for closed edges, and one for the rounding of the piece's end.
    low = corner(x + least(dx, 0) - 2, y + least(dy, 0) - 2)
    return find_colliders(state, low, corner(x + greatest(dx, 0) + 2, y + greatest(dy, 0) + 2))


@entry_point
def cast_ray(state: State, x: int, y: int, dx: int, dy: int, mask: int, ignore: int) -> RayHit:
    """Return the nearest hit, whose entity is NO_ENTITY if there is none."""
    pieces = 1
    while greatest(abs(dx), abs(dy)) > pieces * _FIRST_PIECE:
        pieces *= 4
    while pieces:
        nearest, nearest_place, nearest_span = -1, 1, pieces
        for index in range(_find_along(state, x, y, dx // pieces, dy // pieces)):
            slot = state.near[index]
            if (
                is_solid(state, slot)
                and state.layer[slot] & mask
                and handle_of(state, slot) != ignore
            ):
                place, span, _ = _entry(state, slot, x, y, dx, dy)
                lead = nearest_place * span - place * nearest_span
                # The lower slot wins a tie; the first may lie at the very end of the piece.
                if span and (lead > 0 or (lead == 0 and nearest < 0)):
                    nearest, nearest_place, nearest_span = slot, place, span
        if nearest >= 0:
            return _describe(state, nearest, x, y, dx, dy)
        pieces //= 4
    return RayHit(NO_ENTITY, 0, 0, 0, 0, 0)
