"""Statics are shared until written, and cost nothing in a tick, a snapshot or a batch."""

import dataclasses
import tracemalloc

import numpy as np
import pytest
from numba.core.runtime import _nrt_python, rtsys

import ecs
from ecs import Collider, Position, Response, Velocity
from ecs._compile import INTERPRETED
from ecs.games.breakout import GAME, Brick
from loaders import Box, Entity, Level


class Marked(ecs.Component):
    visits: int = 0


def field_of(statics):
    chance = np.random.default_rng(0)
    places, speeds = chance.integers(0, 3000, (800, 2)), chance.integers(-99, 99, (800, 2))
    movers = [
        Entity("ball", *place, Box(4, 4), {"velocity": speed, "response": "bounce"})
        for place, speed in zip(places.tolist(), speeds.tolist(), strict=True)
    ]
    boxes = chance.integers((0, 0, 1, 1), (30_000, 30_000, 20, 20), (statics, 4)).tolist()
    posts = [Entity("post", x, y, Box(width, height)) for x, y, width, height in boxes]
    world = ecs.load(Level(width=30_000, height=30_000, entities=posts + movers))
    world.run(50)
    return world


def bytes_held_by(make):
    tracemalloc.start()
    try:
        _held = make()
        return tracemalloc.get_traced_memory()[0]
    finally:
        tracemalloc.stop()


def test_statics_add_little_to_a_snapshot():
    bare, crowded = field_of(0), field_of(20_000)
    assert bytes_held_by(crowded.snapshot) <= 2 * bytes_held_by(bare.snapshot)
    assert len(crowded.snapshot().to_bytes()) <= 2 * len(bare.snapshot().to_bytes())


def test_a_written_static_is_one_worlds_own():
    world = field_of(2000)
    post, before, clone = world.query()[5], world.snapshot(), world.clone()
    x, y, _, _ = world.bounds(post)
    digest = world.digest()
    world.set(post, Position(-50, -50))
    assert (post in world.at_point(x, y), post in world.at_point(-50, -50)) == (False, True)
    assert (post in clone.at_point(x, y), post in clone.at_point(-50, -50)) == (True, False)
    after = ecs.Snapshot.from_bytes(world.snapshot().to_bytes())
    clone.restore(after)
    assert clone.digest() == world.digest()
    world.restore(before)
    assert world.digest() == digest
    assert post in world.at_point(x, y)


def test_a_world_of_a_batch_stays_small_however_it_is_played():
    def won(count):
        batch = ecs.Batch("fortress", count, autopilot=True)
        batch.run(30_000)
        assert len(batch.world(0).query(Brick)) < 40
        return batch

    won(1)
    assert bytes_held_by(lambda: won(72)) - bytes_held_by(lambda: won(8)) < 64 * 16_000


class Wide(ecs.Component):
    first: int = 0
    second: int = 0
    third: int = 0
    fourth: int = 0
    fifth: int = 0
    sixth: int = 0
    seventh: int = 0


def write_one_wide(world, player, action):
    world.set(world.query(Wide)[action], Wide(1, 2, 3, 4, 5, 6, 7))


def test_a_batch_keeps_every_field_of_a_component_however_it_lies_across_chunks():
    task = ecs.Task(player=Wide, actions=4, act=write_one_wide)
    game = ecs.Game(setup=lambda world, level: [world.spawn(Wide()) for _ in range(4)], task=task)
    batch = ecs.Batch(Level(width=9, height=9, entities=[]), 4, game=game)
    batch.step(range(4))
    for index in range(4):
        world = batch.world(index)
        sums = [sum(world.get(entity, Wide)) for entity in world.query(Wide)]
        assert sums == [28 * (place == index) for place in range(4)]


def test_a_component_can_be_watched_twice():
    task = dataclasses.replace(GAME.task, observe_all=[Brick, Brick])
    batch = ecs.Batch("wall", 1, game=dataclasses.replace(GAME, task=task), autopilot=True)
    batch.run(2000)
    first, second = batch.observations[0, task.size :].reshape(2, -1)
    assert 0 in first
    assert first.tolist() == second.tolist()


@pytest.mark.parametrize("count", [1, 16, 17, 300, 5000])
def test_the_tree_finds_what_a_search_of_all_does(count):
    chance, world = np.random.default_rng(count), ecs.World(9, 9)
    places = chance.integers(-999, 999, (2, count))
    sizes = np.where(chance.random((2, count)) < 0.02, 1500, chance.integers(1, 30, (2, count)))
    posts = world.spawn_many(Position(*places), Collider(*sizes))
    world.run(1)
    assert world._store.laid_out.data.statics == count
    for x, y, width, height in chance.integers((-999, -999, 1, 1), (999, 999, 400, 400), (60, 4)):
        low, high = np.array([[[x], [y]], [[x + width], [y + height]]])
        inside = (places < high) & (places + sizes > low)
        assert world.in_box(x, y, width, height).tolist() == posts[inside.all(axis=0)].tolist()


@ecs.on_act(Marked)
def visit(world, entity):
    """Mark the next entity and unmark the one after, within this very loop."""
    world.set(entity, Marked(world.get(entity, Marked).visits + 1))
    if ecs.slot_of(entity) in (63, 4095):
        world.set(entity + 1, Marked(10))
        world.remove(entity + 2, Marked)


def test_a_loop_visits_just_its_entities_as_they_are_when_it_reaches_them():
    world = ecs.World(9, 9, systems=[visit])
    entities = world.spawn_many(count=9000)
    world.set_many(entities[[0, 63, 65, 4095, 4097, 8999]], Marked())
    world.run(1)
    marked = world.query(Marked)
    assert list(map(ecs.slot_of, marked)) == [0, 63, 64, 4095, 4096, 8999]
    assert world.get_many(marked, Marked).visits.tolist() == [1, 1, 11, 1, 11, 1]


@ecs.on_act(Marked)
def ask_around(world, entity):
    found = len(world.query(Collider)) + (world.first(Velocity) == entity)
    for other in world.in_box(0, 0, 99, 99):
        found += len(world.nearest(other, Collider, 2)) + len(world.at_point(1, 1))
    found += world.lidar(entity, 4, 9).distances[0] + world.grid_around(entity, 3, 3, 4, 4)[0, 0]
    world.add_score(found)


@ecs.every(1)
def hold_many_results(world):
    rows = [world.in_box(10 * n, 0, 1, 1) for n in range(9)]
    for n in range(9):
        world.add_score(ecs.slot_of(rows[n][0]) * 10**n)


def _allocations_in(ticks, system):
    world = ecs.World(99, 99, systems=[system])
    world.spawn_many(Position(range(0, 90, 10), 0), Collider(5, 5))
    world.spawn(Marked(), Position(0, 50), Velocity(10, 0), Collider(2, 2, Response.BOUNCE))
    world.run(1)
    _nrt_python.memsys_enable_stats()
    try:
        before = rtsys.get_allocation_stats()
        world.run(ticks)
        after = rtsys.get_allocation_stats()
    finally:
        _nrt_python.memsys_disable_stats()
    return after.alloc - before.alloc, after.free - before.free, world.score // (ticks + 1)


@pytest.mark.skipif(INTERPRETED, reason="counts compiled code's allocations")
def test_queries_allocate_only_when_many_results_are_held():
    assert _allocations_in(100, ask_around)[:2] == (0, 0)
    allocated, freed, score = _allocations_in(100, hold_many_results)
    assert allocated == freed >= 100
    assert score == 876_543_210


def test_a_long_flight_is_exact():
    world = ecs.World(9, 9)
    body = world.spawn(Velocity(7, -1), Collider(2, 2))
    world.run(2_000_003)
    assert (world.get(body, Position), world.remainder(body)) == ((140_000, -20_000), (21, -3))


@pytest.mark.parametrize("body", [(), (Collider(2, 2),)])
def test_a_free_body_escapes_on_the_right_tick(body):
    world = ecs.World(9, 9)
    world.spawn(Position(ecs.MAX_COORDINATE - 1000, 0), Velocity(100, 0), *body)
    world.run(2000, keep_events=True)
    assert [(event.kind.name, event.tick) for event in world.events()] == [("ESCAPE", 1001)]
