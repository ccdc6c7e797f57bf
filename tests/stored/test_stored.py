"""What users have stored must open whole in every later release.

The files in each numbered folder were written with that format version. Never write them again.
"""

import json
import shutil
from pathlib import Path

import pytest

import ecs
import loaders
from ecs import Position, Velocity
from ecs.replay import Replay
from loaders import Box, Entity, Piece, Polygon, TileGrid

FOLDER = Path(__file__).with_name("1")
RAMP = Polygon([(0, 16), (16, 0), (16, 16)])
LEVEL = loaders.Level(
    width=64,
    height=64,
    tick_ms=20,
    metadata={"title": "Zoë's yard"},
    entities=[
        Entity(
            "tiles",
            0,
            32,
            TileGrid(
                [[0, 0, 0, 2], [1, 1, 1, 1]],
                16,
                16,
                [[], [Piece(0, 0, Box(16, 16))], [Piece(0, 0, RAMP)]],
            ),
        ),
        Entity("gate", 0, 0, parts=[Entity("beam", 20, 0, Box(12, 48), {"sensor": True})]),
        Entity(
            "crate", 2, 30, Box(6, 6), {"velocity": [37, 0], "acceleration": [0, 9], "period": 2}
        ),
    ],
)


class Cargo(ecs.Component):
    weight: int


def check_tick_100(world):
    crate, spike = world.first(Cargo), world.query()[-1]
    assert (world.tick, world.score, world.shape(spike)) == (100, 5, Polygon([(0, 0), (3, 9)]))
    assert world.components(crate)[:2] == [Position(20, 42), Velocity(37, 27)]
    assert (world.remainder(crate), world.get(crate, Cargo)) == ((50, 54), Cargo(-(2**40)))
    assert (world.event_counts()["enter"], world.randint(0, 10**6)) == (1, 489025)


def test_a_level():
    assert loaders.load(FOLDER / "level.json") == LEVEL


def test_a_snapshot():
    world = ecs.load(FOLDER / "level.json")
    world.restore(ecs.Snapshot.from_bytes((FOLDER / "snapshot.bin").read_bytes()))
    check_tick_100(world)
    world.run(80, keep_events=True)
    assert [event.kind.name for event in world.events() if event.normal_y == 0] == ["EXIT"]


def test_a_replay():
    replay = Replay(FOLDER / "run.replay")
    assert (replay.level, replay.seed, replay.last_tick, replay.complete) == (LEVEL, 7, 150, True)
    check_tick_100(replay.seek(100))
    if replay.rules_version == ecs.RULES_VERSION:
        replay.verify()


def test_a_saved_game(tmp_path):
    saved = shutil.copy(FOLDER / "saved-game.txt", tmp_path)
    assert loaders.Campaign(["wall", "harbour", "hills"], saved).resume().level == "harbour"


def test_a_level_from_a_newer_release_is_refused(tmp_path):
    newer = json.loads((FOLDER / "level.json").read_text("utf-8")) | {"version": 99}
    (tmp_path / "newer.json").write_text(json.dumps(newer))
    with pytest.raises(loaders.LevelError, match="version 99"):
        loaders.load(tmp_path / "newer.json")
