"""What a window can move through: a game in play, or a replay."""

import math
from collections import deque
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Protocol

import ecs
from ecs import NO_ENTITY, Event, Outcome, Snapshot, World
from ecs._core.game import find_game, game_of, is_on_autopilot
from ecs.play._controls import ControlScheme, Keyboard, scheme_for
from ecs.render._overlays import CONTACT_MS
from ecs.replay import Recorder, Replay
from loaders import Level

# A minute at the window's frame rate, unless that would take more memory than this.
_MOST_SNAPSHOTS, _MOST_SNAPSHOT_BYTES = 3600, 256 << 20
_BYTES_AN_ENTITY = 500


class Timeline(Protocol):
    """A world that can be stepped, taken back and started again."""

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
    """A game in play. `start` gives a new world, and its controls unless the autopilot plays."""

    def __init__(self, start: Callable[[], tuple[World, ControlScheme | None]]) -> None:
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
    """A replay as a timeline."""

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


@dataclass(kw_only=True)
class Session:
    """Supplies the world for each attempt at a game, and records each attempt in its own file.

    `source` is a function that reads the level, or else the one world to play.
    """

    source: Callable[[], Level] | World
    seed: int = 0
    game: ecs.Game | str | None = None
    settings: Mapping[str, int] | None = None
    autopilot: bool = False
    record: Path | None = None
    on_load: Callable[[World], None] | None = None
    _beginning: Snapshot | None = field(default=None, init=False)
    _recorder: Recorder | None = field(default=None, init=False)
    _attempts: int = field(default=0, init=False)

    def start(self) -> tuple[World, ControlScheme | None]:
        """Begin an attempt. If the level no longer loads, the old attempt can go on."""
        source = self.source
        world, scheme = (
            self._rewound(source) if isinstance(source, World) else self._loaded(source())
        )
        if self.on_load:
            self.on_load(world)
        # The first tick loads or compiles the code, which must not count as time in play.
        world.clone().run(1)
        return self._recorded(world), scheme

    def close(self) -> None:
        if self._recorder:
            self._recorder.close()

    def _rewound(self, world: World) -> tuple[World, ControlScheme | None]:
        if self._beginning is None:
            self._beginning = world.snapshot()
        else:
            # An open recording would take this for a rewind, and drop the attempt.
            self.close()
            world.restore(self._beginning)
        game = game_of(world) if self.game is None else find_game(self.game)
        return world, None if is_on_autopilot(world) else scheme_for(world, game)

    def _loaded(self, level: Level) -> tuple[World, ControlScheme | None]:
        world = self._load(level, self.autopilot)
        scheme = None if self.autopilot else scheme_for(world, game_of(world))
        if not (scheme or self.autopilot):
            world = self._load(level, autopilot=True)
        return world, scheme

    def _load(self, level: Level, autopilot: bool) -> World:
        return ecs.load(
            level, seed=self.seed, game=self.game, settings=self.settings, autopilot=autopilot
        )

    def _recorded(self, world: World) -> World:
        if self.record is None:
            return world
        self.close()
        self._attempts += 1
        # A restart must not destroy the run that has just been played.
        path = self.record
        path = path.with_stem(f"{path.stem}-{self._attempts}") if self._attempts > 1 else path
        seed = None if isinstance(self.source, World) else self.seed
        self._recorder = Recorder(world, path, game=self.game, seed=seed, settings=self.settings)
        return self._recorder
