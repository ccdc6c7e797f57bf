"""Many entities at once. The readers and writers of `_tick/storage.py` take arrays too."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ecs._data.component import Component
from ecs._data.errors import DeadEntityError, MissingComponentError
from ecs._data.limits import MAX_ENTITIES, SLOT_BITS
from ecs._data.schema import ALIVE, State
from ecs._tick import storage
from ecs._tick.builtins import Collider, Position, Velocity
from ecs._tick.members import membership

Integers = NDArray[np.int64]


def handles_of(state: State, slots: Integers) -> Integers:
    handles: Integers = state.array("generation")[slots] << SLOT_BITS | slots
    return handles


def living_slots(state: State, entities: ArrayLike) -> Integers:
    handles = np.asarray(entities)
    if handles.ndim != 1 or (handles.size and handles.dtype.kind not in "iu"):
        raise TypeError("entities must be a row of handles")
    handles = handles.astype(np.int64, copy=False)
    slots: Integers = np.minimum(handles & (MAX_ENTITIES - 1), state.room.slots - 1)
    alive = (state.array("flags")[slots] & ALIVE != 0) & (handles_of(state, slots) == handles)
    if not alive.all():
        raise DeadEntityError(f"the entity at index {alive.argmin()} is not alive")
    return slots


def next_slots(state: State, count: int) -> Integers:
    """Return the slots that this many spawns will take."""
    reused = min(count, state.free_count)
    slots = np.arange(state.used - reused, state.used - reused + count)
    slots[:reused] = state.array("free_slots")[state.free_count - reused : state.free_count][::-1]
    return slots


def holders(state: State, component: type[Component]) -> NDArray[np.bool_]:
    """Return, for each slot that has been used, whether it has the component."""
    if component in storage.FLAGS:
        flagged: NDArray[np.bool_] = (
            state.array("flags")[: state.used] & storage.FLAGS[component] != 0
        )
        return flagged
    return membership(state, storage.set_for(state, storage.code_of(component)))


def common_length(components: Sequence[Component], count: int | None) -> int:
    lengths = {len(value) for each in components for value in each if isinstance(value, np.ndarray)}
    lengths |= set() if count is None else {count}
    if not lengths:
        raise ValueError("no component holds an array, so say how many with count=")
    if len(lengths) > 1:
        raise ValueError(f"the arrays must have one length, not {sorted(lengths)}")
    return lengths.pop()


def widened(component: Component) -> Component:
    """Check a component again, since its arrays may have changed, and give them all 64 bits."""
    checked = component._make(component)
    fields = (each.astype(np.int64, copy=False) if np.ndim(each) else each for each in checked)
    return tuple.__new__(type(component), fields)


def stored_fields(state: State, component: type[Component]) -> Component:
    """Return a component with an item for each slot that has been used: zero where it is absent."""
    fields: Component = storage.read_unchecked(
        component, state.with_arrays(), np.arange(state.used)
    )
    return fields


def read(state: State, slots: Integers, component: type[Component]) -> Component:
    present = holders(state, component)[slots]
    if not present.all():
        raise MissingComponentError(
            f"the entity at index {present.argmin()} has no {component.__name__}"
        )
    fields: Component = storage.read_unchecked(component, state.with_arrays(), slots)
    return fields


def placed_columns(
    state: State, declared: Sequence[type[Component]]
) -> tuple[Integers, dict[type[Component], tuple[NDArray[np.bool_], Component]]]:
    """Copy all entities that have a position: for each class who has it, and everyone's fields."""
    slots, arrays = np.flatnonzero(holders(state, Position)), state.with_arrays()
    # Slicing is many times quicker than picking, and mostly every slot has a position.
    chosen: Any = slice(state.used) if len(slots) == state.used else slots
    columns = {}
    for component in (*storage.FLAGS, *declared):
        held = holders(state, component)[chosen]
        if component in (Position, Velocity, Collider) or held.any():
            places = chosen if component in storage.FLAGS else slots
            columns[component] = held, storage.read_unchecked(component, arrays, places)
    return handles_of(state, slots), columns
