"""The memory of a batch's worlds: equal blocks side by side, laid out like one template."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ecs._digest import PER_SLOT
from ecs._fleet import Fleet
from ecs._jit.cache import INTERPRETED
from ecs._jit.memory import INTERPRETED_STATES
from ecs._limits import MAX_ENTITIES
from ecs._state import (
    ACCELERATION,
    ALIVE,
    MAX_COASTERS,
    MAX_COASTING_SLOTS,
    PERIOD,
    PUSHES,
    SENSOR,
    SHAPED,
    TRANSIENT,
    VELOCITY,
    State,
)
from ecs._store import copy_saved
from ecs._table import CACHE_LINE, aligned_zeros
from ecs._world import World
from ecs.systems.free_boxes import find_free_box, list_coasters
from ecs.systems.handles import slot_of
from ecs.systems.lifecycle import has_room

# A tick may raise this many events for each entity that it may spawn.
_EVENTS_PER_SPARE = 4

_PER_SLOT = (*PER_SLOT, "free_slots", "resting", "first_contact")
_HOT = ("flags", "generation", "position", "velocity", "remainder", "size")
# Columns that stay empty until a world has used a feature.
_ONLY_WITH = {
    **dict.fromkeys(("acceleration", "terminal"), ACCELERATION),
    **dict.fromkeys(("period", "wait", "resting"), PERIOD),
    **dict.fromkeys(("first_contact", "next_contact", "contact_body", "contact_sensor"), SENSOR),
    "lifetime": TRANSIENT,
    "caught": PUSHES,
    "shape": SHAPED,
}


def _offset(state: State, array: NDArray[Any]) -> int:
    return int(array.ctypes.data - state.address)


def _planes(state: State, name: str) -> NDArray[Any]:
    return state.array(name).reshape(-1, state.room.slots)


def _saved_stretches(state: State) -> Iterator[tuple[int, int, int, int]]:
    saved = [column for column in State.COLUMNS.values() if column.saved]
    yield _offset(state, state.saved), sum(8 * column.scalar for column in saved), 0, ALIVE
    for column in saved:
        array, feature = state.array(column.name), _ONLY_WITH.get(column.name, ALIVE)
        if column.name in ("present", "fields"):
            planes = _planes(state, column.name)
            yield from ((_offset(state, plane), 0, plane.itemsize, feature) for plane in planes)
        elif column.name in _PER_SLOT:
            yield _offset(state, array), 0, array[:1].nbytes, feature
        elif not column.scalar:
            yield _offset(state, array), array.nbytes, 0, feature


def _coaster_stretches(state: State) -> Iterator[tuple[int, int, int, int]]:
    for array in state.array("coaster_count"), state.array("coasters")[: state.coaster_count]:
        yield _offset(state, array), array.nbytes, 0, ALIVE


def _find_free_boxes(state: State) -> bool:
    """Fill `coasters` for all episodes at once; return whether the world has few enough movers."""
    if state.used <= MAX_COASTING_SLOTS:
        list_coasters(state)
    # Left unset, since this block is also the ground on which grown worlds are laid.
    listed, state.coasters_listed = state.coasters_listed, 0
    for row in range(listed * state.coaster_count):
        find_free_box(state, row)
    return bool(listed)


def _hot_lines(state: State, player: int) -> NDArray[np.int64]:
    """Guess what a quiet step reads: scalars, and the rows of the player and the first movers."""
    slots = {slot_of(player), *np.flatnonzero(state.array("flags") & VELOCITY)[:MAX_COASTERS]}
    arrays = [state.array(name) for name in _HOT]
    arrays += [*_planes(state, "present"), *_planes(state, "fields")]
    places = [
        array[slot:] for array in arrays for slot in slots if array[slot].any() or array.ndim > 1
    ]
    places += [state.array(name) for name in ("spare", "coaster_count", "used", "coasters")]
    lines = {0, *(_offset(state, place) // CACHE_LINE for place in places)}
    return np.array([line * CACHE_LINE for line in sorted(lines)], np.int64)


class Arena:
    """Every world has room for `spare` more entities and sensor contacts than it holds."""

    def __init__(self, template: World, fleet: Fleet, spare: int) -> None:
        self._template, self._fleet, self._spare = template, fleet, spare
        room = template._state.room
        self._lay_out(max(template._state.used + spare + 1, room.slots), room.contacts + spare)

    def _lay_out(self, slots: int, contacts: int) -> None:
        if slots > MAX_ENTITIES:
            raise OverflowError(f"a world and its spare hold at most {MAX_ENTITIES:,} entities")
        events = _EVENTS_PER_SPARE * self._spare
        self._template._store.resize(slots=slots, contacts=contacts, events=events)
        model, fleet = self._template._runner.prepared(), self._fleet
        # One more, since contact zero is never used.
        model.spare = self._spare + 1
        # An odd number of lines, so that the same column of each world falls in another set.
        stride = len(model.block) | CACHE_LINE
        self._model = model
        self._blocks = aligned_zeros(fleet.room * stride).reshape(fleet.room, stride)
        fleet.first_block, fleet.stride = self._blocks.ctypes.data, stride
        fleet.template = model.address
        fleet.coasters_listed = _find_free_boxes(model)
        stretches = np.array([*_saved_stretches(model), *_coaster_stretches(model)], np.int64)
        fleet.share({"stretches": stretches, "hot_lines": _hot_lines(model, fleet.player)})
        self.wipe()
        if INTERPRETED:
            self._states = [model, *map(self.state, range(fleet.room))]
            INTERPRETED_STATES.update({state.address: state for state in self._states})

    def wipe(self) -> None:
        """Make each world a copy of the template, with nothing that an unfinished tick has left."""
        self._blocks[:, : len(self._model.block)] = self._model.block

    def state(self, world: int) -> State:
        state: State = self._model.alike_in(self._blocks[world])
        return state

    def culprit(self) -> int:
        """Return the world that raised an error. Earlier ones are done, or wait for room."""
        unfinished: list[int] = np.flatnonzero(self._fleet.array("orders")).tolist()
        states = ((world, self.state(world)) for world in unfinished)
        failed = (world for world, each in states if each.mid_tick or has_room(each))
        return next(failed, unfinished[0])

    def grow(self) -> None:
        """Give all worlds more of whatever some have too little of."""
        old = [self.state(world) for world in range(self._fleet.room)]
        entities = max(state.used - state.free_count for state in old)
        contacts = max(state.contacts_used for state in old)
        room, needed = self._model.room, np.array([entities, contacts]) * 3 // 2 + 2 * self._spare
        self._lay_out(*np.maximum([room.slots, room.contacts], needed).tolist())
        for world, state in enumerate(old):
            new = self.state(world)
            new.saved[:] = 0
            copy_saved(state, new)
            new.edited = 1
