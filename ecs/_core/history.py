"""What a run has kept for its caller: the events, and who was spawned and despawned."""

from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ecs._compile import brief_entry_point, kernel
from ecs._compile.components import covered
from ecs._compile.memory import address_in, copy_bytes, load_word
from ecs._core import bulk
from ecs._core.store import Store
from ecs._data.component import Component
from ecs._data.errors import DeadEntityError
from ecs._data.limits import MAX_ENTITIES
from ecs._data.records import Event, EventKind
from ecs._data.schema import DYING, NEWBORN, NOBODY, State
from ecs._tick.entities import is_alive, slot_of
from ecs._tick.events import ENTITY, KIND, OTHER
from ecs._tick.storage import FLAGS, code_of, holds
from ecs._tick.turnover import ENTITY_FLAGS, HANDLE, components_in, had

Integers = NDArray[np.int64]
_ROW_BYTES = 8 * len(Event._fields)
_NOBODY = np.zeros(0, np.int64)


class Kept(NamedTuple):
    """One slice's rows. The components say how its records of turnover are laid out."""

    events: Integers
    turnover: Integers | None
    components: Sequence[type[Component]]


def keep_rows(state: State, components: Sequence[type[Component]]) -> Kept:
    events, end = state.array("events")[: state.event_count].copy(), state.turnover_end
    records = (
        state.array("turnover")[:end].reshape(-1, state.turnover_words).copy() if end else None
    )
    return Kept(events, records, components)


def _records(history: Iterable[Kept], flag: int) -> Iterator[tuple[Integers, Kept]]:
    for kept in history:
        if kept.turnover is not None:
            yield kept.turnover[kept.turnover[:, ENTITY_FLAGS] & flag != 0], kept


def despawned(history: Iterable[Kept], components: Sequence[type[Component]]) -> Integers:
    found = [_NOBODY]
    for records, kept in _records(history, DYING):
        for component in components:
            records = records[had(records, kept.components, component)]
        found.append(records[:, HANDLE])
    return np.concatenate(found)


def _have(
    history: Sequence[Kept], store: Store, handles: Integers, kind: type[Component]
) -> NDArray[np.bool_]:
    """Tell which entities have a component, or had it when the run despawned them."""
    state, slots = store.state, handles & (MAX_ENTITIES - 1)
    have: NDArray[np.bool_] = bulk.holders(state, kind)[slots] & (
        bulk.handles_of(state, slots) == handles
    )
    gone = despawned(history, [kind])
    return have | np.isin(handles, gone) if len(gone) else have


def spawned(
    history: Sequence[Kept], store: Store, components: Sequence[type[Component]]
) -> Integers:
    handles = np.concatenate(
        [_NOBODY, *(rows[:, HANDLE] for rows, _ in _records(history, NEWBORN))]
    )
    for component in components:
        handles = handles[_have(history, store, handles, component)]
    return handles


def remains(history: Iterable[Kept], entity: int) -> list[Component]:
    for records, kept in _records(history, DYING):
        for record in records[records[:, HANDLE] == entity]:
            return components_in(record, kept.components)
    raise DeadEntityError("the latest run did not despawn that entity; see world.despawned()")


@kernel
def _has_or_had(state: State, entity: int, flag: int, code: int, gone: int, count: int) -> bool:
    """`gone` is the address of so many handles, sorted, that had the component."""
    if is_alive(state, entity):
        return holds(state, slot_of(entity), flag, code)
    low, high = 0, count
    while low < high:
        middle = low + high >> 1
        low, high = (middle + 1, high) if load_word(gone + 8 * middle) < entity else (low, middle)
    return low < count and load_word(gone + 8 * low) == entity


@brief_entry_point
def _keep_rows(
    state: State, rows: int, count: int, kinds: int, flag: int, code: int, gone: int, departed: int
) -> int:
    """Move those of some events' rows that pass the filters to the front; return their number."""
    end = rows
    for row in range(rows, rows + count * _ROW_BYTES, _ROW_BYTES):
        wanted = kinds >> load_word(row + 8 * KIND) & 1 != 0
        if wanted and (flag or code):
            wanted = _has_or_had(state, load_word(row + 8 * ENTITY), flag, code, gone, departed)
            wanted |= _has_or_had(state, load_word(row + 8 * OTHER), flag, code, gone, departed)
        if wanted and end != row:
            copy_bytes(end, row, _ROW_BYTES)
        end += wanted * _ROW_BYTES
    return (end - rows) // _ROW_BYTES


def event_rows(
    history: Sequence[Kept], state: State, kind: EventKind | None, component: type[Component] | None
) -> Integers:
    if len(history) == 1:
        rows = history[0].events.copy()
    else:
        rows = np.concatenate([state.array("events")[:0], *(kept.events for kept in history)])
    if kind is None and component is None:
        return rows
    flag = code = gone_address = gone_count = 0
    if component is not None:
        flag = FLAGS.get(component, 0)
        code = covered(state.component_sets, code_of(component), NOBODY)
        if len(history) != 1 or history[0].turnover is not None:
            gone = np.sort(despawned(history, [component]))
            gone_address, gone_count = address_in(gone), len(gone)
    kinds = -1 if kind is None else 1 << kind
    return rows[
        : _keep_rows(
            state, address_in(rows), len(rows), kinds, flag, code, gone_address, gone_count
        )
    ]
