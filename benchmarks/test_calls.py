"""Single calls from Python, on small worlds."""

import hashlib
import itertools
import timeit

import pytest

import ecs
from ecs._core.digest import _current_parts
from ecs.games.breakout import Brick
from ecs.scenes import crowd


def _microseconds(*functions):
    """Time them in turns. The first calls are left out, since they load machine code."""
    turns = [[timeit.timeit(each, number=2000) for each in functions] for _ in range(30)]
    return [min(seconds) / 2000 * 1e6 for seconds in zip(*turns, strict=True)]


def test_get_set_and_run(note):
    world, small = ecs.load("fortress"), crowd(10)
    brick, mover = world.first(Brick), world.first(ecs.Velocity)
    strength, velocity = world.get(brick, Brick), world.get(mover, ecs.Velocity)
    counter = itertools.count()
    calls = {
        "a Python function that does nothing": lambda: None,
        "get of a Position": lambda: world.get(mover, ecs.Position),
        "get of a game's component": lambda: world.get(brick, Brick),
        "set of a Velocity": lambda: world.set(mover, velocity),
        "set of a game's component": lambda: world.set(brick, strength),
        "the same, making the component too": lambda: world.set(
            mover, ecs.Velocity(next(counter) & 7, 1)
        ),
        "run(1) of 10 bouncers": lambda: small.run(1),
    }
    for name, cost in zip(calls, _microseconds(*calls.values()), strict=True):
        note(f"{name}: {cost:.2f} us")
    assert (small.tick, world.get(brick, Brick)) == (60_000, strength)


@pytest.mark.parametrize("level", ["wall", "fortress", "hills", "arena", "cellar", "harbour"])
def test_a_games_tick_and_digest(note, level):
    world = ecs.load(level)
    world.run(100)
    data = bytes(_current_parts(world._store).message())
    digest, hashing = _microseconds(world.digest, lambda: hashlib.sha256(data).hexdigest())
    start = world.snapshot()
    ticks = timeit.repeat(lambda: world.run(1), lambda: world.restore(start), number=200, repeat=50)
    note(
        f"{level}: run(1) {min(ticks) / 200 * 1e6:.1f} us; digest {digest:.1f} us, "
        f"{digest / hashing:.1f}x the hashing of its {len(data):,} bytes"
    )
    assert world.tick == 300
