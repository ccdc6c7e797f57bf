"""A box against a polygon or a tile grid, by separating axes, exactly.

Boxes here have a left, top, right and bottom line, and only what lies strictly between is inside.
"""

from typing import Any

from ecs._compile import inline_kernel, kernel, outlined_kernel
from ecs._compile.integers import (
    bit_count,
    greatest,
    highest_bit,
    least,
    lowest_bit,
    rarely,
    select,
    unsigned_quotient,
)
from ecs._compile.memory import eight_bytes
from ecs._compile.pairs import (
    axes_above,
    both,
    pair_at,
    pair_difference,
    pair_greatest,
    pair_least,
    pair_of,
    pair_product,
    pair_sum,
)
from ecs._data.schema import BIAS, ONE_WAY, RETILED, SHAPED, State, X, Y
from ecs._tick.boxes import bounds_overlap, half, high_corner, low_corner
from ecs._tick.changed_cells import TILE, key_of_cell, row_of_cell

# The fields of a row of `shapes`. The first two are pairs, x then y.
CELL_COUNT, CELL_SIZE, FIRST_CELL, CELL_BYTES, FIRST_TILE = 0, 2, 4, 5, 6
# Of `tiles`.
FIRST_PIECE, END_OF_PIECES = range(2)
# Of `pieces`, relative to the cell.
LEFT, TOP, RIGHT, BOTTOM, FIRST_EDGE, END_OF_EDGES = range(6)
# A row of `edges` is the outward normal, x then y, and this product of it with a point on the edge.
OFFSET = 2
# Of `shape_aids`: two pairs from `divider_of` for the size of a cell; where a grid's rows start in
# `occupancy`, and their length; and the kinds of all its tiles.
MULTIPLIER, SHIFT, FIRST_BYTE, ROW_BYTES, KINDS = 0, 2, 4, 5, 6

# `occupancy` has four bits for each cell, which tell the kind of its tile: one box that fills the
# cell; any other pieces; among those a slant; among those one of no thickness. These masks have the
# bit in each of the cells that one word holds.
CELLS_A_WORD = 14
FULL, PARTIAL, SLANTED, THIN = (int("1" * CELLS_A_WORD, 16) << place for place in range(4))

# No grid or view has more pixels on a side.
_PIXEL_BITS = 29

# A face is a row of `edges`, or one of these.
NOTHING, FLAT = 0, -1

Lines = tuple[int, int, int, int]
_Range = tuple[int, int]


@inline_kernel
def has_slants(state: State) -> bool:
    return len(state.edges) > 1


@inline_kernel
def loaded_tile_at(state: State, shape: int, column: int, row: int) -> int:
    """Return the row of `tiles` for a cell, as the shape has it."""
    size = state.shapes[shape, CELL_BYTES]
    tile: int = state.shapes[shape, FIRST_TILE]
    if size:
        cell = state.shapes[shape, FIRST_CELL]
        cell += (row * state.shapes[shape, CELL_COUNT + X] + column) * size
        tile += state.cells[cell] + (state.cells[cell + size - 1] << 8) * (size - 1)
    return tile


@inline_kernel
def _key_at(state: State, slot: int, column: int, row: int) -> int:
    return key_of_cell(slot, row * state.shapes[state.shape[slot], CELL_COUNT + X] + column)


@outlined_kernel
def _changed_tile_at(state: State, slot: int, column: int, row: int) -> int:
    found = row_of_cell(state, _key_at(state, slot, column, row))
    tile: int = state.changed_cells[found, TILE]
    return tile if found else loaded_tile_at(state, state.shape[slot], column, row)


@inline_kernel
def tile_at(state: State, slot: int, column: int, row: int) -> int:
    """Return the row of `tiles` for a cell of an entity's shape, as this world has it."""
    if state.features & RETILED:
        return _changed_tile_at(state, slot, column, row)
    return loaded_tile_at(state, state.shape[slot], column, row)


@inline_kernel
def divider_of(size: int) -> tuple[int, int]:
    """Return a factor and a shift that divide a pixel by `size`. A negative one stays negative."""
    shift = _PIXEL_BITS + highest_bit(size) + 1
    return unsigned_quotient(1 << shift, size) + 1, shift


@inline_kernel
def _cell_at(state: State, shape: int, axis: int, pixel: int) -> int:
    multiplier, shift = (
        state.shape_aids[shape, MULTIPLIER + axis],
        state.shape_aids[shape, SHIFT + axis],
    )
    cell: int = pixel * multiplier >> shift
    return cell


@inline_kernel
def cells_under(state: State, shape: int, axis: int, first: int, last: int) -> tuple[int, int]:
    """Return the range of the cells that hold these pixels."""
    count = state.shapes[shape, CELL_COUNT + axis]
    start, end = _cell_at(state, shape, axis, first), _cell_at(state, shape, axis, last) + 1
    return greatest(start, 0), least(end, count)


@outlined_kernel
def _changed_kinds(state: State, slot: int, row: int, column: int, count: int, kinds: int) -> int:
    key = _key_at(state, slot, column, row)
    for step in range(count):
        found = row_of_cell(state, key + step)
        if found:
            kind = state.tile_kinds[state.changed_cells[found, TILE], 0]
            kinds = kinds & ~(0xF << 4 * step) | kind << 4 * step
    return kinds


@inline_kernel
def kinds_along(state: State, slot: int, row: int, column: int, end_of_columns: int) -> int:
    """Return the kinds of as many of these cells of a row as fit a word."""
    shape, count = state.shape[slot], least(end_of_columns - column, CELLS_A_WORD)
    first = state.shape_aids[shape, FIRST_BYTE] + row * state.shape_aids[shape, ROW_BYTES]
    kinds = eight_bytes(state.occupancy, first + (column >> 1)) >> 4 * (column & 1)
    kinds &= (1 << 4 * count) - 1
    if rarely(state.features & RETILED != 0):
        return _changed_kinds(state, slot, row, column, count, kinds)
    return kinds


@outlined_kernel
def _kinds_row_by_row(state: State, slot: int, columns: _Range, rows: _Range, enough: int) -> int:
    kinds, column = 0, columns[0]
    while column < columns[1] and not kinds & enough:
        for row in range(rows[0], rows[1]):
            kinds |= kinds_along(state, slot, row, column, columns[1])
        column += CELLS_A_WORD
    return kinds


@inline_kernel
def cells_in(state: State, slot: int, low: int, high: int) -> tuple[bool, _Range, _Range]:
    """Return whether a packed box overlaps a grid, and if so which of its columns and rows."""
    origin, shape = low_corner(state, slot), state.shape[slot]
    first = pair_greatest(pair_difference(low, origin), 0)
    last = pair_least(pair_difference(high, origin), pair_sum(pair_at(state.size, slot), both(-1)))
    columns = (
        _cell_at(state, shape, X, half(first, X)),
        _cell_at(state, shape, X, half(last, X)) + 1,
    )
    rows = _cell_at(state, shape, Y, first >> 32), _cell_at(state, shape, Y, last >> 32) + 1
    return not axes_above(first, last), columns, rows


@inline_kernel
def _kinds_in(state: State, slot: int, low: int, high: int, enough: int) -> int:
    """Return the kinds of the tiles under a box, or of some if they include one that is enough."""
    overlaps, columns, rows = cells_in(state, slot, low, high)
    if not overlaps:
        return 0
    shape, count = state.shape[slot], columns[1] - columns[0]
    if rarely(count > CELLS_A_WORD or state.features & RETILED):
        return _kinds_row_by_row(state, slot, columns, rows, enough)
    step, first = state.shape_aids[shape, ROW_BYTES], state.shape_aids[shape, FIRST_BYTE]
    top = first + (columns[0] >> 1) + rows[0] * step
    bottom = top + (rows[1] - rows[0] - 1) * step
    # Most boxes lie in one row or two, and then no branch has to guess which.
    kinds = eight_bytes(state.occupancy, top) | eight_bytes(state.occupancy, bottom)
    for byte in range(top + step, bottom, step):
        kinds |= eight_bytes(state.occupancy, byte)
    return kinds >> 4 * (columns[0] & 1) & (1 << 4 * count) - 1


@inline_kernel
def box_of_cells(state: State, slot: int, column: int, kinds: int, rows: _Range) -> tuple[int, int]:
    """Return the packed box around some rows of the cells that have a kind, from a column on."""
    shape, origin = state.shape[slot], low_corner(state, slot)
    size = pair_of(state.shapes[shape, CELL_SIZE + X], state.shapes[shape, CELL_SIZE + Y])
    first = pair_of(column + (lowest_bit(kinds) >> 2), rows[0])
    end = pair_of(column + (highest_bit(kinds) >> 2) + 1, rows[1])
    high = pair_sum(pair_sum(origin, pair_product(end, size)), both(-1))
    return pair_sum(origin, pair_product(first, size)), high


@inline_kernel
def filled_box(state: State, slot: int, low: int, high: int) -> tuple[bool, int, int]:
    """Return whether a grid's tiles under a box make one full box, and that. It must have some."""
    _, columns, rows = cells_in(state, slot, low, high)
    if columns[1] - columns[0] > CELLS_A_WORD or state.shape_aids[state.shape[slot], KINDS] & THIN:
        return False, low, high
    found, count, top, bottom = 0, 0, rows[1], rows[0]
    for row in range(rows[0], rows[1]):
        kinds = kinds_along(state, slot, row, columns[0], columns[1])
        found, count = found | kinds, count + bit_count(kinds)
        top, bottom = select(kinds, least(top, row), top), select(kinds, row + 1, bottom)
    area = ((highest_bit(found) - lowest_bit(found) >> 2) + 1) * (bottom - top)
    low, high = box_of_cells(state, slot, columns[0], found, (top, bottom))
    return (found & ~FULL == 0) & (count == area), low, high


@inline_kernel
def _gap(state: State, edge: int, box: Lines) -> int:
    """Return how far the box is outside an edge's line, times the length of its normal."""
    normal_x, normal_y = state.edges[edge, X], state.edges[edge, Y]
    nearest_x = select(normal_x > 0, box[LEFT], box[RIGHT])
    nearest_y = select(normal_y > 0, box[TOP], box[BOTTOM])
    gap: int = normal_x * nearest_x + normal_y * nearest_y - state.edges[edge, OFFSET]
    return gap


@inline_kernel
def _overlaps_bounds(state: State, piece: int, box: Lines) -> bool:
    across = (box[LEFT] < state.pieces[piece, RIGHT]) & (state.pieces[piece, LEFT] < box[RIGHT])
    down = (box[TOP] < state.pieces[piece, BOTTOM]) & (state.pieces[piece, TOP] < box[BOTTOM])
    return bool(across & down)


@inline_kernel
def overlaps_piece(state: State, piece: int, box: Lines) -> bool:
    if not _overlaps_bounds(state, piece, box):
        return False
    for edge in range(state.pieces[piece, FIRST_EDGE], state.pieces[piece, END_OF_EDGES]):
        if _gap(state, edge, box) >= 0:
            return False
    return True


@kernel
def _is_met_later(state: State, edge: int, other: int, box: Lines, axis: int) -> bool:
    """Does the box cross this edge's line after the other's, or as soon and more glancingly?"""
    closing, other_closing = abs(state.edges[edge, axis]), abs(state.edges[other, axis])
    lead = _gap(state, edge, box) * other_closing - _gap(state, other, box) * closing
    if lead == 0:
        lead = abs(state.edges[edge, 1 - axis]) * other_closing
        lead -= abs(state.edges[other, 1 - axis]) * closing
    return bool(lead > 0)


@kernel
def _face_entered(state: State, piece: int, box: Lines, axis: int) -> int:
    """Return the face by which a box enters a piece that its next pixel overlaps."""
    face = NOTHING if _overlaps_bounds(state, piece, box) else FLAT
    for edge in range(state.pieces[piece, FIRST_EDGE], state.pieces[piece, END_OF_EDGES]):
        if _gap(state, edge, box) >= 0 and (
            face <= NOTHING or _is_met_later(state, edge, face, box, axis)
        ):
            face = edge
    return face


@inline_kernel
def shifted(box: Lines, x: int, y: int) -> Lines:
    return box[LEFT] - x, box[TOP] - y, box[RIGHT] - x, box[BOTTOM] - y


@inline_kernel
def _lines_within(state: State, slot: int, low: int, high: int) -> Lines:
    """Unpack a box, relative to an entity's position."""
    box = half(low, X), half(low, Y), half(high, X) + 1, half(high, Y) + 1
    return shifted(box, state.position[slot, X] + BIAS, state.position[slot, Y] + BIAS)


@inline_kernel
def _swept(box: Lines, axis: int, direction: int) -> Lines:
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
    state: State, slot: int, piece: int, box: Lines, axis: int, direction: int
) -> int:
    """With no direction, the answer is FLAT if the two overlap."""
    if not overlaps_piece(state, piece, _swept(box, axis, direction)):
        return NOTHING
    if direction == 0:
        return FLAT
    face = _face_entered(state, piece, box, axis)
    upward = state.edges[face, Y] < 0 if face > NOTHING else axis * direction == Y
    return face if upward or not state.flags[slot] & ONE_WAY else NOTHING


@outlined_kernel
def _face_of_pieces(state: State, slot: int, box: Lines, axis: int, direction: int) -> int:
    shape = state.shape[slot]
    swept = _swept(box, axis, direction)
    first_column, end_of_columns = cells_under(state, shape, X, swept[LEFT], swept[RIGHT] - 1)
    first_row, end_of_rows = cells_under(state, shape, Y, swept[TOP], swept[BOTTOM] - 1)
    width, height = state.shapes[shape, CELL_SIZE + X], state.shapes[shape, CELL_SIZE + Y]
    found = NOTHING
    for row in range(first_row, end_of_rows):
        for column in range(first_column, end_of_columns):
            tile = tile_at(state, slot, column, row)
            for piece in range(state.tiles[tile, FIRST_PIECE], state.tiles[tile, END_OF_PIECES]):
                in_cell = shifted(box, column * width, row * height)
                face = _face_of_piece(state, slot, piece, in_cell, axis, direction)
                if face == FLAT:
                    return FLAT
                found = select(found, found, face)
    return found


@inline_kernel
def _next_line(low: int, high: int, axis: int, direction: int) -> tuple[int, int]:
    """Return the line of pixels that a packed box's next pixel adds to it."""
    own_half = 0xFFFF_FFFF if axis == X else -1 << 32
    line = (select(direction > 0, high, low) + (direction << 32 * axis)) & own_half
    return line | low & ~own_half, line | high & ~own_half


@inline_kernel
def _starts_a_cell(state: State, slot: int, axis: int, pixel: int, direction: int) -> bool:
    shape, pixel = state.shape[slot], pixel - state.position[slot, axis] - BIAS
    return _cell_at(state, shape, axis, pixel) != _cell_at(state, shape, axis, pixel - direction)


@outlined_kernel
def _face_of_grid(state: State, slot: int, low: int, high: int, axis: int, direction: int) -> int:
    """Where only full tiles lie ahead, it matters just whether the pixel starts a new cell."""
    start, end = _next_line(low, high, axis, direction)
    new_cell = _starts_a_cell(state, slot, axis, half(start, axis), direction)
    all_kinds = state.shape_aids[state.shape[slot], KINDS]
    if not (new_cell or all_kinds & PARTIAL):
        return NOTHING
    kinds = _kinds_in(state, slot, start, end, PARTIAL)
    # A piece of no thickness may lie on the far side of a cell that the box is in already.
    if rarely(kinds & PARTIAL | all_kinds & THIN):
        return _face_of_pieces(state, slot, _lines_within(state, slot, low, high), axis, direction)
    passes = (state.flags[slot] & ONE_WAY != 0) & (axis * direction != Y)
    return select((new_cell & (kinds != 0)) > passes, FLAT, NOTHING)


@inline_kernel
def _piece_of_polygon(state: State, slot: int) -> int:
    piece: int = state.tiles[state.shapes[state.shape[slot], FIRST_TILE], FIRST_PIECE]
    return piece


@outlined_kernel
def _face_of_polygon(
    state: State, slot: int, low: int, high: int, axis: int, direction: int
) -> int:
    box = _lines_within(state, slot, low, high)
    return _face_of_piece(state, slot, _piece_of_polygon(state, slot), box, axis, direction)


@inline_kernel
def face_met(state: State, slot: int, other: int, axis: int, direction: int) -> int:
    """Return the face of a shape that blocks a body's next pixel: flat, or the first slant."""
    low, high = low_corner(state, slot), high_corner(state, slot)
    if is_grid(state, other):
        return _face_of_grid(state, other, low, high, axis, direction)
    return _face_of_polygon(state, other, low, high, axis, direction)


@inline_kernel
def is_grid(state: State, slot: int) -> bool:
    return bool(state.shapes[state.shape[slot], CELL_BYTES] != 0)


@outlined_kernel
def _polygon_reaches_into(state: State, slot: int, low: int, high: int) -> bool:
    return overlaps_piece(
        state, _piece_of_polygon(state, slot), _lines_within(state, slot, low, high)
    )


@outlined_kernel
def _kinds_under(state: State, slot: int, low: int, high: int) -> int:
    return _kinds_in(state, slot, low, high, FULL)


@inline_kernel
def _grid_reaches_into(state: State, slot: int, low: int, high: int) -> bool:
    kinds = _kinds_under(state, slot, low, high)
    if rarely(kinds != 0 and not kinds & FULL):
        return _face_of_pieces(state, slot, _lines_within(state, slot, low, high), X, 0) != NOTHING
    return kinds != 0


@inline_kernel
def reaches_into(state: State, slot: int, low: int, high: int) -> bool:
    """Does an entity's shape reach into a box? One with no shape is taken to."""
    if not state.flags[slot] & SHAPED:
        return True
    if is_grid(state, slot):
        return _grid_reaches_into(state, slot, low, high)
    return _polygon_reaches_into(state, slot, low, high)


@kernel
def has_slant_under(state: State, slot: int, low: int, high: int) -> bool:
    """Might a slant of a shaped entity be within a pixel below a box that the shape is not in?"""
    shape = state.shape[slot]
    if not state.shape_aids[shape, KINDS] & SLANTED:
        return False
    if not is_grid(state, slot):
        return _polygon_reaches_into(state, slot, low, high + (1 << 32))
    start, end = _next_line(low, high, Y, 1)
    return _kinds_in(state, slot, start, end, SLANTED) & SLANTED != 0


@inline_kernel
def shapes_reach(state: State, slot: int, other: int, lows: Any, highs: Any) -> bool:
    """Given that two entities' boxes in these columns overlap, do their shapes reach into them?"""
    shaped, box = (slot, other) if state.flags[slot] & SHAPED else (other, slot)
    return reaches_into(state, shaped, lows[box], highs[box])


@inline_kernel
def covers_part_of(state: State, slot: int, low: int, high: int) -> bool:
    return bounds_overlap(state, slot, low, high) and reaches_into(state, slot, low, high)
