"""Loading a level for play, again at each restart, and recording each attempt."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from pathlib import Path

import ecs
from ecs.play._controls import Scheme, scheme_for
from ecs.replay import Recorder
from loaders import Level


@dataclass(kw_only=True)
class Takes:
    """Each call of `start` reads the level afresh. If that fails, the old take goes on."""

    read: Callable[[], Level]
    seed: int
    game: ecs.Game | str | None
    settings: Mapping[str, int] | None
    autopilot: bool
    record: Path | None
    on_load: Callable[[ecs.World], None] | None
    _recorder: Recorder | None = field(default=None, init=False)
    _count: int = field(default=0, init=False)

    def start(self) -> tuple[ecs.World, Scheme | None]:
        level = self.read()
        world = self._load(level, self.autopilot)
        scheme = None if self.autopilot else scheme_for(world)
        if not (scheme or self.autopilot):
            world = self._load(level, autopilot=True)
        if self.on_load:
            self.on_load(world)
        # The first tick loads or compiles the code, which must not count as time in play.
        world.clone().run(1)
        return self._recorded(world), scheme

    def close(self) -> None:
        if self._recorder:
            self._recorder.close()

    def _load(self, level: Level, autopilot: bool) -> ecs.World:
        return ecs.load(
            level, seed=self.seed, game=self.game, settings=self.settings, autopilot=autopilot
        )

    def _recorded(self, world: ecs.World) -> ecs.World:
        if self.record is None:
            return world
        self.close()
        self._count += 1
        # A restart must not destroy the run that has just been played.
        path = self.record
        path = path.with_stem(f"{path.stem}-{self._count}") if self._count > 1 else path
        self._recorder = Recorder(
            world, path, game=self.game, seed=self.seed, settings=self.settings
        )
        return self._recorder
