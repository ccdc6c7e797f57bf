"""The list of pairs whose envelopes overlap: all that can touch while each stays in its own."""

from ecs._jit import inline_kernel, kernel
from ecs._state import SEEN, SHAPED, State, X, Y
from ecs.systems.boxes import overlap
from ecs.systems.grids import add_found, cell_of, search_grid
from ecs.systems.shapes import is_grid, shapes_reach
from ecs.systems.solids import meet


@inline_kernel
def _pair_with_entries(
    state: State, entry: int, first: int, end: int, count: int, block: int
) -> int:
    """Pair one entry with a run of others, without a branch that depends on the answers."""
    if count + end - first + block >= len(state.pairs):
        state.paired = 0
        return count
    slot, low, high = state.entry_slot[entry], state.entry_low[entry], state.entry_high[entry]
    # Runs are short and of any length. Testing a whole block costs less than mispredicting one.
    while True:
        for step in range(block):
            other = first + step
            state.pair_words[count] = slot | state.entry_slot[other] << 32
            touching = overlap(low, high, state.entry_low[other], state.entry_high[other])
            count += touching & (other < end)
        first += block
        if first >= end:
            return count


@kernel
def _pair_across_wrap(state: State, grid: int, entry: int, cell: int, count: int) -> int:
    starts, base, mask = state.cell_start, state.grid_cells[grid], state.grid_wrap[grid]
    stride = state.grid_stride[grid]
    count = _pair_with_entries(state, entry, entry + 1, starts[base + cell + 1], count, 1)
    for step in (1, stride - 1, stride, stride + 1):
        other = base + ((cell + step) & mask)
        count = _pair_with_entries(state, entry, starts[other], starts[other + 1], count, 1)
    return count


@kernel
def _pair_within(state: State, grid: int) -> None:
    """Each entry looks at the rest of its cell, the next cell, and the three cells below."""
    starts, base, mask = state.cell_start, state.grid_cells[grid], state.grid_wrap[grid]
    scale_x, scale_y = state.grid_scale[grid, X], state.grid_scale[grid, Y]
    stride, count = state.grid_stride[grid], state.pair_count
    for entry in range(state.grid_entries[grid], state.grid_entries[grid + 1]):
        cell = cell_of(state.entry_low[entry], scale_x, scale_y, stride) & mask
        if cell + stride >= mask:
            count = _pair_across_wrap(state, grid, entry, cell, count)
            continue
        below = base + cell + stride
        count = _pair_with_entries(state, entry, entry + 1, starts[base + cell + 2], count, 3)
        count = _pair_with_entries(state, entry, starts[below - 1], starts[below + 2], count, 5)
    state.pair_count = count


@kernel
def pair_with_found(state: State, slot: int, found: int) -> None:
    """Pair a slot with what a search left in `near`."""
    for index in range(found):
        other = state.near[index]
        state.marks[other] &= ~SEEN
        if state.pair_count == len(state.pairs):
            state.paired = 0
        else:
            state.pairs[state.pair_count, 0] = slot
            state.pairs[state.pair_count, 1] = other
            state.pair_count += 1


@kernel
def _pair_between(state: State, grid: int, other: int) -> None:
    entries = state.grid_entries
    # The few search the many: four walls visit a crowd's edges, and one ball visits the bricks.
    if entries[grid + 1] - entries[grid] > entries[other + 1] - entries[other]:
        grid, other = other, grid
    for entry in range(entries[grid], entries[grid + 1]):
        if state.paired:
            found = search_grid(state, other, state.entry_low[entry], state.entry_high[entry], 0)
            pair_with_found(state, state.entry_slot[entry], found)


@inline_kernel
def _within_reach(state: State, slot: int, other: int) -> bool:
    """A slanted wall's box is mostly empty. A grid's may be too, but that takes long to tell."""
    if not state.features & SHAPED or is_grid(state, slot) or is_grid(state, other):
        return True
    return shapes_reach(state, slot, other, state.envelope_lows, state.envelope_highs)


@kernel
def _may_meet(state: State, grid: int, other: int) -> bool:
    wanted = state.grid_masks[grid] & state.grid_layers[other]
    return bool(wanted != 0 and state.grid_masks[other] & state.grid_layers[grid] != 0)


@kernel
def link_pairs(state: State, first: int) -> None:
    """Of the pairs from `first` on, keep those that meet, and put them on both slots' lists."""
    count = first
    for pair in range(first, state.pair_count):
        slot, other = state.pairs[pair, 0], state.pairs[pair, 1]
        if meet(state, slot, other) and slot != other and _within_reach(state, slot, other):
            state.pairs[count, 0] = slot
            state.pairs[count, 1] = other
            state.next_end[2 * count] = state.first_end[other]
            state.next_end[2 * count + 1] = state.first_end[slot]
            state.first_end[other] = 2 * count + 1
            state.first_end[slot] = 2 * count + 2
            count += 1
    state.pair_count = count


@kernel
def list_pairs(state: State) -> None:
    """List all pairs with a mover in them, or leave `paired` zero if they do not fit."""
    state.paired = 1
    state.pair_count = 0
    for grid in range(state.static_grids, state.grid_count):
        if _may_meet(state, grid, grid):
            _pair_within(state, grid)
        for other in range(grid):
            if _may_meet(state, grid, other):
                _pair_between(state, grid, other)
    for slot in range(len(state.first_end)):
        state.first_end[slot] = 0
    if state.paired:
        link_pairs(state, 0)


@inline_kernel
def search_partners(state: State, slot: int, low: int, high: int) -> int:
    """Fill `near` with a slot's partners whose sweep overlaps the box."""
    state.searches += 1
    found = 0
    end = state.first_end[slot]
    while end:
        other = state.pair_ends[end - 1]
        if overlap(low, high, state.sweep_lows[other], state.sweep_highs[other]):
            found = add_found(state, other, found)
        end = state.next_end[end - 1]
    return found
