"""The world as Python sees it."""

import contextlib
import functools
import inspect
import operator
import pkgutil
from collections.abc import Callable, Iterable
from typing import Any, Self, cast

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ecs._compile.components import class_of, each
from ecs._compile.views import key_of_resource
from ecs._core import bulk, history
from ecs._core.bodies import shapes_of
from ecs._core.digest import changed_cells_of, digest
from ecs._core.geometry import NO_GEOMETRY, geometry_of, size_of
from ecs._core.handover import access_to
from ecs._core.locking import locked
from ecs._core.migration import Migration, Upgrade, migrate
from ecs._core.runner import Runner
from ecs._core.setting import Setting
from ecs._core.snapshot import Snapshot
from ecs._core.store import Result, Store
from ecs._core.system import System
from ecs._core.system_world import AnyComponent, Classes, SystemWorld
from ecs._core.views import View
from ecs._data.component import Component, ComponentClass, Resource
from ecs._data.errors import BufferFullError
from ecs._data.limits import INT64_MAX, MAX_DURATION, MAX_ENTITIES, MAX_SIZE, NO_ENTITY, within
from ecs._data.records import Event, EventKind, Outcome, Point, Waypoint
from ecs._data.schema import ALIVE, PARENTED, State
from ecs._tick import storage
from ecs._tick.builtins import Collider, Navigator, Parent, Response
from ecs._tick.entities import handle_of, living_slot, slot_of
from ecs._tick.lifecycle import bring_to_life, free_slot, next_slot, take_slots
from ecs._tick.parents import list_orphans
from ecs._tick.random import seed_random, short_seed
from loaders import Box, Entity, Level, Polygon, TileGrid

_NO_LEVEL = Setting(None, (), NO_GEOMETRY)
_KINDS = len(EventKind)
# Several times quicker than iterating over an array's rows.
_EVENT_FIELDS = operator.itemgetter(*range(len(Event._fields)))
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
        return self._store.laid_out.state

    @property
    def _lock(self) -> Any:
        return self._store.lock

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
        if type(ticks) is not int or not 0 <= ticks <= MAX_DURATION:
            ticks = within("ticks", ticks, 0, INT64_MAX - self._state.tick)
        return self._runner.run(ticks, keep_events)

    def events(self) -> list[Event]:
        """Return the events of the latest `run`, which must have had `keep_events=True`."""
        rows = (row for kept in self._history() for row in kept.events.tolist())
        return [Event(tick, EventKind(kind), *rest) for tick, kind, *rest in rows]

    def event_arrays(
        self, kind: EventKind | None = None, component: type[Component] | None = None
    ) -> Event:
        """Return the same as one `Event` whose fields are arrays, which is far quicker.

        It may be only those of a `kind`, and those in which either party has a `component`.
        """
        if kind is not None and not (isinstance(kind, int) and 0 <= kind < _KINDS):
            raise ValueError(f"kind must be an ecs.EventKind, not {kind!r:.60}")
        wanted = None if component is None else class_of(component)
        return tuple.__new__(
            Event, _EVENT_FIELDS(history.event_rows(self._history(), self._state, kind, wanted).T)
        )

    def spawned(self, *components: type[Component]) -> NDArray[np.int64]:
        """Return those that the latest `run` spawned, of all that have or had these components."""
        return history.spawned(self._history(), self._store, list(map(class_of, components)))

    def despawned(self, *components: type[Component]) -> NDArray[np.int64]:
        """Return those that the latest `run` despawned, of all that had these components."""
        return history.despawned(self._history(), list(map(class_of, components)))

    def remains(self, entity: int) -> list[Component]:
        """Return the components that an entity had when the latest `run` despawned it."""
        return history.remains(self._history(), operator.index(entity))

    def _history(self) -> list[history.Kept]:
        if self._runner.history is None:
            raise RuntimeError("no events were kept; call run(ticks, keep_events=True) first")
        return self._runner.history

    def event_counts(self) -> dict[str, int]:
        """Return how many events of each kind there have been since tick 0."""
        return {kind.name.lower(): self._state.event_counts[kind] for kind in EventKind}

    def spawn(self, *components: Component) -> int:
        """Create an entity and return its handle."""
        self._admit_single(components)
        storage.check_writes(components, self._state, 0)
        self._store.reserve(1)
        state = self._state
        slot = next_slot(state)
        generation = state.generation[slot] + 1
        self._change(("spawn", components), _spawn, state, 1, slot, generation, components)
        return handle_of(state, slot)

    def get(self, entity: int, component: type[AnyComponent]) -> AnyComponent:
        """Return a copy of a component. Raises `DeadEntityError` or `MissingComponentError`."""
        store = self._store
        with store.lock:
            access = (
                store.laid_out.accesses.get(component)
                if type(component) is ComponentClass
                else None
            )
            if access and 0 < (handle := operator.index(entity)) <= INT64_MAX:
                found: Any = access.get(handle)
                if found is not None:
                    return found  # type: ignore[no-any-return]
            copy = super().get(entity, component)
            self._speed_up(component)
            return copy

    def set(self, entity: int, *components: Component) -> None:
        """Add or replace components. Raises `DeadEntityError`."""
        store = self._store
        with store.lock:
            if len(components) == 1 and type(self)._change is World._change and not store.listeners:
                access = store.laid_out.accesses.get(type(components[0]))
                if (
                    access
                    and 0 < (handle := operator.index(entity)) <= INT64_MAX
                    and access.set(handle, components[0])
                ):
                    return
            self._set_in_python(entity, components)
            if len(components) == 1:
                self._speed_up(type(components[0]))

    def _speed_up(self, component: type[Component]) -> None:
        laid_out = self._store.laid_out
        known = component in storage.FLAGS or component in laid_out.data.components
        if (
            known
            and component not in laid_out.accesses
            and (access := access_to(laid_out.state, component))
        ):
            laid_out.accesses[component] = access

    def _set_in_python(self, entity: int, components: tuple[Component, ...]) -> None:
        self._admit_single(components)
        state = self._state
        slot = living_slot(state, entity)
        if len(components) > 1:
            storage.check_writes(components, state, state.flags[slot])
        self._change(("set", (entity, *components)), each, storage.write, components, state, slot)

    def remove(self, entity: int, component: type[Component]) -> None:
        """Take a component away, if the entity has it."""
        self._change(("remove", (entity, component)), super().remove, entity, component)

    def despawn(self, entity: int) -> None:
        """Remove an entity at once, and all that have it for a `Parent`."""
        state = self._state
        slots = [living_slot(state, entity)]
        if state.features & PARENTED:
            slots += state.array("near")[: list_orphans(state, slots[0])].tolist()
        self._change(("despawn", (entity,)), _free, state, slots)

    def resource(self, resource: type[Resource]) -> Any:
        """Return the world's values and arrays of that class, to read and assign in place."""
        key_of_resource(resource)
        return View(self, resource, NO_ENTITY)

    def _read_words(self, owner: Any, entity: int, places: Any) -> Any:
        with self._lock:
            self._store.register([owner])
            return super()._read_words(owner, entity, places)

    def _write_words(self, owner: Any, entity: int, places: Any, words: Any) -> None:
        with self._lock:
            self._store.register([owner])
            call = "write", (owner, entity, places, words)
            self._change(call, super()._write_words, *call[1])

    def set_tile(self, grid: int, column: int, row: int, tile: int) -> None:
        """Change one cell, of this entity alone. Others that share its shape do not change."""
        call = "set_tile", (grid, column, row, tile)
        self._with_room(self._change, call, super().set_tile, *call[1])

    def waypoint(self, navigator: Navigator, start: Point, targets: Any) -> Waypoint:
        return self._with_room(super().waypoint, *_checked(navigator, start, targets))

    def path(self, navigator: Navigator, start: Point, targets: Any) -> NDArray[np.int64]:
        return self._with_room(super().path, *_checked(navigator, start, targets))

    def flow_field(self, navigator: Navigator, targets: Any) -> NDArray[np.int64]:
        return self._with_room(super().flow_field, *_checked(navigator, targets))

    def _with_room(self, method: Callable[..., Result], *arguments: Any) -> Result:
        """Call a method that changes nothing if it finds too little room, until it has enough."""
        while True:
            try:
                return method(*arguments)
            except BufferFullError:
                self._store.relieve(self._state)
            finally:
                self._state.shortage = 0

    def randint(self, low: int, high: int) -> int:
        """Return a number from `low` to `high`, both included, from the world's own generator."""
        return self._change(("randint", (low, high)), super().randint, low, high)

    def add_score(self, points: int) -> None:
        """Add to the score. The points may be negative."""
        self._change(("add_score", (points,)), super().add_score, points)

    def finish(self, outcome: Outcome) -> None:
        """End the game. The first outcome stands."""
        self._change(("finish", (outcome,)), super().finish, outcome)

    def query(self, *components: type[Component], without: Classes = ()) -> NDArray[np.int64]:
        """Return the entities with all of these components and none `without`, in slot order."""
        chosen = self._state.array("flags")[: self._state.used] & ALIVE != 0
        for component in components:
            chosen &= bulk.holders(self._state, class_of(component))
        unwanted: Any = without if type(without) in (tuple, list) else [without]
        for component in unwanted:
            chosen &= ~bulk.holders(self._state, class_of(component))
        return bulk.handles_of(self._state, np.flatnonzero(chosen))

    def origin(self, entity: int) -> Entity | None:
        """Return the level's entity or part that a handle was made from, even if it is dead."""
        # Loading fills the first slots in order, and each one's first generation.
        index = operator.index(entity) - MAX_ENTITIES
        origins = self._setting.origins
        return origins[index] if 0 <= index < len(origins) else None

    def spawn_many(self, *components: Component, count: int | None = None) -> NDArray[np.int64]:
        """Spawn an entity for each item of the components' arrays; a plain number serves all."""
        checked = self._admit_many(components)
        length = within("count", bulk.common_length(checked, count), 0, MAX_ENTITIES)
        storage.check_writes(checked, self._state.with_arrays(), 0)
        self._store.reserve(length)
        state, slots = self._state.with_arrays(), bulk.next_slots(self._state, length)
        call, generations = ("spawn_many", (count, *components)), state.generation[slots] + 1
        self._change(call, _spawn, state, length, slots, generations, checked)
        return bulk.handles_of(state, slots)

    def set_many(self, entities: ArrayLike, *components: Component) -> None:
        """Do `set` for each entity, with its item of the components' arrays."""
        checked = self._admit_many(components)
        state, slots = self._state.with_arrays(), bulk.living_slots(self._state, entities)
        bulk.common_length(checked, len(slots))
        storage.check_writes(checked, state, state.flags[slots])
        call = "set_many", (np.asarray(entities), *components)
        self._change(call, each, storage.write, checked, state, slots)

    def get_many(self, entities: ArrayLike, component: type[AnyComponent]) -> AnyComponent:
        """Return a component whose fields are new int64 arrays, an item for each entity."""
        self._store.register([class_of(component)])
        slots = bulk.living_slots(self._state, entities)
        return cast(AnyComponent, bulk.read(self._state, slots, component))

    def components(self, entity: int) -> list[Component]:
        """Return copies of all of an entity's components."""
        living_slot(self._state, entity)
        known = (*storage.FLAGS, *sorted(self._store.components, key=lambda kind: kind._identity))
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
        if shape not in self._store.geometry.numbers:
            geometry = self._store.geometry.extended([shape])
            self._change(("collider_for", (shape,)), self._store.share, geometry)
        return collider.replace(shape=self._store.geometry.numbers[shape])

    def shape(self, entity: int) -> Box | Polygon | TileGrid:
        """Return the shape of an entity's collider. A tile grid has its cells as they now are."""
        collider = self.get(entity, Collider)
        if not collider.shape:
            return Box(collider.width, collider.height)
        shape, cells = (
            self._store.geometry.shapes[collider.shape - 1],
            changed_cells_of(self._state),
        )
        cells = cells[cells[:, 0] == slot_of(entity)]
        return _retiled(shape, cells.tobytes()) if len(cells) else shape

    def transfer(self, entity: int, destination: "World") -> int:
        """Move an entity to another world, remainder and timer included; return its new handle."""
        # In a fixed order, or two threads that transfer opposite ways would wait for each other.
        first, second = sorted((self._lock, destination._lock), key=id)
        with first, second:
            return self._transfer(entity, destination)

    def _transfer(self, entity: int, destination: "World") -> int:
        # A parent's handle would name a stranger there, or nobody.
        components = [each for each in self.components(entity) if not isinstance(each, Parent)]
        for index, component in enumerate(components):
            if isinstance(component, Collider):
                number = destination.collider_for(self.shape(entity)).shape
                components[index] = component.replace(shape=number)
        source, target = self._state, destination._state
        timing = source.tracked_remainder[slot_of(entity)], source.wait[slot_of(entity)]
        slot, living = next_slot(target), target.used - target.free_count

        def move() -> None:
            if destination._state.used - destination._state.free_count == living:
                destination.spawn(*components)
            destination._change(("transfer", ()), destination._go_on, slot, *timing)
            self.despawn(entity)

        try:
            move()
        except KeyboardInterrupt:
            if self.alive(entity):
                move()
            raise
        return handle_of(destination._state, slot)

    def digest(self) -> str:
        """Return a hash of the whole state, as 32 hexadecimal digits."""
        return digest(self._store)

    def snapshot(self) -> Snapshot:
        """Return a copy of the whole state."""
        return Snapshot._of(self._store, self._setting)

    def restore(self, snapshot: Snapshot, *, migrate: bool | Upgrade = False) -> Migration | None:
        """Go to the moment of a snapshot. Raises `SnapshotError`, and then changes nothing.

        With `migrate`, the snapshot may be from an earlier version of the game or of its level, and
        the result says what was done to it. `migrate` may be a function `(name, fields)`, which is
        given each saved component and resource of your own, with its fields as a dictionary. It may
        change those, or return the components to take instead.
        """
        snapshot, report = self._migrated(snapshot, migrate) if migrate else (snapshot, None)
        saved = snapshot._saved_for(self._store, self._setting)
        self._change(("restore", (snapshot,)), self._store.load, saved)
        self._runner.history = None
        return report

    def _migrated(self, snapshot: Snapshot, how: bool | Upgrade) -> tuple[Snapshot, Migration]:
        if how is not True and not callable(how):
            raise TypeError(f"migrate must be True, False or a function, not {how!r:.60}")

        def as_loaded() -> Any:
            # Looked up only now, since games stand on worlds.
            return pkgutil.resolve_name("ecs._core.game:loaded_anew")(self).snapshot()._stored()

        named = (each for system in self._runner.systems for each in system._declarations())
        known = [*named, *self._store.components, *self._store.resources]
        frame = {"width": self.width, "height": self.height, "tick_ms": self.tick_ms}
        upgrade = how if callable(how) else None
        stored, report = migrate(
            snapshot._stored(), known, upgrade, self._setting, frame, as_loaded
        )
        return Snapshot._from_stored(stored), report

    def clone(self) -> Self:
        """Return an independent world with the same state and systems."""
        twin = object.__new__(type(self))
        twin.__dict__.update(self.__dict__)
        twin._store = Store(self._store.save())
        twin._runner = self._runner.copy_for(twin._store)
        return twin

    def __deepcopy__(self, memo: object) -> Self:
        return self.clone()

    __copy__ = clone

    def __getstate__(self) -> tuple[Any, ...]:
        frame = self.width, self.height, self.tick_ms
        own = {name: value for name, value in vars(self).items() if name not in _INTERNALS}
        # The classes come before the snapshot, so that unpickling has imported them by then.
        classes = *self._store.components, *self._store.resources
        return frame, self.level, self._runner.systems, classes, self.snapshot(), own

    def __setstate__(self, pickled: tuple[Any, ...]) -> None:
        (width, height, tick_ms), level, systems, components, snapshot, own = pickled
        World.__init__(self, width, height, tick_ms=tick_ms, systems=systems)
        vars(self).update(own)
        if level:
            self._adopt(level)
        self._store.register(components)
        self.restore(snapshot)

    def _adopt(self, level: Level) -> None:
        origins = tuple(part for entity in level.entities for part in (entity, *entity.parts))
        self._setting = Setting(level, origins, geometry_of(shapes_of(origins)))
        self._store.share(self._setting.geometry)

    def _change(
        self, call: tuple[str, tuple[Any, ...]], write: Callable[..., Result], *arguments: Any
    ) -> Result:
        """Every change from Python comes this way: it is whole or absent, and listeners hear it."""
        self._store.require_idle()
        if not self._store.listeners:
            return self._store.whole(write, *arguments)
        with contextlib.ExitStack() as listening:
            for listener in self._store.listeners:
                listening.enter_context(listener(self, *call))
            return self._store.whole(write, *arguments)

    def _go_on(self, slot: int, remainder: int, wait: int) -> None:
        self._state.tracked_remainder[slot], self._state.wait[slot] = remainder, wait

    def _admit(self, components: tuple[Component, ...]) -> None:
        """Check everything before anything is written, so that a refusal changes nothing."""
        for component in components:
            if not isinstance(component, Component):
                name = class_of(component).__name__
                raise TypeError(f"expected a component, such as {name}(...), not the class")
        self._store.register(map(type, components))

    def _admit_single(self, components: tuple[Component, ...]) -> None:
        self._admit(components)
        if any(isinstance(value, np.ndarray) for part in components for value in part):
            raise TypeError("a component holds an array; use spawn_many or set_many")

    def _admit_many(self, components: tuple[Component, ...]) -> tuple[Component, ...]:
        self._admit(components)
        return tuple(map(bulk.widened, components))


# Even a query writes to the scratch, so no two threads may be inside one world. These four take
# the lock themselves, and the properties only read a number.
for _name, _method in inspect.getmembers(World, inspect.isfunction):
    if _name not in ("get", "run", "set", "transfer") and (
        _name[0] != "_" or _name in ("__copy__", "__getstate__")
    ):
        setattr(World, _name, locked(_method))


def _spawn(state: State, count: int, slots: Any, generations: Any, components: Any) -> None:
    take_slots(state, count)
    bring_to_life(state, slots, generations)
    each(storage.write, components, state, slots)


def _free(state: State, slots: list[int]) -> None:
    for slot in slots:
        free_slot(state, slot)


def _checked(navigator: Navigator, *places: Any) -> tuple[Any, ...]:
    if not isinstance(navigator, Navigator) or any(map(np.ndim, navigator)):
        raise TypeError(f"navigator must be one ecs.Navigator, not {navigator!r:.60}")
    for name, place in zip(("targets", "start"), reversed(places), strict=False):
        if np.size(place) and np.asarray(place).dtype.kind not in "iu":
            raise TypeError(f"{name} must be made of integers, not {place!r:.60}")
    return navigator, *places


# A renderer asks in every frame, and building a grid takes as long as hashing it.
@functools.lru_cache(maxsize=8)
def _retiled(grid: TileGrid, changes: bytes) -> TileGrid:
    cells, (_, rows, columns, tiles) = (
        grid.cells.copy(),
        np.frombuffer(changes, np.int64).reshape(-1, 4).T,
    )
    cells[rows, columns] = tiles
    return TileGrid(cells, grid.tile_width, grid.tile_height, grid.tiles)


def _checked_systems(systems: Iterable[System]) -> tuple[System, ...]:
    checked = tuple(systems)
    for system in checked:
        if not isinstance(system, System):
            raise TypeError(
                f"{system!r} is not a system; decorate it with ecs.every, ecs.on_hit..."
            )
    return checked
