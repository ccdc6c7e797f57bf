"""What a walking body sees around it.

Movers whose sweep meets no other do not walk; they drift all together afterwards. A walker may
leave its planned sweep, though, or be shoved, and come near one of them. So a survey first makes
each body it finds true to slot order: an earlier one drifts at once, and a later one will walk.

Most sweeps that meet another meet just one. `partner` names it, which saves a search.
"""

from ecs._jit import inline_kernel, kernel
from ecs._jit.integers import select
from ecs._state import SEEN, State
from ecs.systems.boxes import BOTH_AXES, contains, high_corner, low_corner, overlap
from ecs.systems.grids import search_envelopes
from ecs.systems.index import keep_enveloped
from ecs.systems.motion import drift
from ecs.systems.pairs import search_partners
from ecs.systems.scanning import look_around
from ecs.systems.shapes import reaches_into
from ecs.systems.solids import meet
from ecs.systems.sorting import sort_slots

_NOBODY, _SEVERAL = -1, -2


@kernel
def forget_partners(state: State) -> None:
    # Without pairs nobody finds out whose sweeps meet.
    unknown = _NOBODY if state.paired else _SEVERAL
    for slot in range(state.first_mover, state.end_of_movers):
        state.partner[slot] = unknown


@inline_kernel
def note_partner(state: State, slot: int, other: int) -> None:
    known = state.partner[slot]
    state.partner[slot] = select((known == _NOBODY) | (known == other), other, _SEVERAL)


@inline_kernel
def make_walk(state: State, slot: int) -> None:
    state.walkers[slot >> 5] |= (state.pending[slot] != 0) << (slot & 31)


@inline_kernel
def _bring_into_order(state: State, other: int) -> None:
    if (state.pending[other] != 0) & (other < state.turn):
        drift(state, other)
    make_walk(state, other)


@kernel
def _search(state: State, slot: int, low: int, high: int) -> int:
    state.sweep_lows[slot] = low
    state.sweep_highs[slot] = high
    state.partner[slot] = _SEVERAL
    keep_enveloped(state, slot)
    if state.paired:
        found = search_partners(state, slot, low, high)
    else:
        found = search_envelopes(state, low, high)
    count = 0
    for index in range(found):
        other = state.near[index]
        state.marks[other] &= ~SEEN
        close = overlap(low, high, state.sweep_lows[other], state.sweep_highs[other])
        close &= meet(state, slot, other) & (other != slot)
        if close and reaches_into(state, other, low, high):
            _bring_into_order(state, other)
            note_partner(state, other, slot)
            state.near[count] = other
            count += 1
    if count > 1:
        sort_slots(state.near, count)
    return count


@inline_kernel
def survey(state: State, slot: int, low: int, high: int) -> int:
    """Fill `near`, in slot order, with all that the body could meet while it stays in the box."""
    if state.gridless:
        return look_around(state, slot, low, high)
    partner = state.partner[slot]
    as_planned = contains(state.sweep_lows[slot], state.sweep_highs[slot], low, high)
    # A pair outlives a despawn or a new layer, so the partner may be one no longer.
    if as_planned & (partner >= 0) and meet(state, slot, partner):
        _bring_into_order(state, partner)
        state.near[0] = partner
        return 1
    return _search(state, slot, low, high)


@kernel
def survey_box(state: State, slot: int, low: int, high: int) -> int:
    """Like `survey`, but not inlined."""
    return survey(state, slot, low, high)


@kernel
def survey_around(state: State, slot: int) -> int:
    """Survey one pixel in every direction."""
    low, high = low_corner(state, slot), high_corner(state, slot)
    return survey_box(state, slot, low - BOTH_AXES, high + BOTH_AXES)
