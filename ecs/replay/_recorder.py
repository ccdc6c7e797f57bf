"""Recording: a world that writes down all that is done to it, and the journal that it writes.

Ctrl-C can come between any two lines. So the journal takes each step by one assignment, and the
recorder counts a change as unrecorded from before it is made until the journal has it. After an
unrecorded change it stores the whole state, which is right whether the change was made or not.
"""

import bisect
import contextlib
import operator
import os
import time
from array import array
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any, NamedTuple, Self

import ecs
from ecs import Game, Migration, Outcome, Snapshot, World
from ecs._internals import (
    INT64_MAX,
    StandIn,
    Upgrade,
    find_game,
    imported_games,
    listen,
    lists_of_systems,
    migrated,
    one_run,
    slots_used,
    snapshot_as,
    stop_listening,
    systems_of,
    within,
)
from ecs.replay._format import (
    DIGEST,
    END,
    FILE_START,
    INPUTS,
    KEYFRAME,
    REWIND,
    STATE,
    Entry,
    Header,
    ReplayError,
    Totals,
    accessing,
    encode_arguments,
    encode_header,
    pack_block,
    snapshot_entry,
    system_names,
)
from loaders._files import write_bytes

_FLUSH_SECONDS = 1.0
_FLUSH_BYTES = 1 << 22
# Some seconds of simulation, which is the longest that a seek should take.
_BODY_TICKS_BETWEEN_KEYFRAMES = 1 << 29


class Recorder(StandIn):
    """A `World` that shares the state of `world`, and records its run in a new file.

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
        super().__init__(world)
        self._world, self._path = world, Path(path)
        if world.level and _is_same_file(self._path, world.level.location.file):
            raise ReplayError(f"{path}: this is the level's own file; record to another")
        header = encode_header(_header_for(world, game, seed, settings), world.level)
        # None, once the recorder's own `run` or `restore` has begun to change the tick.
        self._recorded_tick: int | None = world.tick
        self._has_unrecorded_change = False
        self._journal = Journal(self._path, header, world, keyframe_ticks)
        listen(world, self._hear)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self.close()

    def close(self) -> None:
        """End the file. The world itself can go on."""
        try:
            self._end()
        except KeyboardInterrupt:
            self._end()
            raise
        finally:
            self._journal.close()
            stop_listening(self, self._hear)

    def run(self, ticks: int = 1, *, keep_events: bool = False) -> int:
        """Advance as a `World` does, and write the digests and keyframes that fall due."""
        first_tick = self.tick
        last_tick = first_tick + within("ticks", ticks, 0, INT64_MAX - first_tick)
        self._settle()
        try:
            self._recorded_tick = None
            with one_run(self._world, keep_events) as run:
                while (start := self.tick) < last_tick and self.outcome == Outcome.RUNNING:
                    slots = slots_used(self)
                    run(min(last_tick, self._journal.next_check(start, slots)) - start)
                    self._journal.check_if_due(self._world, start, slots)
        finally:
            self._recorded_tick = self.tick
        return self.tick - first_tick

    def snapshot(self) -> Snapshot:
        """Return a copy of the whole state. Restoring it here adds only one line to the file."""
        if self._journal.ended:
            return self._world.snapshot()
        self._settle()
        snapshot = snapshot_as(_MarkedSnapshot, self)
        snapshot._mark = self._journal.mark()
        return snapshot

    def restore(self, snapshot: Snapshot, *, migrate: bool | Upgrade = False) -> Migration | None:
        """Rewind: what was recorded after that moment is not played back."""
        self._settle()
        snapshot, report = migrated(self._world, snapshot, migrate) if migrate else (snapshot, None)
        if not self._journal.first_tick <= snapshot.tick <= self.tick:
            raise ReplayError(
                f"{self._path}: a recording can go back to ticks {self._journal.first_tick:,} to "
                f"{self.tick:,}, but not to {snapshot.tick:,}; start another Recorder there"
            )
        try:
            self._recorded_tick = None
            with self._changing():
                self._world.restore(snapshot)
            self._journal.rewind(self._world, getattr(snapshot, "_mark", None))
            self._has_unrecorded_change = False
        finally:
            self._recorded_tick = self.tick
        return report

    def clone(self) -> World:  # type: ignore[override]
        """Return an independent world, which is not recorded."""
        return self._world.clone()

    __copy__ = clone  # type: ignore[assignment]

    def __getstate__(self) -> tuple[Any, ...]:
        raise TypeError("a Recorder holds an open file; pickle its clone()")

    def _require_open(self) -> None:
        if self._journal.ended:
            raise ReplayError(f"{self._path}: the recording has ended; use the world itself")

    @contextlib.contextmanager
    def _changing(self) -> Iterator[None]:
        """Count a change as unrecorded, unless the world refuses it."""
        before, self._has_unrecorded_change = self._has_unrecorded_change, True
        try:
            yield
        except Exception:
            self._has_unrecorded_change = before
            raise

    @contextlib.contextmanager
    def _hear(self, face: World, name: str, arguments: tuple[Any, ...]) -> Iterator[None]:
        """Record a write as an input if it is the recorder's own, and all before it is recorded."""
        up_to_date = not (self._has_unrecorded_change or self._journal.ended) and self._is_in_step()
        is_input = up_to_date and face is self and name in INPUTS
        if up_to_date and not is_input:
            # Or the state that is stored later would hide a divergence since the latest digest.
            self._journal.add_digest(self._world)
        with self._changing():
            yield
        if is_input:
            self._journal.add(Entry(self.tick, name, encode_arguments(arguments)))
            self._has_unrecorded_change = False

    def _is_in_step(self) -> bool:
        """Tell whether the world is at the tick where the recorder left it."""
        if self._recorded_tick is None:
            # Ctrl-C came before `run` or `restore` could note where it had got to.
            self._recorded_tick = max(self.tick, self._journal.first_tick)
        return self.tick == self._recorded_tick

    def _settle(self) -> None:
        """Bring the journal up to the world as it stands."""
        self._require_open()
        if not self._is_in_step():
            raise ReplayError(
                f"{self._path}: the world went from tick {self._recorded_tick:,} to {self.tick:,} "
                "unrecorded; call run and restore on the Recorder, not on the world"
            )
        if self._has_unrecorded_change:
            self._journal.add_state(self._world)
            self._has_unrecorded_change = False

    def _end(self) -> None:
        try:
            if not self._journal.ended:
                self._settle()
                self._journal.end(self._world)
        finally:
            self._journal.flush()


class _MarkedSnapshot(Snapshot):
    """One that knows its place in the history, so that restoring it stores no state."""

    __slots__ = ("_mark",)

    _mark: "Mark"


def _is_same_file(path: Path, other: str) -> bool:
    try:
        return path.samefile(other)
    except (OSError, ValueError):
        return False


# The header


def _has_systems_of(world: World, game: Game) -> bool:
    return systems_of(world) in lists_of_systems(game)


def _registered_name(world: World, game: Game | None) -> str | None:
    # Of several games with the same systems, the level's own is the likeliest.
    own = world.level and world.level.game
    for name, known in sorted(imported_games(), key=lambda each: each[0] != own):
        if known is game if game else _has_systems_of(world, known):
            return name
    return None


def _header_for(
    world: World, game: Game | str | None, seed: int | None, settings: Mapping[str, int] | None
) -> Header:
    rules = None if game is None else find_game(game)
    if rules and not _has_systems_of(world, rules):
        raise ValueError("the world does not run the systems of the game that was named")
    name = _registered_name(world, rules)
    rules = find_game(name) if name else rules
    if settings is not None:
        chosen = {**(rules.settings if rules else {}), **settings}
        settings = {str(key): operator.index(value) for key, value in chosen.items()}
    systems = system_names(systems_of(world))
    autopilot = len(systems) > len(rules.systems) if rules else None
    seed = None if seed is None else operator.index(seed)
    return Header(ecs.RULES_VERSION, name, systems, autopilot, seed, settings)


# The journal


class Mark(NamedTuple):
    """A place in a journal's history."""

    journal: "Journal"
    rewinds: int
    entries: int


class _Progress(NamedTuple):
    """How much of a journal's file and buffers counts. Whatever lies beyond is written over."""

    written: Totals
    waiting: int = 0
    entries: int = 1
    rewinds: int = 0
    ended: bool = False


class Journal:
    """Appends entries to a new file, after a first keyframe, and knows when checks are due."""

    def __init__(self, path: Path, header: bytes, world: World, keyframe_ticks: int | None) -> None:
        self.first_tick = world.tick
        self._path, self._keyframe_ticks = path, keyframe_ticks
        self._waiting = bytearray()
        self._entry_ticks = array("q", [world.tick])
        self._kept_by_rewinds = array("q")
        self._flushed_at = time.monotonic()
        first, written = pack_block(header, Totals(), path)
        second, written = pack_block(snapshot_entry(world, KEYFRAME).line(), written, path)
        self._progress = _Progress(written)
        with accessing(path, "write"):
            write_bytes(path, FILE_START + first + second)
            self._file = path.open("r+b")

    @property
    def ended(self) -> bool:
        return self._progress.ended

    def add(self, entry: Entry) -> None:
        entries = self._progress.entries
        self._entry_ticks[entries:] = array("q", [entry.tick])
        self._append(entry, entries=entries + 1)
        if self._progress.waiting > _FLUSH_BYTES:
            self.flush()

    def add_digest(self, world: World) -> None:
        self.add(Entry(world.tick, DIGEST, world.digest().encode()))

    def add_state(self, world: World) -> None:
        """Store the whole state, in place of any entries of later ticks."""
        entries = self._progress.entries
        if (kept := bisect.bisect_right(self._entry_ticks, world.tick, hi=entries)) < entries:
            self._keep(world.tick, kept)
        self.add(snapshot_entry(world, STATE))

    def mark(self) -> Mark:
        return Mark(self, self._progress.rewinds, self._progress.entries)

    def rewind(self, world: World, mark: Mark | None) -> None:
        """Go back to where a world has been restored to, which is at `mark` if that is known."""
        if mark and self._still_has(mark):
            self._keep(world.tick, mark.entries)
        else:
            self.add_state(world)

    def next_check(self, tick: int, slots: int) -> int:
        return min(self._next_digest(tick), self._next_keyframe(tick, slots))

    def check_if_due(self, world: World, start: int, slots: int) -> None:
        """Write what is due for a world that has just run from `start`."""
        keyframe = world.tick == self._next_keyframe(start, slots)
        # The clock is for slow runs and play by hand, so that a kill loses little of them.
        overdue = time.monotonic() - self._flushed_at > _FLUSH_SECONDS
        if keyframe or overdue or world.tick == self._next_digest(start):
            self._add_checks(world, keyframe)
            self.flush()
            self._flushed_at = time.monotonic()

    def end(self, world: World) -> None:
        self._add_checks(world, keyframe=True)
        self._append(Entry(world.tick, END), ended=True)

    def flush(self) -> None:
        """Write the waiting lines as a block. After Ctrl-C or a full disk, it is written again."""
        progress = self._progress
        if progress.waiting:
            text = bytes(self._waiting[: progress.waiting])
            block, written = pack_block(text, progress.written, self._path)
            with accessing(self._path, "write"):
                self._file.seek(progress.written.end)
                self._file.truncate()
                self._file.write(block)
                self._file.flush()
            self._progress = progress._replace(written=written, waiting=0)

    def close(self) -> None:
        """Let go of the file, and of any lines that could not be written."""
        self._progress = self._progress._replace(waiting=0, ended=True)
        with accessing(self._path, "write"):
            self._file.close()

    def _append(self, entry: Entry, **changes: Any) -> None:
        self._waiting[self._progress.waiting :] = entry.line()
        self._progress = self._progress._replace(waiting=len(self._waiting), **changes)

    def _keep(self, tick: int, entries: int) -> None:
        rewinds = self._progress.rewinds
        self._kept_by_rewinds[rewinds:] = array("q", [entries])
        self._append(Entry(tick, REWIND, b"%d" % entries), entries=entries, rewinds=rewinds + 1)

    def _still_has(self, mark: Mark) -> bool:
        since = self._kept_by_rewinds[mark.rewinds : self._progress.rewinds]
        return mark.journal is self and min(since, default=mark.entries) >= mark.entries

    def _add_checks(self, world: World, keyframe: bool) -> None:
        self.add_digest(world)
        if keyframe:
            self.add(snapshot_entry(world, KEYFRAME))

    def _next_digest(self, tick: int) -> int:
        # Gaps grow with the run, so that checks cost a long run next to nothing.
        return _next_multiple(tick, _power_of_two(64, tick // 16))

    def _next_keyframe(self, tick: int, slots: int) -> int:
        gap = min(tick // 8, _BODY_TICKS_BETWEEN_KEYFRAMES // (slots + 1))
        return _next_multiple(tick, self._keyframe_ticks or _power_of_two(1024, gap))


def _next_multiple(tick: int, gap: int) -> int:
    return tick - tick % gap + gap


def _power_of_two(least: int, most: int) -> int:
    # With such gaps, any two recordings have checks at the same ticks, wherever each one began.
    return 1 << max(least, most).bit_length() - 1
