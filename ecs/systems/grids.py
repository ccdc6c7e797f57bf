"""Grids of envelopes, made by counting sort.

Envelopes are grouped by size, and each group gets a grid whose cells are as large as its largest
member, so a giant never coarsens the cells of the small. An envelope is entered once, by its low
corner. Cell numbers wrap around, so the size of a grid follows the number of its bodies and not the
distance between them. An outdated entry is harmless: callers check what they are given.
"""

from ecs._jit import inline_kernel, kernel
from ecs._jit.integers import greatest, least
from ecs._limits import ALL_LAYERS
from ecs._state import SEEN, State, X, Y
from ecs.systems.boxes import half, overlap


@inline_kernel
def _extent(state: State, slot: int) -> int:
    span = state.envelope_highs[slot] - state.envelope_lows[slot]
    return greatest(half(span, X), half(span, Y)) + 1


@kernel
def _split_off_smallest(state: State, first: int, end: int) -> int:
    """Bring the members within twice the smallest size to the front; return where they end."""
    members = state.near
    smallest = largest = _extent(state, members[first])
    for index in range(first, end):
        extent = _extent(state, members[index])
        smallest = least(smallest, extent)
        largest = greatest(largest, extent)
    if largest <= 2 * smallest:
        return end
    split = first
    for index in range(first, end):
        slot = members[index]
        members[index] = members[split]
        members[split] = slot
        split += _extent(state, slot) <= 2 * smallest
    return split


@kernel
def _size_cells(state: State, grid: int, first: int, end: int, axis: int) -> int:
    """Choose the cell size on one axis; return how many cells the members span, with room."""
    lowest = highest = state.envelope_low[state.near[first], axis]
    reach = 1
    for index in range(first, end):
        low = state.envelope_low[state.near[index], axis]
        lowest = least(lowest, low)
        highest = greatest(highest, low)
        reach = greatest(reach, state.envelope_high[state.near[index], axis] - low + 1)
    state.grid_reach[grid, axis] = reach
    # Rounding down only widens the cells, so overlapping members stay in neighbouring ones.
    state.grid_scale[grid, axis] = (1 << 32) // reach
    spanned: int = (highest - lowest) // reach + 3
    return spanned


@kernel
def _shape_grid(state: State, grid: int, first: int, end: int) -> None:
    columns = _size_cells(state, grid, first, end, X)
    rows = _size_cells(state, grid, first, end, Y)
    cells = 16
    while cells < least(columns * rows, 3 * (end - first) // 2):
        cells *= 2
    stride = columns
    if cells < columns * rows:
        # Space is folded, and a square tile spreads clusters of any shape.
        stride = 3
        while stride < columns and stride * stride < cells:
            stride += stride // 4 + 1
    state.grid_wrap[grid] = cells - 1
    state.grid_stride[grid] = stride
    state.grid_cells[grid + 1] = state.grid_cells[grid] + cells + 1
    state.grid_entries[grid + 1] = state.grid_entries[grid] + end - first


@inline_kernel
def cell_of(low: int, scale_x: int, scale_y: int, stride: int) -> int:
    return (half(low, Y) * scale_y >> 32) * stride + (half(low, X) * scale_x >> 32)


@kernel
def _fill_grid(state: State, grid: int, first: int, end: int) -> None:
    starts, base, mask = state.cell_start, state.grid_cells[grid], state.grid_wrap[grid]
    scale_x, scale_y = state.grid_scale[grid, X], state.grid_scale[grid, Y]
    stride = state.grid_stride[grid]
    for cell in range(base, base + mask + 2):
        starts[cell] = 0
    for index in range(first, end):
        low = state.envelope_lows[state.near[index]]
        starts[base + (cell_of(low, scale_x, scale_y, stride) & mask)] += 1
    total = state.grid_entries[grid]
    for cell in range(base, base + mask + 2):
        total += starts[cell]
        starts[cell] = total
    # Each cell fills from its end, which leaves its start behind.
    for index in range(first, end):
        slot = state.near[index]
        low = state.envelope_lows[slot]
        cell = base + (cell_of(low, scale_x, scale_y, stride) & mask)
        entry = starts[cell] - 1
        starts[cell] = entry
        state.entry_slot[entry] = slot
        state.entry_low[entry] = low
        state.entry_high[entry] = state.envelope_highs[slot]


@kernel
def _note_layers(state: State, grid: int, first: int, end: int) -> None:
    layers = masks = 0
    for index in range(first, end):
        layers |= state.layer[state.near[index]]
        masks |= state.mask[state.near[index]]
        # Once the members are known to meet each other, the rest would seldom rule out anything.
        if layers & masks:
            layers = masks = ALL_LAYERS
            break
    state.grid_layers[grid], state.grid_masks[grid] = layers, masks


@kernel
def add_grids(state: State, count: int) -> None:
    """Append grids for the first `count` slots in `near`."""
    first = 0
    while first < count:
        end = _split_off_smallest(state, first, count)
        _shape_grid(state, state.grid_count, first, end)
        _fill_grid(state, state.grid_count, first, end)
        _note_layers(state, state.grid_count, first, end)
        state.grid_count += 1
        first = end


@inline_kernel
def add_found(state: State, slot: int, found: int) -> int:
    """Append a slot to `near` unless it is there. Whoever reads `near` clears the SEEN marks."""
    if state.marks[slot] & SEEN:
        return found
    state.marks[slot] |= SEEN
    state.near[found] = slot
    return found + 1


@kernel
def _search_entries(state: State, first: int, end: int, low: int, high: int, found: int) -> int:
    for entry in range(first, end):
        if overlap(low, high, state.entry_low[entry], state.entry_high[entry]):
            found = add_found(state, state.entry_slot[entry], found)
    return found


@inline_kernel
def _cell_span(state: State, grid: int, low: int, high: int, axis: int) -> tuple[int, int]:
    scale = state.grid_scale[grid, axis]
    first = greatest(half(low, axis) - state.grid_reach[grid, axis] + 1, 0) * scale >> 32
    return first, (half(high, axis) * scale >> 32) - first + 1


@kernel
def search_grid(state: State, grid: int, low: int, high: int, found: int) -> int:
    """Add to `near` the slots whose entry overlaps the box; return the new count."""
    first, end = state.grid_entries[grid], state.grid_entries[grid + 1]
    starts, base, mask = state.cell_start, state.grid_cells[grid], state.grid_wrap[grid]
    first_column, columns = _cell_span(state, grid, low, high, X)
    first_row, rows = _cell_span(state, grid, low, high, Y)
    if rows * columns > mask or 2 * rows >= end - first:
        return _search_entries(state, first, end, low, high, found)
    for row in range(first_row, first_row + rows):
        cell = (row * state.grid_stride[grid] + first_column) & mask
        past = cell + columns
        if past > mask + 1:
            found = _search_entries(state, first, starts[base + (past & mask)], low, high, found)
            past = mask + 1
        found = _search_entries(state, starts[base + cell], starts[base + past], low, high, found)
    return found


@kernel
def search_envelopes(state: State, low: int, high: int) -> int:
    """Fill `near` with every slot whose envelope overlaps the box, and perhaps others."""
    found = 0
    for grid in range(state.grid_count):
        found = search_grid(state, grid, low, high, found)
    for index in range(state.stray_count):
        slot = state.strays[index]
        if overlap(low, high, state.envelope_lows[slot], state.envelope_highs[slot]):
            found = add_found(state, slot, found)
    return found
