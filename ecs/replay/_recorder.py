"""A world that writes down all that is done to it."""

import contextlib
import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ecs._component import Component
from ecs._game import Game
from ecs._limits import INT64_MAX, within
from ecs._records import Outcome
from ecs._snapshot import Snapshot
from ecs._store import Saved
from ecs._world import World
from ecs.replay._divergence import same_state
from ecs.replay._errors import ReplayError
from ecs.replay._header import describe, encode_header
from ecs.replay._history import Entry
from ecs.replay._inputs import encode_arguments, perform
from ecs.replay._journal import Journal, Mark


class _MarkedSnapshot(Snapshot):
    """One that knows its place in the history, so that restoring it stores no state."""

    __slots__ = ("_mark",)

    _mark: Mark


def _is_same_file(path: Path, other: str) -> bool:
    try:
        return path.samefile(other)
    except (OSError, ValueError):
        return False


class Recorder(World):
    """Stands in for `world`, whose state it shares, and records its run in a new file.

    `game` is needed only to tell games with the same systems apart. `seed` and `settings` are
    stored as information. `keyframe_ticks` replaces the usual gaps, which grow with the run.
    """

    def __init__(
        self,
        world: World,
        path: str | os.PathLike[str],
        *,
        game: Game | str | None = None,
        seed: int | None = None,
        settings: Mapping[str, int] | None = None,
        keyframe_ticks: int | None = None,
    ) -> None:
        if not isinstance(world, World):
            raise TypeError(f"a Recorder takes a World and then a path, not {world!r:.60}")
        if keyframe_ticks is not None:
            keyframe_ticks = within("keyframe_ticks", keyframe_ticks, 1, INT64_MAX)
        vars(self).update(vars(world))
        self._world, self._path = world, Path(path)
        if world.level and _is_same_file(self._path, world.level.location.file):
            raise ReplayError(f"{path}: this is the level's own file; record to another")
        header = encode_header(describe(world, game, seed, settings), world.level)
        # It is given only the recorded writes, so it differs from the world after any other.
        self._shadow = world.clone()
        self._running = self._closed = False
        self._journal = Journal(self._path, header, world, keyframe_ticks)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self.close()

    def close(self) -> None:
        """End the file. The world itself can go on."""
        if not self._closed:
            with contextlib.closing(self._journal):
                try:
                    self._settle()
                    self._journal.end(self._world)
                finally:
                    self._closed = True

    def run(self, ticks: int = 1, *, keep_events: bool = False) -> int:
        start = self.tick
        last_tick = start + within("ticks", ticks, 0, INT64_MAX - start)
        self._settle()
        rows: list[NDArray[np.int64]] = []
        self._running = True
        try:
            while self.tick < last_tick and self.outcome == Outcome.RUNNING:
                self._run_to_a_check(last_tick, rows if keep_events else None)
        finally:
            self._runner.rows = rows if keep_events else None
            self._catch_up()
        return self.tick - start

    def snapshot(self) -> Snapshot:
        if self._closed:
            return self._world.snapshot()
        self._settle()
        snapshot = _MarkedSnapshot._of(self._store, self._setting)
        snapshot._mark = self._journal.mark()
        return snapshot

    def restore(self, snapshot: Snapshot) -> None:
        """Rewind: what was recorded after that moment is not played back."""
        self._settle()
        if not self._journal.first_tick <= snapshot.tick <= self.tick:
            raise ReplayError(
                f"{self._path}: a recording can go back to ticks {self._journal.first_tick:,} to "
                f"{self.tick:,}, but not to {snapshot.tick:,}; start another Recorder there"
            )
        self._world.restore(snapshot)
        self._journal.rewind(self._world, getattr(snapshot, "_mark", None))
        self._catch_up()

    def spawn(self, *components: Component) -> int:
        return int(self._write("spawn", *components))

    def spawn_many(self, *components: Component, count: int | None = None) -> NDArray[np.int64]:
        return np.asarray(self._write("spawn_many", count, *components))

    def despawn(self, entity: int) -> None:
        self._write("despawn", entity)

    def set(self, entity: int, *components: Component) -> None:
        self._write("set", entity, *components)

    def set_many(self, entities: ArrayLike, *components: Component) -> None:
        self._write("set_many", np.asarray(entities), *components)

    def remove(self, entity: int, component: type[Component]) -> None:
        self._write("remove", entity, component)

    def randint(self, low: int, high: int) -> int:
        return int(self._write("randint", low, high))

    def add_score(self, points: int) -> None:
        self._write("add_score", points)

    def finish(self, outcome: Outcome) -> None:
        self._write("finish", outcome)

    def clone(self) -> World:  # type: ignore[override]
        """Return an independent world, which is not recorded."""
        return self._world.clone()

    __copy__ = clone  # type: ignore[assignment]

    def __getstate__(self) -> tuple[Any, ...]:
        raise TypeError("a Recorder holds an open file; pickle its clone()")

    def _require_open(self) -> None:
        if self._closed:
            raise ReplayError(f"{self._path}: the recording has ended; use the world itself")

    def _write(self, name: str, *arguments: Any) -> Any:
        self._require_open()
        result = perform(self._world, name, arguments)
        try:
            perform(self._shadow, name, arguments)
        except (KeyError, ValueError, OverflowError):
            # It builds on a write that went past the recorder, and is stored along with that one.
            return result
        self._journal.add(Entry(self._shadow.tick, name, encode_arguments(arguments)))
        return result

    def _run_to_a_check(self, last_tick: int, rows: list[NDArray[np.int64]] | None) -> None:
        start, slots = self.tick, self._state.used
        stop = min(last_tick, self._journal.next_check(start, slots))
        try:
            self._world.run(stop - start, keep_events=rows is not None)
        finally:
            if rows is not None:
                rows += self._runner.rows or ()
        self._journal.check_if_due(self._world, start, slots)

    def _catch_up(self) -> None:
        store = self._store
        saved = Saved(store.state.room, store.components, store.geometry, store.state.saved)
        self._shadow._store.load(saved)
        self._running = False

    def _settle(self) -> None:
        """Store the whole state if the recorded inputs do not account for it."""
        self._require_open()
        if self._running:  # Ctrl-C came just as a run was ending.
            self._catch_up()
        if self.tick != self._shadow.tick:
            raise ReplayError(
                f"{self._path}: the world went from tick {self._shadow.tick:,} to {self.tick:,} "
                "unrecorded; call run and restore on the Recorder, not on the world"
            )
        if not same_state(self._world, self._shadow):
            # Or the new state would hide a divergence since the latest digest.
            self._journal.add_digest(self._shadow)
            self._journal.add_state(self._world)
            self._catch_up()
