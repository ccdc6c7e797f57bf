"""The record of who was spawned and despawned in a run, kept only along with its events.

A record has a handle and its flags. If it is DYING, the fields of the built-in components follow,
and then for each of the others a truth and its fields.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ecs._compile import kernel, optional_entry_point
from ecs._compile.components import scatter, unchecked
from ecs._data.component import Component
from ecs._data.schema import ALL_BUILT_IN_FIELDS, BUILT_IN_SETS, DYING, EVENTS, State
from ecs._tick.builtins import Acceleration, Collider, Period, Position, Transient, Velocity
from ecs._tick.entities import handle_of
from ecs._tick.events import run_short
from ecs._tick.members import is_member
from ecs._tick.storage import FLAGS, START, WIDTH, read_unchecked

HANDLE, ENTITY_FLAGS, _FIELDS = range(3)


@kernel
def _record_component(state: State, component: Any, place: int) -> int:
    scatter(component, state.turnover, place)
    return place + len(component)


@kernel
def _record_fields(state: State, slot: int, place: int) -> None:
    place = _record_component(state, read_unchecked(Position, state, slot), place)
    place = _record_component(state, read_unchecked(Velocity, state, slot), place)
    place = _record_component(state, read_unchecked(Acceleration, state, slot), place)
    place = _record_component(state, read_unchecked(Collider, state, slot), place)
    place = _record_component(state, read_unchecked(Period, state, slot), place)
    place = _record_component(state, read_unchecked(Transient, state, slot), place)
    for index in range(len(state.field_spans)):
        width = state.field_spans[index, WIDTH]
        first = state.field_spans[index, START] + slot * width
        state.turnover[place] = is_member(state, BUILT_IN_SETS + index, slot)
        for field in range(width):
            state.turnover[place + 1 + field] = state.fields[first + field]
        place += 1 + width


@optional_entry_point
def record_turnover(state: State) -> None:
    """Record all the slots in `changed`."""
    for index in range(state.changed_count):
        slot, place = state.changed[index], state.turnover_end
        if place == len(state.turnover):
            run_short(state, EVENTS)
        state.turnover[place + HANDLE] = handle_of(state, slot)
        state.turnover[place + ENTITY_FLAGS] = state.flags[slot]
        if state.flags[slot] & DYING:
            _record_fields(state, slot, place + _FIELDS)
        state.turnover_end = place + state.turnover_words


def _places(declared: Sequence[type[Component]]) -> dict[type[Component], int]:
    """Return where each component's fields start in a record."""
    places, place = {}, _FIELDS
    for component in (*FLAGS, *declared):
        place += component not in FLAGS
        places[component] = place
        place += len(component._fields)
    return places


def had(records: NDArray[Any], declared: Sequence[type[Component]], kind: type[Component]) -> Any:
    """Tell which of the despawned had a component."""
    if kind in FLAGS:
        return records[:, ENTITY_FLAGS] & FLAGS[kind] != 0
    places = {each._key: place for each, place in _places(declared).items()}
    return (
        records[:, places[kind._key] - 1] != 0
        if kind._key in places
        else np.zeros(len(records), bool)
    )


def components_in(record: NDArray[Any], declared: Sequence[type[Component]]) -> list[Component]:
    """Return what a despawned entity had, in the order of `World.components`."""
    places = _places(declared)
    return [
        unchecked(kind, *record[places[kind] :][: len(kind._fields)].tolist())
        for kind in (*FLAGS, *sorted(declared, key=lambda each: each._identity))
        if had(record[None], declared, kind)[0]
    ]


assert sum(len(component._fields) for component in FLAGS) == ALL_BUILT_IN_FIELDS
