"""How costs grow with a level's size."""

import timeit

import numpy as np

import ecs
import loaders
from ecs import Acceleration, Collider, Position, Response, Velocity
from tests.loaders.bzw_samples import big_map


def test_loading_a_bzflag_world(note, tmp_path):
    seconds = {}
    for megabytes in (0.3, 3):
        path = tmp_path / f"{megabytes}.bzw"
        path.write_text(big_map(megabytes))
        read = min(timeit.repeat(lambda path=path: loaders.load(path), number=1, repeat=3))
        seconds[megabytes] = min(
            timeit.repeat(lambda path=path: ecs.load(path), number=1, repeat=3)
        )
        built = seconds[megabytes]
        note(f"a BZFlag map of {megabytes} MB: level in {read:.2f} s, world in {built:.2f} s")
    assert seconds[3] < 20 * seconds[0.3]


def _tick_on_a_grid(side):
    """Time 100 falling bouncers in the same walled room, however much map lies around it."""
    cells = (np.indices((side, side)) % 39 == 0).any(axis=0)
    grid = loaders.TileGrid(cells, 16, 16, [[], [loaders.Piece(0, 0, loaders.Box(16, 16))]])
    world = ecs.World(grid.width, grid.height)
    world.spawn(world.collider_for(grid))
    x, y = np.indices((10, 10)).reshape(2, -1) * 50 + 40
    body = Acceleration(0, 10), Collider(8, 8, Response.BOUNCE)
    world.spawn_many(Position(x, y), Velocity(x - y, 0), *body)
    world.run(100)
    return min(
        timeit.repeat(lambda: world.run(2000), number=1, repeat=7)
    ) / 2000, world.event_counts()


def test_a_tick_on_a_large_tile_grid(note):
    (small, few), (large, many) = _tick_on_a_grid(40), _tick_on_a_grid(2000)
    note(f"a tick of 100 bodies on 40x40 tiles: {small * 1e6:.1f} us")
    note(f"and on 2,000x2,000: {large * 1e6:.1f} us")
    assert few == many
