"""One world, moved to and fro in a replay."""

import bisect
import operator

from ecs._world import World
from ecs.replay._errors import ReplayError
from ecs.replay._recording import Recording
from ecs.replay._simulation import Simulation


class Playback:
    """What `Replay.play` gives. Read its `world`, but write only to a clone of that."""

    def __init__(self, recording: Recording, tick: int) -> None:
        self._recording = recording
        self._simulation = Simulation(recording, self._route_to(tick)[0])
        self.seek(tick)

    @property
    def world(self) -> World:
        """The world, which stays the same object."""
        return self._simulation.world

    @property
    def tick(self) -> int:
        """Where the playback stands."""
        return self._simulation.tick

    def run(self, ticks: int = 1) -> int:
        """Advance by `ticks`, or to the end of the replay; return the number of ticks run."""
        if operator.index(ticks) < 0:
            raise ValueError(f"ticks must not be negative, as {ticks:,} is; seek goes back")
        start = self.tick
        self.seek(min(start + ticks, self._recording.last_tick))
        return self.tick - start

    def seek(self, tick: int) -> None:
        """Go to any tick of the replay. Raises `ReplayError` if a digest on the way differs."""
        keyframe, end = self._route_to(tick)
        simulation, recording = self._simulation, self._recording
        if tick < simulation.tick or keyframe >= simulation.position:
            simulation.jump(keyframe)
        fault = simulation.play(end, operator.index(tick))
        if fault and not recording.earlier_rules:
            raise ReplayError(
                f"{recording.path}: by tick {fault.tick:,} the run is not as it was recorded, so "
                "the game has changed or is another; verify the replay to see where"
            )

    def _route_to(self, tick: int) -> tuple[int, int]:
        """Return the keyframe to start from, and how many entries lead to that tick."""
        recording, history = self._recording, self._recording.history
        if not recording.first_tick <= operator.index(tick) <= recording.last_tick:
            span = f"{recording.first_tick:,} to {recording.last_tick:,}"
            raise ReplayError(f"{recording.path}: the replay has ticks {span}, not {tick:,}")
        # A replay ends as the world did, with any writes that followed the last run.
        end = len(history) if tick == recording.last_tick else history.before_inputs(tick)
        return history.keyframes[bisect.bisect_left(history.keyframes, end) - 1], end
