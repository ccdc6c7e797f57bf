"""What an entity perceives: a grid of its surroundings, and who is nearest. See also rays.py."""

import numpy as np
from numpy.typing import NDArray

from ecs._compile import entry_point, inline_kernel, kernel
from ecs._compile.integers import greatest, least, lowest_bit, select
from ecs._compile.loops import wide_range
from ecs._data.limits import INT64_MAX
from ecs._data.schema import POSITION, SENSOR, SHAPED, State, X, Y
from ecs._tick.boxes import centre_of, corner
from ecs._tick.entities import handle_of
from ecs._tick.queries import find_boxes
from ecs._tick.selections import list_selected, new_result
from ecs._tick.shapes import (
    BOTTOM,
    CELL_SIZE,
    CELLS_A_WORD,
    END_OF_EDGES,
    END_OF_PIECES,
    FIRST_EDGE,
    FIRST_PIECE,
    FULL,
    LEFT,
    RIGHT,
    TOP,
    Lines,
    cells_under,
    divider_of,
    is_grid,
    kinds_along,
    overlaps_piece,
    shifted,
    tile_at,
)
from ecs._tick.storage import holds

# A view is the size of a cell, the number of cells, and a divider for the size: x, then y.
_Axis = tuple[int, int, int, int]
_View = tuple[_Axis, _Axis]
_SIZE, _COUNT, _MULTIPLIER, _SHIFT = range(4)


@inline_kernel
def _covered(axis: _Axis, start: int, end: int) -> tuple[int, int]:
    """Return the range of a view's cells that have something strictly between two lines."""
    first = start * axis[_MULTIPLIER] >> axis[_SHIFT]
    last = (end - 1) * axis[_MULTIPLIER] >> axis[_SHIFT]
    return greatest(first, 0), least(last + 1, axis[_COUNT])


@inline_kernel
def _paint_box(cells: NDArray[np.int64], view: _View, box: Lines, paint: int) -> None:
    first_column, end_of_columns = _covered(view[X], box[LEFT], box[RIGHT])
    row, end_of_rows = _covered(view[Y], box[TOP], box[BOTTOM])
    while row < end_of_rows:
        column = first_column
        while column < end_of_columns:
            cells[np.uint64(row * view[X][_COUNT] + column)] |= paint
            column += 1
        row += 1


@inline_kernel
def _paint_piece(
    state: State, cells: NDArray[np.int64], view: _View, piece: int, x: int, y: int, paint: int
) -> None:
    """The piece's tile has its corner at `x`, `y` in the view."""
    pieces, width, height = state.pieces, view[X][_SIZE], view[Y][_SIZE]
    lines = pieces[piece, LEFT], pieces[piece, TOP], pieces[piece, RIGHT], pieces[piece, BOTTOM]
    box = shifted(lines, -x, -y)
    if pieces[piece, FIRST_EDGE] == pieces[piece, END_OF_EDGES]:
        _paint_box(cells, view, box, paint)
        return
    first_column, end_of_columns = _covered(view[X], box[LEFT], box[RIGHT])
    first_row, end_of_rows = _covered(view[Y], box[TOP], box[BOTTOM])
    for row in range(first_row, end_of_rows):
        for column in range(first_column, end_of_columns):
            cell = column * width, row * height, column * width + width, row * height + height
            if overlaps_piece(state, piece, shifted(cell, x, y)):
                cells[row * view[X][_COUNT] + column] |= paint


@kernel
def _paint_tile(
    state: State, cells: NDArray[np.int64], view: _View, tile: int, x: int, y: int, paint: int
) -> None:
    for piece in range(state.tiles[tile, FIRST_PIECE], state.tiles[tile, END_OF_PIECES]):
        _paint_piece(state, cells, view, piece, x, y, paint)


@inline_kernel
def _paint_grid(
    state: State, cells: NDArray[np.int64], view: _View, slot: int, x: int, y: int, paint: int
) -> None:
    """A run of full tiles is painted as one box."""
    shape = state.shape[slot]
    width, height = state.shapes[shape, CELL_SIZE + X], state.shapes[shape, CELL_SIZE + Y]
    right, bottom = view[X][_SIZE] * view[X][_COUNT], view[Y][_SIZE] * view[Y][_COUNT]
    first_column, end_of_columns = cells_under(state, shape, X, -x, right - 1 - x)
    first_row, end_of_rows = cells_under(state, shape, Y, -y, bottom - 1 - y)
    for column in range(first_column, end_of_columns, CELLS_A_WORD):
        for row in range(first_row, end_of_rows):
            kinds, top = kinds_along(state, slot, row, column, end_of_columns), y + row * height
            while kinds:
                first = lowest_bit(kinds) >> 2
                run = lowest_bit(~(kinds >> 4 * first) & (FULL << 4 | 1)) >> 2
                left = x + (column + first) * width
                if run:
                    _paint_box(cells, view, (left, top, left + run * width, top + height), paint)
                else:
                    tile = tile_at(state, slot, column + first, row)
                    _paint_tile(state, cells, view, tile, left, top, paint)
                kinds &= -1 << 4 * (first + greatest(run, 1))


@inline_kernel
def _axis_of(size: int, count: int) -> _Axis:
    multiplier, shift = divider_of(size)
    return size, count, multiplier, shift


@inline_kernel
def _corner_of_view(state: State, slot: int, axis: int, extent: int) -> int:
    start: int = state.position[slot, axis] + (state.size[slot, axis] - extent >> 1)
    return start


@entry_point
def find_around(state: State, slot: int, width: int, height: int, mask: int, sensors: int) -> int:
    """Fill `near` with the others in a view of this many pixels, and `paints` with their layers."""
    left, top = _corner_of_view(state, slot, X, width), _corner_of_view(state, slot, Y, height)
    count, unwanted = 0, 0 if sensors else SENSOR
    for index in range(
        find_boxes(state, corner(left, top), corner(left + width - 1, top + height - 1))
    ):
        other = state.near[count] = state.near[index]
        layer = state.paints[count] = state.layer[other]
        count += (other != slot) & (layer & mask != 0) & (state.flags[other] & unwanted == 0)
    return count


@inline_kernel
def paint_by_components(state: State, count: int, flags_and_codes: tuple[int, ...]) -> None:
    """Replace each of `paints` by a bit for each of some components that its slot has."""
    for index in range(count):
        bits = 0
        for place in wide_range(len(flags_and_codes) // 2):
            flag, code = flags_and_codes[2 * place], flags_and_codes[2 * place + 1]
            bits |= holds(state, state.near[index], flag, code) << place
        state.paints[index] = bits


@entry_point
def paint_view(
    state: State, slot: int, count: int, columns: int, rows: int, width: int, height: int
) -> NDArray[np.int64]:
    """Return the cells row by row, each with the `paints` of those in `near` that overlap it."""
    cells = new_result(state, columns * rows)
    for index in wide_range(columns * rows):
        cells[index] = 0
    left = _corner_of_view(state, slot, X, columns * width)
    top = _corner_of_view(state, slot, Y, rows * height)
    view = _axis_of(width, columns), _axis_of(height, rows)
    for index in range(count):
        other, paint = state.near[index], state.paints[index]
        x, y = state.position[other, X] - left, state.position[other, Y] - top
        if paint and not state.flags[other] & SHAPED:
            box = x, y, x + state.size[other, X], y + state.size[other, Y]
            _paint_box(cells, view, box, paint)
        elif paint and is_grid(state, other):
            _paint_grid(state, cells, view, other, x, y, paint)
        elif paint:
            _paint_tile(state, cells, view, tile_at(state, other, 0, 0), x, y, paint)
    return cells


@inline_kernel
def _distance(state: State, slot: int, other: int, manhattan: int) -> int:
    x = centre_of(state, other, X) - centre_of(state, slot, X)
    y = centre_of(state, other, Y) - centre_of(state, slot, Y)
    return abs(x) + abs(y) if manhattan else x * x + y * y


@entry_point
def find_nearest(
    state: State, slot: int, flags: int, code: int, count: int, manhattan: int
) -> NDArray[np.int64]:
    """Return up to `count` others of a selection, the nearest first and else in slot order."""
    near, distances, found = state.near, state.distances, 0
    for index in range(list_selected(state, (flags | POSITION, code))):
        other = near[found] = near[index]
        distances[found] = _distance(state, slot, other, manhattan)
        found += other != slot
    handles = new_result(state, least(count, found))
    # A pass without branches for each, since few are wanted and a heap would mispredict often.
    for place in range(len(handles)):
        best, shortest = 0, INT64_MAX
        for index in range(found):
            best = select(distances[index] < shortest, index, best)
            shortest = least(distances[index], shortest)
        handles[place], distances[best] = handle_of(state, near[best]), INT64_MAX
    return handles
