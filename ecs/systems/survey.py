"""What a walking body sees around it.

Movers whose sweep meets no other do not walk; they drift all together afterwards. A walker may
leave its planned sweep, though, or be shoved, and come near one of them. So a survey first makes
each body it finds true to slot order: an earlier one drifts at once, and a later one will walk.
"""

from ecs._jit import inline_kernel, kernel
from ecs._state import SEEN, State
from ecs.systems.boxes import BOTH_AXES, high_corner, low_corner, overlap
from ecs.systems.grids import search_envelopes
from ecs.systems.index import keep_enveloped
from ecs.systems.motion import drift
from ecs.systems.pairs import search_partners
from ecs.systems.solids import meet
from ecs.systems.sorting import sort_slots


@inline_kernel
def make_walk(state: State, slot: int) -> None:
    state.walkers[slot >> 5] |= (state.pending[slot] != 0) << (slot & 31)


@kernel
def survey(state: State, slot: int, low: int, high: int) -> int:
    """Fill `near`, in slot order, with all that the body could meet while it stays in the box."""
    state.sweep_lows[slot] = low
    state.sweep_highs[slot] = high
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
        if close & meet(state, slot, other) & (other != slot):
            if (state.pending[other] != 0) & (other < state.turn):
                drift(state, other)
            make_walk(state, other)
            state.near[count] = other
            count += 1
    if count > 1:
        sort_slots(state.near, count)
    return count


@kernel
def survey_around(state: State, slot: int) -> int:
    """Survey one pixel in every direction."""
    low, high = low_corner(state, slot), high_corner(state, slot)
    return survey(state, slot, low - BOTH_AXES, high + BOTH_AXES)
