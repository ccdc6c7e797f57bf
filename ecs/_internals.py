"""All that `ecs.replay`, `ecs.solve` and `ecs.sweep` use of the core, besides its public names.

None of them imports another private module or touches a private attribute of the core's
objects, so a change to the core need only keep the promises that are made here.
"""

import contextlib
import dataclasses
import functools
from collections.abc import Callable, Iterator, Mapping
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

from ecs._compile.callbacks import stop_if_asked, stopping_when
from ecs._core import bulk
from ecs._core.digest import changed_cells_of, parts_of
from ecs._core.game import (
    Game,
    find_game,
    imported_games,
    level_and_game,
    lists_of_systems,
    named_game,
    set_up,
)
from ecs._core.history import Kept
from ecs._core.migration import Migration, Upgrade
from ecs._core.snapshot import Snapshot
from ecs._core.snapshot_arrays import class_with
from ecs._core.store import Listener
from ecs._core.system import System
from ecs._core.world import World
from ecs._data.component import Component, Resource
from ecs._data.limits import INT64_MAX, within
from ecs._data.schema import ALIVE
from ecs._tick.entities import handle_of
from ecs._tick.random import seed_random, short_seed
from ecs._tick.storage import FLAGS
from loaders import Level

__all__ = [
    "INT64_MAX",
    "StandIn",
    "Upgrade",
    "blank_world",
    "changed_cells",
    "component_named",
    "entity_columns",
    "find_game",
    "hashed_parts",
    "identity_of",
    "imported_games",
    "level_and_game",
    "level_hash",
    "listen",
    "lists_of_systems",
    "migrated",
    "named_game",
    "one_run",
    "prepare",
    "reseeded_clone",
    "resource_difference",
    "run_unless",
    "same_state",
    "set_up",
    "set_up_template",
    "slots_used",
    "snapshot_as",
    "stop_listening",
    "systems_of",
    "trigger_of",
    "within",
    "write_words",
]

AnySnapshot = TypeVar("AnySnapshot", bound=Snapshot)

_BUILT_IN = {component._identity: component for component in FLAGS}


# Systems and components


def systems_of(world: World) -> tuple[System, ...]:
    """Return a world's systems in the order in which they run, the autopilot's included."""
    return world._runner.systems


def trigger_of(system: System) -> tuple[int, int, tuple[type[Component], ...]]:
    """Return all that says when a system runs: the occasion, the interval and the components."""
    return int(system._trigger), system._interval, system._required


def identity_of(component: type[Component] | type[Resource]) -> str:
    """Return the name under which files store a class, such as "Position(x, y)"."""
    return component._identity


def component_named(identity: str, world: World) -> Any:
    """Return the class with an identity, importing nothing. Raises `SnapshotError`."""
    return _BUILT_IN.get(identity) or class_with(
        identity, (*world._store.components, *world._store.resources)
    )


# Making and running worlds


def blank_world(snapshot: Snapshot, level: Level | None, systems: list[System]) -> World:
    """Return a world without entities, into which a snapshot of that level can be restored."""
    width, height, tick_ms = snapshot._frame
    world = World(width, height, tick_ms=tick_ms, systems=systems)
    if level:
        world._adopt(level)
    return world


def prepare(world: World, *, with_tick: bool) -> None:
    """Compile a world's systems, and perhaps the tick, so that its clones need not.

    The world then knows its systems' components, and takes no other class of the same name.
    """
    if with_tick:
        world._runner.compile()
    else:
        world._runner.prepared()


def set_up_template(level: Level, rules: Game, settings: Mapping[str, int]) -> tuple[World, bool]:
    """Return a level's world with seed 0 and the autopilot, as it is before the game's `start`.

    Also tell whether a `reseeded_clone` of it is what any other seed would have given. It is not
    if `setup` has drawn, read or replaced the random state, or hung attributes on the world.
    """
    seed_mattered: list[bool] = []

    def noting(method: Callable[..., Any]) -> Callable[..., Any]:
        @functools.wraps(method)
        def call(*arguments: Any, **options: Any) -> Any:
            seed_mattered.append(True)
            return method(*arguments, **options)

        return call

    def watched_setup(world: World, level: Level, /, **chosen: int) -> None:
        assert rules.setup
        generator, attributes = list(world._state.random), set(vars(world))
        # These reach the random state and may yet leave it as it was. Pickling takes a snapshot.
        methods = ("clone", "__copy__", "digest", "snapshot", "restore")
        watched = {name: noting(getattr(World, name)) for name in methods}
        world.__class__ = type("World", (World,), watched)
        try:
            rules.setup(world, level, **chosen)
        except Exception:
            # The fault may be that of seed 0 alone, and then its own run will report it.
            if not seed_mattered and list(world._state.random) == generator:
                raise
        finally:
            world.__class__ = World
        if list(world._state.random) != generator or set(vars(world)) != attributes:
            seed_mattered.append(True)

    watched_rules = dataclasses.replace(rules, setup=rules.setup and watched_setup)
    return set_up(level, watched_rules, 0, True, settings), not seed_mattered


def reseeded_clone(world: World, seed: int) -> World:
    """Return a clone whose generator is that of a new world with this seed."""
    clone = world.clone()
    seed_random(clone._state, short_seed(seed))
    return clone


def run_unless(world: World, ticks: int, stopped: Callable[[], bool]) -> bool:
    """Do `world.run(ticks)`, but return False soon after `stopped()` becomes true.

    This is for threads other than the main one, which Ctrl-C does not reach.
    """
    try:
        with stopping_when(stopped):
            stop_if_asked()
            world.run(ticks)
    except KeyboardInterrupt:
        if not stopped():
            raise
        return False
    return True


# Recording


class StandIn(World):
    """A second face of a world, with the same state. Listeners can tell which face was used."""

    def __init__(self, world: World) -> None:
        vars(self).update(vars(world))

    def _require_open(self) -> None:
        """Raise if no more changes may come through this face."""

    def _change(self, *arguments: Any) -> Any:
        self._require_open()
        return super()._change(*arguments)


def listen(world: World, listener: Listener) -> None:
    """Have every change from Python, but no tick, made within `listener(face, name, arguments)`.

    `name` is that of the method. If the context sees an `Exception`, nothing has changed.
    """
    world._store.listeners.append(listener)


def stop_listening(world: World, listener: Listener) -> None:
    """Undo `listen`, unless that is done already."""
    with contextlib.suppress(ValueError):
        world._store.listeners.remove(listener)


@contextlib.contextmanager
def one_run(world: World, keep_events: bool) -> Iterator[Callable[[int], None]]:
    """Yield a function that runs some ticks. For `world.events()`, all its calls are one run."""
    runner = world._runner
    kept: list[Kept] = []

    def run(ticks: int) -> None:
        runner.history = None
        try:
            world.run(ticks, keep_events=keep_events)
        finally:
            kept.extend(runner.history or ())

    try:
        yield run
    finally:
        runner.history = kept if keep_events else None


def write_words(world: World, owner: Any, entity: int, places: Any, words: Any) -> None:
    """Repeat a write through a view, which listeners hear as "write". It may come from a file."""
    members = list(owner._members.values())
    places, words = np.broadcast_arrays(np.atleast_1d(places), words)
    if ((places < 0) | (places >= sum(each.size for each in members))).any():
        raise ValueError(f"{owner.__name__} has no such field")
    for member in members:
        member.field.check(words[places == member.start] ^ member.toggled)
    world._write_words(owner, entity, places, words)


def migrated(world: World, snapshot: Snapshot, how: bool | Upgrade) -> tuple[Snapshot, Migration]:
    """Return what `world.restore(snapshot, migrate=how)` would restore, and its report."""
    return world._migrated(snapshot, how)


def snapshot_as(kind: type[AnySnapshot], world: World) -> AnySnapshot:
    """Return `world.snapshot()` as an instance of a subclass."""
    return kind._of(world._store, world._setting)


# Looking into a world


def slots_used(world: World) -> int:
    """Return how many slots have ever held an entity, which is a measure of a tick's cost."""
    return world._state.used


def level_hash(world: World) -> str | None:
    """Return the hash by which a snapshot names the world's level."""
    return world._setting.fingerprint


def same_state(first: World, second: World) -> bool:
    """Tell whether two worlds have one digest."""
    one, other = first._store, second._store
    # Equal bytes are far quicker to tell than equal digests, but need the same layout.
    alike = all(
        getattr(one, name) == getattr(other, name)
        for name in ("components", "resources", "geometry")
    )
    if alike and np.array_equal(one.state.saved.view(np.int64), other.state.saved.view(np.int64)):
        return True
    return first.digest() == second.digest()


def hashed_parts(world: World) -> dict[str, NDArray[Any]]:
    """Return all that goes into the digest, as named arrays."""
    return parts_of(world._store)


def resource_difference(first: World, second: World) -> tuple[str, tuple[Any, ...]] | None:
    """Return the name of the first item of a resource that differs, and its two values."""
    stores = first._store, second._store
    known = [{each._identity: each for each in store.resources} for store in stores]
    for identity, resource in sorted((known[1] | known[0]).items()):
        # A world that has not seen a resource has its defaults, which are stored as zeros.
        one, other = (
            store.words_of(own[identity]) if identity in own else np.zeros(resource._words, int)
            for store, own in zip(stores, known, strict=True)
        )
        for place in np.flatnonzero(one != other)[:1].tolist():
            member = [each for each in resource._members.values() if each.start <= place][-1]
            values = (int(side[place]) ^ member.toggled for side in (one, other))
            return member.label_of(place - member.start), tuple(map(member.field.convert, values))
    return None


def changed_cells(world: World) -> set[tuple[int, ...]]:
    """Return the handle of its grid, the row, the column and the tile of each changed cell."""
    state = world._state
    return {(handle_of(state, slot), *rest) for slot, *rest in changed_cells_of(state).tolist()}


def entity_columns(world: World) -> Iterator[tuple[str, NDArray[Any]]]:
    """Yield all that entities have, under the names that docs/replays.md lists.

    A column starts with an item for each slot that has been used, which is zero where absent.
    """
    state = world._state
    yield "alive", state.array("flags") & ALIVE != 0
    yield "generation", state.array("generation")
    for component in (*FLAGS, *sorted(world._store.components, key=identity_of)):
        yield component.__name__, bulk.holders(state, component)
        columns = bulk.stored_fields(state, component)
        members = component._members.values()
        fields = (
            (each.field, each.label_of(item)) for each in members for item in range(each.size)
        )
        for (field, label), column in zip(fields, columns, strict=True):
            yield label, column.astype(bool) if field.convert is bool else column
    yield from zip(("remainder.x", "remainder.y"), state.array("remainder").T, strict=True)
    yield "wait", state.array("wait")
    yield from zip(("caught.x", "caught.y"), state.array("caught").T, strict=True)
