"""Simulating a history again, entry by entry."""

from typing import Any

from ecs._limits import NO_ENTITY
from ecs.replay._divergence import Divergence
from ecs.replay._errors import ReplayError, decoding
from ecs.replay._history import DIGEST, KEYFRAME, STATE, Entry
from ecs.replay._inputs import decode_arguments, perform
from ecs.replay._recording import Recording


class Simulation:
    """A world that has been through the entries before `position`, and has run to `tick`.

    The world's own tick is earlier if its game has ended where the recorded one did not.
    """

    def __init__(self, recording: Recording, keyframe: int) -> None:
        self._recording = recording
        self.world = recording.world_at(keyframe)
        self.position, self.tick = keyframe + 1, self.world.tick

    def jump(self, keyframe: int) -> None:
        self._recording.restore(self.world, self._recording.history[keyframe])
        self.position, self.tick = keyframe + 1, self.world.tick

    def play(self, end: int, tick: int) -> Divergence | None:
        """Take the entries before `end` and run to `tick`. Return the first that did not hold."""
        first = None
        while self.position < end:
            entry = self._recording.history[self.position]
            self._run_to(entry.tick)
            fault = self._take(entry)
            first = first or fault
            self.position += 1
        self._run_to(tick)
        if self.world.tick != tick:
            return first or self._fault("tick", tick, self.world.tick)
        return first

    def _fault(self, field: str, *values: Any) -> Divergence:
        return Divergence(self.tick, NO_ENTITY, field, values, self.tick, self.tick)

    def _run_to(self, tick: int) -> None:
        try:
            self.world.run(tick - self.world.tick)
        except Exception as error:
            cause = "; ".join([repr(error), *getattr(error, "__notes__", ())])
            raise ReplayError(f"{self._recording.path}: a system failed: {cause}") from error
        self.tick = tick

    def _take(self, entry: Entry) -> Divergence | None:
        if entry.kind == DIGEST:
            recorded, digest = entry.text.decode("latin-1"), self.world.digest()
            return None if recorded == digest else self._fault("digest", recorded, digest)
        if entry.kind == STATE:
            self._recording.restore(self.world, entry)
        elif entry.kind != KEYFRAME:
            return self._give(entry)
        return None

    def _give(self, entry: Entry) -> Divergence | None:
        with decoding(self._recording.path, f"an input of tick {entry.tick:,}"):
            arguments = decode_arguments(entry.text, self.world)
            try:
                perform(self.world, entry.kind, arguments)
            except (KeyError, ValueError) as error:
                # The recorded world took it, so this one has strayed.
                return self._fault("input", entry.kind, str(error))
            except (AttributeError, IndexError):
                raise ValueError(f"{entry.kind} takes other arguments") from None
        return None
