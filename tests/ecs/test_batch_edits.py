"""A batch's worlds share a template and a workspace, and each has only its edits for its own.

The game here makes one edit at a time, so that none hides behind another.
"""

import dataclasses
from enum import IntEnum

import numpy as np
import pytest

import ecs
from ecs import Acceleration, Collider, Period, Position, Transient, Velocity
from ecs._data.schema import State
from loaders import Box, Entity, Level
from tests.ecs.batch_games import play_beside_twins

STONES = 40


class Edit(IntEnum):
    NONE = 0
    MOVE = 1
    RESIZE = 2
    HOLLOW = 3
    LAUNCH = 4
    RELABEL = 5
    UNLABEL = 6
    DESPAWN = 7
    SPAWN_BARE = 8
    SPAWN_STONE = 9
    ACCELERATE = 10
    SLOW = 11
    EXPIRE = 12


class Marble(ecs.Component):
    pass


class Stone(ecs.Component):
    pass


class Label(ecs.Component):
    number: int


def _edit_body(world, stone, edit):
    if edit == Edit.MOVE:
        world.set(stone, Position(world.randint(10, 70), world.randint(30, 60)))
    elif edit == Edit.RESIZE:
        world.set(stone, Collider(30, 25))
    elif edit == Edit.HOLLOW:
        world.remove(stone, Collider)
    elif edit == Edit.LAUNCH:
        world.set(stone, Velocity(30, 150))
    elif edit == Edit.ACCELERATE:
        world.set(stone, Acceleration(0, 5, 300))
    elif edit == Edit.SLOW:
        world.set(stone, Period(5))
    elif edit == Edit.EXPIRE:
        world.set(stone, Transient(90))


def act(world, marble, action):
    stones = world.query(Stone)
    stone, edit = stones[action % STONES % len(stones)], action // STONES
    _edit_body(world, stone, edit)
    if edit == Edit.RELABEL:
        world.set(stone, Label(world.randint(100, 999)))
    elif edit == Edit.UNLABEL:
        world.remove(stone, Label)
    elif edit == Edit.DESPAWN:
        world.despawn(stone)
    elif edit == Edit.SPAWN_BARE:
        world.spawn()
    elif edit == Edit.SPAWN_STONE:
        world.spawn(Position(world.randint(10, 70), 50), Collider(20, 4))


def start(world):
    world.set(world.first(Marble), Velocity(world.randint(-400, 400), world.randint(200, 400)))


def observe(world, marble, out):
    x, y = world.center(marble)
    out[0], out[1] = len(world.in_box(x - 30, y - 30, 60, 60)), world.in_box(0, 0, 99, 99)[-9] % 99


def glance(world, marble, out):
    out[0], out[1] = world.center(marble).y, world.center(marble).y < 70


def _components(entity):
    return {"marble": [Marble()], "stone": [Stone(), Label(entity.x)]}.get(entity.kind, [])


GAME = ecs.Game(
    components=_components,
    start=start,
    task=ecs.Task(
        player=Marble,
        actions=len(Edit) * STONES,
        act=act,
        size=2,
        observe=observe,
        observe_all=[Label],
        ticks=15,
    ),
)
# The marble's slot lies amid the stones', so that edits fall on both sides of it.
YARD = Level(
    width=100,
    height=100,
    entities=[
        *(Entity("wall", x, 0, Box(3, 100)) for x in (-3, 100)),
        *(Entity("wall", 0, y, Box(100, 3)) for y in (-3, 100)),
        *(Entity("stone", x, 10, Box(5, 5)) for x in range(0, 100, 5)),
        Entity("marble", 50, 50, Box(4, 4), {"response": "bounce", "velocity": (1, 1)}),
        *(Entity("stone", x, 85, Box(5, 5)) for x in range(0, 100, 5)),
    ],
)


def yard(count):
    """Grown already, so that any two are laid out alike."""
    batch = ecs.Batch(YARD, count, game=GAME)
    batch.step([Edit.SPAWN_BARE * STONES] * count)
    batch.step([Edit.NONE] * count)
    batch.reset(list(range(count)))
    return batch


def episode(generator, edits, worlds):
    steps = [each for edit in edits for each in (edit, Edit.NONE, Edit.NONE)]
    return np.array(steps)[:, None] * STONES + generator.integers(STONES, size=(len(steps), worlds))


def assert_as_new(batch):
    batch.reset(list(range(len(batch))))
    fresh = yard(len(batch))
    assert batch.observations.tolist() == fresh.observations.tolist()
    for index in range(len(batch)):
        used, unused = batch.world(index)._state, fresh.world(index)._state
        for name, column in State.COLUMNS.items():
            assert not column.saved or (used.array(name) == unused.array(name)).all(), name


@pytest.mark.parametrize("edit", Edit, ids=lambda edit: edit.name)
def test_each_edit_is_seen_and_then_undone(edit):
    batch, generator = yard(4), np.random.default_rng(edit)
    for _ in range(2):
        play_beside_twins(batch, YARD, episode(generator, [Edit.NONE, edit], 4), game=GAME)
        assert_as_new(batch)


@pytest.mark.parametrize("seed", range(4))
def test_mixed_edits(seed):
    batch, generator = yard(11), np.random.default_rng(seed)
    for _ in range(2):
        actions = episode(generator, generator.integers(len(Edit), size=4), 11)
        play_beside_twins(batch, YARD, actions, game=GAME)
        assert_as_new(batch)


@pytest.mark.parametrize("first", [0, 1], ids=["edited first", "intact first"])
@pytest.mark.parametrize("edit", [Edit.MOVE, Edit.RESIZE, Edit.HOLLOW], ids=lambda edit: edit.name)
def test_worlds_share_patches_whatever_each_does_to_the_statics(edit, first):
    """Here there are few enough statics for patches, which the first world to pass makes."""
    marble = Entity("marble", 200, 64, Box(4, 4), {"velocity": (0, 0), "acceleration": (0, 50)})
    level = Level(width=400, height=100, entities=[Entity("stone", 0, 70, Box(400, 5)), marble])
    task = dataclasses.replace(GAME.task, ticks=8, observe=glance)
    game, actions = dataclasses.replace(GAME, start=None, task=task), np.zeros((2, 2), int)
    actions[0, first] = edit * STONES
    batch = ecs.Batch(level, 2, game=game)
    play_beside_twins(batch, level, actions, game=game)
    assert batch.observations[:, 1].tolist() == [first, 1 - first]


@pytest.mark.parametrize(("stone", "fat_boxes"), [(400, False), (2, True)], ids=["whole", "gravel"])
def test_a_batch_goes_back_to_fat_boxes_where_patches_fail(stone, fat_boxes):
    marble = Entity("marble", 200, 66, Box(4, 4), {"velocity": (0, 0), "acceleration": (0, 100)})
    floor = [Entity("stone", x, 70, Box(stone, 5)) for x in range(0, 400, stone)]
    game = dataclasses.replace(
        GAME, start=None, task=dataclasses.replace(GAME.task, ticks=8, observe=glance)
    )
    batch = ecs.Batch(Level(width=400, height=100, entities=[*floor, marble]), 160, game=game)
    assert batch.step([Edit.NONE] * 160).observations[:, 0].tolist() == [68] * 160
    assert batch._worlds.take_workspaces().states()[0].indexed == fat_boxes


@pytest.mark.parametrize("spawn", [Edit.SPAWN_BARE, Edit.SPAWN_STONE], ids=lambda edit: edit.name)
def test_a_despawned_static_leaves_nothing_to_the_next_in_its_slot(spawn):
    actions = episode(np.random.default_rng(0), [Edit.DESPAWN, Edit.DESPAWN, spawn], 4)
    play_beside_twins(yard(4), YARD, actions, game=GAME)


def test_the_same_edits_in_another_order_come_to_lie_alike():
    edits = np.array([Edit.MOVE, Edit.RELABEL, Edit.RESIZE, Edit.SLOW]) * STONES + 30
    actions = [[edits[(step + world) % 4] for world in range(4)] for step in range(40)]
    batch = yard(4)
    play_beside_twins(batch, YARD, actions, game=GAME)
    assert len({tuple(claims) for claims in batch.save()._content.claims.tolist()}) == 1


def test_a_world_holds_its_edits_and_no_more():
    def own_bytes(stones):
        far = [Entity("wall", 200 + 9 * n, 0, Box(5, 5)) for n in range(stones)]
        batch = ecs.Batch(dataclasses.replace(YARD, entities=[*YARD.entities, *far]), 2, game=GAME)
        batch.step([Edit.NONE, Edit.MOVE * STONES])
        return [batch.save(index)._content.chunks.nbytes for index in range(2)]

    unedited, edited = own_bytes(3000)
    assert unedited < edited < 500
    assert own_bytes(0) == [unedited, edited]


class Pair(ecs.Component):
    items: ecs.Array[2]


class Triple(ecs.Component):
    items: ecs.Array[3]


class Four(ecs.Component):
    items: ecs.Array[4]


class Six(ecs.Component):
    items: ecs.Array[6]


# Not all fit 32 bits, which a row of floats is quickest made from.
NUMBERS = 7, -3, 2**31 - 1, -(2**31), 2**31, -(2**31) - 1, 2**40 + 2**20


def number_a_stone(world, marble, action):
    stone, n = world.query(Stone)[action % STONES], NUMBERS[action // STONES]
    world.set(
        stone,
        Label(n),
        Pair((n, 2)),
        Triple((n, 2, 3)),
        Four((n, 2, 3, 4)),
        Six((n, 2, 3, 4, 5, 6)),
    )


def test_fields_of_any_width_and_size_are_kept_and_watched():
    def components(entity):
        # So some watched slots lie alone, and others in long rows.
        scattered = [Triple((1, 1, 1))] * (entity.kind == "stone" and entity.x % 15 < 10)
        return _components(entity) + scattered

    task = dataclasses.replace(
        GAME.task, actions=len(NUMBERS) * STONES, act=number_a_stone, observe_all=[Label, Triple]
    )
    game = dataclasses.replace(GAME, components=components, task=task)
    actions = np.random.default_rng(0).integers(task.actions, size=(4, 40))
    play_beside_twins(ecs.Batch(YARD, 40, game=game), YARD, actions, game=game)
