"""What a window can move through: a game in play, or a replay."""

import math
from collections import deque
from collections.abc import Callable
from typing import Protocol

from ecs import NO_ENTITY, Event, Outcome, Snapshot, World
from ecs.play._controls import Scheme
from ecs.play._keys import Keyboard
from ecs.render._debug import CONTACT_MS
from ecs.replay import Replay

# A minute at the window's frame rate, unless that would take more memory than this.
_MOST_SNAPSHOTS, _MOST_SNAPSHOT_BYTES = 3600, 256 << 20
_BYTES_AN_ENTITY = 500


class Timeline(Protocol):
    @property
    def world(self) -> World: ...
    @property
    def events(self) -> list[Event]: ...
    @property
    def followed(self) -> int | None: ...
    @property
    def help(self) -> str: ...
    @property
    def is_over(self) -> bool: ...
    def mark(self) -> None:
        """Note this moment as one to come back to."""

    def step(self, keyboard: Keyboard, keep_events: bool) -> None:
        """Advance by one tick."""

    def back(self, ticks: int) -> None:
        """Go back by at least `ticks`, or as far as is possible."""

    def restart(self) -> None: ...


class Live:
    """`start` gives a new world, and its controls unless the autopilot plays."""

    def __init__(self, start: Callable[[], tuple[World, Scheme | None]]) -> None:
        self._start = start
        self.restart()

    def restart(self) -> None:
        self.world, self._scheme = self._start()
        self.events: list[Event] = []
        self._snapshots: deque[Snapshot] = deque()

    @property
    def followed(self) -> int | None:
        scheme = self._scheme
        return self.world.first(*scheme.components) if scheme and scheme.follow else None

    @property
    def help(self) -> str:
        return self._scheme.help if self._scheme else "The game plays itself"

    @property
    def is_over(self) -> bool:
        return self.world.outcome != Outcome.RUNNING

    def mark(self) -> None:
        self._snapshots.append(self.world.snapshot())
        room = _MOST_SNAPSHOT_BYTES // (_BYTES_AN_ENTITY * (len(self.world.query()) + 1))
        while len(self._snapshots) > min(max(room, 1), _MOST_SNAPSHOTS):
            self._snapshots.popleft()

    def step(self, keyboard: Keyboard, keep_events: bool) -> None:
        world, scheme, keys = self.world, self._scheme, keyboard.take()
        if scheme and (player := world.first(*scheme.components)) != NO_ENTITY:
            scheme.handler(world, player, keys)
        world.run(1, keep_events=keep_events)
        since = world.tick - math.ceil(CONTACT_MS / world.tick_ms)
        recent = [event for event in self.events if event.tick >= since]
        self.events = recent + world.events() if keep_events else []

    def back(self, ticks: int) -> None:
        goal, snapshots = self.world.tick - ticks, self._snapshots
        while len(snapshots) > 1 and snapshots[-1].tick > goal:
            snapshots.pop()
        if snapshots:
            self.world.restore(snapshots.pop())
            self.events = []


class Recorded:
    followed = None
    help = "A replay"

    def __init__(self, replay: Replay, tick: int | None) -> None:
        self._replay, self._playback = replay, replay.play(tick)
        self.world = self._playback.world
        self.events: list[Event] = []

    @property
    def is_over(self) -> bool:
        return self._playback.tick >= self._replay.last_tick

    def mark(self) -> None:
        """A replay can seek to any tick."""

    def step(self, keyboard: Keyboard, keep_events: bool) -> None:
        self._playback.run(1)

    def back(self, ticks: int) -> None:
        self._playback.seek(max(self._playback.tick - ticks, self._replay.first_tick))

    def restart(self) -> None:
        self._playback.seek(self._replay.first_tick)
