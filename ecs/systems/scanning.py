"""Doing without an index.

A world that skips quiet time has few movers and seldom a whole tick, so an index would cost more
than it saves. All its movers walk, and a search looks at every slot.
"""

from ecs._jit import inline_kernel, kernel
from ecs._jit.integers import lowest_bit
from ecs._jit.memory import state_at
from ecs._jit.scanning import BOXES_AT_ONCE, overlapping
from ecs._state import COLLIDER, MAX_COASTING_SLOTS, NEWBORN, VELOCITY, State, X, Y
from ecs.systems.boxes import BIAS, bounds_overlap, half
from ecs.systems.free_boxes import SLOT, is_within_free_box, list_coasters, slots_in_use
from ecs.systems.shapes import reaches_into
from ecs.systems.solids import meet
from ecs.systems.sorting import sort_slots

# After this many whole ticks in a row, the index is built again.
_GRIDLESS_TICKS = 16


@inline_kernel
def go_gridless(state: State) -> None:
    state.gridless = _GRIDLESS_TICKS
    state.indexed = 0


@inline_kernel
def scans(state: State) -> bool:
    """Is the world gridless, and still small enough for that?"""
    state.gridless *= state.used <= MAX_COASTING_SLOTS
    return state.gridless != 0


@kernel
def stays_gridless(state: State) -> bool:
    """Decide it for the movement of this tick."""
    if not scans(state):
        return False
    if not state.coasters_listed:
        list_coasters(state)
    state.gridless = (state.gridless - 1) * state.coasters_listed
    state.first_mover = state.end_of_movers = 0
    if state.coaster_count:
        state.first_mover = state.coasters[0, SLOT]
        state.end_of_movers = state.coasters[state.coaster_count - 1, SLOT] + 1
    return state.gridless != 0


@inline_kernel
def _scan_slots(state: State, boxes: State, low: int, high: int, unwanted: int) -> int:
    left, top = half(low, X) - BIAS, half(low, Y) - BIAS
    right, bottom = half(high, X) - BIAS + 1, half(high, Y) - BIAS + 1
    count = 0
    for first in range(0, state.used, BOXES_AT_ONCE):
        bits = overlapping(boxes.position, boxes.size, first, left, top, right, bottom)
        bits &= slots_in_use(state, first)
        while bits:
            slot = state.near[count] = first + (lowest_bit(bits) >> 1)
            count += state.flags[slot] & (COLLIDER | unwanted) == COLLIDER
            bits &= bits - 1
    return count


@inline_kernel
def _add_movers(state: State, count: int, low: int, high: int) -> int:
    for row in range(state.coaster_count):
        slot = state.coasters[row, SLOT]
        visible = state.flags[slot] & (COLLIDER | NEWBORN) == COLLIDER
        if visible & bounds_overlap(state, slot, low, high):
            state.near[count] = slot
            count += 1
    return count


@kernel
def scan(state: State, low: int, high: int) -> int:
    """Fill `near`, in slot order, with the colliders whose bounds overlap a packed box."""
    if not (state.coasters_listed and state.same_statics):
        return _scan_slots(state, state, low, high, NEWBORN)
    # All worlds of a batch look at one block, which therefore stays in the cache.
    count = _scan_slots(state, state_at(state.same_statics), low, high, NEWBORN | VELOCITY)
    count = _add_movers(state, count, low, high)
    sort_slots(state.near, count)
    return count


@kernel
def look_around(state: State, slot: int, low: int, high: int) -> int:
    """Fill `near`, in slot order, with all that a body could meet while it stays in the box."""
    clear = is_within_free_box(state, slot, low, high)
    count = 0
    for index in range(_add_movers(state, 0, low, high) if clear else scan(state, low, high)):
        other = state.near[count] = state.near[index]
        count += (
            other != slot and meet(state, slot, other) and reaches_into(state, other, low, high)
        )
    return count
