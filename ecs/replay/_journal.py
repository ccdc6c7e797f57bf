"""The writing of a history: its entries, its rewinds, and when checks are due."""

import base64
import bisect
import time
from array import array
from pathlib import Path
from typing import NamedTuple

from ecs._world import World
from ecs.replay._blocks import BlockWriter
from ecs.replay._history import DIGEST, END, KEYFRAME, REWIND, STATE, Entry

_FLUSH_SECONDS = 1.0
_FLUSH_BYTES = 1 << 22
# Some seconds of simulation, which is the longest that a seek should take.
_BODY_TICKS_BETWEEN_KEYFRAMES = 1 << 29


class Mark(NamedTuple):
    """A place in a journal's history."""

    journal: "Journal"
    rewinds: int
    entries: int


def _next_multiple(tick: int, gap: int) -> int:
    return tick - tick % gap + gap


def _power_of_two(least: int, most: int) -> int:
    # So that any two recordings have checks at the same ticks, wherever each one began.
    return 1 << max(least, most).bit_length() - 1


def _state_entry(world: World, kind: str) -> Entry:
    return Entry(world.tick, kind, base64.b64encode(world.snapshot().to_bytes()))


class Journal:
    """Appends to a new file, which starts with a keyframe of the world."""

    def __init__(self, path: Path, header: bytes, world: World, keyframe_ticks: int | None) -> None:
        self.first_tick = world.tick
        self._writer = BlockWriter(path, header, _state_entry(world, KEYFRAME).line())
        self._keyframe_ticks = keyframe_ticks
        self._ticks = array("q", [world.tick])
        self._kept_by_rewinds = array("q")
        self._flushed_at = time.monotonic()

    def add(self, entry: Entry) -> None:
        self._ticks.append(entry.tick)
        if self._writer.add(entry.line()) > _FLUSH_BYTES:
            self._writer.flush()

    def add_digest(self, world: World) -> None:
        self.add(Entry(world.tick, DIGEST, world.digest().encode()))

    def add_state(self, world: World) -> None:
        self.add(_state_entry(world, STATE))

    def mark(self) -> Mark:
        return Mark(self, len(self._kept_by_rewinds), len(self._ticks))

    def rewind(self, world: World, mark: Mark | None) -> None:
        """Go back to where a world has been restored to, which is at `mark` if that is known."""
        if mark and self._still_has(mark):
            self._keep(world.tick, mark.entries)
        else:
            self._keep(world.tick, bisect.bisect_right(self._ticks, world.tick))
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
            self._writer.flush()
            self._flushed_at = time.monotonic()

    def end(self, world: World) -> None:
        self._add_checks(world, keyframe=True)
        self._writer.add(Entry(world.tick, END).line())

    def close(self) -> None:
        try:
            self._writer.flush()
        finally:
            self._writer.close()

    def _add_checks(self, world: World, keyframe: bool) -> None:
        self.add_digest(world)
        if keyframe:
            self.add(_state_entry(world, KEYFRAME))

    def _next_digest(self, tick: int) -> int:
        # Gaps grow with the run, so that checks cost a long run next to nothing.
        return _next_multiple(tick, _power_of_two(64, tick // 16))

    def _next_keyframe(self, tick: int, slots: int) -> int:
        gap = min(tick // 8, _BODY_TICKS_BETWEEN_KEYFRAMES // (slots + 1))
        return _next_multiple(tick, self._keyframe_ticks or _power_of_two(1024, gap))

    def _still_has(self, mark: Mark) -> bool:
        since = self._kept_by_rewinds[mark.rewinds :]
        return mark.journal is self and min(since, default=mark.entries) >= mark.entries

    def _keep(self, tick: int, count: int) -> None:
        self._writer.add(Entry(tick, REWIND, b"%d" % count).line())
        self._kept_by_rewinds.append(count)
        del self._ticks[count:]
