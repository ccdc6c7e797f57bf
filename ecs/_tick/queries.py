"""Point, box and ground queries."""

import numpy as np
from numpy.typing import NDArray

from ecs._compile import entry_point, inline_kernel, optional_entry_point
from ecs._compile.memory import prefetch_row
from ecs._data.limits import ALL_LAYERS
from ecs._data.schema import COLLIDER, NEWBORN, SHAPED, VELOCITY, State, X, Y
from ecs._tick.arithmetic import sort_slots
from ecs._tick.boxes import BOTH_AXES, corner, high_corner, low_corner, overlap, widened
from ecs._tick.broad_phase import index_writes
from ecs._tick.grids import ANY_LAYER, search_grids
from ecs._tick.members import END
from ecs._tick.scanning import list_bodies, listed_neighbours, scan, search
from ecs._tick.selections import handles_near
from ecs._tick.shapes import reaches_into
from ecs._tick.solids import has_footing, is_solid, meet
from ecs._tick.static_tree import add_statics


@inline_kernel
def _catch_up(state: State) -> None:
    # Grids that are in use follow each write, and need no lists until the next tick.
    if not state.listed and (state.scanning or not state.indexed):
        list_bodies(state)
    if not state.scanning:
        index_writes(state)


@optional_entry_point
def _search_grids(state: State, low: int, high: int, mask: int, found: int) -> int:
    return search_grids(state, low, high, mask, found)


@inline_kernel
def _add_loose(state: State, low: int, high: int, mask: int, count: int, unless: int) -> int:
    if state.scanning:
        end = scan(state, low, high, count, unless, False)
    else:
        end = _search_grids(state, low, high, mask, count)
    for index in range(count, end):
        slot = state.near[count] = state.near[index]
        prefetch_row(state.generation, slot)  # For its handle.
        visible = state.flags[slot] & (COLLIDER | NEWBORN) == COLLIDER
        wanted = mask == ANY_LAYER or state.layer[slot] & mask != 0
        # Not `bounds_overlap`: its vectors take longer to answer, and the next turn waits for that.
        own = corner(state.position[slot, X], state.position[slot, Y])
        count += visible & wanted & overlap(low, high, own, own + state.sizes[slot] - BOTH_AXES)
    return count


@inline_kernel
def list_boxes(state: State, low: int, high: int, needless: int = END) -> int:
    """Fill `near`, in any order, with the colliders whose bounds overlap a packed box.

    One that is `needless` may be left out, as may a tile grid if none of its pieces is there.
    """
    _catch_up(state)
    return _add_loose(state, low, high, ANY_LAYER, add_statics(state, low, high, 0), needless)


@entry_point
def find_boxes(state: State, low: int, high: int) -> int:
    """Like `list_boxes`, but not inlined."""
    return list_boxes(state, low, high)


@entry_point
def colliders_in_box(
    state: State, x: int, y: int, width: int, height: int, mask: int
) -> NDArray[np.int64]:
    _catch_up(state)
    low, high = corner(x, y), corner(x + width - 1, y + height - 1)
    statics = add_statics(state, low, high, 0)
    count = found = _add_loose(state, low, high, mask & ALL_LAYERS, statics, END)
    if statics or state.features & SHAPED:
        count = 0
        for index in range(found):
            slot = state.near[count] = state.near[index]
            count += state.layer[slot] & mask != 0 and reaches_into(state, slot, low, high)
    sort_slots(state.near, count)
    return handles_near(state, count)


@inline_kernel
def _list_around(state: State, slot: int) -> int:
    low, high = widened(low_corner(state, slot), high_corner(state, slot))
    _catch_up(state)
    if not (state.scanning and state.flags[slot] & VELOCITY):
        return find_boxes(state, low, high)
    if state.indexed and not state.stale_count:
        return listed_neighbours(state, slot, low, high)
    return search(state, slot, low, high)


@entry_point
def is_grounded(state: State, slot: int) -> bool:
    if not is_solid(state, slot) or state.flags[slot] & SHAPED:
        return False
    count = 0
    for index in range(_list_around(state, slot)):
        other = state.near[count] = state.near[index]
        count += meet(state, slot, other) & (other != slot) & (state.flags[other] & NEWBORN == 0)
    return has_footing(state, slot, count)
