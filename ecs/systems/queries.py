"""Point, box and ground queries."""

import numpy as np
from numpy.typing import NDArray

from ecs._jit import entry_point, kernel
from ecs._state import COLLIDER, NEWBORN, SEEN, State, Y
from ecs.systems.boxes import BOTH_AXES, corner, covers_part_of, high_corner, low_corner
from ecs.systems.grids import search_envelopes
from ecs.systems.handles import handle_of
from ecs.systems.index import index_writes
from ecs.systems.solids import blocks, is_solid, meet
from ecs.systems.sorting import sort_slots


@kernel
def find_colliders(state: State, low: int, high: int) -> int:
    """Fill `near`, in slot order, with the colliders that overlap a packed box."""
    index_writes(state)
    count = 0
    for index in range(search_envelopes(state, low, high)):
        slot = state.near[index]
        state.marks[slot] &= ~SEEN
        visible = state.flags[slot] & (COLLIDER | NEWBORN) == COLLIDER
        if visible and covers_part_of(state, slot, low, high):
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
    for index in range(find_colliders(state, corner(x, y), corner(x + width - 1, y + height - 1))):
        state.near[count] = state.near[index]
        count += state.layer[state.near[index]] & mask != 0
    return handles_near(state, count)


@entry_point
def is_grounded(state: State, slot: int) -> bool:
    if not is_solid(state, slot):
        return False
    low, high = low_corner(state, slot), high_corner(state, slot)
    for index in range(find_colliders(state, low, high + BOTH_AXES)):
        other = state.near[index]
        if meet(state, slot, other) and blocks(state, slot, other, Y, 1):
            return True
    return False
