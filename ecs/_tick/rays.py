"""Rays, alone and in fans. Places along a ray are exact fractions: a numerator over a span."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ecs._compile import entry_point, inline_kernel, kernel
from ecs._compile.integers import (
    compare_products,
    greatest,
    least,
    narrow_greatest,
    narrow_least,
    narrow_product,
    narrow_select,
    narrow_sum,
    select,
)
from ecs._compile.loops import wide_range
from ecs._data.limits import NO_ENTITY
from ecs._data.records import RayHit
from ecs._data.schema import KILLED, MAX_FAN, SENSOR, SHAPED, State, X, Y
from ecs._tick.arithmetic import QUARTER, share_of, times_sine, whole_root
from ecs._tick.boxes import centre_of, corner, parts_of
from ecs._tick.entities import handle_of, slot_of
from ecs._tick.queries import find_boxes
from ecs._tick.selections import new_result
from ecs._tick.shapes import (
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

# Most rays end soon, so the search starts with a stretch about this long, in pixels.
_FIRST_STRETCH = 64
# A search costs more than passing over what it finds, so a ray has a stretch for so many entities.
_ENTITIES_A_STRETCH = 128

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
    state: State, slot: int, cell: _Pair, start: _Pair, delta: _Pair, best: _Passage
) -> _Passage:
    shape, tile = state.shape[slot], tile_at(state, slot, cell[X], cell[Y])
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
def _through_shape(state: State, slot: int, start: _Pair, delta: _Pair) -> _Passage:
    """Visit the strips of cells across the ray's longer axis in order, until one has a hit."""
    shape, axis = state.shape[slot], X if abs(delta[X]) >= abs(delta[Y]) else Y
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
            best = _through_cell(state, slot, cell, start, delta, best)
    return best


@kernel
def _through_collider(state: State, slot: int, x: int, y: int, delta: _Pair) -> _Passage:
    start = x - state.position[slot, X], y - state.position[slot, Y]
    if state.flags[slot] & SHAPED:
        return _through_shape(state, slot, start, delta)
    return _through_box(start, delta, (0, 0), (state.size[slot, X], state.size[slot, Y]))


@inline_kernel
def _crosses_line(state: State, slot: int, x: int, y: int, dx: int, dy: int) -> bool:
    """Has a collider's box a corner on each side of the ray's line, or on it? Most have not."""
    width, height = state.size[slot, X], state.size[slot, Y]
    # Doubled, to keep the box's middle whole.
    across = 2 * (state.position[slot, X] - x) + width
    down = 2 * (state.position[slot, Y] - y) + height
    return bool(abs(dx * down - dy * across) <= abs(dx) * height + abs(dy) * width)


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
def cast_ray(
    state: State, x: int, y: int, dx: int, dy: int, mask: int, ignore: int, sensors: int
) -> RayHit:
    """Return the nearest hit, whose entity is NO_ENTITY if there is none."""
    stretches, passed = 1, KILLED if sensors else KILLED | SENSOR
    length = greatest(abs(dx), abs(dy))
    while length > stretches * _FIRST_STRETCH and state.used > stretches * _ENTITIES_A_STRETCH:
        stretches *= 4
    while stretches:
        entity, nearest = NO_ENTITY, _MISS
        for index in range(_find_along(state, x, y, dx // stretches, dy // stretches)):
            slot = state.near[index]
            wanted = state.layer[slot] & mask != 0 and not state.flags[slot] & passed
            if (
                wanted
                and _crosses_line(state, slot, x, y, dx, dy)
                and handle_of(state, slot) != ignore
            ):
                way = _through_collider(state, slot, x, y, (dx, dy))
                if _is_hit(way) and (_lead(way, nearest) or slot_of(entity) - slot) > 0:
                    entity, nearest = handle_of(state, slot), way
        if compare_products(nearest.place, stretches, nearest.span, 1) <= 0:
            return _describe(entity, x, y, (dx, dy), nearest)
        stretches //= 4
    return RayHit(NO_ENTITY, 0, 0, 0, 0, 0)


# ---- Fans

# The rays of a fan share one search, this many pixels around. One that gets further goes on alone.
_SHARED_REACH = 160
# With fewer rays than this, or longer ones, all go alone. A place must fit 32 bits.
_FEWEST_SHARING, _LONGEST_SHARING = 3, 1 << 15
_NO_BOX = (1 << 31) - 1  # As a place and as a slot.


@inline_kernel
def _angle_of(ray: int, rays: int, spread: int) -> int:
    if spread == 360:
        return int(np.int64(np.uint64(4 * QUARTER * ray) // np.uint64(rays)))
    # Rounded toward the middle, so that the fan is its own mirror image.
    steps = 2 * ray + 1 - rays
    angle = 5 * spread * abs(steps) // greatest(rays - 1, 1)
    return angle if steps > 0 else -angle


@kernel
def _end_of(ray: int, rays: int, reach: int, heading: int, spread: int) -> _Pair:
    angle = heading % 360 * 10 + _angle_of(ray, rays, spread)
    return times_sine(reach, angle + QUARTER), times_sine(reach, angle)


@inline_kernel
def _aim(state: State, rays: int, reach: int, heading: int, spread: int) -> None:
    """The latest fan's ends are kept, since the next is often the same."""
    key = ((reach * 360 + heading % 360) * 361 + spread) * MAX_FAN + rays
    if key != state.fan_key:
        state.fan_key = 0
        for ray in range(rays):
            state.ray_x[ray], state.ray_y[ray] = _end_of(ray, rays, reach, heading, spread)
        state.fan_key = key
    for ray in wide_range(rays):
        state.ray_place[ray] = state.ray_slot[ray] = _NO_BOX


@inline_kernel
def _length_of(delta: int) -> int:
    return narrow_greatest(narrow_greatest(delta, -delta), 1)


@inline_kernel
def _span_of(dx: int, dy: int) -> int:
    """Return a span over which the ray's crossings of upright and level lines are all whole."""
    return narrow_product(_length_of(dx), _length_of(dy))


@inline_kernel
def _between_lines(low: int, high: int, delta: int, across: int, span: int) -> _Pair:
    """Return where a ray enters and leaves a strip. One along it is inside always or never."""
    scale = narrow_select(delta, _length_of(across), narrow_sum(span, 1))
    enters, leaves = narrow_select(delta < 0, -high, low), narrow_select(delta < 0, -low, high)
    last = narrow_sum(narrow_product(leaves, scale), narrow_select(delta, 0, span))
    return narrow_product(enters, scale), last


@inline_kernel
def _fan_through_box(state: State, rays: int, slot: int, low: _Pair, high: _Pair) -> None:
    """It has no branches, so that LLVM takes several rays at once."""
    for ray in wide_range(rays):
        dx, dy = state.ray_x[ray], state.ray_y[ray]
        span, place, nearest = _span_of(dx, dy), state.ray_place[ray], state.ray_slot[ray]
        across = _between_lines(low[X], high[X], dx, dy, span)
        down = _between_lines(low[Y], high[Y], dy, dx, span)
        enters = narrow_greatest(narrow_greatest(across[0], down[0]), 0)
        hit = enters <= narrow_least(narrow_least(across[1], down[1]), span)
        nearer = hit & ((enters < place) | (enters == place) & (slot < nearest))
        state.ray_place[ray] = select(nearer, enters, place)
        state.ray_slot[ray] = select(nearer, slot, nearest)


@inline_kernel
def _fan_through_boxes(
    state: State, rays: int, own: int, reach: int, mask: int, passed: int
) -> int:
    """Leave in `near` the shapes that the fan may meet too; return their number."""
    (x, y), shapes = parts_of(centre_of(state, own)), 0
    around, far = least(reach, _SHARED_REACH) + 1, reach + 1
    for index in range(
        find_boxes(state, corner(x - around, y - around), corner(x + around, y + around))
    ):
        slot = state.near[shapes] = state.near[index]
        if state.layer[slot] & mask and not state.flags[slot] & passed and slot != own:
            if state.flags[slot] & SHAPED:
                shapes += 1
                continue
            left, top = state.position[slot, X] - x, state.position[slot, Y] - y
            right, bottom = left + state.size[slot, X], top + state.size[slot, Y]
            low, high = (
                (greatest(left, -far), greatest(top, -far)),
                (least(right, far), least(bottom, far)),
            )
            _fan_through_box(state, rays, slot, low, high)
    return shapes


@inline_kernel
def _measure_to_boxes(state: State, fan: NDArray[np.int64], rays: int, reach: int) -> None:
    """The numbers are so small that a float's quotient or root has the right whole part."""
    for ray in wide_range(rays):
        dx, dy = abs(state.ray_x[ray]), abs(state.ray_y[ray])
        place = least(state.ray_place[ray], _span_of(dx, dy))
        gone_x = least(int(np.divide(place, greatest(dy, 1))), dx)
        gone_y = least(int(np.divide(place, greatest(dx, 1))), dy)
        distance = least(int(math.sqrt(gone_x * gone_x + gone_y * gone_y)), reach)
        fan[np.uint64(ray)] = select(state.ray_slot[ray] == _NO_BOX, reach, distance)
    for ray in range(rays):
        box = state.ray_slot[ray]
        entity = handle_of(state, select(box == _NO_BOX, 0, box))
        fan[np.uint64(rays + ray)] = select(box == _NO_BOX, NO_ENTITY, entity)


@inline_kernel
def _finish_ray(
    state: State, fan: NDArray[np.int64], rays: int, ray: int, x: int, y: int, shapes: int
) -> None:
    """Let a nearer shape take the box's place. A ray that must go on gets a distance of -1."""
    delta, slot = (state.ray_x[ray], state.ray_y[ray]), state.ray_slot[ray]
    length = greatest(abs(delta[X]), abs(delta[Y]))
    way = _Passage(state.ray_place[ray], _span_of(delta[X], delta[Y]), 1, 1, 0, 0, 0)
    for index in range(shapes):
        other = state.near[index]
        if _crosses_line(state, other, x, y, delta[X], delta[Y]):
            through = _through_collider(state, other, x, y, delta)
            if _is_hit(through) and (_lead(through, way) or slot - other) > 0:
                slot, way = other, through
    if compare_products(least(way.place, way.span), length, way.span, _SHARED_REACH) > 0:
        fan[ray] = -1
    elif slot != state.ray_slot[ray]:
        fan[ray] = least(_describe(NO_ENTITY, x, y, delta, way).distance, fan[ray])
        fan[rays + ray] = handle_of(state, slot)


@entry_point
def cast_fan(
    state: State,
    slot: int,
    rays: int,
    reach: int,
    heading: int,
    spread: int,
    mask: int,
    sensors: int,
) -> NDArray[np.int64]:
    """Return each ray's distance, and then what each has hit."""
    fan, (x, y) = new_result(state, 2 * rays), parts_of(centre_of(state, slot))
    sharing = _FEWEST_SHARING <= rays <= MAX_FAN and reach <= _LONGEST_SHARING
    if sharing:
        _aim(state, rays, reach, heading, spread)
        passed = KILLED if sensors else KILLED | SENSOR
        shapes = _fan_through_boxes(state, rays, slot, reach, mask, passed)
        _measure_to_boxes(state, fan, rays, reach)
        if not shapes and reach <= _SHARED_REACH:
            return fan
        for ray in range(rays):
            _finish_ray(state, fan, rays, ray, x, y, shapes)
    for ray in range(rays):
        if not sharing or fan[ray] < 0:
            dx, dy = _end_of(ray, rays, reach, heading, spread)
            hit = cast_ray(state, x, y, dx, dy, mask, handle_of(state, slot), sensors)
            fan[ray] = reach if hit.entity == NO_ENTITY else least(hit.distance, reach)
            fan[rays + ray] = hit.entity
    return fan
