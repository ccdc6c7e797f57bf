"""A world's state, and the moving of it into roomier buffers."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ecs._component import KEY_BITS, Component
from ecs._geometry import NO_GEOMETRY, Geometry
from ecs._limits import MAX_ENTITIES
from ecs._state import CONTACTS, EVENTS, NO_SLOTS, SLOTS, Room, State
from ecs.systems.builtins import FLAGS


class Saved(NamedTuple):
    """A copy of the saved columns, with what it takes to lay them out again."""

    room: Room
    components: tuple[type[Component], ...]
    geometry: Geometry
    buffer: NDArray[np.uint8]


def _origin(component: type) -> str:
    return f"{component.__module__}.{component.__qualname__}"


def _roomy(needed: int, slots: int) -> int:
    if needed > MAX_ENTITIES:
        raise OverflowError(f"a world holds at most {MAX_ENTITIES:,} entities (ecs.MAX_ENTITIES)")
    # A little to spare, so that four walls added to a crowd do not cost half as much again.
    return min(max(needed + needed // 64 + 16, slots * 3 // 2), MAX_ENTITIES)


def _perfect_hash(keys: list[int]) -> tuple[int, int]:
    """Return a table size and a shift that give each key a row of its own."""
    size = 2 << len(keys).bit_length()
    while True:
        for shift in range(KEY_BITS):
            if len({(key >> shift) % size for key in keys}) == len(keys):
                return size, shift
        size *= 2


def _first_field(components: tuple[type[Component], ...], plane: int) -> int:
    return sum(len(component._fields) for component in components[:plane])


def _laid_out(room: Room, components: tuple[type[Component], ...], geometry: Geometry) -> State:
    state = State(room)
    size, state.key_shift = _perfect_hash([component._key for component in components])
    planes = np.full((size, 3), -1, np.int64)
    for plane, component in enumerate(components):
        starts = plane * room.slots, _first_field(components, plane) * room.slots
        planes[(component._key >> state.key_shift) % size] = component._key, *starts
    state.share({"planes": planes, "schedule": np.zeros(0, np.int64), **geometry.columns})
    return state


def copy_saved(old: State, new: State) -> State:
    """Copy into empty columns that have at least as much room."""
    for name, column in State.COLUMNS.items():
        # Pages that are never written take no memory, and most worlds leave many columns empty.
        if column.saved and old.array(name).any():
            source, target = old.array(name), new.array(name)
            if name in ("present", "fields"):
                source = source.reshape(-1, old.room.slots)
                target = target.reshape(-1, new.room.slots)[:, : old.room.slots]
            target[: len(source)] = source
    return new


class Store:
    """Owns the `State`, which is replaced whenever it needs more room."""

    def __init__(self) -> None:
        self.components: tuple[type[Component], ...] = ()
        self.geometry = NO_GEOMETRY
        self.state = _laid_out(Room(), (), self.geometry)

    def share(self, geometry: Geometry) -> None:
        self.geometry = geometry
        self.state.share(geometry.columns)

    def plane_of(self, component: type[Component]) -> int | None:
        """Return where a user's component is stored, or None if this world has not seen it."""
        keys = [known._key for known in self.components]
        return keys.index(component._key) if component._key in keys else None

    def first_field(self, plane: int) -> int:
        """Return the plane of `fields` that holds a user's component's first field."""
        return _first_field(self.components, plane)

    def planes(self, plane: int) -> tuple[NDArray[np.uint8], NDArray[np.int64]]:
        """Return who has a user's component, and its values as (fields, slots)."""
        state, slots = self.state, self.state.room.slots
        first = self.first_field(plane)
        fields = state.array("fields").reshape(-1, slots)
        return (
            state.array("present").reshape(-1, slots)[plane],
            fields[first : first + len(self.components[plane]._fields)],
        )

    def register(self, components: Iterable[type[Component]]) -> None:
        """Make room for those of the components that are new to this world."""
        new: dict[int, type[Component]] = {}
        for component in components:
            if component in FLAGS or component in self.components:
                continue
            plane = self.plane_of(component)
            known = (
                new.setdefault(component._key, component)
                if plane is None
                else self.components[plane]
            )
            # The same origin means that a notebook cell was run again.
            if _origin(known) != _origin(component):
                raise TypeError(f"{_origin(known)} and {_origin(component)} need different names")
        if new:
            stored = (*self.components, *new.values())
            fields = sum(len(component._fields) for component in stored)
            room = self.state.room._replace(components=len(stored), fields=fields)
            roomier = _laid_out(room, stored, self.geometry)
            self.state, self.components = copy_saved(self.state, roomier), stored

    def reserve(self, count: int) -> None:
        """Make room to spawn this many entities."""
        state = self.state
        needed = state.used + count - state.free_count
        if needed > state.room.slots:
            self.resize(slots=_roomy(needed, state.room.slots))

    def relieve(self, shortage: int, room: Room) -> None:
        """Take on a room that a kernel ran short in, with more of what was short."""
        self.resize(
            slots=_roomy(room.slots + 1, 2 * room.slots) if shortage == SLOTS else room.slots,
            contacts=4 * room.contacts if shortage == CONTACTS else room.contacts,
            events=4 * room.events if shortage == EVENTS else room.events,
        )

    def resize(self, **changes: int) -> None:
        room = self.state.room._replace(**changes)
        self.state = copy_saved(self.state, _laid_out(room, self.components, self.geometry))

    def save(self) -> Saved:
        return Saved(self.state.room, self.components, self.geometry, self.state.saved.copy())

    def load(self, saved: Saved, *, afresh: bool = False) -> None:
        """Take on a saved state. `afresh` is for scratch that an unfinished tick has left."""
        state = self.state
        room = saved.room._replace(events=state.room.events)
        if afresh or room != state.room or saved.components != self.components:
            state = _laid_out(room, saved.components, saved.geometry)
        else:
            state.array("marks")[:] = 0
            state.statics_indexed = 0
            self.forget_index()
        state.saved[:] = saved.buffer
        self.state, self.components = state, saved.components
        if saved.geometry is not self.geometry:
            self.share(saved.geometry)

    def forget_index(self) -> None:
        """Have the index and the sensors look at every slot again."""
        self.state.indexed = self.state.coasters_listed = 0
        self.state.sensed = NO_SLOTS
