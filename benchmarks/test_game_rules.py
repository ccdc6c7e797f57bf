"""What game rules stand on: soft crowds, flow fields, tiles, events, frames, and a whole game."""

import runpy
import statistics
import time
import timeit
from pathlib import Path

import numpy as np
import pygame
import pymunk
import pytest
import tcod.path

import ecs
import ecs.render
from ecs import Collider, Position, Soft, Sprite, Velocity
from ecs.scenes import crowd
from loaders import Box, Piece, TileGrid
from tests.ecs.test_soft import Chaser, chase, through_a_door

STEP_SECONDS = 1 / 60
TILES = [[], [Piece(0, 0, Box(16, 16))]]


def _seconds(*functions, turns=15):
    """Return the median time of each. They take turns, so a busy moment falls on all alike."""
    times = [[timeit.timeit(each, number=1) for each in functions] for _ in range(turns + 1)]
    return [statistics.median(each[1:]) for each in zip(*times, strict=True)]


def _discs(centres, radius, hashed):
    space, bodies = pymunk.Space(), []
    if hashed:
        space.use_spatial_hash(2 * radius, 10 * len(centres))
    for centre in centres:
        bodies.append(body := pymunk.Body(1, float("inf")))
        body.position = centre
        space.add(body, pymunk.Circle(body, radius))
    return space, bodies


def _steered_step(space, bodies, velocities):
    """Return the seconds of the step alone, without Python's setting of the velocities."""
    for body, velocity in zip(bodies, velocities.tolist(), strict=True):
        body.velocity = velocity
    started = time.perf_counter()
    space.step(STEP_SECONDS)
    return time.perf_counter() - started


def test_a_door(note):
    hard, soft = through_a_door(), through_a_door(Soft())
    note(f"of 400 chasers, {soft} soft ones pass a door in 500 ticks, and {hard} hard ones")
    assert soft > hard


def test_ten_thousand_chase_one_point(note):
    """Both start from one lattice, and are timed at the same ticks as the heap forms."""
    cells = np.arange(10_000)
    x, y = cells % 100 * 14 - 700, cells // 100 * 14 - 700
    world = ecs.World(9, 9, systems=[chase])
    world.spawn_many(Position(x, y), Velocity(0, 0), Collider(12, 12), Soft(), Chaser(0, 0))
    world.clone().run(1)
    spaces = [_discs(np.column_stack([x + 6, y + 6]).tolist(), 6, hashed) for hashed in (0, 1)]
    ours, theirs = [], [[], []]
    for _ in range(450):
        for (space, bodies), seconds in zip(spaces, theirs, strict=True):
            places = np.array([body.position for body in bodies])
            way = -places / np.maximum(np.hypot(*places.T), 1)[:, None]
            seconds.append(_steered_step(space, bodies, way / STEP_SECONDS))
        ours.append(timeit.timeit(world.run, number=1))
    for first in (0, 150, 300):
        own, *peers = (statistics.mean(each[first : first + 150]) for each in (ours, *theirs))
        note(
            f"10,000 soft chasers, ticks {first} to {first + 150}: {own * 1e3:.2f} ms a tick; "
            f"pymunk's bare step {min(peers) * 1e3:.1f} ms, {min(peers) / own:.1f}x"
        )
    assert np.hypot(*world.get_many(world.query(), Position)).max() < 700


def test_the_horde(note):
    """pymunk gets the same discs and walls, and steers them as ours were in the same tick."""
    horde = runpy.run_path(str(Path(__file__).parents[1] / "examples" / "horde.py"))
    world = ecs.load(horde["LEVEL"], game=horde["GAME"], settings={"foes": 10_000})
    world.edit(world.first(horde["Hero"]), horde["Hero"]).health = 10**6
    foes, grid, size = world.query(horde["Foe"]), world.first(Collider), horde["SIZE"]
    for tick in (50, 500, 1500):
        world.run(tick - world.tick)
        centres = (np.array(world.get_many(foes, Position)).T + size / 2).tolist()
        spaces = [_discs(centres, size / 2, hashed) for hashed in (False, True)]
        for space, _ in spaces:
            for top, left in (16 * np.argwhere(world.shape(grid).cells)).tolist():
                corners = [(left + x, top + y) for x in (0, 16) for y in (0, 16)]
                space.add(pymunk.Poly(space.static_body, corners))
        ours, theirs = [], []
        for _ in range(40):
            ours.append(timeit.timeit(world.run, number=1))
            velocities = np.array(world.get_many(foes, Velocity)).T / 100 / STEP_SECONDS
            theirs.append([_steered_step(*each, velocities) for each in spaces])
        own, peer = statistics.mean(ours[10:]), np.mean(theirs[10:], axis=0).min()
        note(
            f"the horde of 10,000 at tick {tick}: {own * 1e3:.2f} ms a tick; "
            f"pymunk's bare step {peer * 1e3:.1f} ms, {peer / own:.1f}x"
        )
    assert world.score > 0


@pytest.mark.parametrize("cover", [0, 0.1, 0.25])
def test_a_flow_field(note, cover):
    cells = (np.random.default_rng(0).random((256, 256)) < cover).astype(np.uint8)
    cells[120:136, 100:160] = 0
    world, navigator = ecs.World(4096, 4096), ecs.Navigator(12, 12, 16)
    grid, turns = (
        world.spawn(world.collider_for(TileGrid(cells, 16, 16, TILES))),
        iter(range(10**6)),
    )

    def new_target():
        return world.flow_field(navigator, (16 * (100 + next(turns) % 59) + 8, 2056))

    def new_walls():
        world.set_tile(grid, 0, 0, 1 - world.tile(grid, 0, 0))
        new_target()

    def peer():
        distances = tcod.path.maxarray((256, 256), np.int32)
        distances[128, 128] = 0
        return tcod.path.dijkstra2d(distances, 1 - cells, 5, 7, out=distances)

    target, walls, theirs = _seconds(new_target, new_walls, peer)
    note(
        f"a 256x256 flow field, {cover:.0%} walls: {target * 1e3:.2f} ms, {theirs / target:.1f}x "
        f"tcod's dijkstra2d; after a cell has changed {walls * 1e3:.2f} ms, {theirs / walls:.1f}x"
    )
    assert (new_target() >= 0).sum() > 0.95 * (peer() < 10**6).sum()


def test_changing_a_cell(note):
    for side in (32, 1024):
        world = ecs.World(9, 9)
        grid = world.spawn(world.collider_for(TileGrid(np.ones((side, side), int), 16, 16, TILES)))

        def dig_and_fill(world=world, grid=grid):
            for number in range(2000):
                world.set_tile(grid, number % 32, number // 32 % 31, number // 1000)

        (seconds,) = _seconds(dig_and_fill)
        note(f"set_tile from Python on {side}x{side}: {seconds / 2000 * 1e6:.1f} us")
        assert world.tile(grid, 0, 0) == 1


@pytest.mark.parametrize("bodies", [1000, 10_000])
def test_reading_events(note, bodies):
    world = crowd(bodies)
    world.set_many(world.query(Velocity)[::10], Chaser(0, 0))
    world.run(100)
    tick, plain, filtered = _seconds(
        lambda: world.run(1, keep_events=True),
        world.event_arrays,
        lambda: world.event_arrays(ecs.EventKind.HIT, Chaser),
        turns=500,
    )
    note(
        f"event_arrays after a tick of {bodies:,}: {plain / tick:.2f} of that tick, "
        f"and {filtered / tick:.2f} with both filters"
    )
    assert len(world.event_arrays().tick) > 0


def test_a_frame(note):
    world, screen = crowd(2000), pygame.Surface((1200, 1200))
    movers, images = world.query(Velocity), [pygame.Surface((8, 8)) for _ in range(4)]
    world.set_many(movers, Sprite(np.arange(2000) % 4))

    def from_arrays():
        found = world.query(Sprite)
        columns = *world.get_many(found, Position), world.get_many(found, Sprite).frame
        for x, y, frame in zip(*(each.tolist() for each in columns), strict=True):
            screen.blit(images[frame], (x, y))

    def from_a_frames_arrays():
        frame = ecs.render.capture(world)
        columns = *frame.positions.T, frame.sprites[:, 0]
        for x, y, number in zip(*(each.tolist() for each in columns), strict=True):
            if number >= 0:
                screen.blit(images[number], (x, y))

    def from_things():
        for thing in ecs.render.capture(world):
            if sprite := thing.get(Sprite):
                screen.blit(images[sprite.frame], (thing.x, thing.y))

    def from_kinds():
        for thing in ecs.render.capture(world):
            screen.blit(by_kind[thing.kind], (thing.x, thing.y))

    by_kind = {"body": images[0], "wall": images[1]}
    plain, *others = _seconds(from_arrays, from_a_frames_arrays, from_kinds, from_things, turns=100)
    arrays, kinds, things = (each / plain for each in others)
    note(
        f"2,000 sprites in pygame from get_many: {plain * 1e3:.2f} ms; from a frame's arrays "
        f"{arrays:.2f}x that, from its things {kinds:.2f}x, with each one's Sprite {things:.2f}x"
    )
    assert len(ecs.render.capture(world)) == 2004
