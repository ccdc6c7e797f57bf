"""Playing a replay back: its contents, their simulation, and seeking."""

import bisect
import operator
from pathlib import Path
from typing import Any

import ecs
from ecs import NO_ENTITY, Game, System, World
from ecs._internals import blank_world, find_game, named_game, prepare, write_words
from ecs.replay._divergence import Divergence
from ecs.replay._format import (
    DIGEST,
    KEYFRAME,
    STATE,
    Entry,
    Header,
    History,
    ReplayError,
    decode_arguments,
    decode_header,
    decoding,
    read_blocks,
    snapshot_in,
    system_names,
)


def _named_game(header: Header, path: Path) -> Game:
    # A file may come from anyone, so it can name only a game that is registered or installed.
    try:
        if header.game is not None and (game := named_game(header.game)):
            return game
    except ImportError as error:
        raise ReplayError(f"{path}: {error}") from error
    what = "a game" if header.game is None else f"the game {header.game[:60]!r}"
    raise ReplayError(
        f"{path}: the replay is of {what} that is not registered, with the systems "
        f"{header.systems!r:.200}; a file never causes an import, so name the game again with "
        "--game module:object or game="
    )


def _systems_for(header: Header, game: Game | str | None, path: Path) -> list[System]:
    rules = _named_game(header, path) if game is None else find_game(game)
    if rules.former_autopilot:
        former = [*rules.former_autopilot, *rules.systems]
        if header.systems == system_names(former):
            return former
    autopilot = header.autopilot
    if autopilot is None:
        autopilot = header.systems[: len(rules.autopilot)] == system_names(rules.autopilot)
    return [*(rules.autopilot if autopilot else ()), *rules.systems]


class Recording:
    """A file's contents, with the systems that are to play it."""

    def __init__(self, path: Path, game: Game | str | None) -> None:
        self.path = path
        blocks = read_blocks(path)
        opening = next(blocks, None)
        if opening:
            self.header, self.level = decode_header(opening, path)
            self.history = History(blocks, path)
        if not opening or not self.history:
            raise ReplayError(f"{path}: the replay is cut short before its first keyframe")
        self.first_tick, self.last_tick = self.history.ticks[0], self.history.ticks[-1]
        self.earlier_rules = self.header.rules < ecs.RULES_VERSION
        self.systems = _systems_for(self.header, game, path)
        with decoding(path, "the first keyframe or its level"):
            self.blank = blank_world(snapshot_in(self.history[0]), self.level, self.systems)

    def world_at(self, position: int) -> World:
        """Return a new world in the state of a keyframe."""
        prepare(self.blank, with_tick=False)
        world = self.blank.clone()
        self.restore(world, self.history[position])
        return world

    def restore(self, world: World, entry: Entry) -> None:
        with decoding(self.path, f"the {entry.kind} of tick {entry.tick:,}"):
            world.restore(snapshot_in(entry))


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
                if entry.kind == "spawn_many":
                    self.world.spawn_many(*arguments[1:], count=arguments[0])
                elif entry.kind == "write":
                    write_words(self.world, *arguments)
                else:
                    getattr(self.world, entry.kind)(*arguments)
            except (KeyError, ValueError) as error:
                # The recorded world accepted this input, so the two have diverged.
                return self._fault("input", entry.kind, str(error))
            except (AttributeError, IndexError):
                raise ValueError(f"{entry.kind} takes other arguments") from None
        return None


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
