"""A world too large for the cache takes its own way to the same result, and the twin is too slow
for it. So it is made of copies of one small room, each of which must go as that room does alone."""

import numpy as np
import pytest

import ecs
from ecs import Collider, Position, Response, Velocity
from ecs._tick.neighbours import outgrows_cache
from loaders import Polygon

SIDE, WALL, MOVERS, COPIES = 900, 300, 200, 85
# Odd, so that every copy's coordinates end in other bits.
SPACING = 2 * WALL + SIDE + 1


def _add_room(world, seed, corner, slanted):
    random = np.random.RandomState(seed)
    for near in (corner - WALL, corner + SIDE):
        world.spawn(Position(corner - WALL, near), Collider(SIDE + 2 * WALL, WALL))
        world.spawn(Position(near, corner), Collider(WALL, SIDE))
    if slanted:
        ramp = Polygon([(0, 300), (400, 0), (400, 300)])
        world.spawn(Position(corner + 500, corner + 600), world.collider_for(ramp))
    sizes = random.choice([1, 3, 8, 20, 127, 255, 257], (2, MOVERS), p=[0.24] * 4 + [0.04 / 3] * 3)
    fastest = random.choice([100, 900, 30_000], MOVERS, p=[0.7, 0.27, 0.03])
    kinds = [Response.BOUNCE, Response.SLIDE, Response.PUSH]
    return world.spawn_many(
        Position(*corner + random.randint(0, SIDE - sizes)),
        Velocity(*random.randint(-fastest, fastest, (2, MOVERS))),
        Collider(*sizes, random.choice(kinds, MOVERS, p=[0.9, 0.09, 0.01])),
    )


@pytest.mark.parametrize(("seed", "slanted"), [(0, False), (1, False), (2, True)])
def test_each_room_of_a_large_world_goes_as_it_would_alone(seed, slanted):
    alone, large = ecs.World(SIDE, SIDE), ecs.World(SIDE, SIDE)
    movers = _add_room(alone, seed, 0, slanted)
    corners = SPACING * np.arange(-COPIES // 2, COPIES // 2)
    copies = np.concatenate([_add_room(large, seed, corner, slanted) for corner in corners])
    for world in (alone, large):
        world.run(60)

    assert outgrows_cache(large._state)
    assert not outgrows_cache(alone._state)
    assert alone.event_counts()["hit"] > 500
    assert large.event_counts() == {kind: n * COPIES for kind, n in alone.event_counts().items()}
    for component, shifts in ((Position, corners), (Velocity, 0 * corners)):
        expected = np.array(alone.get_many(movers, component))[:, None] + shifts[:, None]
        assert (np.array(large.get_many(copies, component)) == expected.reshape(2, -1)).all()
