"""A replay opened, and compared with its simulation or with another replay."""

import contextlib
import os
from dataclasses import replace
from pathlib import Path

import ecs
from ecs import NO_ENTITY, Game, World
from ecs.replay._divergence import Divergence, difference
from ecs.replay._format import DIGEST, KEYFRAME, ReplayError
from ecs.replay._playback import Playback, Recording, Simulation
from loaders import Level


class Replay:
    """Reads a file and checks its checksums. Raises `ReplayError`.

    `game` replaces the one that the file names, and is needed if that one is not registered.
    """

    path: Path
    """The file that was read."""
    level: Level | None
    """The level, which the file holds whole. None for a world that was built by hand."""
    game: str | None
    """The game's name, if it was registered or installed."""
    autopilot: bool | None
    """Whether the autopilot ran, if the recorder knew the game."""
    seed: int | None
    """The seed, if the recorder was told it. Playback does not need it."""
    settings: dict[str, int] | None
    """The game's settings, if the recorder was told them. Playback does not need them."""
    rules_version: int
    """The `ecs.RULES_VERSION` of the release that recorded it."""
    first_tick: int
    """The world's tick when the recording began."""
    last_tick: int
    """The last tick that can be played."""
    keyframes: tuple[int, ...]
    """The ticks whose whole state the file holds."""
    complete: bool
    """Whether the recorder was closed, and not killed."""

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
            return _against_simulation(self._recording)
        return _against_recording(self._recording, other._recording)

    def _why_digests_differ(self) -> str:
        return (
            f"it was recorded under rules version {self.rules_version}, and this release has "
            f"{ecs.RULES_VERSION}: its keyframes are exact, but the ticks between them follow "
            "today's rules, so their digests may differ"
        )


def _against_simulation(recording: Recording) -> Divergence | None:
    simulation, agreed = Simulation(recording, 0), recording.first_tick
    for position in recording.history.checks[1:]:
        tick, kind, _ = recording.history[position]
        fault = simulation.play(position + 1, tick)
        if not fault and kind == KEYFRAME:
            fault = difference(recording.world_at(position), simulation.world)
        if fault:
            named = _at_next_keyframe(recording, simulation, position) or fault
            return replace(named, tick=fault.tick, earliest=min(agreed + 1, fault.tick))
        agreed = tick
    return None


def _at_next_keyframe(
    recording: Recording, simulation: Simulation, position: int
) -> Divergence | None:
    """A digest tells only that two states differ; a keyframe tells in what."""
    keyframe = next((each for each in recording.history.keyframes if each >= position), None)
    if keyframe is not None:
        # A system may well fail in a run that has strayed.
        with contextlib.suppress(ReplayError):
            simulation.play(keyframe + 1, recording.history.ticks[keyframe])
            return difference(recording.world_at(keyframe), simulation.world)
    return None


def _against_recording(first: Recording, second: Recording) -> Divergence | None:
    start, stop = max(first.first_tick, second.first_tick), min(first.last_tick, second.last_tick)
    if start > stop:
        raise ReplayError(f"{first.path}: the replay has no tick in common with {second.path}")
    # A simulation stands for its file only up to the last of the file's checks that it meets.
    faults = filter(None, map(_against_simulation, (first, second)))
    trusted = min([stop, *(fault.earliest - 1 for fault in faults)])
    found = _in_step(first, second, start, trusted) if start <= trusted else None
    return found or _by_checks(first, second, max(start, trusted + 1), stop)


def _end_together(first: Recording, second: Recording) -> bool:
    return (
        first.last_tick == second.last_tick and first.history.complete and second.history.complete
    )


def _in_step(first: Recording, second: Recording, tick: int, stop: int) -> Divergence | None:
    """Simulate both, and compare them before and after the inputs of each tick."""
    runs = [(recording.history, Simulation(recording, 0)) for recording in (first, second)]
    worlds = [simulation.world for _, simulation in runs]
    while True:
        for history, simulation in runs:
            simulation.play(history.before_inputs(tick), tick)
        # A run that ends here was given no inputs for a next tick, which is no divergence.
        one_ends = tick in (first.last_tick, second.last_tick) and not _end_together(first, second)
        if (found := difference(*worlds)) or one_ends:
            return found
        for history, simulation in runs:
            simulation.play(history.after_inputs(tick), tick)
        if (found := difference(*worlds)) or tick == stop:
            return found
        # Under the same systems, equal worlds stay equal until one is given an input.
        next_entry = min(history.ticks[simulation.position] for history, simulation in runs)
        tick = min(next_entry, stop) if first.systems == second.systems else tick + 1


def _shared(first: Recording, second: Recording, kind: str) -> list[tuple[int, int, int]]:
    """Return each tick at which both have such a check, and its position in each."""
    closing = _end_together(first, second)
    one, other = (each.history.checks_by_tick(kind, closing) for each in (first, second))
    return [(tick, position, other[tick]) for tick, position in one.items() if tick in other]


def _by_checks(first: Recording, second: Recording, earliest: int, stop: int) -> Divergence | None:
    """Compare what the files themselves say of those ticks."""
    for tick, one, other in _shared(first, second, DIGEST):
        digests = (
            first.history[one].text.decode("latin-1"),
            second.history[other].text.decode("latin-1"),
        )
        if tick >= earliest and digests[0] != digests[1]:
            unnamed = Divergence(tick, NO_ENTITY, "digest", digests, earliest, tick)
            named = _by_keyframes(first, second, tick) or unnamed
            return replace(named, tick=tick, earliest=earliest)
        earliest = max(earliest, tick + 1)
    if earliest <= stop:
        raise ReplayError(
            f"{first.path}: it cannot be compared with {second.path} from tick {earliest:,} on: "
            "one of them does not verify, and they share no later digest"
        )
    return None


def _by_keyframes(first: Recording, second: Recording, earliest: int) -> Divergence | None:
    for tick, one, other in _shared(first, second, KEYFRAME):
        if tick >= earliest:
            return difference(first.world_at(one), second.world_at(other))
    return None
