"""The broad phase of a world with many movers: grids of fat boxes, and lists of their pairs.

Every loose collider stays inside its fat box. One that would leave it, or has been written, is
refitted: it gets a new fat box and new pairs, and is looked up in a short list. When too many have
been, everything is built again.
"""

from ecs._compile import entry_point, inline_kernel, kernel, optional_entry_point, outlined_kernel
from ecs._compile.integers import greatest, least, lowest_bit, select, without_lowest
from ecs._compile.vectors import append_pairs, overlapping_entries
from ecs._data.schema import (
    COLLIDER,
    GROUP,
    LOOSE,
    MOVERS,
    SHAPED,
    SOFT,
    VELOCITY,
    State,
    X,
    Y,
)
from ecs._tick.boxes import BOTH_AXES, contains, high_corner, low_corner
from ecs._tick.grids import add_grids, cell_of, drop_entry, enter_anew, search_grid, search_grids
from ecs._tick.members import END, next_word, word_of
from ecs._tick.shapes import shapes_reach
from ecs._tick.solids import are_both_soft, is_soft, meet
from ecs._tick.static_tree import add_statics
from ecs._tick.storage import forget_stale


@inline_kernel
def _fit_sweep(state: State, slot: int) -> None:
    state.sweep_lows[slot] = low_corner(state, slot)
    state.sweep_highs[slot] = high_corner(state, slot)


@inline_kernel
def _fatten(state: State, slot: int, margin: int) -> None:
    state.fat_lows[slot] = state.sweep_lows[slot] - margin * BOTH_AXES
    state.fat_highs[slot] = state.sweep_highs[slot] + margin * BOTH_AXES


@inline_kernel
def _add_statics(state: State, low: int, high: int, found: int) -> int:
    """A static of the tree gets a sweep and a fat box only when something has come near it."""
    count = add_statics(state, low, high, found)
    for index in range(found, count):
        _fit_sweep(state, state.near[index])
        _fatten(state, state.near[index], 0)
    return count


@inline_kernel
def search_fat_boxes(state: State, slot: int, low: int, high: int) -> int:
    """Fill `near` with all that a slot may meet whose fat boxes overlap the box, and others."""
    return _add_statics(state, low, high, search_grids(state, low, high, state.mask[slot], 0))


@inline_kernel
def _pair_with_entries(state: State, entry: int, first: int, end: int, count: int) -> int:
    """Pair one entry with a run of others, without a branch that depends on the answers."""
    if count + end - first + GROUP >= len(state.pairs):
        state.paired = 0
        return count
    slot, low, high = state.entry_slot[entry], state.entry_low[entry], state.entry_high[entry]
    while True:
        bits = overlapping_entries(state.entry_low, state.entry_high, first, end, low, high)
        count = append_pairs(state.pair_words, count, state.entry_slot, first, bits, slot)
        first += GROUP
        if first >= end:
            return count


@outlined_kernel
def _pair_across_wrap(state: State, grid: int, entry: int, cell: int, count: int) -> int:
    starts, base, mask = state.cell_start, state.grid_cells[grid], state.grid_wrap[grid]
    stride = state.grid_stride[grid]
    count = _pair_with_entries(state, entry, entry + 1, starts[base + cell + 1], count)
    for step in (1, stride - 1, stride, stride + 1):
        other = base + ((cell + step) & mask)
        count = _pair_with_entries(state, entry, starts[other], starts[other + 1], count)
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
        count = _pair_with_entries(state, entry, entry + 1, starts[base + cell + 2], count)
        count = _pair_with_entries(state, entry, starts[below - 1], starts[below + 2], count)
    state.pair_count = count


@outlined_kernel
def pair_with_found(state: State, slot: int, found: int) -> None:
    """Pair a slot with what a search left in `near`."""
    for index in range(found):
        other = state.near[index]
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


@kernel
def _pair_with_statics(state: State) -> None:
    for entry in range(
        state.grid_entries[state.static_grids], state.grid_entries[state.grid_count]
    ):
        found = _add_statics(state, state.entry_low[entry], state.entry_high[entry], 0)
        if found:
            pair_with_found(state, state.entry_slot[entry], found)


@inline_kernel
def _within_reach(state: State, slot: int, other: int) -> bool:
    """The box of a slanted wall or of a tile grid is mostly empty."""
    if not state.features & SHAPED:
        return True
    return shapes_reach(state, slot, other, state.fat_lows, state.fat_highs)


@kernel
def _may_meet(state: State, grid: int, other: int) -> bool:
    wanted = state.grid_masks[grid] & state.grid_layers[other]
    return bool(wanted != 0 and state.grid_masks[other] & state.grid_layers[grid] != 0)


@outlined_kernel
def _keep_those_that_meet(state: State, first: int) -> None:
    """Drop the other pairs, from `first` on."""
    count = first
    for pair in range(first, state.pair_count):
        slot, other = state.pairs[pair, 0], state.pairs[pair, 1]
        state.pairs[count, 0], state.pairs[count, 1] = slot, other
        matters = meet(state, slot, other) & (slot != other)
        if state.features & (SOFT | SHAPED):
            matters = matters and not are_both_soft(state, slot, other)
            matters = matters and _within_reach(state, slot, other)
        count += matters
    state.pair_count = count


@kernel
def list_pairs(state: State) -> None:
    """List all pairs with a mover in them, or leave `paired` zero if they do not fit."""
    state.paired, state.pair_count = 1, 0
    for grid in range(state.static_grids, state.grid_count):
        first = state.pair_count
        if grid < state.soft_grids and _may_meet(state, grid, grid):
            _pair_within(state, grid)
            first = select(state.grid_uniform[grid], state.pair_count, first)
        for other in range(least(grid, state.soft_grids)):
            if _may_meet(state, grid, other):
                _pair_between(state, grid, other)
        _keep_those_that_meet(state, first)
    first = state.pair_count
    _pair_with_statics(state)
    _keep_those_that_meet(state, first)
    state.listed_pairs = state.pair_count


# A rebuild costs about as much, for each mover, as testing this many pairs once.
_REBUILD_IN_PAIR_TESTS = 10
# And it has a fixed cost of about this many movers.
_REBUILD_OVERHEAD = 32
# A refit costs about as much as this many movers do in a rebuild.
_REFIT_IN_MOVERS = 16
_FIRST_MARGIN = 6
_MAX_MARGIN = 4096
# A soft crowd lists few pairs to tell of its density, and each search of it would find them all.
_SOFT_MARGIN = 16


@outlined_kernel
def _list_loose(state: State, movers: bool) -> int:
    """List the moving or the static loose colliders in `near`; return their number."""
    count, word = 0, next_word(state, LOOSE, 0)
    while word != END:
        moving = word_of(state, MOVERS, word)
        bits = word_of(state, LOOSE, word) & (moving if movers else ~moving)
        while bits:
            slot = state.near[count] = word << 6 | lowest_bit(bits)
            count += state.flags[slot] & COLLIDER != 0
            bits = without_lowest(bits)
        word = next_word(state, LOOSE, word + 1)
    return count


@outlined_kernel
def _fatten_loose(state: State, movers: bool) -> int:
    """Like `_list_loose`, and give each a new fat box."""
    count, margin = _list_loose(state, movers), state.margin * movers
    for index in range(count):
        _fatten(state, state.near[index], margin)
    return count


@kernel
def _index_statics(state: State) -> None:
    state.grid_count = 0
    add_grids(state, 0, _fatten_loose(state, False))
    state.static_grids = state.grid_count
    state.statics_indexed = 1


@kernel
def _tune_margin(state: State, outrun: bool) -> None:
    """Balance rebuilding against testing pairs, from how the last fat boxes fared."""
    step = state.margin // 8 + 1
    tests = state.pair_count * state.age
    budget = _REBUILD_IN_PAIR_TESTS * (state.mover_count + _REBUILD_OVERHEAD)
    if state.margin == 0:
        state.margin = _FIRST_MARGIN
    elif not state.paired:
        state.margin = greatest(state.margin // 2, 1)
    elif not outrun or 4 * tests > 5 * budget:
        state.margin = greatest(state.margin - step, 1)
    elif 5 * tests < 4 * budget and 4 * state.pair_count < 3 * len(state.pairs):
        state.margin = least(
            state.margin + step, select(state.features & SOFT, _SOFT_MARGIN, _MAX_MARGIN)
        )


@kernel
def _put_soft_last(state: State) -> int:
    """Return where they start among the movers in `near`."""
    split = 0
    for index in range(state.mover_count):
        slot = state.near[index]
        state.near[index] = state.near[split]
        state.near[split] = slot
        split += not is_soft(state, slot)
    return split


@entry_point
def rebuild(state: State, outrun: bool) -> None:
    """Build anew from the sweeps. `outrun` says that movement, not writing, made it necessary."""
    _tune_margin(state, outrun)
    state.refit_count = state.age = 0
    state.mover_count = _fatten_loose(state, True)
    # A static's entry keeps its place after its slot has become a mover's.
    entries = state.grid_entries[state.static_grids] + state.mover_count
    if not state.statics_indexed or entries > len(state.flags):
        _index_statics(state)
        _list_loose(state, True)
    state.grid_count = state.static_grids
    hard = _put_soft_last(state) if state.features & SOFT else state.mover_count
    add_grids(state, 0, hard)
    state.soft_grids = state.grid_count
    add_grids(state, hard, state.mover_count)
    list_pairs(state)


@kernel
def too_many_refits(state: State, more: int) -> bool:
    budget = state.mover_count + _REBUILD_OVERHEAD
    if state.refit_count + more > len(state.stale) or more * _REFIT_IN_MOVERS > budget:
        return True
    # A refit leaves the body's old pairs in the list, so a few restless bodies can swell it.
    return more > 0 and state.pair_count > 2 * state.listed_pairs + budget


@outlined_kernel
def _refit(state: State, slot: int) -> None:
    _fatten(state, slot, state.margin)
    enter_anew(state, slot)
    if state.paired:
        first = state.pair_count
        found = search_fat_boxes(state, slot, state.fat_lows[slot], state.fat_highs[slot])
        pair_with_found(state, slot, found)
        _keep_those_that_meet(state, first)
        if not state.paired:
            rebuild(state, False)


@outlined_kernel
def _refit_or_rebuild(state: State, slot: int) -> None:
    if state.refit_count == len(state.stale):
        rebuild(state, True)
    else:
        _refit(state, slot)


@inline_kernel
def keep_in_fat_box(state: State, slot: int) -> None:
    """Make sure that a collider's fat box holds its sweep."""
    low, high = state.sweep_lows[slot], state.sweep_highs[slot]
    if not contains(state.fat_lows[slot], state.fat_highs[slot], low, high):
        _refit_or_rebuild(state, slot)


@kernel
def _index_everything(state: State) -> None:
    for movers in range(2):
        for index in range(_list_loose(state, movers != 0)):
            _fit_sweep(state, state.near[index])
    state.statics_indexed = 0
    rebuild(state, False)
    state.indexed = 1


@kernel
def _index_stale(state: State) -> None:
    for index in range(state.stale_count):
        slot = state.stale[index]
        _fit_sweep(state, slot)
        drop_entry(state, slot)
        if state.flags[slot] & (COLLIDER | VELOCITY) == COLLIDER:
            state.statics_indexed = 0
    if too_many_refits(state, state.stale_count):
        rebuild(state, False)
        return
    for index in range(state.stale_count):
        if state.flags[state.stale[index]] & COLLIDER:
            _refit(state, state.stale[index])


@optional_entry_point
def index_changes(state: State) -> None:
    if not state.indexed:
        _index_everything(state)
    else:
        _index_stale(state)
    forget_stale(state)


@inline_kernel
def index_writes(state: State) -> None:
    """Have the grids catch up with all that was spawned or written."""
    if not state.indexed or state.stale_count:
        index_changes(state)
