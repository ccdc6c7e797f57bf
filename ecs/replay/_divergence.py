"""Naming the first thing in which two worlds differ."""

import operator
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ecs import _bulk
from ecs._builtins import Collider
from ecs._digest import _parts
from ecs._limits import NO_ENTITY
from ecs._records import Outcome
from ecs._state import ALIVE, ONE_WAY, SENSOR
from ecs._store import Store
from ecs._world import World
from ecs.systems.builtins import FLAGS
from ecs.systems.handles import slot_of


@dataclass(frozen=True)
class Divergence:
    """Where two runs part: `field` of `entity` has one of the two `values` in each.

    `entity` is `NO_ENTITY` for a field of the whole world. The runs differ at `tick`, and agree
    before `earliest`; the values are those of `values_tick`. The three are one tick, except where
    a file cannot be simulated again and only its digests and keyframes can tell.
    """

    tick: int
    entity: int
    field: str
    values: tuple[Any, Any]
    earliest: int
    values_tick: int

    def __str__(self) -> str:
        when = f"at tick {self.tick:,}"
        if self.earliest != self.tick:
            when = f"between ticks {self.earliest:,} and {self.tick:,}"
        seen = "" if self.values_tick == self.earliest else f"at tick {self.values_tick:,}, "
        owner = f"entity {self.entity} (slot {slot_of(self.entity)})"
        subject = f"{self.field} of {'the world' if self.entity == NO_ENTITY else owner}"
        first, second = self.values
        return f"the runs part {when}: {seen}{subject} is {first!r:.80} against {second!r:.80}"


def same_state(first: World, second: World) -> bool:
    one, other = first._store, second._store
    # Equal bytes are far quicker to tell than equal digests, but need the same layout.
    alike = (one.components, one.geometry) == (other.components, other.geometry)
    if alike and np.array_equal(one.state.saved.view(np.int64), other.state.saved.view(np.int64)):
        return True
    return first.digest() == second.digest()


def _entity_columns(store: Store) -> Iterator[tuple[str, NDArray[Any]]]:
    state = store.state
    flags = state.array("flags")
    yield "alive", flags & ALIVE != 0
    yield "generation", state.array("generation")
    for component in (*FLAGS, *sorted(store.components, key=lambda each: each._identity)):
        columns = _bulk.field_arrays(store, component)
        if component is Collider:
            columns += [flags & ONE_WAY != 0, flags & SENSOR != 0, state.array("shape")]
        yield component.__name__, _bulk.holders(store, component)
        for field, column in zip(component._declared, columns, strict=False):
            yield field.label, column
    yield from zip(("remainder.x", "remainder.y"), state.array("remainder").T, strict=True)
    yield "wait", state.array("wait")
    yield from zip(("caught.x", "caught.y"), state.array("caught").T, strict=True)


def _side_by_side(stores: tuple[Store, Store]) -> dict[str, NDArray[Any]]:
    """Return each column as two rows. What one world lacks is zero, as in its digest."""
    slots = max(store.state.used for store in stores)
    tables: dict[str, NDArray[Any]] = {}
    for side, store in enumerate(stores):
        for name, column in _entity_columns(store):
            table = tables.setdefault(name, np.zeros((2, slots), column.dtype))
            table[side, : store.state.used] = column[: store.state.used]
    return tables


def _entity_differences(first: Store, second: Store) -> Iterator[tuple[int, str, Any]]:
    tables = _side_by_side((first, second))
    unequal = {name: table[0] != table[1] for name, table in tables.items()}
    slots = {name: int(column.argmax()) for name, column in unequal.items() if column.any()}
    if slots:
        # The lowest slot, and of its fields the one that is listed first.
        name, slot = min(slots.items(), key=operator.itemgetter(1))
        owner = first if tables["alive"][0, slot] or slot >= second.state.used else second
        entity = int(_bulk.handles_of(owner.state, np.array([slot]))[0])
        yield entity, name, tuple(tables[name][:, slot].tolist())


def _world_differences(first: Store, second: Store, *only: str) -> Iterator[tuple[int, str, Any]]:
    sides = dict(_parts(first)), dict(_parts(second))
    for name in only or sides[0] | sides[1]:
        one, other = (side.get(name, np.zeros(0)) for side in sides)
        if (one.any() or other.any()) and not np.array_equal(one, other):
            values = (side.item() if side.size == 1 else side.tolist() for side in (one, other))
            yield NO_ENTITY, name, tuple(values)


def difference(first: World, second: World) -> Divergence | None:
    """Compare two worlds as they stand."""
    if same_state(first, second):
        return None
    stores = first._store, second._store
    entity, field, values = (
        # Entities of different ticks differ as a matter of course.
        next(_world_differences(*stores, "tick"), None)
        or next(_entity_differences(*stores), None)
        or next(_world_differences(*stores))
    )
    return Divergence(first.tick, entity, field, values, first.tick, first.tick)


def find_divergence(first: World, second: World, ticks: int = 0) -> Divergence | None:
    """Compare two worlds now and after each of their next `ticks`. Neither is changed."""
    if operator.index(ticks) < 0:
        raise ValueError(f"ticks must not be negative, as {ticks:,} is")
    first, second = first.clone(), second.clone()
    last_tick = first.tick + ticks
    while not (found := difference(first, second)):
        if first.tick == last_tick or first.outcome != Outcome.RUNNING:
            break
        first.run()
        second.run()
    return found
