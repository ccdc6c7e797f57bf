"""How cost grows with the movers: from one to a thousand, and in crowds of up to a million."""

import timeit
from pathlib import Path

import numpy as np

import ecs
from ecs import Acceleration, Collider, Position, Response, Velocity
from ecs.scenes import crowd
from loaders import Box, Piece, TileGrid

COUNTS = [1, 2, 3, 4, 6, 8, 12, 16, 24, 32, 40, 41, 64, 100, 160, 161, 200, 300, 400, 600, 1000]
CROWDS = [100, 300, 1_000, 3_000, 10_000, 30_000, 100_000, 300_000, 1_000_000]
TILE, TILES = 16, 128
SIDE = TILE * TILES


def _between_walls(world):
    for near in (0, SIDE - TILE):
        world.spawn(Position(0, near), Collider(SIDE, TILE))
        world.spawn(Position(near, 0), Collider(TILE, SIDE))


def _on_tiles(world):
    """A border, and a ledge four tiles long in every eight by eight."""
    rows, columns = np.indices((TILES, TILES))
    cells = (rows % 8 == 7) & (columns % 8 < 4)
    cells[[0, -1]] = cells[:, [0, -1]] = True
    tiles = [[], [Piece(0, 0, Box(TILE, TILE))]]
    world.spawn(world.collider_for(TileGrid(cells, TILE, TILE, tiles)))


SCENES = {
    "between four walls": (_between_walls, ()),
    "in a tile grid": (_on_tiles, ()),
    "in a tile grid, falling": (_on_tiles, (Acceleration(0, 10, 400),)),
}


def _world(build, extras, count):
    world, chance = ecs.World(SIDE, SIDE), np.random.default_rng(0)
    build(world)
    row, column = np.divmod(chance.permutation(60 * 60)[:count], 60)
    world.spawn_many(
        Position(32 * column + 36, 32 * row + 36),
        Velocity(*chance.integers(-200, 201, (2, count))),
        Collider(8, 8, Response.BOUNCE),
        *extras,
    )
    world.run(100)
    return world


def _microseconds_a_tick(worlds):
    """Take turns, so that a busy moment of the machine falls on all alike."""

    def timed(world, count):
        ticks = 400_000 // (count + 4)
        return timeit.timeit(lambda: world.run(ticks), number=1) / ticks * 1e6

    costs = np.min([list(map(timed, worlds, COUNTS)) for _ in range(15)], axis=0)
    # No mover has got out, where it would cost less.
    assert all(len(world.in_box(0, 0, SIDE, SIDE)) == len(world.query()) for world in worlds)
    return costs


def _plot(counts, costs, path, **labels):
    from matplotlib import pyplot

    figure, axes = pyplot.subplots(figsize=(8, 4), layout="constrained")
    for scene, row in costs.items():
        axes.loglog(counts, row, "o-", markersize=3, label=scene)
    axes.set(**labels)
    axes.grid(alpha=0.3)
    axes.legend(frameon=False)
    figure.savefig(path, dpi=90)


def test_cost_by_movers(note, request):
    costs = {
        scene: _microseconds_a_tick([_world(*parts, count) for count in COUNTS])
        for scene, parts in SCENES.items()
    }
    for scene, row in costs.items():
        pairs = ", ".join(f"{count}: {cost:.3g}" for count, cost in zip(COUNTS, row, strict=True))
        note(f"microseconds a tick {scene}, by movers: {pairs}")
    if path := request.config.getoption("--plot"):
        labels = {"xlabel": "movers", "ylabel": "microseconds a tick"}
        _plot(COUNTS, costs, Path(path).with_name("movers.png"), **labels)


def test_cost_by_bodies(note, request):
    def timed(world, bodies):
        # Enough ticks for the pair lists to be built several times.
        ticks = max(10_000_000 // bodies, 60)
        return timeit.timeit(lambda: world.run(ticks), number=1) / ticks / bodies * 1e9

    worlds = [crowd(bodies) for bodies in CROWDS]
    costs = np.median([list(map(timed, worlds, CROWDS)) for _ in range(8)][1:], axis=0)
    pairs = ", ".join(f"{count:,}: {cost:.1f}" for count, cost in zip(CROWDS, costs, strict=True))
    note(f"nanoseconds per body per tick, by bodies: {pairs}")
    large = costs[CROWDS.index(10_000) :]
    note(f"from 10,000 up, the highest is {large.max() / large.min():.2f}x the lowest")
    assert all(world.event_counts()["hit"] for world in worlds)
    if path := request.config.getoption("--plot"):
        labels = {"xlabel": "bodies", "ylabel": "nanoseconds per body per tick", "ylim": 0}
        _plot(
            CROWDS,
            {"the crowd": costs},
            Path(path).with_name("bodies.png"),
            yscale="linear",
            **labels,
        )
