"""Every change from Python takes one path: it is whole or absent, and listeners hear it."""

import contextlib
import functools
import itertools
import sys

import numpy as np
import pytest

import ecs
from ecs import Acceleration, Collider, Outcome, Period, Position, Response, Transient, Velocity
from ecs.replay import Recorder, Replay
from loaders import Box, Piece, Polygon, TileGrid
from tests.ecs.batch_games import Do, digests, workshop
from tests.marks import slow_except


class Load(ecs.Component):
    weight: int
    bulk: int = 2


class Novel(ecs.Component):
    pages: int


class Ledger(ecs.Resource):
    rows: ecs.Array[40]


MOVER, SENSOR, WALL, GRID = (ecs.MAX_ENTITIES + slot for slot in range(4))
BODY = Position(3, 4), Velocity(70, 0), Collider(5, 5), Acceleration(0, 3), Period(2), Transient(9)


def yard(statics):
    """With many statics the world saves only the chunks that it has claimed."""
    world = ecs.World(99, 99)
    world.spawn(
        Load(1), Position(0, 0), Velocity(150, 0), Collider(4, 4, Response.BOUNCE), Period(1)
    )
    world.spawn(Position(2, 0), Collider(9, 9, sensor=True))
    world.spawn(Position(14, 0), Collider(3, 30))
    tiles = TileGrid([[0, 0]], 4, 4, [[], [Piece(0, 0, Box(4, 4))]])
    world.spawn(Position(5, 0), world.collider_for(tiles))
    world.set_tile(GRID, 0, 0, 1)
    world.spawn(ecs.Parent(MOVER, 1, 1))
    world.spawn_many(Position(np.arange(statics) * 9, 500), Collider(4, 4))
    world.despawn(world.spawn())
    world.run(2)
    world.earlier = world.snapshot()
    world.run(1)
    return world


WRITES = {
    "spawn": lambda world: world.spawn(Load(5), *BODY),
    "set": lambda world: world.set(WALL, Novel(7), ecs.Soft(), *BODY),
    "remove": lambda world: world.remove(SENSOR, Collider),
    "despawn": lambda world: world.despawn(MOVER),
    "spawn_many": lambda world: world.spawn_many(Load(range(40)), *BODY),
    "set_many": lambda world: world.set_many([SENSOR, WALL], Load([3, 4]), *BODY),
    "randint": lambda world: world.randint(0, 9),
    "add_score": lambda world: world.add_score(3),
    "finish": lambda world: world.finish(Outcome.WON),
    "collider_for": lambda world: world.collider_for(Polygon([(0, 0), (3, 9)])),
    "set_tile": lambda world: world.set_tile(GRID, 1, 0, 1),
    "write": lambda world: world.resource(Ledger).rows.fill(3),
    "restore": lambda world: world.restore(world.earlier),
}


def interrupted(action, line, visits=None):
    """Raise KeyboardInterrupt before the package runs that many lines; return whether it did.

    `visits` gets, for each line and the line that called it, the counts at which it was run.
    """
    lines = itertools.count()

    def trace(frame, event, argument):
        if event == "line":
            if (count := next(lines)) == line:
                raise KeyboardInterrupt
            if visits is not None:
                place = frame.f_code, frame.f_lineno, frame.f_back.f_code, frame.f_back.f_lineno
                visits.setdefault(place, []).append(count)
        return trace if frame.f_globals["__name__"].startswith("ecs.") else None

    sys.settrace(trace)
    try:
        action()
    except KeyboardInterrupt:
        return True
    finally:
        sys.settrace(None)
    return False


def future(world):
    """What follows from a world's caches and claims too, and not only from its hashed state."""
    now, copy = world.digest(), world.clone()
    for each in (world, copy):
        each.run(12)
    return now, world.digest(), copy.digest(), world.event_counts(), world.query(Load).tolist()


@pytest.mark.parametrize("statics", [0, pytest.param(300, marks=pytest.mark.slow)])
@pytest.mark.parametrize("name", WRITES)
def test_a_write_is_whole_or_absent_wherever_ctrl_c_falls(name, statics):
    original, write = yard(statics), WRITES[name]

    def fresh():
        world = original.clone()
        world.in_box(0, 0, 1, 1)
        return world

    written = fresh()
    write(written)
    outcomes, seen, line = [future(fresh()), future(written)], set(), 0
    while interrupted(lambda: write(world), line) if (world := fresh()) else None:
        seen.add(outcomes.index(future(world)))
        # Laying a world out anew takes a thousand lines that are all alike.
        line += 1 if line < 60 or name not in ("set", "spawn_many", "write") else 3
    assert seen == {0, 1}


def test_a_recording_survives_ctrl_c_in_a_write(tmp_path):
    path, line, cut_short = tmp_path / "yard.replay", 0, True
    while cut_short:
        with Recorder(yard(0), path) as recorder:
            cut_short = interrupted(lambda: recorder.set(MOVER, Velocity(9, 90)), line)
            recorder.run(3)
        Replay(path).verify()
        assert Replay(path).seek(recorder.tick).digest() == recorder.digest()
        line += 1
    assert line > 30


def test_a_listener_hears_each_change():
    world, heard = yard(0), []

    @contextlib.contextmanager
    def listener(source, name, arguments):
        before = world.digest()
        yield
        heard.append((source, name, world.digest() != before))

    world._store.listeners.append(listener)
    for write in WRITES.values():
        write(world)
    assert heard == [(world, name, True) for name in WRITES]


@ecs.every(1)
def write_bodies(world):
    for entity in world.query(Load):
        weight = world.get(entity, Load).weight
        world.set(entity, Position(weight, 2), Velocity(weight, 0), Load(weight + 1, weight))
        world.set(entity, Collider(weight + 1, 3, one_way=weight % 2 == 1), Period(weight + 1))


def test_a_system_set_and_set_many_write_alike():
    """Seventy, so that the last bit of a word of a set is among them."""
    worlds = [ecs.World(9, 9, systems=systems) for systems in ([write_bodies], [], [])]
    weights = np.arange(70, dtype=np.uint8)
    for world in worlds:
        entities = world.spawn_many(Load(weights))
        world.run(1)

    def components(weight):
        body = Collider(weight + 1, 3, one_way=weight % 2 == 1), Period(weight + 1)
        return Position(weight, 2), Velocity(weight, 0), Load(weight + 1, weight), *body

    for entity, weight in zip(entities, weights.tolist(), strict=True):
        worlds[1].set(entity, *components(weight))
    worlds[2].set_many(entities, *components(weights))
    assert len({world.digest() for world in worlds}) == 1
    assert len({world._state.array("members").tobytes() for world in worlds}) == 1


def at_every_line(fresh, action):
    """Yield what `fresh()` makes, once Ctrl-C has cut the action short at each line in turn.

    A line in a long loop is cut in its first three turns and its last three.
    """
    action(fresh())
    interrupted(functools.partial(action, fresh()), None, visits := {})
    assert len(visits) > 10
    for line in sorted({count for each in visits.values() for count in each[:3] + each[-3:]}):
        subject = fresh()
        interrupted(functools.partial(action, subject), line)
        yield subject


def test_a_run_stops_between_ticks_wherever_ctrl_c_falls():
    original = yard(0)
    for world in at_every_line(original.clone, lambda world: world.run(3, keep_events=True)):
        reference = original.clone()
        reference.run(world.tick - original.tick)
        assert future(world) == future(reference)


@pytest.mark.slow
def test_a_transfer_neither_loses_nor_doubles_its_entity_wherever_ctrl_c_falls():
    original = yard(0)

    def fresh():
        return original.clone(), original.clone()

    def transfer(pair):
        pair[0].transfer(MOVER, pair[1])

    transfer(done := fresh())
    outcomes = [list(map(future, pair)) for pair in (fresh(), done)]
    seen = {outcomes.index(list(map(future, pair))) for pair in at_every_line(fresh, transfer)}
    assert seen == {0, 1}


def test_a_digest_is_right_after_ctrl_c_in_a_digest():
    def fresh():
        world = yard(0)
        world.digest()
        world.despawn(MOVER)
        return world

    expected = fresh().clone().digest()
    assert {world.digest() for world in at_every_line(fresh, ecs.World.digest)} == {expected}


@functools.cache
def elsewhere():
    """Return a save of another batch."""
    batch = workshop(1, seed=5, spare=24, ticks_per_step=2, keep_episodes=True)
    batch.step([Do.BALL])
    return batch.save()


BATCH_CALLS = {
    "step": lambda batch: batch.step([Do.BALL, Do.SENSOR, Do.WIN], restart=True),
    "growing step": lambda batch: batch.step([Do.SHOWER] * 3),
    "reset": lambda batch: batch.reset([7, None, 9], [True, True, False]),
    "run": lambda batch: batch.run(1),
    "copy": lambda batch: batch.copy([0, 2], [1, 0]),
    "load": lambda batch: batch.load(elsewhere(), [0, 2]),
}


@pytest.mark.parametrize("threads", [1, pytest.param(2, marks=pytest.mark.slow)])
@pytest.mark.parametrize("name", slow_except(BATCH_CALLS, "step", "reset", "copy"))
def test_a_batch_takes_a_call_whole_or_not_at_all_wherever_ctrl_c_falls(name, threads, tmp_path):
    growing = name == "growing step"

    def fresh():
        ticks = 60 if growing else 2
        batch = workshop(3, threads=threads, spare=24, ticks_per_step=ticks, keep_episodes=True)
        batch.step([Do.GRAVITY, Do.LOSE, Do.PERIOD])
        return batch

    def onward(batch):
        now = digests(batch), batch.observations.tolist(), batch.seeds.tolist()
        step = batch.step([Do.BALL] * 3, restart=True)
        # It raises unless the history leads to the same digest.
        batch.write_replay(tmp_path / "run", 0)
        return now, [part.tolist() for part in step], digests(batch)

    done = fresh()
    room = done.world(0)._state.room
    BATCH_CALLS[name](done)
    assert (done.world(0)._state.room != room) == growing
    outcomes = [onward(fresh()), onward(done)]
    seen = {outcomes.index(onward(batch)) for batch in at_every_line(fresh, BATCH_CALLS[name])}
    assert seen == {0, 1}
