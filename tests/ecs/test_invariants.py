"""What must hold whatever the tick rules say. The twin shares their mistakes."""

import itertools
import random
from fractions import Fraction

import numpy as np
import pytest

import ecs
from ecs import Acceleration, Collider, Period, Position, Response, Velocity
from loaders import Box, Entity, Level, Polygon
from tests.marks import slow_except

SIDE, WALL = 96, 50_000
WALLS = [
    *((-WALL, y, SIDE + 2 * WALL, WALL) for y in (-WALL, SIDE)),
    *((x, 0, WALL, SIDE) for x in (-WALL, SIDE)),
]
SEEDS = slow_except(range(8), 0)


def room():
    world = ecs.World(SIDE, SIDE)
    for x, y, width, height in WALLS:
        world.spawn(Position(x, y), Collider(width, height))
    return world


def places(draw, count, columns=6):
    """Return corners that are 16 pixels apart, so that no two bodies start inside each other."""
    cells = draw.sample(list(itertools.product(range(columns), range(5))), count)
    return [Position(16 * column, 16 * row) for column, row in cells]


# ---- Energy


def energy(world, body):
    """Return the energy that a body keeps in free flight, in real time, for a mass of one."""
    place, remainder = world.get(body, Position), world.remainder(body)
    velocity, acceleration = world.get(body, Velocity), world.get(body, Acceleration)
    total = 0
    for axis in range(2):
        # The height is measured from the wall that it falls to, so no part is far below zero.
        height = 100 * (place[axis] - SIDE * (acceleration[axis] > 0)) + remainder[axis]
        total += Fraction(2 * velocity[axis] + acceleration[axis], 2) ** 2 / 2
        total -= acceleration[axis] * height
    return total / world.get(body, Period).ticks ** 2


def bouncers(draw, world, count, columns=6):
    def pull():
        return draw.choice([0, 0, 25, 25, draw.randint(-60, 60)])

    return [
        world.spawn(
            place,
            Velocity(draw.randint(-300, 300), draw.randint(-300, 300)),
            Acceleration(pull(), pull()),
            Period(draw.choice([1, 1, 2, 3, 7])),
            Collider(draw.randint(6, 14), draw.randint(6, 14), Response.BOUNCE),
        )
        for place in places(draw, count, columns)
    ]


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize("slanted", [False, True])
def test_bouncers_gain_no_energy_with_any_periods_and_accelerations(seed, slanted):
    for scene in range(25):
        draw, world = random.Random(f"{seed} {scene}"), room()
        if slanted:
            ramp = Polygon([(0, 40), (draw.randint(8, 32), 40), (32, 0)])
            world.spawn(Position(64, 56), world.collider_for(ramp))
        bodies = bouncers(draw, world, draw.randint(2, 6), 4 if slanted else 6)
        start = sum(energy(world, body) for body in bodies)
        # A remainder that is zeroed or swapped moves a body by up to two pixels.
        slack = sum(200 * sum(map(abs, world.get(body, Acceleration)[:2])) for body in bodies)
        for _ in range(10):
            world.run(3000)
            assert sum(energy(world, body) for body in bodies) <= start * 1.05 + slack, scene


def test_a_slow_ball_on_a_quick_one_stays_within_its_energy():
    world = ecs.World(100, 100)
    world.spawn(Position(0, 100), Collider(100, 10))
    ball = Velocity(0, 0), Acceleration(0, 25), Collider(8, 8, Response.BOUNCE)
    world.spawn(Position(10, 80), *ball)
    upper = world.spawn(Position(10, 10), Period(2), *ball)
    heights = []
    for _ in range(2000):
        world.run(50)
        heights.append(world.get(upper, Position).y)
    assert min(heights) >= -38


# ---- Overlap


def overlapping_pairs(world):
    solids = world.query(Collider)
    (x, y), collider = world.get_many(solids, Position), world.get_many(solids, Collider)
    across = x[:, None] < x + collider.width
    down = y[:, None] < y + collider.height
    overlap = np.triu(across & across.T & down & down.T, 1)
    pushers = np.isin(solids, world.query(Velocity)) & (collider.response == Response.PUSH)
    # Pushers pass through each other.
    first, second = np.nonzero(overlap & ~(pushers[:, None] & pushers))
    return set(zip(solids[first].tolist(), solids[second].tolist(), strict=True))


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize("count", [8, 30, 90])
def test_no_two_solids_come_to_overlap(seed, count):
    """The most bodies start in a heap, from which they may only come free."""
    responses = [Response.SLIDE, Response.BOUNCE] * 4 + list(Response)
    hits = 0
    for scene in range(8):
        draw, world = random.Random(f"{seed} {scene}"), room()
        for _ in range(count):
            top = draw.choice([100, 100, 400, 5000])
            world.spawn(
                Position(draw.randrange(SIDE - 9), draw.randrange(SIDE - 9)),
                Velocity(draw.randint(-top, top), draw.randint(-top, top)),
                Acceleration(draw.choice([0, 0, -9]), draw.choice([0, 25])),
                Period(draw.choice([1, 1, 2, 5])),
                Collider(draw.randint(1, 9), draw.randint(1, 9), draw.choice(responses)),
            )
        before = overlapping_pairs(world)
        for _ in range(60):
            world.run(1)
            now = overlapping_pairs(world)
            assert now <= before, (scene, world.tick)
            before = now
        hits += world.event_counts()["hit"]
    assert hits > 50 * count


# ---- The order of a level's objects


def fates(entities, ticks):
    """Return what became of each mover, and all events, by name rather than by slot."""
    world = ecs.load(Level(width=SIDE, height=SIDE, entities=entities))
    names = {entity: world.origin(entity).kind for entity in world.query().tolist()}
    world.run(ticks, keep_events=True)
    movers = {
        names[entity]: (world.get(entity, Position), world.get(entity, Velocity))
        for entity in world.query(Velocity).tolist()
    }
    events = [
        (tick, kind, names[entity], names[other], *rest)
        for tick, kind, entity, other, *rest in world.events()
    ]
    return movers, sorted(events)


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize("movers", [3, 70])
def test_movers_that_ignore_each_other_go_alike_in_any_order_of_the_level(seed, movers):
    """The manual promises slot order only between movers, and among the slants of one pixel."""
    for scene in range(5):
        draw = random.Random(f"{seed} {scene}")
        entities = [
            Entity(f"wall {n}", x, y, Box(width, height))
            for n, (x, y, width, height) in enumerate(WALLS)
        ]
        ramp = Polygon([(0, 15), (15, 15), (draw.randrange(16), 0)])
        entities.append(Entity("ramp", 80, 81, ramp))
        for n, (x, y) in enumerate(places(draw, 14)):
            flags = {draw.choice(["sensor", "one_way"]): draw.random() < 0.5}
            shape = Box(draw.randint(1, 16), draw.randint(1, 16))
            entities.append(Entity(f"static {n}", x, y, shape, flags))
        for n in range(movers):
            body = {
                "velocity": [draw.randint(-400, 400), draw.randint(-400, 400)],
                "acceleration": [0, draw.choice([0, 25])],
                "period": draw.choice([1, 1, 3]),
                "response": draw.choice(["slide", "bounce", "bounce", "stop"]),
                "layer": 2,
                "mask": 1,
            }
            entities.append(Entity(f"mover {n}", *places(draw, 1)[0], Box(4, 4), body))
        expected = fates(entities, 80)
        assert len(expected[1]) > movers
        assert fates(draw.sample(entities, len(entities)), 80) == expected, scene
