"""A replay file, opened."""

import os
from pathlib import Path

from ecs._game import Game
from ecs._limits import RULES_VERSION
from ecs._world import World
from ecs.replay._comparison import against_recording, against_simulation
from ecs.replay._divergence import Divergence
from ecs.replay._errors import ReplayError
from ecs.replay._playback import Playback
from ecs.replay._recording import Recording


class Replay:
    """Reads a file and checks its checksums. Raises `ReplayError`.

    `game` replaces the one that the file names, and is needed if that one is not registered.
    Of the attributes, `game`, `autopilot`, `seed` and `settings` are None if they were not known.
    """

    def __init__(self, path: str | os.PathLike[str], *, game: Game | str | None = None) -> None:
        self.path = Path(path)
        self._recording = recording = Recording(self.path, game)
        header, history = recording.header, recording.history
        self.level = recording.level
        self.game, self.autopilot = header.game, header.autopilot
        self.seed, self.settings = header.seed, header.settings
        self.rules_version = header.rules
        self.first_tick, self.last_tick = recording.first_tick, recording.last_tick
        self.keyframes = tuple(dict.fromkeys(history.ticks[each] for each in history.keyframes))
        self.complete = history.complete

    def __repr__(self) -> str:
        return f"<Replay {self.path}, ticks {self.first_tick} to {self.last_tick}>"

    @property
    def warnings(self) -> list[str]:
        """What a user should know before trusting the playback."""
        warnings = []
        if not self.complete:
            warnings.append(f"the recording was cut short; it plays up to tick {self.last_tick:,}")
        if self._recording.earlier_rules:
            warnings.append(self._why_digests_differ())
        return warnings

    def seek(self, tick: int) -> World:
        """Return a new world as that tick left it. Raises `ReplayError`."""
        return self.play(tick).world

    def play(self, tick: int | None = None) -> Playback:
        """Return a playback that stands at a tick, or at the first."""
        return Playback(self._recording, self.first_tick if tick is None else tick)

    def verify(self) -> None:
        """Simulate it all again. Raises `ReplayError` unless each digest and keyframe is met."""
        if found := self.find_divergence():
            why = f"; {self._why_digests_differ()}" if self._recording.earlier_rules else ""
            raise ReplayError(f"{self.path}: as recorded and as simulated, {found}{why}")

    def find_divergence(self, other: "Replay | None" = None) -> Divergence | None:
        """Compare with another replay over the ticks that both have, or else with a simulation."""
        if other is None:
            return against_simulation(self._recording)
        return against_recording(self._recording, other._recording)

    def _why_digests_differ(self) -> str:
        return (
            f"it was recorded under rules version {self.rules_version}, and this release has "
            f"{RULES_VERSION}: its keyframes are exact, but the ticks between them follow today's "
            "rules, so their digests may differ"
        )
