"""Work whose cost must grow no faster than its size, and the cost of hearing Ctrl-C."""

import os
import signal
import subprocess
import sys
import threading
import time
import timeit

import numpy as np
import pytest

import ecs
from ecs import Acceleration, Collider, Position, Response, Velocity


def a_fast_diagonal_body(size):
    world, cells = ecs.World(999, 999), np.arange(10_000)
    world.spawn_many(Position(cells % 100 * 20, cells // 100 * 20), Collider(8, 8))
    world.run(1)
    world.spawn(Position(-10, -10), Velocity(100 * size, 100 * size), Collider(1, 1, sensor=True))
    return world.run


def crates_on_a_lift(size):
    world = ecs.World(999, 999)
    world.spawn(Position(0, 0), Velocity(100, 0), Collider(8 * size + 1000, 10, Response.PUSH))
    falling = Velocity(0, 0), Acceleration(0, 25), Collider(8, 8)
    world.spawn_many(Position(500 + 8 * np.arange(size), -8), *falling)
    world.spawn(Position(500 + 8 * size, -50), Collider(10, 49))
    world.run(1)
    return world.run


def a_body_in_many_sensors(size):
    world = ecs.World(999, 999)
    world.spawn_many(Position(0, 0), Collider(500, 500, sensor=True), count=5 * size)
    world.spawn(Position(9, 9), Velocity(100, 0), Collider(4, 4))
    return lambda: world.run(3)


def declaring_components(size):
    def declare():
        for number in range(size // 10):
            type(ecs.Component)(f"C{number}", (ecs.Component,), {"__annotations__": {"x": int}})

    return declare


@pytest.mark.parametrize(
    "work", [a_fast_diagonal_body, crates_on_a_lift, a_body_in_many_sensors, declaring_components]
)
def test_ten_times_the_size(note, work):
    small, large = (
        min(timeit.timeit(work(size), number=1) for _ in range(5)) for size in (200, 2000)
    )
    name = work.__name__.replace("_", " ")
    note(f"{name}: {small * 1e3:.2f} ms, and {large / small:.1f}x that at ten times the size")
    assert large < 25 * small


@ecs.every(10)
def flood(world):
    if world.tick == 10:
        for number in range(20_000):
            place = Position(number % 200 * 20, number // 200 * 20)
            world.spawn(place, Velocity(number % 99, 50), Collider(8, 8, Response.BOUNCE))


@ecs.every(1)
def spin(world):
    while world.tick > 10 and world.randint(0, 5) != 6:
        pass


@pytest.mark.skipif(os.name != "posix", reason="sends a signal")
@pytest.mark.parametrize("system", [flood, spin], ids=["a sudden crowd", "an endless loop"])
def test_how_soon_ctrl_c_is_heard(note, request, system):
    ecs.World(9, 9, systems=[system]).run(10)
    pressed, delays = [], []
    # A job that a shell starts in the background ignores the signal, and would never end.
    signal.signal(signal.SIGINT, signal.default_int_handler)

    def press():
        pressed.append(time.perf_counter())
        os.kill(os.getpid(), signal.SIGINT)

    for turn in range(9):
        threading.Timer(0.3 + turn / 300, press).start()
        with pytest.raises(KeyboardInterrupt):
            ecs.World(9, 9, systems=[system]).run(10**9)
        delays.append(time.perf_counter() - pressed[-1])
    note(f"Ctrl-C in {request.node.callspec.id}: at most {max(delays) * 1e3:.0f} ms")


# Both copies of a game run in one process and take turns, since processes differ by more than this.
WITH_AND_WITHOUT_POLLS = """
import statistics, time
import numpy as np
import ecs
from benchmarks import user_games
from ecs._compile import cache, guards

def batches():
    shipped = "fortress", "cellar", "courtyard", "hills", "harbour", "arena"
    made = {level: ecs.Batch(level, 256) for level in shipped}
    made["chase"] = ecs.Batch(user_games.YARD, 256, game=user_games.CHASE)
    made["shoot"] = ecs.Batch(user_games.CAVE, 256, game=user_games.SHOOT)
    return made

def addresses(batch):
    return [code.address for code in batch._episodes.interface.codes]

polling = batches()
guards.Guard.on_loop = guards.Guard.on_entry = lambda self, builder: None
plain = ecs._compile.user_code._fingerprint
ecs._compile.user_code._fingerprint = lambda *facts: plain(*facts, "without polls")
cache.write = lambda name, entry: None
for (name, batch), bare in zip(polling.items(), batches().values()):
    generator, ratios = np.random.default_rng(0), []
    for turn in range(1500):
        actions, seconds = generator.integers(batch.task.actions, size=256), {}
        for each in (batch, bare)[:: 1 if turn % 2 else -1]:
            started = time.perf_counter()
            each.step(actions, restart=True)
            seconds[id(each)] = time.perf_counter() - started
        ratios.append(seconds[id(batch)] / seconds[id(bare)])
    assert batch.world(5).digest() == bare.world(5).digest()
    assert addresses(batch) != addresses(bare)
    print(f"{name} {statistics.median(ratios) - 1:+.1%}")
"""


def test_the_cost_of_listening_for_ctrl_c(note):
    costs = subprocess.check_output([sys.executable, "-c", WITH_AND_WITHOUT_POLLS], text=True)
    note(f"polls in users' loops cost: {', '.join(costs.splitlines())}")
    assert len(costs.splitlines()) == 8
