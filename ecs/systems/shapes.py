"""A box against a polygon or a tile grid, by separating axes, exactly.

Boxes here have a left, top, right and bottom line, and only what lies strictly between is inside.
"""

from typing import Any

from ecs._jit import inline_kernel, kernel
from ecs._jit.integers import greatest, least, select
from ecs._state import ONE_WAY, SHAPED, State, X, Y
from ecs.systems.boxes import BIAS, BOTH_AXES, bounds_overlap, half, high_corner, low_corner

# The fields of a row of `shapes`. The first two are pairs, x then y.
CELL_COUNT, CELL_SIZE, FIRST_CELL, CELL_BYTES, FIRST_TILE = 0, 2, 4, 5, 6
# Of `tiles`.
FIRST_PIECE, END_OF_PIECES = range(2)
# Of `pieces`, relative to the cell.
LEFT, TOP, RIGHT, BOTTOM, FIRST_EDGE, END_OF_EDGES = range(6)
# A row of `edges` is the outward normal, x then y, and this product of it with a point on the edge.
OFFSET = 2

# A face is a row of `edges`, or one of these.
NOTHING, FLAT = 0, -1

_Lines = tuple[int, int, int, int]


@inline_kernel
def tile_at(state: State, shape: int, column: int, row: int) -> int:
    """Return the row of `tiles` for a cell."""
    size = state.shapes[shape, CELL_BYTES]
    tile: int = state.shapes[shape, FIRST_TILE]
    if size:
        cell = state.shapes[shape, FIRST_CELL]
        cell += (row * state.shapes[shape, CELL_COUNT + X] + column) * size
        tile += state.cells[cell] + (state.cells[cell + size - 1] << 8) * (size - 1)
    return tile


@inline_kernel
def cells_under(state: State, shape: int, axis: int, first: int, last: int) -> tuple[int, int]:
    """Return the range of the cells that hold these pixels."""
    count, size = state.shapes[shape, CELL_COUNT + axis], state.shapes[shape, CELL_SIZE + axis]
    if count == 1:
        return 0, 1
    return greatest(first // size, 0), least(last // size + 1, count)


@inline_kernel
def _gap(state: State, edge: int, box: _Lines) -> int:
    """Return how far the box is outside an edge's line, times the length of its normal."""
    normal_x, normal_y = state.edges[edge, X], state.edges[edge, Y]
    nearest_x = select(normal_x > 0, box[LEFT], box[RIGHT])
    nearest_y = select(normal_y > 0, box[TOP], box[BOTTOM])
    gap: int = normal_x * nearest_x + normal_y * nearest_y - state.edges[edge, OFFSET]
    return gap


@inline_kernel
def _overlaps_bounds(state: State, piece: int, box: _Lines) -> bool:
    across = (box[LEFT] < state.pieces[piece, RIGHT]) & (state.pieces[piece, LEFT] < box[RIGHT])
    down = (box[TOP] < state.pieces[piece, BOTTOM]) & (state.pieces[piece, TOP] < box[BOTTOM])
    return bool(across & down)


@inline_kernel
def _overlaps_piece(state: State, piece: int, box: _Lines) -> bool:
    if not _overlaps_bounds(state, piece, box):
        return False
    for edge in range(state.pieces[piece, FIRST_EDGE], state.pieces[piece, END_OF_EDGES]):
        if _gap(state, edge, box) >= 0:
            return False
    return True


@kernel
def _is_met_later(state: State, edge: int, other: int, box: _Lines, axis: int) -> bool:
    """Does the box cross this edge's line after the other's, or as soon and more glancingly?"""
    closing, other_closing = abs(state.edges[edge, axis]), abs(state.edges[other, axis])
    lead = _gap(state, edge, box) * other_closing - _gap(state, other, box) * closing
    if lead == 0:
        lead = abs(state.edges[edge, 1 - axis]) * other_closing
        lead -= abs(state.edges[other, 1 - axis]) * closing
    return bool(lead > 0)


@kernel
def _face_entered(state: State, piece: int, box: _Lines, axis: int) -> int:
    """Return the face by which a box enters a piece that its next pixel overlaps."""
    face = NOTHING if _overlaps_bounds(state, piece, box) else FLAT
    for edge in range(state.pieces[piece, FIRST_EDGE], state.pieces[piece, END_OF_EDGES]):
        if _gap(state, edge, box) >= 0 and (
            face <= NOTHING or _is_met_later(state, edge, face, box, axis)
        ):
            face = edge
    return face


@inline_kernel
def _shifted(box: _Lines, x: int, y: int) -> _Lines:
    return box[LEFT] - x, box[TOP] - y, box[RIGHT] - x, box[BOTTOM] - y


@inline_kernel
def _lines_within(state: State, slot: int, low: int, high: int) -> _Lines:
    """Unpack a box, relative to an entity's position."""
    box = half(low, X), half(low, Y), half(high, X) + 1, half(high, Y) + 1
    return _shifted(box, state.position[slot, X] + BIAS, state.position[slot, Y] + BIAS)


@inline_kernel
def _swept(box: _Lines, axis: int, direction: int) -> _Lines:
    # The whole sweep is tested, or a body one pixel thick would step over a segment.
    x, y = direction * (1 - axis), direction * axis
    return (
        box[LEFT] + least(x, 0),
        box[TOP] + least(y, 0),
        box[RIGHT] + greatest(x, 0),
        box[BOTTOM] + greatest(y, 0),
    )


@inline_kernel
def _face_of_piece(
    state: State, slot: int, piece: int, box: _Lines, axis: int, direction: int
) -> int:
    if not _overlaps_piece(state, piece, _swept(box, axis, direction)):
        return NOTHING
    if direction == 0:
        return FLAT
    face = _face_entered(state, piece, box, axis)
    upward = state.edges[face, Y] < 0 if face > NOTHING else axis * direction == Y
    return face if upward or not state.flags[slot] & ONE_WAY else NOTHING


@kernel
def face_of(state: State, slot: int, low: int, high: int, axis: int, direction: int) -> int:
    """Return the face of a shaped entity that blocks a box's next pixel: flat, or the first slant.

    With no direction, the answer is FLAT if the two overlap.
    """
    shape, box = state.shape[slot], _lines_within(state, slot, low, high)
    swept = _swept(box, axis, direction)
    first_column, end_of_columns = cells_under(state, shape, X, swept[LEFT], swept[RIGHT] - 1)
    first_row, end_of_rows = cells_under(state, shape, Y, swept[TOP], swept[BOTTOM] - 1)
    width, height = state.shapes[shape, CELL_SIZE + X], state.shapes[shape, CELL_SIZE + Y]
    found = NOTHING
    for row in range(first_row, end_of_rows):
        for column in range(first_column, end_of_columns):
            tile = tile_at(state, shape, column, row)
            for piece in range(state.tiles[tile, FIRST_PIECE], state.tiles[tile, END_OF_PIECES]):
                in_cell = _shifted(box, column * width, row * height)
                face = _face_of_piece(state, slot, piece, in_cell, axis, direction)
                if face == FLAT:
                    return FLAT
                found = select(found, found, face)
    return found


@inline_kernel
def face_met(state: State, slot: int, other: int, axis: int, direction: int) -> int:
    """Return the face of a shaped entity that blocks a body's next pixel."""
    low, high = low_corner(state, slot), high_corner(state, slot)
    # Most pixels are nowhere near, and that is much quicker told.
    if is_grid(state, other) or _polygon_reaches_into(
        state, other, low - BOTH_AXES, high + BOTH_AXES
    ):
        return face_of(state, other, low, high, axis, direction)
    return NOTHING


@inline_kernel
def is_grid(state: State, slot: int) -> bool:
    return bool(state.shapes[state.shape[slot], CELL_BYTES] != 0)


@kernel
def _polygon_reaches_into(state: State, slot: int, low: int, high: int) -> bool:
    piece = state.tiles[state.shapes[state.shape[slot], FIRST_TILE], FIRST_PIECE]
    return _overlaps_piece(state, piece, _lines_within(state, slot, low, high))


@inline_kernel
def reaches_into(state: State, slot: int, low: int, high: int) -> bool:
    """Given that an entity's box overlaps this one, does its shape, if it has one?"""
    if not state.flags[slot] & SHAPED:
        return True
    if is_grid(state, slot):
        return face_of(state, slot, low, high, X, 0) != NOTHING
    return _polygon_reaches_into(state, slot, low, high)


@inline_kernel
def shapes_reach(state: State, slot: int, other: int, lows: Any, highs: Any) -> bool:
    """Given that two entities' boxes in these columns overlap, do their shapes reach into them?"""
    shaped, box = (slot, other) if state.flags[slot] & SHAPED else (other, slot)
    return reaches_into(state, shaped, lows[box], highs[box])


@inline_kernel
def covers_part_of(state: State, slot: int, low: int, high: int) -> bool:
    return bounds_overlap(state, slot, low, high) and reaches_into(state, slot, low, high)
