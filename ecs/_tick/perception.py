"""What an entity perceives: a grid of its surroundings, and who is nearest. See also rays.py."""

import numpy as np
from numpy.typing import NDArray

from ecs._compile import entry_point, inline_kernel, kernel, outlined_kernel
from ecs._compile.integers import bit, greatest, least, lowest_bit, rarely, select, without_lowest
from ecs._compile.loops import wide_range
from ecs._compile.memory import load_word, store_word
from ecs._compile.pairs import pair_difference
from ecs._data.limits import INT64_MAX
from ecs._data.schema import NEWBORN, POSITION, SENSOR, SHAPED, State, X, Y
from ecs._tick.boxes import centre_of, corner, parts_of
from ecs._tick.entities import handle_of
from ecs._tick.members import END, next_word, word_of
from ecs._tick.queries import list_boxes
from ecs._tick.selections import new_result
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
from ecs._tick.storage import holds, set_for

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
def _paint_cell(cells: int, view: _View, column: int, row: int, paint: int) -> None:
    address = cells + 8 * (row * view[X][_COUNT] + column)
    store_word(address, load_word(address) | paint)


@inline_kernel
def _paint_box(cells: int, view: _View, box: Lines, paint: int) -> None:
    first_column, end_of_columns = _covered(view[X], box[LEFT], box[RIGHT])
    first_row, end_of_rows = _covered(view[Y], box[TOP], box[BOTTOM])
    for row in range(first_row, end_of_rows):
        for column in range(first_column, end_of_columns):
            _paint_cell(cells, view, column, row, paint)


@inline_kernel
def _paint_piece(
    state: State, cells: int, view: _View, piece: int, x: int, y: int, paint: int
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
                _paint_cell(cells, view, column, row, paint)


@kernel
def _paint_tile(
    state: State, cells: int, view: _View, tile: int, x: int, y: int, paint: int
) -> None:
    for piece in range(state.tiles[tile, FIRST_PIECE], state.tiles[tile, END_OF_PIECES]):
        _paint_piece(state, cells, view, piece, x, y, paint)


@inline_kernel
def _paint_grid(
    state: State, cells: int, view: _View, slot: int, x: int, y: int, paint: int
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
            while rarely(kinds != 0):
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
    low, high = corner(left, top), corner(left + width - 1, top + height - 1)
    for index in range(list_boxes(state, low, high, slot)):
        other = state.near[count] = state.near[index]
        layer = state.paints[count] = state.layer[other]
        count += (other != slot) & (layer & mask != 0) & (state.flags[other] & unwanted == 0)
    return count


@inline_kernel
def paint_by_components(state: State, count: int, flags_and_codes: tuple[int, ...]) -> int:
    """Replace each of `paints` by a bit for each of some components that its slot has.

    Return how many have any, and so stay.
    """
    kept = 0
    for index in range(count):
        slot, bits = state.near[index], 0
        for place in wide_range(len(flags_and_codes) // 2):
            flag, code = flags_and_codes[2 * place], flags_and_codes[2 * place + 1]
            bits |= holds(state, slot, flag, code) << place
        state.near[kept], state.paints[kept] = slot, bits
        kept += bits != 0
    return kept


@entry_point
def paint_view(
    state: State,
    slot: int,
    count: int,
    cells: int,
    columns: int,
    rows: int,
    width: int,
    height: int,
) -> None:
    """Add to each of the cells at an address the `paints` of those in `near` that overlap it."""
    left = _corner_of_view(state, slot, X, columns * width)
    top = _corner_of_view(state, slot, Y, rows * height)
    view = _axis_of(width, columns), _axis_of(height, rows)
    for index in range(count):
        other, paint = state.near[index], state.paints[index]
        x, y = state.position[other, X] - left, state.position[other, Y] - top
        if not state.flags[other] & SHAPED:
            box = x, y, x + state.size[other, X], y + state.size[other, Y]
            _paint_box(cells, view, box, paint)
        elif is_grid(state, other):
            _paint_grid(state, cells, view, other, x, y, paint)
        else:
            _paint_tile(state, cells, view, tile_at(state, other, 0, 0), x, y, paint)


@inline_kernel
def _measure_others(
    state: State, slot: int, flags: int, code: int, manhattan: int, lists: bool
) -> tuple[int, int, int]:
    """Return how many others a selection has, and the nearest's index and slot.

    If it `lists` them, it does so in `near` and `distances`.
    """
    group, centre = set_for(state, code), centre_of(state, slot)
    found = best = nearest = word = 0
    shortest = INT64_MAX
    while word != END:
        bits = word_of(state, group, word) & ~select(word == slot >> 6, bit(slot), 0)
        while bits:
            other, bits = word << 6 | lowest_bit(bits), without_lowest(bits)
            if state.flags[other] & (flags | NEWBORN) == flags:
                across, down = parts_of(pair_difference(centre_of(state, other), centre))
                distance = abs(across) + abs(down) if manhattan else across * across + down * down
                if lists:
                    state.near[found], state.distances[found] = other, distance
                best, nearest = (
                    select(distance < shortest, found, best),
                    select(distance < shortest, other, nearest),
                )
                found, shortest = found + 1, least(distance, shortest)
        word = next_word(state, group, word + 1)
    return found, best, nearest


@outlined_kernel
def _take_nearest(state: State, found: int, taken: int) -> int:
    """Strike one index off `distances`, and return that of the nearest that is left.

    It has no branches, since few are wanted and a heap would mispredict often.
    """
    best, shortest, state.distances[taken] = 0, INT64_MAX, INT64_MAX
    for index in range(found):
        best = select(state.distances[index] < shortest, index, best)
        shortest = least(state.distances[index], shortest)
    return best


@inline_kernel
def find_nearest(
    state: State, slot: int, flags: int, code: int, count: int, manhattan: int
) -> NDArray[np.int64]:
    """Return up to `count` others of a selection, the nearest first and else in slot order."""
    found, best, other = _measure_others(state, slot, flags | POSITION, code, manhattan, count > 1)
    handles = new_result(state, least(count, found))
    for place in wide_range(least(count, found)):
        if place:
            best = _take_nearest(state, found, best)
            other = state.near[best]
        handles[np.uint64(place)] = handle_of(state, other)
    return handles
