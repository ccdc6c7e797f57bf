"""Grids of fat boxes, made by counting sort.

Fat boxes are grouped by size, and each group gets a grid whose cells are as large as its largest
member, so a giant never coarsens the cells of the small. A fat box is entered once, by its low
corner. Cell numbers wrap around, so the size of a grid follows the number of its bodies and not the
distance between them. A slot has at most one live entry, which may outlast its collider.
"""

from ecs._compile import inline_kernel, kernel, outlined_kernel
from ecs._compile.integers import greatest, least
from ecs._compile.loops import wide_range
from ecs._compile.vectors import append_slots, entries_in_row, overlapping_entries
from ecs._data.limits import ALL_LAYERS, INT64_MAX
from ecs._data.schema import GROUP, State, X, Y
from ecs._tick.boxes import half

# As a mask, this also finds what is on no layer.
ANY_LAYER = -1


@inline_kernel
def _extent(state: State, slot: int) -> int:
    span = state.fat_highs[slot] - state.fat_lows[slot]
    return greatest(half(span, X), half(span, Y)) + 1


@outlined_kernel
def _measure(state: State, grid: int, first: int, end: int) -> tuple[int, int, int]:
    """Note the members' layers and reach; return their least size, and their lows' two ranges."""
    left = top = smallest = INT64_MAX
    right = bottom = width = height = layers = masks = 0
    common = ALL_LAYERS
    for index in range(first, end):
        slot = state.near[index]
        x, y = state.fat_low[slot, X], state.fat_low[slot, Y]
        across, down = state.fat_high[slot, X] - x, state.fat_high[slot, Y] - y
        left, top, right, bottom = (
            least(left, x),
            least(top, y),
            greatest(right, x),
            greatest(bottom, y),
        )
        width, height = greatest(width, across), greatest(height, down)
        smallest = least(smallest, greatest(across, down))
        layer, mask = state.layer[slot], state.mask[slot]
        layers, masks, common = layers | layer, masks | mask, common & layer & mask
    state.grid_layers[grid], state.grid_masks[grid], state.grid_uniform[grid] = (
        layers,
        masks,
        common,
    )
    state.grid_reach[grid, X], state.grid_reach[grid, Y] = width + 1, height + 1
    return smallest + 1, right - left, bottom - top


@kernel
def _split_off_smallest(state: State, first: int, end: int, smallest: int) -> int:
    """Bring the members within twice the smallest size to the front; return where they end."""
    members, split = state.near, first
    for index in range(first, end):
        slot = members[index]
        members[index] = members[split]
        members[split] = slot
        split += _extent(state, slot) <= 2 * smallest
    return split


@inline_kernel
def _size_cells(state: State, grid: int, axis: int, spread: int) -> int:
    """Choose the cell size on one axis; return how many cells the members span, with room."""
    # Rounding down only widens the cells, so overlapping members stay in neighbouring ones.
    state.grid_scale[grid, axis] = (1 << 32) // state.grid_reach[grid, axis]
    spanned: int = spread // state.grid_reach[grid, axis] + 3
    return spanned


@kernel
def _shape_grid(state: State, grid: int, first: int, end: int, width: int, height: int) -> None:
    columns, rows = _size_cells(state, grid, X, width), _size_cells(state, grid, Y, height)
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
    for cell in wide_range(base, base + mask + 2):
        starts[cell] = 0
    for index in range(first, end):
        low = state.fat_lows[state.near[index]]
        starts[base + (cell_of(low, scale_x, scale_y, stride) & mask)] += 1
    total = state.grid_entries[grid]
    for cell in wide_range(base, base + mask + 2):
        total += starts[cell]
        starts[cell] = total
    # Each cell fills from its end, which leaves its start behind.
    for index in range(first, end):
        slot = state.near[index]
        low = state.fat_lows[slot]
        cell = base + (cell_of(low, scale_x, scale_y, stride) & mask)
        entry = starts[cell] - 1
        starts[cell] = entry
        state.entry_slot[entry], state.entry_of[slot] = slot, entry
        state.entry_low[entry] = low
        state.entry_high[entry] = state.fat_highs[slot]


@kernel
def add_grids(state: State, first: int, count: int) -> None:
    """Append grids for the slots in `near` from `first` up to `count`."""
    while first < count:
        grid, end = state.grid_count, count
        smallest, width, height = _measure(state, grid, first, end)
        if greatest(state.grid_reach[grid, X], state.grid_reach[grid, Y]) > 2 * smallest:
            end = _split_off_smallest(state, first, count, smallest)
            _, width, height = _measure(state, grid, first, end)
        _shape_grid(state, grid, first, end, width, height)
        _fill_grid(state, grid, first, end)
        state.grid_count += 1
        first = end


# ---- Refits


@inline_kernel
def drop_entry(state: State, slot: int) -> None:
    """Leave a slot's entry, if it has one, with a box that overlaps nothing."""
    entry = state.entry_of[slot]
    if state.entry_slot[entry] == slot:
        state.entry_high[entry] = 0


@inline_kernel
def enter_anew(state: State, slot: int) -> None:
    """Give a slot's new fat box an entry among the refitted. There must be room for one more."""
    first, entry = state.grid_entries[state.grid_count], state.entry_of[slot]
    if not (first <= entry < first + state.refit_count and state.entry_slot[entry] == slot):
        drop_entry(state, slot)
        entry = state.entry_of[slot] = first + state.refit_count
        state.refit_count += 1
    state.entry_slot[entry] = slot
    state.entry_low[entry], state.entry_high[entry] = state.fat_lows[slot], state.fat_highs[slot]


# ---- Searching. Runs are short and of any length, so whole blocks are tested without a branch.


@inline_kernel
def _search_entries(
    state: State, first: int, end: int, low: int, high: int, scale: int, row: int, found: int
) -> int:
    """Rows share cells where space is folded, so only the entries of one row are taken."""
    while True:
        bits = overlapping_entries(state.entry_low, state.entry_high, first, end, low, high)
        if scale:
            bits &= entries_in_row(state.entry_low, first, scale, row)
        found = append_slots(state.near, found, state.entry_slot, first, bits)
        first += GROUP
        if first >= end:
            return found


@inline_kernel
def _cell_span(state: State, grid: int, low: int, high: int, axis: int) -> tuple[int, int]:
    scale = state.grid_scale[grid, axis]
    first = greatest(half(low, axis) - state.grid_reach[grid, axis] + 1, 0) * scale >> 32
    return first, (half(high, axis) * scale >> 32) - first + 1


@inline_kernel
def search_grid(state: State, grid: int, low: int, high: int, found: int) -> int:
    """Add to `near` the slots whose entry overlaps the box; return the new count."""
    first, end = state.grid_entries[grid], state.grid_entries[grid + 1]
    starts, base, mask = state.cell_start, state.grid_cells[grid], state.grid_wrap[grid]
    first_column, columns = _cell_span(state, grid, low, high, X)
    first_row, rows = _cell_span(state, grid, low, high, Y)
    if rows * columns > mask or GROUP * rows >= end - first:
        return _search_entries(state, first, end, low, high, 0, 0, found)
    scale = state.grid_scale[grid, Y]
    for row in range(first_row, first_row + rows):
        cell = (row * state.grid_stride[grid] + first_column) & mask
        past = cell + columns
        if past > mask + 1:
            wrapped = starts[base + (past & mask)]
            found = _search_entries(state, first, wrapped, low, high, scale, row, found)
            past = mask + 1
        run = starts[base + cell], starts[base + past]
        found = _search_entries(state, run[0], run[1], low, high, scale, row, found)
    return found


@outlined_kernel
def search_grids(state: State, low: int, high: int, mask: int, found: int) -> int:
    """Add to `near`, once each, the loose colliders whose fat boxes overlap the box.

    It may leave out those whose layers the mask lacks, and may add slots that have no collider.
    """
    for grid in range(state.grid_count):
        if state.grid_layers[grid] & mask or mask == ANY_LAYER:
            found = search_grid(state, grid, low, high, found)
    first = state.grid_entries[state.grid_count]
    return _search_entries(state, first, first + state.refit_count, low, high, 0, 0, found)
