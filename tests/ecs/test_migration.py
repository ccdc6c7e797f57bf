"""Saves that outlive an update of their game or their level."""

import dataclasses
import gc
import itertools
from pathlib import Path
from typing import Annotated

import pytest

import ecs
import loaders
from ecs import Collider, Parent, Position, Snapshot, SnapshotError, Velocity
from ecs.games.breakout import Brick
from ecs.replay import Recorder, Replay
from loaders import Box, Entity, Level, Piece, Polygon, TileGrid

STORED = Path(__file__).parents[1] / "stored"


def declare(name, base=ecs.Component, **fields):
    """Each field is an annotation, or that and a default."""
    pairs = {key: each if isinstance(each, tuple) else (each,) for key, each in fields.items()}
    defaults = {key: each[1] for key, each in pairs.items() if len(each) > 1}
    annotations = {key: each[0] for key, each in pairs.items()}
    return type(base)(name, (base,), {"__annotations__": annotations, **defaults})


def saved(*components):
    world = ecs.World(9, 9)
    entity = world.spawn(Position(3, 4), *components)
    world.run(5)
    return Snapshot.from_bytes(world.snapshot().to_bytes()), entity


def world_with(*classes):
    return ecs.World(
        9, 9, systems=[ecs.on_act(each)(lambda world, entity: None) for each in classes]
    )


def test_fields_are_matched_by_name_filled_in_and_dropped():
    old = declare("Knight", hp=int, mana=int, bag=ecs.Array[3])
    snapshot, knight = saved(old(7, 8, (1, 2, 3)), declare("Curse", turns=int)(2), ecs.Soft(4))
    gc.collect()
    new = declare("Knight", bag=ecs.Array[4], hp=int, armour=(int, 5))
    world = world_with(new)
    world.run(1)
    with pytest.raises(SnapshotError, match="restore with migrate=True"):
        world.restore(snapshot)
    report = world.restore(snapshot, migrate=True)
    assert world.components(knight) == [Position(3, 4), new((1, 2, 3, 0), 7, 5), ecs.Soft(4)]
    assert (world.tick, str(report).splitlines()) == (
        5,
        [
            "dropped Knight.mana",
            "resized Knight.bag from [3] to [4]",
            "filled in Knight.armour with 5",
            "dropped Curse, which is no longer declared",
        ],
    )


@pytest.mark.parametrize(
    ("fields", "message"),
    [
        ({"hp": int, "rank": int}, "Squire.rank is new, and has no default"),
        ({"hp": Annotated[int, range(5)]}, "Squire.hp must be from 0 to 4"),
        ({"hp": Annotated[int, range(5)], "rank": (int, 0)}, "Squire.hp must be from 0 to 4"),
        ({"hp": ecs.Array[2]}, r"Squire.hp had the shape \(\)"),
    ],
)
def test_what_cannot_be_migrated_is_refused_by_name_and_nothing_changes(fields, message):
    snapshot, _ = saved(declare("Squire", hp=int)(7))
    world = world_with(declare("Squire", **fields))
    before = world.digest()
    with pytest.raises(SnapshotError, match=message):
        world.restore(snapshot, migrate=True)
    assert world.digest() == before


def test_a_function_does_the_rest():
    snapshot, entity = saved(declare("Mage", hp=int)(7), declare("Slime")(), declare("Hex")())
    mage, ooze = declare("Mage", health=int, level=(int, 1)), declare("Ooze", size=int)

    def upgrade(name, fields):
        if name == "Mage":
            fields["health"] = 10 * fields.pop("hp")
        return {"Slime": [ooze(3), ecs.Soft()], "Hex": []}.get(name)

    world = world_with(mage)
    report = world.restore(snapshot, migrate=upgrade)
    assert world.components(entity) == [Position(3, 4), mage(70), ooze(3), ecs.Soft()]
    assert "upgraded Hex with the given function" in report.changes
    with pytest.raises(TypeError, match="migrate must return"):
        world.restore(snapshot, migrate=lambda name, fields: fields)


def test_a_resource_keeps_its_values_when_its_defaults_and_arrays_change():
    world, old = (
        ecs.World(9, 9),
        declare("Realm", ecs.Resource, lives=(int, 3), seen=ecs.Array[2, 2], era=int),
    )
    world.resource(old).seen = [[1, 2], [3, 4]]
    new = declare("Realm", ecs.Resource, seen=ecs.Array[1, 3], lives=(int, 5), luck=(int, 9))
    later = ecs.World(9, 9)
    realm = later.resource(new)
    assert realm.lives == 5
    later.restore(world.snapshot(), migrate=True)
    assert (realm.seen[...].tolist(), realm.lives, realm.luck) == ([[1, 2, 0]], 3, 9)


def test_a_snapshot_that_fits_is_restored_as_it_is():
    world, other = ecs.load("hills"), ecs.load("hills")
    world.run(200)
    assert not other.restore(world.snapshot(), migrate=True)
    assert other.digest() == world.digest()


# ---- Scenery


class Hero(ecs.Component):
    friend: int = 0


class Gem(ecs.Component):
    pass


class Wall(ecs.Component):
    pass


GAME = ecs.Game(
    components=lambda entity: {"hero": [Hero()], "gem": [Gem()], "wall": [Wall()]}.get(
        entity.kind, []
    )
)
TILES = [[], [Piece(0, 0, Box(8, 8))]]
HERO = Entity("hero", 0, 0, Box(4, 4), {"velocity": (100, 0)})
GEMS = [Entity("gem", x, 0, Box(9, 9), {"sensor": True}) for x in (5, 20)]
GROUND = Entity("ground", 0, 50, TileGrid([[1, 1, 1]], 8, 8, TILES))
LEVEL = Level(
    width=99,
    height=99,
    entities=[Entity("wall", 90, 0, Box(9, 9)), GROUND, HERO, *GEMS, Entity("bush", 0, 9)],
)


def played():
    world = ecs.load(LEVEL, game=GAME)
    _, ground, hero, gem, _, _ = world.query()
    world.despawn(gem)
    pet = world.spawn(Parent(hero, 0, -9), world.collider_for(Polygon([(0, 0), (5, 5)])))
    world.set(hero, Hero(world.spawn(Position(7, 7))))
    world.set_tile(ground, 1, 0, 0)
    world.run(20)
    return Snapshot.from_bytes(world.snapshot().to_bytes()), pet


def test_a_save_opens_in_a_level_with_other_scenery():
    walls = [Entity("wall", 40, y, Box(9, 9)) for y in (0, 20, 40)]
    ramp = Entity("ramp", 70, 70, Polygon([(0, 9), (9, 0), (9, 9)]))
    ground = Entity("ground", 0, 60, TileGrid([[1, 1, 0, 1]], 8, 8, TILES))
    level = Level(width=200, height=99, entities=[ramp, *walls, GEMS[0], HERO, ground, GEMS[1]])
    world = ecs.load(level, game=GAME)
    report = world.restore(played()[0], migrate=True)
    assert set(report.changes) == {
        "replaced 1 of the kind 'wall' with the level's 3",
        "dropped 1 of the kind 'bush'",
        "added 1 of the kind 'ramp'",
        "rewrote the handles in Hero(friend)",
        "rewrote the handles in ecs.Parent(entity, x, y)",
        "took the level's places and shapes wherever the game had not changed them",
        "took the world's width of 200, in place of 99",
    }
    hero, (gem,), (pet,) = world.first(Hero), world.query(Gem), world.query(Parent)
    assert [world.origin(each) for each in (hero, gem, *world.query(Wall))] == [
        HERO,
        GEMS[1],
        *walls,
    ]
    assert (world.get(hero, Position), world.get(world.get(hero, Hero).friend, Position)) == (
        (20, 0),
        (7, 7),
    )
    (grid,) = world.at_point(0, 60)
    assert (world.shape(grid).cells.tolist(), world.shape(pet)) == (
        [[1, 0, 0, 1]],
        Polygon([(0, 0), (5, 5)]),
    )
    world.run(50, keep_events=True)
    assert [(each.kind.name, each.other) for each in world.events()] == [
        ("EXIT", gem),
        ("HIT", world.first(Wall)),
    ]
    assert (world.get(hero, Position), world.get(pet, Position)) == ((36, 0), (36, -9))


@pytest.mark.parametrize(
    ("entities", "message"),
    [
        ([*LEVEL.entities, GEMS[0]], "it had 2 of the kind 'gem', and this level has 3"),
        ([Entity("ground", 0, 0, TileGrid([[1]], 8, 8, TILES)), HERO, *GEMS], "changed cell"),
        ([Entity("lava", 0, 0, Box(9, 9))], "no kind of entity in common"),
    ],
)
def test_a_level_that_differs_in_more_than_scenery_is_refused(entities, message):
    world = ecs.load(dataclasses.replace(LEVEL, entities=entities), game=GAME)
    before = world.digest()
    with pytest.raises(SnapshotError, match=message):
        world.restore(played()[0], migrate=True)
    assert world.digest() == before


@pytest.mark.parametrize("name", loaders.bundled())
def test_every_game_goes_on_alike_after_a_decoration_is_put_first(name):
    world, level = ecs.load(name), loaders.load(name)
    world.run(300)
    other = ecs.load(
        dataclasses.replace(level, entities=[Entity("decoration", 0, 0), *level.entities])
    )
    other.restore(world.snapshot(), migrate=True)
    for each in (world, other):
        each.run(600)
    places = [
        [each.get(mover, Position) for mover in each.query(Velocity)] for each in (world, other)
    ]
    assert (places[0], world.score, world.event_counts()) == (
        places[1],
        other.score,
        other.event_counts(),
    )


def test_a_snapshot_of_the_first_format_opens_in_a_level_whose_wall_has_moved():
    replay = Replay(STORED / "1" / "wall.replay")
    snapshot = next(itertools.islice(keyframes_of(replay), 1, None))
    entities = [
        dataclasses.replace(each, y=each.y - 5) if each.kind == "wall" else each
        for each in replay.level.entities
    ]
    world, then = ecs.load(dataclasses.replace(replay.level, entities=entities)), replay.seek(1024)
    world.restore(snapshot, migrate=True)
    wall = next(each for each in world.query(Collider) if world.origin(each).kind == "wall")
    assert world.get(wall, Position).y == then.get(wall, Position).y - 5
    assert world.query(Brick).tolist() == then.query(Brick).tolist()


def keyframes_of(replay):
    history = replay._recording.history
    return (ecs.replay._format.snapshot_in(history[each]) for each in history.keyframes)


def test_a_recorder_can_migrate(tmp_path):
    snapshot, entity = saved(declare("Page", hp=int)(7))
    page = declare("Page", hp=int, rank=(int, 2))
    world = world_with(page)
    with Recorder(world, tmp_path / "run.replay") as recorder:
        recorder.run(9)
        assert recorder.restore(snapshot, migrate=True)
        recorder.run(1)
    replay = Replay(tmp_path / "run.replay", game=ecs.Game(systems=world._runner.systems))
    assert replay.seek(6).get(entity, page) == (7, 2)
