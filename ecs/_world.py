"""The world as Python sees it."""

import operator
import pkgutil
from collections.abc import Iterable
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ecs import _bulk
from ecs._builtins import Collider, Response
from ecs._component import Component
from ecs._digest import digest
from ecs._geometry import NO_GEOMETRY, geometry_of, size_of
from ecs._jit.components import class_of
from ecs._limits import INT64_MAX, MAX_DURATION, MAX_ENTITIES, MAX_SIZE, NO_ENTITY, within
from ecs._properties import shapes_of
from ecs._records import Event, EventKind, Outcome
from ecs._runner import Runner
from ecs._snapshot import Setting, Snapshot
from ecs._state import ALIVE, State
from ecs._store import Store
from ecs._system import System
from ecs._system_world import AnyComponent, SystemWorld
from ecs.systems.builtins import FLAGS
from ecs.systems.handles import living_slot, slot_of
from ecs.systems.random import seed_random, short_seed
from loaders import Box, Entity, Level, Polygon, TileGrid

_NO_LEVEL = Setting(None, (), NO_GEOMETRY)
_INTERNALS = ("_setting", "_store", "_runner")


class World(SystemWorld):
    """Entities, and the systems that run in each tick. It has no walls until you spawn them."""

    def __init__(
        self,
        width: int,
        height: int,
        *,
        seed: int = 0,
        tick_ms: int = 10,
        systems: Iterable[System] = (),
    ) -> None:
        self._setting = _NO_LEVEL
        self._store = Store()
        self._runner = Runner(self._store, _checked_systems(systems))
        self._state.width = within("width", width, 1, MAX_SIZE)
        self._state.height = within("height", height, 1, MAX_SIZE)
        self._state.tick_ms = within("tick_ms", tick_ms, 1, MAX_DURATION)
        seed_random(self._state, short_seed(seed))

    @property
    def _state(self) -> State:  # type: ignore[override]
        return self._store.state

    def __repr__(self) -> str:
        state = self._state
        entities = state.used - state.free_count
        return f"<World {self.width}x{self.height} at tick {self.tick}, {entities} entities>"

    def _repr_png_(self) -> Any:
        # For notebooks. Looked up only now, so that the core loads no graphics library.
        return pkgutil.resolve_name("ecs.render:to_png")(self)

    @property
    def level(self) -> Level | None:
        """The level that `ecs.load` built this world from."""
        return self._setting.level

    @property
    def outcome(self) -> Outcome:
        """How the game stands."""
        return Outcome(self._state.outcome)

    def run(self, ticks: int = 1, *, keep_events: bool = False) -> int:
        """Advance by `ticks`, or until the game ends; return the number of ticks run.

        If a system raises, or on Ctrl-C, the world is left at the end of a whole tick.
        """
        start = self._state.tick
        self._runner.run(within("ticks", ticks, 0, INT64_MAX - start), keep_events)
        return self._state.tick - start

    def events(self) -> list[Event]:
        """Return the events of the latest `run`, which must have had `keep_events=True`."""
        if self._runner.rows is None:
            raise RuntimeError("no events were kept; call run(ticks, keep_events=True) first")
        rows = (row for block in self._runner.rows for row in block.tolist())
        return [Event(tick, EventKind(kind), *rest) for tick, kind, *rest in rows]

    def event_counts(self) -> dict[str, int]:
        """Return how many events of each kind there have been since tick 0."""
        return {kind.name.lower(): self._state.event_counts[kind] for kind in EventKind}

    def spawn(self, *components: Component) -> int:
        """Create an entity and return its handle."""
        self._admit_single(components)
        _bulk.check_shapes(self._state, 0, components)
        self._store.reserve(1)
        return super().spawn(*components)

    def set(self, entity: int, *components: Component) -> None:
        """Add or replace components. Raises `DeadEntityError`."""
        self._admit_single(components)
        flags = self._state.flags[living_slot(self._state, entity)]
        _bulk.check_shapes(self._state, flags, components)
        super().set(entity, *components)

    def query(self, *components: type[Component]) -> NDArray[np.int64]:
        """Return the entities that have all of these components, in slot order."""
        chosen = self._state.array("flags") & ALIVE != 0
        for component in components:
            chosen &= _bulk.holders(self._store, class_of(component))
        return _bulk.handles_of(self._state, np.flatnonzero(chosen))

    def first(self, *components: type[Component]) -> int:
        """Return the first entity that `query` would, or `NO_ENTITY`."""
        found = self.query(*components)
        return int(found[0]) if len(found) else NO_ENTITY

    def origin(self, entity: int) -> Entity | None:
        """Return the level's entity or part that a handle was made from, even if it is dead."""
        # Loading fills the first slots in order, and each one's first generation.
        index = operator.index(entity) - MAX_ENTITIES
        origins = self._setting.origins
        return origins[index] if 0 <= index < len(origins) else None

    def spawn_many(self, *components: Component, count: int | None = None) -> NDArray[np.int64]:
        """Spawn an entity for each item of the components' arrays; a plain number serves all."""
        checked = self._admit_many(components)
        length = _bulk.common_length(checked, count)
        _bulk.check_shapes(self._state, 0, checked)
        slots = _bulk.spawn_slots(self._store, within("count", length, 0, MAX_ENTITIES))
        for component in checked:
            _bulk.write(self._store, slots, component)
        return _bulk.handles_of(self._state, slots)

    def set_many(self, entities: ArrayLike, *components: Component) -> None:
        """Do `set` for each entity, with its item of the components' arrays."""
        checked = self._admit_many(components)
        slots = _bulk.living_slots(self._state, entities)
        _bulk.common_length(checked, len(slots))
        _bulk.check_shapes(self._state, self._state.array("flags")[slots], checked)
        for component in checked:
            _bulk.write(self._store, slots, component)

    def get_many(self, entities: ArrayLike, component: type[AnyComponent]) -> AnyComponent:
        """Return a component whose fields are new int64 arrays, an item for each entity."""
        self._store.register([class_of(component)])
        slots = _bulk.living_slots(self._state, entities)
        return component._make(_bulk.read(self._store, slots, component))

    def components(self, entity: int) -> list[Component]:
        """Return copies of all of an entity's components."""
        living_slot(self._state, entity)
        known = (*FLAGS, *sorted(self._store.components, key=lambda each: each._identity))
        return [self.get(entity, component) for component in known if self.has(entity, component)]

    def collider_for(
        self, shape: Box | Polygon | TileGrid, response: Response = Response.SLIDE, **options: Any
    ) -> Collider:
        """Return a collider of that shape, for any number of this world's entities."""
        if not isinstance(shape, Box | Polygon | TileGrid):
            raise TypeError(f"expected a Box, Polygon or TileGrid from loaders, not {shape!r:.60}")
        collider = Collider(*size_of(shape), response, **options)
        if isinstance(shape, Box):
            return collider
        self._store.share(self._store.geometry.extended([shape]))
        return collider.replace(shape=self._store.geometry.numbers[shape])

    def shape(self, entity: int) -> Box | Polygon | TileGrid:
        """Return the shape of an entity's collider."""
        collider = self.get(entity, Collider)
        if collider.shape:
            return self._store.geometry.shapes[collider.shape - 1]
        return Box(collider.width, collider.height)

    def transfer(self, entity: int, destination: "World") -> int:
        """Move an entity to another world, remainder and timer included; return its new handle."""
        components = self.components(entity)
        for index, component in enumerate(components):
            if isinstance(component, Collider):
                number = destination.collider_for(self.shape(entity)).shape
                components[index] = component.replace(shape=number)
        moved = destination.spawn(*components)
        for name in ("remainder", "wait"):
            destination._state.array(name)[slot_of(moved)] = self._state.array(name)[
                slot_of(entity)
            ]
        self.despawn(entity)
        return moved

    def digest(self) -> str:
        """Return a hash of the whole state, as 32 hexadecimal digits."""
        return digest(self._store)

    def snapshot(self) -> Snapshot:
        """Return a copy of the whole state."""
        return Snapshot._of(self._store, self._setting)

    def restore(self, snapshot: Snapshot) -> None:
        """Go to the moment of a snapshot. Raises `SnapshotError`, and then changes nothing."""
        self._store.load(snapshot._saved_for(self._store, self._setting))
        self._runner.rows = None

    def clone(self) -> Self:
        """Return an independent world with the same state and systems."""
        twin = object.__new__(type(self))
        twin.__dict__.update(self.__dict__)
        twin._store = Store()
        twin._store.load(self._store.save())
        twin._runner = self._runner.copy_for(twin._store)
        return twin

    def __deepcopy__(self, memo: object) -> Self:
        return self.clone()

    __copy__ = clone

    def __getstate__(self) -> tuple[Any, ...]:
        frame = self.width, self.height, self.tick_ms
        own = {name: value for name, value in vars(self).items() if name not in _INTERNALS}
        # The classes come before the snapshot, so that unpickling has imported them by then.
        return frame, self.level, self._runner.systems, self._store.components, self.snapshot(), own

    def __setstate__(self, pickled: tuple[Any, ...]) -> None:
        (width, height, tick_ms), level, systems, components, snapshot, own = pickled
        World.__init__(self, width, height, tick_ms=tick_ms, systems=systems)
        vars(self).update(own)
        if level:
            self._adopt(level)
        self._store.register(components)
        self.restore(snapshot)

    def _adopt(self, level: Level) -> None:
        origins = tuple(each for entity in level.entities for each in (entity, *entity.parts))
        self._setting = Setting(level, origins, geometry_of(shapes_of(origins)))
        self._store.share(self._setting.geometry)

    def _admit(self, components: tuple[Component, ...]) -> None:
        """Check everything before anything is written, so that a refusal changes nothing."""
        for component in components:
            if not isinstance(component, Component):
                name = class_of(component).__name__
                raise TypeError(f"expected a component, such as {name}(...), not the class")
        self._store.register(map(type, components))

    def _admit_single(self, components: tuple[Component, ...]) -> None:
        self._admit(components)
        if any(isinstance(value, np.ndarray) for each in components for value in each):
            raise TypeError("a component holds an array; use spawn_many or set_many")

    def _admit_many(self, components: tuple[Component, ...]) -> list[Component]:
        self._admit(components)
        # Checked again, since the caller's arrays may have changed since the component was made.
        return [component._make(component) for component in components]


def _checked_systems(systems: Iterable[System]) -> tuple[System, ...]:
    checked = tuple(systems)
    for system in checked:
        if not isinstance(system, System):
            raise TypeError(
                f"{system!r} is not a system; decorate it with ecs.every, ecs.on_hit..."
            )
    return checked
