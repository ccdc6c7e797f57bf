"""The entries of a replay, a line each, and the history that is left of them after all rewinds."""

import bisect
from array import array
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

from ecs.replay._errors import decoding
from ecs.replay._inputs import WRITES

DIGEST, KEYFRAME, STATE, REWIND, END = "digest", "keyframe", "state", "rewind", "end"
CHECKS = (DIGEST, KEYFRAME)

_KINDS = {kind.encode(): kind for kind in (*CHECKS, STATE, REWIND, END, *WRITES)}


class Entry(NamedTuple):
    tick: int
    kind: str
    text: bytes = b""

    def line(self) -> bytes:
        return b"%d %b %b\n" % (self.tick, self.kind.encode(), self.text)


class History:
    """Entries in the order of their ticks. The first is a keyframe, and the last a check."""

    def __init__(self, blocks: Iterable[bytes], path: Path) -> None:
        # Three columns take a third of the memory that a tuple for each entry would.
        self.ticks = array("q")
        self._kinds: list[str] = []
        self._texts: list[bytes] = []
        self.complete = False
        with decoding(path, "an entry"):
            for block in blocks:
                for line in block.split(b"\n")[:-1]:
                    self._take(*line.split(b" ", 2))
        self.checks = self._positions_of(*CHECKS)
        self.keyframes = self._positions_of(KEYFRAME)
        # Inputs that no digest vouches for are where a run was killed.
        self._keep(self.checks[-1] + 1 if self.checks else 0)

    def __len__(self) -> int:
        return len(self.ticks)

    def __getitem__(self, position: int) -> Entry:
        return Entry(self.ticks[position], self._kinds[position], self._texts[position])

    def before_inputs(self, tick: int) -> int:
        """Return how many entries lead to the end of a tick, without the inputs that follow it."""
        position, end = bisect.bisect_left(self.ticks, tick), self.after_inputs(tick)
        while position < end and self._kinds[position] in CHECKS:
            position += 1
        return position

    def after_inputs(self, tick: int) -> int:
        return bisect.bisect_right(self.ticks, tick)

    def checks_by_tick(self, kind: str, closing: bool) -> dict[int, int]:
        """Return the positions of the checks before each tick's inputs, and of a closing one."""
        found = ((self.ticks[each], each) for each in self.checks if self._kinds[each] == kind)
        return {
            tick: position
            for tick, position in found
            if position < self.before_inputs(tick) or (closing and tick == self.ticks[-1])
        }

    def _positions_of(self, *kinds: str) -> list[int]:
        return [position for position, kind in enumerate(self._kinds) if kind in kinds]

    def _keep(self, count: int) -> None:
        del self.ticks[count:], self._kinds[count:], self._texts[count:]

    def _take(self, *words: bytes) -> None:
        if len(words) != 3 or not words[0].isdigit() or words[1] not in _KINDS:
            raise ValueError("it is not a tick, a known kind and a text")
        tick, kind, text = int(words[0]), _KINDS[words[1]], words[2]
        if self.complete or not (self.ticks or kind == KEYFRAME):
            raise ValueError("it comes after the end, or before the first keyframe")
        if kind == REWIND:
            if not 1 <= int(text) <= len(self):
                raise ValueError("it rewinds to an entry that is not there")
            self._keep(int(text))
        elif self.ticks and tick < self.ticks[-1]:
            raise ValueError("its tick is before that of the one before")
        elif kind == END:
            self.complete = True
        else:
            self.ticks.append(tick)
            self._kinds.append(kind)
            self._texts.append(text)
