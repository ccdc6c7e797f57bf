"""Built-in scenes for measuring collision throughput."""

import math
from typing import Any

import numpy as np

import ecs
from ecs import Collider, Position, Response, Velocity

__all__ = ["crowd"]

_BOX = 8
_WALL = 64


def crowd(bodies: int = 10_000, *, cover: float = 0.1, seed: int = 0) -> ecs.World:
    """Return a walled square, `cover` of it taken by 8x8 bouncers, in no spatial order.

    No two overlap, and each velocity is uniform in -100..100 on both axes.
    """
    if not 1 <= bodies <= ecs.MAX_ENTITIES - 4:
        raise ValueError(f"bodies must be from 1 to {ecs.MAX_ENTITIES - 4:,}, not {bodies:,}")
    if not 0.0001 <= cover <= 1:
        raise ValueError(f"cover must be from 0.0001 to 1, not {cover}")
    across = math.isqrt(bodies - 1) + 1
    side = max(math.isqrt(int(bodies * _BOX * _BOX / cover)), across * _BOX)
    world = ecs.World(side, side, seed=seed)
    for y in (-_WALL, side):
        world.spawn(Position(-_WALL, y), Collider(side + 2 * _WALL, _WALL))
    for x in (-_WALL, side):
        world.spawn(Position(x, 0), Collider(_WALL, side))
    # numpy keeps this generator's numbers the same in every release, unlike its newer one's.
    random: Any = np.random.RandomState(world.randint(0, 2**32 - 1))
    rows, columns = np.divmod(random.permutation(across * across)[:bodies].astype(np.int32), across)
    play = side // across - _BOX
    world.spawn_many(
        Position(*(_jittered(cells, side, across, play, random) for cells in (columns, rows))),
        Velocity(*random.randint(-100, 101, (2, bodies), np.int32)),
        Collider(_BOX, _BOX, Response.BOUNCE),
    )
    return world


def _jittered(cells: Any, side: int, across: int, play: int, random: Any) -> Any:
    return cells.astype(np.int64) * side // across + random.randint(
        0, play + 1, len(cells), np.int32
    )
