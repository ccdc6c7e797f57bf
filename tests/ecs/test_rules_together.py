"""One game that uses crowds, paths, tiles, arrays, timers and parents at once, run in every way."""

import pickle

import numpy as np
import pytest

import ecs
from ecs import Collider, Detectable, Nudge, Parent, Position, Soft, Timer, Velocity
from ecs.replay import Recorder, Replay
from loaders import Box, Entity, Level, Piece, TileGrid

TICKS = 120
WALKER = ecs.Navigator(8, 8, 16)
GRID = TileGrid(np.zeros((10, 10), int), 16, 16, [[], [Piece(0, 0, Box(16, 16))]])
LEVEL = Level(width=160, height=160, entities=[Entity("wall", 0, 0, GRID)])


# Its size is odd, so it ends within one of the chunks by which a batch's worlds differ.
class Quarry(ecs.Resource):
    grid: int
    fails_at: int = -1
    blasts: ecs.Array[9, 9]


class Miner(ecs.Component):
    distances: ecs.Array[3]


class Foreman(ecs.Component):
    orders: ecs.Array[3]


@ecs.on_act(Miner)
def walk(world, miner):
    here = world.center(miner)
    step = world.waypoint(WALKER, here, (world.tick // 40 * 48 + 8, 8))
    way = ecs.scale_to(step.x - here.x, step.y - here.y, 150)
    world.set(miner, Velocity(way.x, way.y))
    world.edit(miner, Miner).distances[world.tick % 3] += step.distance


@ecs.every(1)
def blast_and_hire(world):
    quarry, column, row = world.resource(Quarry), world.randint(0, 8), world.randint(0, 8)
    quarry.blasts[row, column] += 1
    world.set_tile(quarry.grid, column, row, int(world.randint(0, 5) == 0))
    place = Position(world.randint(0, 150), world.randint(0, 150))
    miner = world.spawn(Miner(0), place, Velocity(0, 0), Collider(8, 8), Nudge(2))
    world.set(miner, Soft(world.randint(1, 4)), Timer(world.randint(1, 90)))
    world.spawn(Parent(miner, 2, 2), Collider(4, 4, sensor=True), Detectable())
    world.unstick(miner)
    if world.tick == quarry.fails_at:
        raise ValueError("a cave-in")


@ecs.on_timer(Miner)
def retire(world, miner):
    world.despawn(miner)


def setup(world, level):
    world.resource(Quarry).grid = world.first(Collider)
    world.spawn(Foreman(0))


def order(world, foreman, action):
    world.edit(foreman, Foreman).orders[action] += 1


def count_blasts(world, foreman, out):
    for row in range(9):
        for column in range(9):
            out[0] += world.resource(Quarry).blasts[row, column]


SYSTEMS = [walk, blast_and_hire, retire]
TASK = ecs.Task(
    player=Foreman, actions=3, act=order, size=1, observe=count_blasts, observe_all=[Foreman]
)
GAME = ecs.Game(setup=setup, systems=SYSTEMS, task=TASK)


def after(ticks, game=GAME, seed=0):
    world = ecs.load(LEVEL, game=game, seed=seed)
    world.run(ticks)
    return world


def test_it_is_the_same_uncompiled():
    game = ecs.Game(setup=setup, systems=[ecs.uncompiled(each) for each in SYSTEMS])
    assert after(TICKS, game).digest() == after(TICKS).digest()


@pytest.mark.parametrize("migrate", [False, True])
@pytest.mark.parametrize("tick", [0, 7, 80])
def test_it_goes_on_alike_from_bytes_and_a_pickle(tick, migrate):
    world = after(33, seed=5)
    world.restore(ecs.Snapshot.from_bytes(after(tick).snapshot().to_bytes()), migrate=migrate)
    world = pickle.loads(pickle.dumps(world))
    world.run(TICKS - tick)
    assert world.digest() == after(TICKS).digest()


def test_a_tick_that_fails_is_undone_whole():
    world = after(0)
    world.resource(Quarry).fails_at = 77
    with pytest.raises(ValueError, match="a cave-in"):
        world.run(TICKS)
    world.resource(Quarry).fails_at = -1
    world.run(TICKS - 76)
    assert world.digest() == after(TICKS).digest()


def test_it_replays(tmp_path):
    world = after(0)
    with Recorder(world, tmp_path / "run.replay", game=GAME, keyframe_ticks=50) as recorder:
        recorder.run(TICKS)
    replay = Replay(tmp_path / "run.replay", game=GAME)
    replay.verify()
    assert replay.seek(70).digest() == after(70).digest()


@pytest.mark.parametrize("threads", [1, 2])
def test_it_is_the_same_in_a_batch(threads):
    batch = ecs.Batch(LEVEL, 3, game=GAME, threads=threads, ticks_per_step=TICKS)
    observations = batch.step([0, 1, 2]).observations
    assert observations.tolist() == [[TICKS, *orders] for orders in np.eye(3).tolist()]
    for index in range(3):
        alone = after(0, seed=index)
        order(alone, alone.first(Foreman), index)
        alone.run(TICKS)
        assert batch.world(index).digest() == alone.digest()
