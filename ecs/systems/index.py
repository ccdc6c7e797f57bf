"""Keeping the grids and the pairs true as bodies move and are written.

Every collider stays inside its envelope. One that would leave it, or has been written, becomes a
stray: it gets a new envelope and new pairs, and is looked up in a short list. When there are too
many strays, everything is built again.
"""

from ecs._jit import inline_kernel, kernel, subroutine
from ecs._jit.integers import greatest, least
from ecs._state import COLLIDER, STALE, STRAY, VELOCITY, State
from ecs.systems.boxes import BOTH_AXES, contains, high_corner, low_corner
from ecs.systems.grids import add_grids, search_envelopes
from ecs.systems.pairs import link_pairs, list_pairs, pair_with_found

# A rebuild costs about as much, for each mover, as testing this many pairs once.
_REBUILD_IN_PAIR_TESTS = 14
# And it has a fixed cost of about this many movers.
_REBUILD_OVERHEAD = 32
# A step along a slot's list of pairs often misses the cache.
_LIST_STEP_IN_PAIR_TESTS = 6
# A stray costs about as much as this many movers do in a rebuild.
_STRAY_IN_MOVERS = 16
_FIRST_MARGIN = 6
_MAX_MARGIN = 4096


@inline_kernel
def _wrap_sweep(state: State, slot: int, margin: int) -> None:
    state.envelope_lows[slot] = state.sweep_lows[slot] - margin * BOTH_AXES
    state.envelope_highs[slot] = state.sweep_highs[slot] + margin * BOTH_AXES


@kernel
def _envelop_all(state: State, kind: int, first: int, end: int, margin: int) -> int:
    """Envelop the static or the moving colliders, and list them in `near`; return their number."""
    count = 0
    for slot in range(first, end):
        if state.flags[slot] & (COLLIDER | VELOCITY) == kind:
            _wrap_sweep(state, slot, margin)
            state.near[count] = slot
            count += 1
    return count


@inline_kernel
def _envelop_movers(state: State) -> int:
    first, end = state.first_mover, state.end_of_movers
    return _envelop_all(state, COLLIDER | VELOCITY, first, end, state.margin)


@kernel
def _index_statics(state: State) -> None:
    state.grid_count = 0
    add_grids(state, _envelop_all(state, COLLIDER, 0, state.used, 0))
    state.static_grids = state.grid_count
    state.statics_indexed = 1


@kernel
def _tune_margin(state: State, outrun: bool) -> None:
    """Balance rebuilding against testing pairs, from how the last envelopes fared."""
    step = state.margin // 8 + 1
    steps_searched = state.searches * 2 * state.pair_count // (state.mover_count + 1)
    tests = state.pair_count * state.age + _LIST_STEP_IN_PAIR_TESTS * steps_searched
    budget = _REBUILD_IN_PAIR_TESTS * (state.mover_count + _REBUILD_OVERHEAD)
    if state.margin == 0:
        state.margin = _FIRST_MARGIN
    elif not state.paired:
        state.margin = greatest(state.margin // 2, 1)
    elif not outrun or 4 * tests > 5 * budget:
        state.margin = greatest(state.margin - step, 1)
    elif 5 * tests < 4 * budget and 4 * state.pair_count < 3 * len(state.pairs):
        state.margin = least(state.margin + step, _MAX_MARGIN)


@subroutine
def rebuild(state: State, outrun: bool) -> None:
    """Build anew from the sweeps. `outrun` says that movement, not writing, made it necessary."""
    _tune_margin(state, outrun)
    for index in range(state.stray_count):
        state.marks[state.strays[index]] &= ~STRAY
    state.stray_count = state.age = state.searches = 0
    state.mover_count = _envelop_movers(state)
    # A static keeps its entry after its slot has become a mover's, and so takes up two.
    entries = state.grid_entries[state.static_grids] + state.mover_count
    if not state.statics_indexed or entries > len(state.flags):
        _index_statics(state)
        _envelop_movers(state)
    state.grid_count = state.static_grids
    add_grids(state, state.mover_count)
    list_pairs(state)


@kernel
def too_many_strays(state: State, more: int) -> bool:
    return state.stray_count + more > len(state.strays) or (
        more * _STRAY_IN_MOVERS > state.mover_count + _REBUILD_OVERHEAD
    )


@kernel
def _make_stray(state: State, slot: int) -> None:
    _wrap_sweep(state, slot, state.margin)
    if not state.marks[slot] & STRAY:
        state.marks[slot] |= STRAY
        state.strays[state.stray_count] = slot
        state.stray_count += 1
    if state.paired:
        first = state.pair_count
        found = search_envelopes(state, state.envelope_lows[slot], state.envelope_highs[slot])
        pair_with_found(state, slot, found)
        link_pairs(state, first)
        if not state.paired:
            rebuild(state, False)


@kernel
def _envelop(state: State, slot: int) -> None:
    if state.stray_count == len(state.strays):
        rebuild(state, True)
    else:
        _make_stray(state, slot)


@inline_kernel
def keep_enveloped(state: State, slot: int) -> None:
    """Make sure that a collider's envelope holds its sweep."""
    low, high = state.sweep_lows[slot], state.sweep_highs[slot]
    if not contains(state.envelope_lows[slot], state.envelope_highs[slot], low, high):
        _envelop(state, slot)


@kernel
def _take_note(state: State, slot: int) -> None:
    flags = state.flags[slot]
    state.sweep_lows[slot] = low_corner(state, slot)
    state.sweep_highs[slot] = high_corner(state, slot)
    if flags & VELOCITY:
        empty = state.first_mover == state.end_of_movers
        state.first_mover = slot if empty else least(state.first_mover, slot)
        state.end_of_movers = slot + 1 if empty else greatest(state.end_of_movers, slot + 1)
    elif flags & COLLIDER and state.marks[slot] & STALE:
        state.statics_indexed = 0
    state.marks[slot] &= ~STALE


@kernel
def _index_everything(state: State) -> None:
    state.first_mover = state.end_of_movers = 0
    for slot in range(state.used):
        _take_note(state, slot)
    rebuild(state, False)
    state.indexed = 1


@kernel
def _index_stale(state: State) -> None:
    for index in range(state.stale_count):
        _take_note(state, state.stale[index])
    if too_many_strays(state, state.stale_count):
        rebuild(state, False)
        return
    for index in range(state.stale_count):
        if state.flags[state.stale[index]] & COLLIDER:
            _make_stray(state, state.stale[index])


@subroutine
def _index_changes(state: State) -> None:
    if not state.indexed:
        _index_everything(state)
    else:
        _index_stale(state)
    state.stale_count = 0


@inline_kernel
def index_writes(state: State) -> None:
    """Catch up with all that was spawned or written."""
    if not state.indexed or state.stale_count:
        _index_changes(state)
