"""What users have stored must open whole in every later release.

The files in each numbered folder were written with that format version. Never write them again.
"""

import json
import pickle
import shutil
from pathlib import Path

import gymnasium
import pytest

import ecs
import ecs.gym
import loaders
from ecs import Position, Velocity, sweep
from ecs.games import breakout, tiled
from ecs.replay import Replay
from loaders import Box, Entity, Piece, Polygon, TileGrid
from tests.stored import things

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


@pytest.mark.parametrize("version", [1, 2])
def test_a_snapshot(version):
    world = ecs.load(FOLDER / "level.json")
    data = (FOLDER.with_name(str(version)) / "snapshot.bin").read_bytes()
    assert data[8] == version
    world.restore(ecs.Snapshot.from_bytes(data))
    check_tick_100(world)
    world.run(80, keep_events=True)
    assert [event.kind.name for event in world.events() if event.normal_y == 0] == ["EXIT"]


def check_what_rules_can_keep(world):
    grid, season = world.first(ecs.Collider), world.resource(things.Season)
    assert (season.year, season.harvest[1, 0], world.tile(grid, 0, 0)) == (1201, -7, 2)
    assert world.components(world.first(things.Purse))[-3:] == [
        things.Purse((1, 2, 9)),
        ecs.Soft(3),
        ecs.Timer(80),
    ]
    assert world.digest() == "97dd613a67dbb5359019e83226dd3532"


def test_a_snapshot_with_resources_arrays_and_changed_cells():
    world, data = (
        ecs.load(FOLDER / "level.json"),
        (FOLDER.with_name("3") / "snapshot.bin").read_bytes(),
    )
    assert data[8] == 3
    world.restore(ecs.Snapshot.from_bytes(data))
    check_what_rules_can_keep(world)


def test_a_replay_with_writes_through_views_and_changed_cells():
    path = FOLDER.with_name("2") / "views.replay"
    assert path.read_bytes()[8] == 2
    Replay(path).verify()
    check_what_rules_can_keep(Replay(path).seek(20))


def test_a_replay():
    replay = Replay(FOLDER / "run.replay")
    assert (replay.level, replay.seed, replay.last_tick, replay.complete) == (LEVEL, 7, 150, True)
    check_tick_100(replay.seek(100))
    if replay.rules_version == ecs.RULES_VERSION:
        replay.verify()


def test_a_replay_of_a_shipped_game():
    replay = Replay(FOLDER / "wall.replay")
    assert (replay.game, replay.rules_version, replay.keyframes) == ("breakout", 1, (0, 1024, 1500))
    assert replay.seek(1500).digest() == "200e003070f77dd3296c5c771ef03304"
    assert bool(replay.warnings) == (ecs.RULES_VERSION > 1)
    # No corrected rule touches this run.
    replay.verify()


@pytest.mark.parametrize(
    ("rules", "digest"),
    [(1, "73db788a928a86b359ec95abd5bcd50e"), (2, "fe3614cac44b2567fd6bee69541fb430")],
)
def test_a_replay_in_which_the_rules_of_bouncing_matter(rules, digest):
    """At tick 1,552 a falling ball meets one that floats, and under rules 1 they gained energy."""
    replay = Replay(FOLDER.with_name(str(rules)) / "pinball.replay")
    assert (replay.rules_version, replay.seek(2000).digest()) == (rules, digest)
    assert (replay.find_divergence() is None) == (rules == ecs.RULES_VERSION)


@pytest.mark.parametrize("name", ["results.csv", "results.jsonl"])
def test_a_sweeps_results_open_and_resume(name, tmp_path):
    stored = sweep.read(FOLDER / name)
    assert stored[4][:6] == ("wall", 1, "running", 500, 2, "0f5f3c7fa12b7e6c03197cc120f4cfc9")
    path = shutil.copy(FOLDER / name, tmp_path)
    rows = list(sweep.run(["pinball", "wall"], range(4), ticks=500, output=path))
    assert (rows[:6], [row.seed for row in rows[6:]]) == (stored, [3, 3])
    assert sweep.read(path) == rows


def test_a_saved_game(tmp_path):
    saved = shutil.copy(FOLDER / "saved-game.txt", tmp_path)
    assert loaders.Campaign(["wall", "harbour", "hills"], saved).resume().level == "harbour"


def test_a_level_from_a_newer_release_is_refused(tmp_path):
    newer = json.loads((FOLDER / "level.json").read_text("utf-8")) | {"version": 99}
    (tmp_path / "newer.json").write_text(json.dumps(newer))
    with pytest.raises(loaders.LevelError, match="version 99"):
        loaders.load(tmp_path / "newer.json")


def unpickled(name):
    return pickle.loads((FOLDER / "pickles" / f"{name}.pickle").read_bytes())


@pytest.mark.parametrize(
    ("name", "digest"),
    [
        ("arena", "456fd82095feb5bb162d93c31100cca2"),
        ("cellar", "62fcf6e93834a081ef907a63ed9c2a1b"),
        ("courtyard", "08d1157f6dc27f91c63c681204d0a0a7"),
        ("fortress", "a7e39f4e1472884d493afc8ad4a637e6"),
        ("harbour", "942edd474a5c60821f2073b2d16b31f9"),
        ("hills", "e71b41796af4cf34c7f352c6cfea06b3"),
        ("pinball", "8efee432eab0273c095c0415b5d70388"),
        ("wall", "c4afe2580c402cd71801ce3daa2eb7fa"),
    ],
)
def test_a_pickled_world_opens_and_goes_on(name, digest):
    world, fresh = unpickled(name), ecs.load(name, seed=7)
    assert (world.digest(), world.level) == (digest, fresh.level)
    world.run(300)
    fresh.run(world.tick)
    assert world.digest() == fresh.digest()


def test_pickled_classes_and_values():
    stored = unpickled("public-names")
    assert all(each is getattr(ecs, each.__name__) for each in stored["classes"])
    assert stored["values"] == [
        ecs.Collider(3, 4, ecs.Response.PUSH, layer=2),
        ecs.Event(1, ecs.EventKind.EXIT, 2, 3, 4, 5, 0, 0),
        ecs.Outcome.WON,
        ecs.Point(1, 2),
    ]
    assert (stored["game"].systems, stored["task"]) == (tiled.TOPDOWN.systems, breakout.GAME.task)
    world = stored["world"]
    world.run(2)
    assert world.get(world.first(things.Counter), things.Counter).ticks == 7
    world.restore(stored["snapshot"])
    assert world.tick == 5


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("Breakout", "b119c626278d97fb71e64b54b60da186"),
        ("Layered", "6682ef927d4db348f39c45093e74f197"),
        ("Platformer", "c360a33800b99327e5795859973a716c"),
        ("Scroller", "9feabe45d6864eeb473a9ca26b1c1b4f"),
        ("Tanks", "1e264460b482e0098810c8dd30395141"),
        ("TopDown", "96fcc9fdd5a79fa8ab76d87bb3b8bb24"),
    ],
)
def test_a_v0_environment_keeps_its_observations_and_rewards(name, expected):
    assert things.hash_of_a_random_run(gymnasium, name) == expected


def test_a_replay_of_an_autopilot_that_has_been_replaced():
    replay = Replay(FOLDER / "topdown.replay")
    replay.verify()
    today = ecs.load(replay.level, seed=3)
    today.run(200)
    assert replay.seek(200).digest() == "871c2122aa88d3cf85afebd62340f8c8" != today.digest()


def test_a_pickled_batch_opens_and_goes_on(tmp_path):
    batch = pickle.loads((FOLDER / "batches" / "batch.pickle").read_bytes())
    assert batch.world(1).digest() == "3a90d6e89aaaaed435ccfbef0a827c9a"
    assert (batch.steps.tolist(), batch.seeds.tolist()) == ([7, 7], [40, 42])
    batch.write_replay(tmp_path / "run", 0, previous=True)
    assert Replay(tmp_path / "run").last_tick == 12
    assert [batch.step([[0] * 4] * 2).truncated.all() for _ in range(5)] == [False] * 4 + [True]


def test_saved_worlds_load():
    batch = ecs.Batch("ridge", 1)
    batch.load(pickle.loads((FOLDER / "batches" / "saved-worlds.pickle").read_bytes()))
    assert batch.world(0).digest() == "5388e0922bc7f876b8983d69670b08c6"
    assert (batch.steps[0], batch.seeds[0], batch.settings["gaps"][0]) == (9, 4, 90)
