"""Nearest-hit rays. Places along a ray are exact fractions: a numerator over a positive span."""

from typing import NamedTuple

from ecs._jit import entry_point, kernel
from ecs._jit.integers import compare_products, greatest, least
from ecs._limits import NO_ENTITY
from ecs._records import RayHit
from ecs._state import SHAPED, State, X, Y
from ecs.systems.arithmetic import share_of, whole_root
from ecs.systems.boxes import corner
from ecs.systems.handles import handle_of
from ecs.systems.queries import find_boxes
from ecs.systems.shapes import (
    BOTTOM,
    CELL_SIZE,
    END_OF_EDGES,
    END_OF_PIECES,
    FIRST_EDGE,
    FIRST_PIECE,
    LEFT,
    OFFSET,
    RIGHT,
    TOP,
    cells_under,
    tile_at,
)
from ecs.systems.solids import is_solid

# Most rays end soon, so the search starts with a stretch about this long, in pixels.
_FIRST_STRETCH = 64

_Pair = tuple[int, int]


class _Passage(NamedTuple):
    """The part of a ray that is within some half-planes, and the face by which it enters."""

    place: int
    span: int
    last_place: int
    last_span: int
    normal_x: int
    normal_y: int
    at_corner: int


_WHOLE_RAY = _Passage(0, 1, 1, 1, 0, 0, 0)
_MISS = _Passage(2, 1, 1, 1, 0, 0, 0)


@kernel
def _clip(way: _Passage, delta: _Pair, normal_x: int, normal_y: int, outside: int) -> _Passage:
    """Cut by a half-plane, which the ray's start is that far outside."""
    closing = -(normal_x * delta[X] + normal_y * delta[Y])
    place, span, last_place, last_span, facing_x, facing_y, at_corner = way
    if closing > 0:
        lead = compare_products(outside, span, place, closing)
        at_corner = int(lead == 0 and place > 0) if lead >= 0 else at_corner
        slant_first = at_corner and normal_x and normal_y and not (facing_x and facing_y)
        if lead > 0 or (lead == 0 and slant_first):
            place, span, facing_x, facing_y = outside, closing, normal_x, normal_y
    elif outside > 0:
        return _MISS
    elif closing < 0 and compare_products(-outside, last_span, last_place, -closing) < 0:
        last_place, last_span = -outside, -closing
    return _Passage(place, span, last_place, last_span, facing_x, facing_y, at_corner)


@kernel
def _through_box(start: _Pair, delta: _Pair, low: _Pair, high: _Pair) -> _Passage:
    way = _clip(_WHOLE_RAY, delta, -1, 0, low[X] - start[X])
    way = _clip(way, delta, 1, 0, start[X] - high[X])
    way = _clip(way, delta, 0, -1, low[Y] - start[Y])
    return _clip(way, delta, 0, 1, start[Y] - high[Y])


@kernel
def _is_hit(way: _Passage) -> bool:
    return compare_products(way.place, way.last_span, way.last_place, way.span) <= 0


@kernel
def _lead(way: _Passage, other: _Passage) -> int:
    """Return a positive number if `way` is entered sooner than the other, and zero for a tie."""
    return compare_products(other.place, way.span, way.place, other.span)


@kernel
def _through_piece(state: State, piece: int, start: _Pair, delta: _Pair) -> _Passage:
    low = state.pieces[piece, LEFT], state.pieces[piece, TOP]
    way = _through_box(start, delta, low, (state.pieces[piece, RIGHT], state.pieces[piece, BOTTOM]))
    for edge in range(state.pieces[piece, FIRST_EDGE], state.pieces[piece, END_OF_EDGES]):
        normal_x, normal_y = state.edges[edge, X], state.edges[edge, Y]
        outside = normal_x * start[X] + normal_y * start[Y] - state.edges[edge, OFFSET]
        way = _clip(way, delta, normal_x, normal_y, outside)
    return way


@kernel
def _is_better(way: _Passage, best: _Passage) -> bool:
    # Where two tiles join, the face that runs on is the true one, and not the corner.
    lead = _lead(way, best) or best.at_corner - way.at_corner
    lead = lead or best.normal_x - way.normal_x or best.normal_y - way.normal_y
    return lead > 0 and _is_hit(way)


@kernel
def _through_cell(
    state: State, shape: int, cell: _Pair, start: _Pair, delta: _Pair, best: _Passage
) -> _Passage:
    tile = tile_at(state, shape, cell[X], cell[Y])
    x = start[X] - cell[X] * state.shapes[shape, CELL_SIZE + X]
    y = start[Y] - cell[Y] * state.shapes[shape, CELL_SIZE + Y]
    for piece in range(state.tiles[tile, FIRST_PIECE], state.tiles[tile, END_OF_PIECES]):
        way = _through_piece(state, piece, (x, y), delta)
        best = way if _is_better(way, best) else best
    return best


@kernel
def _cells_along(state: State, shape: int, axis: int, one_end: int, other_end: int) -> _Pair:
    # A pixel to spare, for closed edges and for rounding.
    low, high = least(one_end, other_end) - 1, greatest(one_end, other_end) + 1
    return cells_under(state, shape, axis, low, high)


@kernel
def _through_shape(state: State, shape: int, start: _Pair, delta: _Pair) -> _Passage:
    """Visit the strips of cells across the ray's longer axis in order, until one has a hit."""
    axis = X if abs(delta[X]) >= abs(delta[Y]) else Y
    length, size = greatest(abs(delta[axis]), 1), state.shapes[shape, CELL_SIZE + axis]
    first, end = _cells_along(state, shape, axis, start[axis], start[axis] + delta[axis])
    best = _MISS
    for index in range(end - first):
        strip = first + index if delta[axis] >= 0 else end - 1 - index
        ahead = strip * size - start[axis] if delta[axis] >= 0 else start[axis] - (strip + 1) * size
        if compare_products(ahead, best.span, best.place, length) > 0:
            break
        enters = start[1 - axis] + delta[1 - axis] * greatest(ahead, 0) // length
        leaves = start[1 - axis] + delta[1 - axis] * least(ahead + size, length) // length
        first_across, end_across = _cells_along(state, shape, 1 - axis, enters, leaves)
        for across in range(first_across, end_across):
            cell = (strip, across) if axis == X else (across, strip)
            best = _through_cell(state, shape, cell, start, delta, best)
    return best


@kernel
def _through_solid(state: State, slot: int, x: int, y: int, delta: _Pair) -> _Passage:
    start = x - state.position[slot, X], y - state.position[slot, Y]
    if state.flags[slot] & SHAPED:
        return _through_shape(state, state.shape[slot], start, delta)
    return _through_box(start, delta, (0, 0), (state.size[slot, X], state.size[slot, Y]))


@kernel
def _describe(entity: int, x: int, y: int, delta: _Pair, way: _Passage) -> RayHit:
    gone_x, gone_y = (
        share_of(delta[X], way.place, way.span),
        share_of(delta[Y], way.place, way.span),
    )
    distance = whole_root(gone_x * gone_x + gone_y * gone_y)
    return RayHit(entity, x + gone_x, y + gone_y, way.normal_x, way.normal_y, distance)


@kernel
def _find_along(state: State, x: int, y: int, dx: int, dy: int) -> int:
    # Two pixels to spare: one for closed edges, and one for the rounding of the stretch's end.
    low = corner(x + least(dx, 0) - 2, y + least(dy, 0) - 2)
    return find_boxes(state, low, corner(x + greatest(dx, 0) + 2, y + greatest(dy, 0) + 2))


@entry_point
def cast_ray(state: State, x: int, y: int, dx: int, dy: int, mask: int, ignore: int) -> RayHit:
    """Return the nearest hit, whose entity is NO_ENTITY if there is none."""
    stretches = 1
    while greatest(abs(dx), abs(dy)) > stretches * _FIRST_STRETCH:
        stretches *= 4
    while stretches:
        entity, nearest = NO_ENTITY, _MISS
        for index in range(_find_along(state, x, y, dx // stretches, dy // stretches)):
            slot = state.near[index]
            wanted = state.layer[slot] & mask != 0 and handle_of(state, slot) != ignore
            if wanted and is_solid(state, slot):
                way = _through_solid(state, slot, x, y, (dx, dy))
                # Slots come in order, so the lower one wins a tie.
                if _is_hit(way) and _lead(way, nearest) > 0:
                    entity, nearest = handle_of(state, slot), way
        if compare_products(nearest.place, stretches, nearest.span, 1) <= 0:
            return _describe(entity, x, y, (dx, dy), nearest)
        stretches //= 4
    return RayHit(NO_ENTITY, 0, 0, 0, 0, 0)
