"""The built-in sensors, against what the plain queries say one ray or one cell at a time."""

import functools
import hashlib
import math
import operator
import random

import numpy as np
import pytest

import ecs
from ecs import NO_ENTITY, Collider, Position, Velocity
from ecs._tick.arithmetic import SINES
from loaders import Box, Piece, Polygon, TileGrid

RAMP = Polygon([(0, 6), (8, 0), (8, 6)])
TILES = [
    [],
    [Piece(0, 0, Box(8, 6))],
    [Piece(0, 0, RAMP)],
    [Piece(1, 1, Box(2, 2)), Piece(5, 3, Box(3, 3))],
    [Piece(8, 0, Polygon([(0, 0), (0, 6)]))],
]


class Food(ecs.Component):
    pass


class Eye(ecs.Component):
    seen: int = 0


def clutter(seed, systems=()):
    """Return a world of boxes, polygons and grids, and an entity amid them."""
    chance, world = random.Random(seed), ecs.World(200, 200, systems=systems)
    between = chance.randint
    for _ in range(between(0, 40)):
        cells = np.array(chance.choices(range(5), (6, 5, 1, 1, 1), k=20 * 5)).reshape(5, 20)
        shape = chance.choices(
            [Box(between(1, 30), between(1, 30)), RAMP, TileGrid(cells, 8, 6, TILES)], (8, 2, 1)
        )[0]
        options = {"layer": chance.choice([0, 1, 2, 4, 1 << 31]), "sensor": chance.random() < 0.3}
        place = Position(between(-90, 70), between(-70, 70))
        entity = world.spawn(place, world.collider_for(shape, **options))
        if chance.random() < 0.4:
            world.set(entity, Food())
        if isinstance(shape, Box) and chance.random() < 0.3:
            world.set(entity, Velocity(0, 0))
    world.spawn(Food())
    eye = world.spawn(Eye(), Food(), Position(between(-9, 9), 3), Collider(between(1, 9), 5))
    world.run(seed % 2)
    return world, eye, chance


@pytest.mark.parametrize("seed", range(40))
def test_a_grid_has_what_in_box_finds_in_each_cell(seed):
    world, eye, chance = clutter(seed)
    columns, rows, width, height = (chance.randint(1, 17) for _ in range(4))
    mask, sensors = chance.choice([ecs.ALL_LAYERS, 3]), chance.random() < 0.5
    own = world.bounds(eye)
    left, top = (
        own.x + (own.width - columns * width) // 2,
        own.y + (own.height - rows * height) // 2,
    )

    def expected(paint):
        def cell(x, y):
            others = set(world.in_box(x, y, width, height, mask=mask)) - {eye}
            seen = [each for each in others if sensors or not world.get(each, Collider).sensor]
            return functools.reduce(operator.or_, map(paint, seen), 0)

        return [
            [cell(left + x * width, top + y * height) for x in range(columns)] for y in range(rows)
        ]

    grid = functools.partial(
        world.grid_around, eye, columns, rows, width, height, mask=mask, sensors=sensors
    )
    assert grid().tolist() == expected(lambda other: world.get(other, Collider).layer)
    assert grid(components=(Food, Velocity)).tolist() == expected(
        lambda other: world.has(other, Food) + 2 * world.has(other, Velocity)
    )


def test_a_grid_by_hand():
    world = ecs.World(99, 99)
    eye = world.spawn(Position(10, 10), Collider(10, 10))
    world.spawn(Position(0, 20), Collider(30, 5, layer=1))
    world.spawn(Position(29, 0), Collider(9, 21, layer=4))
    assert world.grid_around(eye, 3, 3, 10, 10).tolist() == [[0, 0, 4], [0, 0, 4], [1, 1, 5]]


@pytest.mark.parametrize("seed", range(40))
def test_a_lidar_has_what_each_ray_finds(seed):
    world, eye, chance = clutter(seed)
    rays, reach, heading = chance.choice([1, 2, 3, 5, 9]), chance.randint(1, 150), seed * 23 - 400
    reach = chance.choice([reach, reach, 3 * reach, 1 << 18, 1 << 20])
    spread = chance.choice([0, 80, 200, 360])
    scan = world.lidar(eye, rays, reach, heading=heading, spread=spread, mask=3)
    x, y = world.center(eye)
    for ray in range(rays):
        fanned = spread * (ray - (rays - 1) / 2) / max(rays - 1, 1)
        angle = math.radians(heading + (360 * ray / rays if spread == 360 else fanned))
        # Halves round away from zero.
        dx, dy = (round(reach * part * (1 + 1e-12)) for part in (math.cos(angle), math.sin(angle)))
        hit = world.raycast(x, y, x + dx, y + dy, mask=3, ignore=eye)
        expected = (min(hit.distance, reach), hit.entity) if hit else (reach, NO_ENTITY)
        assert (scan.distances[ray], scan.entities[ray]) == expected


@pytest.mark.parametrize("seed", range(10))
def test_a_ray_finds_the_same_in_stretches(seed):
    """Only among many entities does a ray search its first stretch before the rest."""
    world, _, chance = clutter(seed)
    rays = [[chance.randint(-far, far) for far in (150, 150, 400, 400)] for _ in range(300)]
    hits = [world.raycast(*ends) for ends in rays]
    world.spawn_many(Position(np.arange(3000), 0))
    assert any(hits)
    assert [world.raycast(*ends) for ends in rays] == hits


def test_a_lidar_sees_sensors_only_if_asked():
    world = ecs.World(99, 99)
    eye = world.spawn(Position(0, 0))
    coin = world.spawn(Position(-3, 20), Collider(6, 6, sensor=True))
    wall = world.spawn(Position(-50, 30), Collider(100, 1))
    assert np.array(world.lidar(eye, 4, 50)).tolist() == [[50, 30, 50, 50], [0, wall, 0, 0]]
    assert np.array(world.lidar(eye, 4, 50, sensors=True))[:, 1].tolist() == [20, coin]


def test_the_sines_are_the_same_on_every_machine():
    assert hashlib.sha256(SINES.astype("<i8").data).hexdigest()[:16] == "2d69dae44d7a39dd"


@pytest.mark.parametrize("manhattan", [False, True])
@pytest.mark.parametrize("seed", range(10))
def test_the_nearest_come_by_distance_and_then_by_slot(seed, manhattan):
    world, eye, _ = clutter(seed)
    own = world.center(eye)
    for x, y in ((3, 4), (5, 0), (-4, 3), (0, -5)):
        world.spawn(Food(), Position(own.x + x, own.y + y))

    def distance(other):
        x, y = map(operator.sub, world.center(other), own)
        return abs(x) + abs(y) if manhattan else x * x + y * y

    ranked = sorted((each for each in world.query(Food, Position) if each != eye), key=distance)
    for count in (1, 3, 1000):
        assert world.nearest(eye, Food, count, manhattan=manhattan).tolist() == ranked[:count]
    assert world.nearest(eye, Eye).tolist() == []


def _all_that_is_seen(world, eye):
    scan = world.lidar(eye, 7, 90, heading=30, spread=120, sensors=True)
    layers, food = (
        world.grid_around(eye, 5, 3, 9, 7),
        world.grid_around(eye, 5, 3, 9, 7, components=(Food,)),
    )
    total = 0
    for row in (
        scan.distances,
        scan.entities,
        layers.ravel(),
        food.ravel(),
        world.nearest(eye, Food, 3),
    ):
        for number in row:
            total = (31 * total + number) % 1_000_003
    return total


@ecs.on_act(Eye)
def look(world, eye):
    world.set(eye, Eye(_all_that_is_seen(world, eye)))


@pytest.mark.parametrize("seed", range(6))
def test_a_system_perceives_what_python_does(seed):
    world, eye, _ = clutter(seed, [look])
    world.run(1)
    assert world.get(eye, Eye).seen == _all_that_is_seen(world, eye)


@pytest.mark.parametrize(
    ("ask", "error", "message"),
    [
        (lambda world, eye: world.lidar(eye, 0, 9), ValueError, "rays"),
        (lambda world, eye: world.lidar(eye, 4, 10**9), ValueError, "reach"),
        (lambda world, eye: world.lidar(eye, 4, 9, spread=361), ValueError, "spread"),
        (lambda world, eye: world.lidar(eye, 4, 9, heading=0.5), TypeError, "float"),
        (lambda world, eye: world.grid_around(eye, 2000, 2000, 1, 1), ValueError, "cells"),
        (lambda world, eye: world.grid_around(eye, 9, 9, 10**8, 1), ValueError, "sides"),
        (lambda world, eye: world.grid_around(eye, 3, 3, 1, 0), ValueError, "sides"),
        (
            lambda world, eye: world.grid_around(eye, 1, 1, 1, 1, components=(Food,) * 33),
            ValueError,
            "32",
        ),
        (lambda world, eye: world.nearest(eye, Food, 0), ValueError, "count"),
        (lambda world, eye: world.nearest(eye + 1, Food), ecs.DeadEntityError, "not alive"),
        (
            lambda world, eye: world.lidar(world.spawn(), 1, 1),
            ecs.MissingComponentError,
            "Position",
        ),
    ],
)
def test_bad_arguments_are_refused(ask, error, message):
    world, eye, _ = clutter(0)
    with pytest.raises(error, match=message):
        ask(world, eye)


@pytest.mark.parametrize("seed", range(30))
def test_a_fan_equals_its_rays_among_corners_edges_and_distant_things(seed):
    chance, world = random.Random(seed), ecs.World(99, 99)
    eye, unit = world.spawn(Position(0, 0)), chance.choice([1, 4, 40])
    slope = world.collider_for(Polygon([(0, 0), (2 * unit, 0), (0, 2 * unit)]))
    for _ in range(chance.choice([3, 12, 30])):
        x, y, width, height = (
            unit * chance.randint(*ends) for ends in [(-6, 5)] * 2 + [(1, 2)] * 2
        )
        if max(x, y) > 0 or chance.random() < 0.1:
            world.spawn(Position(x, y), chance.choice([slope, *[Collider(width, height)] * 3]))
    for reach in (1, 4 * unit, 159, 160, 161, 227, 228, 500, 2**15, 2**15 + 1):
        scan = world.lidar(eye, 24, reach)
        for ray, found in enumerate(zip(*scan, strict=True)):
            hit = world.raycast(0, 0, ecs.cosine(15 * ray, reach), ecs.sine(15 * ray, reach))
            assert found == ((min(hit.distance, reach), hit.entity) if hit else (reach, NO_ENTITY))


def test_a_lidar_is_not_confused_with_the_one_before():
    world = ecs.World(200, 200)
    for x, y in np.random.default_rng(0).integers(0, 200, (60, 2)).tolist():
        world.spawn(Position(x, y), Collider(9, 9))
    eye = world.spawn(Position(110, 90))
    usual = {"rays": 9, "reach": 60, "heading": 10, "spread": 200}
    changes = [{}, {"rays": 10}, {"rays": 137}, {"reach": 61}, {"heading": 30}, {"spread": 180}]
    alone = [world.clone().lidar(eye, **usual | change).distances.tolist() for change in changes]
    assert len(set(map(tuple, alone))) == len(changes)
    for change, expected in zip(changes, alone, strict=True):
        world.lidar(eye, **usual)
        assert world.lidar(eye, **usual | change).distances.tolist() == expected


@pytest.mark.parametrize("reach", [90, 2**15])
@pytest.mark.parametrize("rays", [720, 1800])
def test_a_dense_fan_holds_a_sparse_one(rays, reach):
    world = ecs.World(200, 200)
    eye = world.spawn(Position(110, 90))
    for x, y in np.random.default_rng(1).integers(0, 200, (30, 2)).tolist():
        world.spawn(Position(x, y), Collider(9, 9))
    world.spawn(Position(-(10**6), 150), Collider(10**6 + 90, 10**6))
    sparse, dense = np.array(world.lidar(eye, 24, reach)), np.array(world.lidar(eye, rays, reach))
    assert (dense[:, :: rays // 24] == sparse).all()
    assert len(set(sparse[1])) > 5
