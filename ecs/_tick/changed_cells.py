"""The cells of tile grids that a world has changed. The grids themselves are shared, and never are.

The table is a list of rows with a chained hash index. Its buckets grow with the number of rows and
not with the room, so more room only makes its columns longer, as a batch needs.
"""

from ecs._compile import inline_kernel, kernel, outlined_kernel, rare_entry_point
from ecs._data.schema import BUCKETS_A_CELL, CHANGED_CELLS, State
from ecs._tick.events import run_short

# The fields of a row of `changed_cells`. The tile is a row of `tiles`.
KEY, TILE, _NEXT = range(3)
# Row zero has these instead.
COUNT, _BUCKET_MASK = range(2)

CELL_BITS = 32


@inline_kernel
def key_of_cell(slot: int, cell: int) -> int:
    return slot << CELL_BITS | cell


@inline_kernel
def _bucket_of(state: State, key: int) -> int:
    # Neither product passes 63 bits, so Python computes the same.
    mixed = (key & 0xFFFF_FFFF) * 0x4F1B_BCDD + (key >> CELL_BITS) * 0x2545_F491
    bucket: int = (mixed ^ mixed >> 24) & state.changed_cells[0, _BUCKET_MASK]
    return bucket


@inline_kernel
def row_of_cell(state: State, key: int) -> int:
    """Return the row with this key, or zero. There must be room for one."""
    row: int = state.cell_buckets[_bucket_of(state, key)]
    while row and state.changed_cells[row, KEY] != key:
        row = state.changed_cells[row, _NEXT]
    return row


@kernel
def _link(state: State, row: int) -> None:
    bucket = _bucket_of(state, state.changed_cells[row, KEY])
    state.changed_cells[row, _NEXT] = state.cell_buckets[bucket]
    state.cell_buckets[bucket] = row


@kernel
def _unlink(state: State, row: int) -> None:
    rows, bucket = state.changed_cells, _bucket_of(state, state.changed_cells[row, KEY])
    previous = state.cell_buckets[bucket]
    if previous == row:
        state.cell_buckets[bucket] = rows[row, _NEXT]
        return
    while rows[previous, _NEXT] != row:
        previous = rows[previous, _NEXT]
    rows[previous, _NEXT] = rows[row, _NEXT]


@outlined_kernel
def _double_buckets(state: State) -> None:
    rows = state.changed_cells
    for row in range(1, rows[0, COUNT] + 1):
        state.cell_buckets[_bucket_of(state, rows[row, KEY])] = 0
    rows[0, _BUCKET_MASK] = 2 * rows[0, _BUCKET_MASK] + 1 | BUCKETS_A_CELL - 1
    for row in range(1, rows[0, COUNT] + 1):
        _link(state, row)


@kernel
def add_changed_cell(state: State, key: int, tile: int) -> None:
    rows = state.changed_cells
    row = rows[0, COUNT] + 1
    if row == len(rows):
        run_short(state, CHANGED_CELLS)
    if BUCKETS_A_CELL * row > rows[0, _BUCKET_MASK] + 1:
        _double_buckets(state)
    rows[0, COUNT], rows[row, KEY], rows[row, TILE] = row, key, tile
    _link(state, row)


@outlined_kernel
def drop_changed_cell(state: State, row: int) -> None:
    """The last row takes its place."""
    rows, last = state.changed_cells, state.changed_cells[0, COUNT]
    _unlink(state, row)
    if row != last:
        _unlink(state, last)
        rows[row, KEY], rows[row, TILE] = rows[last, KEY], rows[last, TILE]
        _link(state, row)
    rows[last, KEY] = rows[last, TILE] = rows[last, _NEXT] = 0
    rows[0, COUNT] = last - 1


@rare_entry_point
def forget_cells_of(state: State, slot: int) -> None:
    row = state.changed_cells[0, COUNT]
    while row:
        if state.changed_cells[row, KEY] >> CELL_BITS == slot:
            drop_changed_cell(state, row)
        row -= 1
