"""Skipping quiet time changes nothing. The twin's scene `Quiet` tests that on random worlds."""

import numpy as np
import pytest

import ecs
from ecs import Collider, Position, Response, Velocity
from ecs.games.breakout import GAME, Paddle, steer
from tests.ecs.scenes import Quiet
from tests.twin.adapter import CoreWorld


@ecs.on_act(ecs.Transient)
def forbid_skipping(world, entity):
    """No entity has that component, but an act may run a system, so every tick is whole."""


@ecs.every(37)
def nudge(world):
    world.set(world.first(Velocity), Velocity(world.randint(-90, 90), world.randint(-90, 90)))


def test_the_quiet_scene_does_skip():
    skipped = 0
    for seed in range(10):
        world = CoreWorld(ecs)
        skipped += sum(world.core._state.gridless > 0 for _ in Quiet(world, seed).play())
    assert skipped > 50


def test_a_long_flight_is_exact():
    world = ecs.World(9, 9)
    body = world.spawn(Velocity(7, -1), Collider(2, 2))
    world.run(2_000_003)
    assert (world.get(body, Position), world.remainder(body)) == ((140_000, -20_000), (21, -3))


def test_a_coasting_body_escapes_on_the_right_tick():
    world = ecs.World(9, 9)
    world.spawn(Velocity(ecs.MAX_SPEED, 0))
    world.run(20_000, keep_events=True)
    assert [(event.kind.name, event.tick) for event in world.events()] == [("ESCAPE", 10_001)]


def test_periodic_systems_run_on_time():
    worlds = [ecs.World(9, 9, systems=[nudge, *more]) for more in ([], [forbid_skipping])]
    for world in worlds:
        world.spawn_many(Position([0, 30], 0), Velocity(5, 0), Collider(8, 8, Response.BOUNCE))
        world.run(5000)
    assert worlds[0].digest() == worlds[1].digest()


@pytest.mark.parametrize("seed", range(12))
def test_breakout_plays_alike_either_way(seed):
    plodding = ecs.Game(**vars(GAME) | {"systems": [*GAME.systems, forbid_skipping]})
    worlds = [
        ecs.load("fortress", seed=seed, game=game, autopilot=False) for game in (GAME, plodding)
    ]
    while worlds[0].outcome == ecs.Outcome.RUNNING and worlds[0].tick < 3000:
        for world in worlds:
            paddle = world.first(Paddle)
            gap = world.center(world.get(paddle, Paddle).ball).x - world.center(paddle).x
            steer(world, paddle, gap if world.randint(0, 5) else -gap)
            world.run(6, keep_events=True)
        assert worlds[0].events() == worlds[1].events()
    assert worlds[0].digest() == worlds[1].digest()


@pytest.mark.parametrize("seed", range(5))
def test_a_scan_finds_what_the_index_does(seed):
    generator, world = np.random.default_rng(seed), ecs.World(9, 9)
    count = generator.integers(1, 70)
    places, sizes = generator.integers(-60, 60, (2, count)), generator.integers(1, 30, (2, count))
    world.spawn_many(Position(*places), Collider(*sizes))
    world.spawn(Position(900, 900), Velocity(1, 1), Collider(2, 2))
    indexed = world.clone()
    world.run(5)
    for box in generator.integers((-70, -70, 1, 1), (70, 70, 40, 40), (200, 4)):
        assert world.in_box(*box).tolist() == indexed.in_box(*box).tolist()
    assert world._state.gridless
    assert not indexed._state.gridless
