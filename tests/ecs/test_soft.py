"""What soft bodies are for: crowds that flow, come apart and lie still."""

import numpy as np
import pytest

import ecs
from ecs import Collider, Position, Response, Soft, Velocity

SIZE = 12


class Chaser(ecs.Component):
    x: int
    y: int


@ecs.on_act(Chaser)
def chase(world, chaser):
    (x, y), goal = world.center(chaser), world.get(chaser, Chaser)
    world.set(chaser, Velocity(*ecs.scale_to(goal.x - x, goal.y - y, 100)))


def spawn_soft(world, x, y, *more, count=None):
    body = Velocity(0, 0), Collider(SIZE, SIZE), Soft()
    return world.spawn_many(Position(x, y), *body, *more, count=count)


def centres(world, bodies):
    exact = [100 * np.array(world.center(each)) + world.remainder(each) for each in bodies]
    return np.array(exact) / 100


def closest(points):
    gaps = np.hypot(*(points[:, None] - points).T)
    return gaps[np.triu_indices(len(points), 1)].min()


def through_a_door(*more):
    """Return how many of 400 chasers have passed a door of 48 pixels after 500 ticks."""
    world, cells = ecs.World(900, 600, systems=[chase]), np.arange(400)
    for top in (-1000, 324):
        world.spawn(Position(400, top), Collider(16, 1276))
    place = Position(100 + cells % 20 * 14, 160 + cells // 20 * 14)
    crowd = world.spawn_many(place, Velocity(0, 0), Collider(SIZE, SIZE), Chaser(430, 300), *more)
    for _ in range(500):
        world.run(1)
        passed = crowd[world.get_many(crowd, Position).x >= 416]
        world.set_many(passed, Chaser(3000, 300))
    return len(passed)


def test_a_soft_crowd_flows_through_a_door_where_a_hard_one_jams():
    assert through_a_door() < 200 < 330 <= through_a_door(Soft())


def test_a_stack_on_one_spot_comes_apart_and_then_lies_still():
    world = ecs.World(9, 9)
    stack = spawn_soft(world, 0, 0, count=200)
    world.run(300)
    assert closest(centres(world, stack)) > SIZE - 0.5
    world.run(300)
    before = centres(world, stack)
    world.run(10)
    assert (centres(world, stack) == before).all()
    assert world.event_counts()["hit"] == 0


def test_a_heap_that_chases_one_point_neither_shakes_nor_collapses():
    world, cells = ecs.World(9, 9, systems=[chase]), np.arange(400)
    heap = spawn_soft(world, cells % 20 * 15 - 150, cells // 20 * 15 - 150, Chaser(0, 0))
    world.run(1000)
    places = []
    for _ in range(20):
        world.run(1)
        places.append(centres(world, heap))
    assert np.hypot(*np.diff(places, axis=0).T).mean() < 0.05
    # Discs that only touched would fill a circle with a radius of 126, and pressed ones give way.
    assert np.hypot(*places[-1].T).max() > 65


@pytest.mark.parametrize(
    ("weights", "moved"), [((1, 1), [-2, 2]), ((3, 1), [-1, 3]), ((1, 999), [-3, 0])]
)
def test_the_lighter_gives_way_more_and_velocities_stay(weights, moved):
    world = ecs.World(9, 9)
    pair = spawn_soft(world, [0, 8], 0, Soft(weights))
    before = centres(world, pair)
    world.run(1)
    assert (centres(world, pair) - before).tolist() == [[each, 0] for each in moved]
    assert [world.get(each, Velocity) for each in pair] == [Velocity(0, 0)] * 2


@pytest.mark.parametrize("response", [Response.SLIDE, Response.BOUNCE, Response.STOP])
def test_no_pressure_gets_one_through_a_thin_wall(response):
    world = ecs.World(9, 9)
    for x, y, width, height in ((-1, -1, 42, 1), (-1, 40, 42, 1), (-1, 0, 1, 40), (40, 0, 1, 40)):
        world.spawn(Position(x, y), Collider(width, height))
    packed = spawn_soft(world, 14, 14, Collider(SIZE, SIZE, response), count=100)
    world.run(200)
    places = np.array(world.get_many(packed, Position))
    assert (places.min(), places.max()) == (0, 40 - SIZE)
    assert not np.any(world.get_many(packed, Velocity))


def test_a_hard_body_blocks_a_soft_one_and_masks_hold():
    world = ecs.World(9, 9)
    soft, ghost = spawn_soft(world, 0, 0, Velocity([100, 0], 0), Collider(SIZE, SIZE, mask=[1, 0]))
    world.spawn(Position(30, 0), Velocity(0, 0), Collider(5, 5))
    world.run(50)
    assert [world.get(each, Position) for each in (soft, ghost)] == [(18, 0), (0, 0)]


def test_a_users_class_of_the_same_name_is_only_data():
    own = type(ecs.Component)("Soft", (ecs.Component,), {"__annotations__": {"weight": int}})
    world = ecs.World(9, 9)
    pair = world.spawn_many(Position([0, 8], 0), Velocity(0, 0), Collider(SIZE, SIZE), own(1))
    other = world.spawn(Soft())
    world.run(5)
    assert world.get_many(pair, Position).x.tolist() == [0, 8]
    assert world.query(Soft).tolist() == [other]
