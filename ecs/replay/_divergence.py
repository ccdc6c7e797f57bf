"""Naming the first thing in which two worlds differ."""

import operator
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ecs import MAX_ENTITIES, NO_ENTITY, Outcome, World, slot_of
from ecs._internals import (
    changed_cells,
    entity_columns,
    hashed_parts,
    resource_difference,
    same_state,
    slots_used,
)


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


def _side_by_side(*worlds: World) -> dict[str, NDArray[Any]]:
    """Return each column as two rows. What one world lacks is zero, as in its digest."""
    slots = max(map(slots_used, worlds))
    tables: dict[str, NDArray[Any]] = {}
    for side, world in enumerate(worlds):
        used = slots_used(world)
        for name, column in entity_columns(world):
            table = tables.setdefault(name, np.zeros((2, slots), column.dtype))
            table[side, :used] = column[:used]
    return tables


def _entity_differences(first: World, second: World) -> Iterator[tuple[int, str, Any]]:
    tables = _side_by_side(first, second)
    unequal = {name: table[0] != table[1] for name, table in tables.items()}
    slots = {name: int(column.argmax()) for name, column in unequal.items() if column.any()}
    if slots:
        # The lowest slot is named, and of its fields the one that is listed first.
        name, slot = min(slots.items(), key=operator.itemgetter(1))
        side = 0 if tables["alive"][0, slot] or slot >= slots_used(second) else 1
        entity = int(tables["generation"][side, slot]) * MAX_ENTITIES + slot
        yield entity, name, tuple(tables[name][:, slot].tolist())


def _cell_differences(first: World, second: World) -> Iterator[tuple[int, str, Any]]:
    # Cells can be compared only if the grids are the same.
    if any(_world_differences(first, second, "geometry")):
        return
    for grid, row, column, _ in sorted(changed_cells(first) ^ changed_cells(second)):
        tiles = first.tile(grid, column, row), second.tile(grid, column, row)
        yield grid, f"tile({column}, {row})", tiles


def _resource_differences(first: World, second: World) -> Iterator[tuple[int, str, Any]]:
    if found := resource_difference(first, second):
        yield NO_ENTITY, *found


def _world_differences(first: World, second: World, *only: str) -> Iterator[tuple[int, str, Any]]:
    sides = hashed_parts(first), hashed_parts(second)
    for name in only or sides[0] | sides[1]:
        one, other = (side.get(name, np.zeros(0)) for side in sides)
        if (one.any() or other.any()) and not np.array_equal(one, other):
            values = (side.item() if side.size == 1 else side.tolist() for side in (one, other))
            yield NO_ENTITY, name, tuple(values)


def difference(first: World, second: World) -> Divergence | None:
    """Compare two worlds as they stand."""
    if same_state(first, second):
        return None
    entity, field, values = (
        # If the ticks differ, that is the news, and not that the entities differ too.
        next(_world_differences(first, second, "tick"), None)
        or next(_entity_differences(first, second), None)
        or next(_resource_differences(first, second), None)
        or next(_cell_differences(first, second), None)
        or next(_world_differences(first, second))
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
