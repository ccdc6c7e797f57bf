"""Point, box and ground queries."""

import numpy as np
from numpy.typing import NDArray

from ecs._jit import entry_point, kernel
from ecs._state import COLLIDER, NEWBORN, SEEN, SHAPED, State
from ecs.systems.boxes import BOTH_AXES, bounds_overlap, corner, high_corner, low_corner
from ecs.systems.grids import search_envelopes
from ecs.systems.handles import handle_of
from ecs.systems.index import index_writes
from ecs.systems.scanning import scan, scans
from ecs.systems.shapes import reaches_into
from ecs.systems.slants import has_footing
from ecs.systems.solids import is_solid, meet
from ecs.systems.sorting import sort_slots


@kernel
def find_boxes(state: State, low: int, high: int) -> int:
    """Fill `near`, in slot order, with the colliders whose bounds overlap a packed box."""
    if scans(state):
        return scan(state, low, high)
    index_writes(state)
    count = 0
    for index in range(search_envelopes(state, low, high)):
        slot = state.near[index]
        state.marks[slot] &= ~SEEN
        visible = state.flags[slot] & (COLLIDER | NEWBORN) == COLLIDER
        if visible and bounds_overlap(state, slot, low, high):
            state.near[count] = slot
            count += 1
    sort_slots(state.near, count)
    return count


@kernel
def handles_near(state: State, count: int) -> NDArray[np.int64]:
    handles = np.empty(count, np.int64)
    for index in range(count):
        handles[index] = handle_of(state, state.near[index])
    return handles


@entry_point
def colliders_in_box(
    state: State, x: int, y: int, width: int, height: int, mask: int
) -> NDArray[np.int64]:
    count = 0
    low, high = corner(x, y), corner(x + width - 1, y + height - 1)
    for index in range(find_boxes(state, low, high)):
        slot = state.near[count] = state.near[index]
        count += state.layer[slot] & mask != 0 and reaches_into(state, slot, low, high)
    return handles_near(state, count)


@entry_point
def is_grounded(state: State, slot: int) -> bool:
    if not is_solid(state, slot) or state.flags[slot] & SHAPED:
        return False
    low, high = low_corner(state, slot), high_corner(state, slot)
    count = 0
    for index in range(find_boxes(state, low - BOTH_AXES, high + BOTH_AXES)):
        other = state.near[count] = state.near[index]
        count += meet(state, slot, other) and other != slot
    return has_footing(state, slot, count)
