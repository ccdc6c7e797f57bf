"""A file's contents, with the systems that are to play it."""

import base64
from pathlib import Path

from ecs._game import Game
from ecs._limits import RULES_VERSION
from ecs._snapshot import Snapshot
from ecs._world import World
from ecs.replay._blocks import read_blocks
from ecs.replay._errors import ReplayError, decoding
from ecs.replay._header import decode_header, systems_for
from ecs.replay._history import Entry, History


class Recording:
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
        self.earlier_rules = self.header.rules < RULES_VERSION
        self.systems = systems_for(self.header, game, path)
        with decoding(path, "the first keyframe"):
            width, height, tick_ms = _snapshot_in(self.history[0])._frame
            self.blank = World(width, height, tick_ms=tick_ms, systems=self.systems)
        if self.level:
            with decoding(path, "the level"):
                self.blank._adopt(self.level)

    def world_at(self, position: int) -> World:
        """Return a new world in the state of a keyframe."""
        # This makes the systems' components known, so that no others of the same name are taken.
        self.blank._runner.prepared()
        world = self.blank.clone()
        self.restore(world, self.history[position])
        return world

    def restore(self, world: World, entry: Entry) -> None:
        with decoding(self.path, f"the {entry.kind} of tick {entry.tick:,}"):
            world.restore(_snapshot_in(entry))


def _snapshot_in(entry: Entry) -> Snapshot:
    snapshot = Snapshot.from_bytes(base64.b64decode(entry.text, validate=True))
    if snapshot.tick != entry.tick:
        raise ValueError(f"it holds tick {snapshot.tick:,}")
    return snapshot
