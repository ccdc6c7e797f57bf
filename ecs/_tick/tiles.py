"""Reading and changing one cell of a tile grid, and telling which cell a body has hit."""

from ecs._compile import brief_entry_point, inline_kernel, kernel, optional_entry_point
from ecs._data.limits import INT64_MAX
from ecs._data.records import Point
from ecs._data.schema import LOOSE, RETILED, SENSOR, SHAPED, VELOCITY, State, X, Y
from ecs._tick.boxes import corner
from ecs._tick.changed_cells import (
    TILE,
    add_changed_cell,
    drop_changed_cell,
    key_of_cell,
    row_of_cell,
)
from ecs._tick.entities import living_slot
from ecs._tick.grids import ANY_LAYER, search_grids
from ecs._tick.members import END, is_member
from ecs._tick.scanning import scan
from ecs._tick.shapes import (
    BOTTOM,
    CELL_COUNT,
    CELL_SIZE,
    END_OF_PIECES,
    FIRST_PIECE,
    FIRST_TILE,
    LEFT,
    RIGHT,
    TOP,
    Lines,
    cells_under,
    is_grid,
    loaded_tile_at,
    overlaps_piece,
    shifted,
    tile_at,
)
from ecs._tick.storage import loosen, mark_stale, unsense

NO_CELL = Point(-1, -1)


@inline_kernel
def has_grid(state: State, slot: int) -> bool:
    return state.flags[slot] & SHAPED != 0 and is_grid(state, slot)


@kernel
def grid_slot(state: State, entity: int) -> int:
    slot = living_slot(state, entity)
    if not has_grid(state, slot):
        raise ValueError("grid must be an entity whose collider is a tile grid")
    return slot


@kernel
def check_cell(state: State, slot: int, column: int, row: int) -> None:
    if not 0 <= column < state.shapes[state.shape[slot], CELL_COUNT + X]:
        raise IndexError("the column is outside the grid")
    if not 0 <= row < state.shapes[state.shape[slot], CELL_COUNT + Y]:
        raise IndexError("the row is outside the grid")


@kernel
def check_tile(state: State, slot: int, tile: int) -> None:
    shape = state.shape[slot]
    last = shape + 1 == len(state.shapes)
    end = len(state.tiles) if last else state.shapes[shape + 1, FIRST_TILE]
    if not 0 <= tile < end - state.shapes[shape, FIRST_TILE]:
        raise ValueError("tile must be an index into the tiles of the grid's TileGrid")


@kernel
def read_tile(state: State, slot: int, column: int, row: int) -> int:
    check_cell(state, slot, column, row)
    tile: int = tile_at(state, slot, column, row) - state.shapes[state.shape[slot], FIRST_TILE]
    return tile


@kernel
def cell_under(state: State, slot: int, x: int, y: int) -> Point:
    shape, left, top = state.shape[slot], x - state.position[slot, X], y - state.position[slot, Y]
    if not (0 <= left < state.size[slot, X] and 0 <= top < state.size[slot, Y]):
        return NO_CELL
    return Point(
        left // state.shapes[shape, CELL_SIZE + X], top // state.shapes[shape, CELL_SIZE + Y]
    )


@optional_entry_point
def _search_grids(state: State, low: int, high: int) -> int:
    return search_grids(state, low, high, ANY_LAYER, 0)


@kernel
def _warn_movers(state: State, slot: int, column: int, row: int) -> None:
    """Those whose fat boxes found the cell empty may not have the grid among their neighbours."""
    shape = state.shape[slot]
    width, height = state.shapes[shape, CELL_SIZE + X], state.shapes[shape, CELL_SIZE + Y]
    x, y = state.position[slot, X] + column * width, state.position[slot, Y] + row * height
    low, high = corner(x - 1, y - 1), corner(x + width, y + height)
    if not state.listed and state.scanning:
        state.indexed = 0
    if state.indexed:
        if state.scanning:
            count = scan(state, low, high, 0, END, True)
        else:
            count = _search_grids(state, low, high)
        for index in range(count):
            if state.flags[state.near[index]] & VELOCITY:
                mark_stale(state, state.near[index])


@inline_kernel
def _is_in_filled_part(state: State, slot: int, column: int, row: int) -> bool:
    """Is a cell within the part of its grid that the tree of statics is sure to know of?"""
    shape, lines = state.shape[slot], state.filled_bounds
    x, y = column * state.shapes[shape, CELL_SIZE + X], row * state.shapes[shape, CELL_SIZE + Y]
    across = lines[shape, LEFT] <= x < lines[shape, RIGHT]
    return bool(across and lines[shape, TOP] <= y < lines[shape, BOTTOM])


@kernel
def store_tile(state: State, slot: int, column: int, row: int, tile: int) -> None:
    shape = state.shape[slot]
    key = key_of_cell(slot, row * state.shapes[shape, CELL_COUNT + X] + column)
    found = row_of_cell(state, key) if len(state.cell_buckets) else 0
    if tile == loaded_tile_at(state, shape, column, row):
        if found:
            drop_changed_cell(state, found)
    elif found:
        state.changed_cells[found, TILE] = tile
    else:
        add_changed_cell(state, key, tile)
    state.features |= RETILED * (len(state.cell_buckets) > 0)


@brief_entry_point
def write_tile(state: State, slot: int, column: int, row: int, number: int) -> None:
    """The arguments are checked already."""
    tile = state.shapes[state.shape[slot], FIRST_TILE] + number
    store_tile(state, slot, column, row, tile)
    state.obstacles_checked = 0
    if state.tile_kinds[tile, 0]:
        if not (_is_in_filled_part(state, slot, column, row) or is_member(state, LOOSE, slot)):
            loosen(state, slot)
        _warn_movers(state, slot, column, row)
    if state.features & SENSOR:
        unsense(state, slot, state.flags[slot])


@kernel
def _tile_overlaps(state: State, tile: int, box: Lines) -> bool:
    for piece in range(state.tiles[tile, FIRST_PIECE], state.tiles[tile, END_OF_PIECES]):
        if overlaps_piece(state, piece, box):
            return True
    return False


@kernel
def _ahead_of(box: Lines, normal_x: int, normal_y: int) -> Lines:
    """Return where to look for a face: the line of pixels past a flat one, or the whole box."""
    left, top, right, bottom = box
    if normal_x and not normal_y:
        x = right if normal_x < 0 else left - 1
        return x, top, x + 1, bottom
    if normal_y and not normal_x:
        y = bottom if normal_y < 0 else top - 1
        return left, y, right, y + 1
    return (
        left - (normal_x > 0),
        top - (normal_y > 0),
        right + (normal_x < 0),
        bottom + (normal_y < 0),
    )


@brief_entry_point
def find_cell_hit(
    state: State, grid: int, body: int, x: int, y: int, normal_x: int, normal_y: int
) -> Point:
    """Of the cells in the way of a body at `x`, `y`, return the one nearest to its middle."""
    shape, left, top = state.shape[grid], x - state.position[grid, X], y - state.position[grid, Y]
    width, height = state.shapes[shape, CELL_SIZE + X], state.shapes[shape, CELL_SIZE + Y]
    own = left, top, left + state.size[body, X], top + state.size[body, Y]
    box, best, shortest = _ahead_of(own, normal_x, normal_y), NO_CELL, INT64_MAX
    first_column, end_of_columns = cells_under(state, shape, X, box[LEFT], box[RIGHT] - 1)
    first_row, end_of_rows = cells_under(state, shape, Y, box[TOP], box[BOTTOM] - 1)
    for row in range(first_row, end_of_rows):
        for column in range(first_column, end_of_columns):
            across = (2 * column + 1) * width - own[LEFT] - own[RIGHT]
            down = (2 * row + 1) * height - own[TOP] - own[BOTTOM]
            in_cell, distance = (
                shifted(box, column * width, row * height),
                across * across + down * down,
            )
            if distance < shortest and _tile_overlaps(
                state, tile_at(state, grid, column, row), in_cell
            ):
                best, shortest = Point(column, row), distance
    return best
