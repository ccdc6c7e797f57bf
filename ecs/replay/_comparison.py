"""Holding a recording against its simulation, and against another recording."""

import contextlib
from dataclasses import replace

from ecs._limits import NO_ENTITY
from ecs.replay._divergence import Divergence, difference
from ecs.replay._errors import ReplayError
from ecs.replay._history import DIGEST, KEYFRAME
from ecs.replay._recording import Recording
from ecs.replay._simulation import Simulation


def against_simulation(recording: Recording) -> Divergence | None:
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


def against_recording(first: Recording, second: Recording) -> Divergence | None:
    start, stop = max(first.first_tick, second.first_tick), min(first.last_tick, second.last_tick)
    if start > stop:
        raise ReplayError(f"{first.path}: the replay has no tick in common with {second.path}")
    # A simulation speaks for its file only as far as the file's digests bear it out.
    faults = filter(None, map(against_simulation, (first, second)))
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
