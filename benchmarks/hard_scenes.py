"""Scenes that are unkind to pair lists. Each is a world of boxes in walls."""

import numpy as np

import ecs
from ecs import Acceleration, Collider, Position, Response, Transient, Velocity
from ecs.scenes import crowd

BODIES = 10_000
LIFETIME = 20


def _with_movers(world):
    return world, world.query(Velocity)


def dense():
    return crowd(BODIES, cover=0.4)


def mixed_sizes():
    """Sizes from 2 to 256, with equal area in each octave, at 10% cover."""
    random = np.random.RandomState(0)
    sizes = np.sort((4 / random.uniform(4 / 256**2, 1, BODIES)) ** 0.5).astype(int)[::-1]
    sizes[0] = 256
    side = int(np.sqrt((sizes**2).sum() * 10))
    world = ecs.World(side, side)
    for offset in (-64, side):
        world.spawn(Position(-64, offset), Collider(side + 128, 64))
        world.spawn(Position(offset, 0), Collider(64, side))
    taken, bodies = np.zeros((side, side), bool), []
    for size in sizes:
        x, y = random.randint(0, side - size, 2)
        while taken[y : y + size, x : x + size].any():
            x, y = random.randint(0, side - size, 2)
        taken[y : y + size, x : x + size] = True
        bodies.append((x, y, size))
    x, y, size = random.permutation(bodies).T
    velocity = Velocity(*random.randint(-100, 101, (2, BODIES)))
    world.spawn_many(Position(x, y), velocity, Collider(size, size, Response.BOUNCE))
    return world


def fast():
    world, movers = _with_movers(crowd(BODIES))
    angles = np.random.RandomState(0).uniform(0, 2 * np.pi, BODIES)
    world.set_many(
        movers, Velocity(*(800 * np.array([np.cos(angles), np.sin(angles)])).astype(int))
    )
    return world


def bullets():
    """Ten of them. A hit hands the speed on, so about that much of it stays in the crowd."""
    world, movers = _with_movers(crowd(BODIES))
    world.set_many(movers[:10], Velocity([8000, -6000] * 5, [6000, 8000] * 5))
    return world


def pile():
    world, movers = _with_movers(crowd(BODIES))
    world.set_many(movers, Collider(8, 8, Response.SLIDE), Acceleration(0, 10, 400))
    world.run(800)
    return world


def far_apart():
    near = crowd(BODIES // 2)
    far = crowd(BODIES // 2, seed=1)
    for entity in far.query():
        x, y = far.get(entity, Position)
        far.set(entity, Position(x + 1_000_000, y))
        far.transfer(entity, near)
    return near


@ecs.every(1)
def _replenish(world):
    for _ in range(BODIES // LIFETIME):
        place = Position(world.randint(0, world.width - 8), world.randint(0, world.height - 8))
        velocity = Velocity(world.randint(-100, 100), world.randint(-100, 100))
        world.spawn(place, velocity, Collider(8, 8, Response.BOUNCE), Transient(LIFETIME))


def churn():
    start, movers = _with_movers(crowd(BODIES))
    start.set_many(movers, Transient(np.arange(BODIES) % LIFETIME + 1))
    world = ecs.World(start.width, start.height, systems=[_replenish])
    world.restore(start.snapshot())
    return world


def small_crowd():
    return crowd(1000)
