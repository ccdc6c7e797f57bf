"""Built-in scenes for measuring collision throughput."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np

import ecs
from ecs import Acceleration, Collider, Position, Response, SystemWorld, Velocity

__all__ = ["SCENES", "Count", "crowd", "pile", "querying", "steered", "summing"]

_BOX = 8
_WALL = 64
_REACH = 32
# A pile is taken to have come to rest if it has not moved in so many ticks.
_QUIET_TICKS = 100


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


class Count(ecs.Component):
    """What the rules of `querying` and `summing` write."""

    total: int = 0
    step: int = 1


def _with_rule(start: ecs.World, system: ecs.System) -> ecs.World:
    world = ecs.World(start.width, start.height, systems=[system])
    world.restore(start.snapshot())
    world.set_many(world.query(Velocity), Count())
    return world


@ecs.on_act(Velocity)
def _steer(world: SystemWorld, body: int) -> None:
    # Turning by a sixty-fourth of a radian, so that the crowd stays as fast and as even as it was.
    x, y = world.get(body, Velocity)
    x -= (y + 32) >> 6
    world.set(body, Velocity(x, y + ((x + 32) >> 6)))


@ecs.on_act(Count)
def _count_neighbours(world: SystemWorld, body: int) -> None:
    x, y = world.center(body)
    found = world.in_box(x - _REACH // 2, y - _REACH // 2, _REACH, _REACH)
    world.set(body, Count(len(found)))


@ecs.on_act(Count)
def _add(world: SystemWorld, body: int) -> None:
    total, step = world.get(body, Count)
    world.set(body, Count(total + step, step))


def steered(bodies: int = 10_000, *, cover: float = 0.1, seed: int = 0) -> ecs.World:
    """Return the crowd, with a system that turns each body a little in every tick."""
    return _with_rule(crowd(bodies, cover=cover, seed=seed), _steer)


def querying(bodies: int = 10_000, *, cover: float = 0.1, seed: int = 0) -> ecs.World:
    """Return the crowd, with a system that counts what is in 32x32 pixels around each body."""
    return _with_rule(crowd(bodies, cover=cover, seed=seed), _count_neighbours)


def summing(bodies: int = 10_000, *, cover: float = 0.1, seed: int = 0) -> ecs.World:
    """Return the crowd, with a system that adds one field of each body to another."""
    return _with_rule(crowd(bodies, cover=cover, seed=seed), _add)


def pile(bodies: int = 10_000, *, cover: float = 0.1, seed: int = 0) -> ecs.World:
    """Return the crowd as sliders under gravity, once they have all come to rest."""
    world = crowd(bodies, cover=cover, seed=seed)
    movers, places = world.query(Velocity), np.zeros(0)
    world.set_many(movers, Collider(_BOX, _BOX, Response.SLIDE), Acceleration(0, 10, 400))
    while not np.array_equal(places, places := np.array(world.get_many(movers, Position))):
        world.run(_QUIET_TICKS)
    return world


SCENES: dict[str, Callable[..., ecs.World]] = {
    each.__name__: each for each in (crowd, steered, querying, summing, pile)
}
"""The scenes by the names that `centitick bench` takes."""
