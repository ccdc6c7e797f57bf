"""Threads, forks and signals: what shows only from one process to the next."""

import json
import os
import signal
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

import ecs
from ecs._batch.threads import Workers
from ecs._compile import INTERPRETED
from ecs.scenes import crowd
from tests.ecs.batch_games import ROOM, WORKSHOP, Do, digests, short_traces, trace, workshop

pytestmark = pytest.mark.skipif(INTERPRETED, reason="needs the compiler")
posix_only = pytest.mark.skipif(os.name != "posix", reason="needs fork and signals")

ROOT = Path(ecs.__file__).parents[1]


def python(*arguments, cwd=ROOT, stdin=None, **variables):
    environment = os.environ | {"PYTHONPATH": str(ROOT), "PYTHONDONTWRITEBYTECODE": "1"}
    command = [sys.executable, *arguments]
    return subprocess.check_output(
        command, cwd=cwd, env=environment | variables, input=stdin, text=True
    ).split()


@pytest.fixture(scope="module", autouse=True)
def cached_tick():
    crowd(1).run(1)


def test_building_a_world_compiles_nothing():
    script = """
from numba.core import event
with event.install_recorder("numba:compiler_lock") as recorder:
    import ecs, ecs.cli
    ecs.load("wall").clone().digest()
print(len(recorder.buffer))
"""
    assert python("-c", script) == ["0"]


@pytest.mark.parametrize("command", [[], ["run"]], ids=["all", "run"])
def test_help_compiles_nothing(command):
    script = """
import runpy
from numba.core import event
with event.install_recorder("numba:compiler_lock") as recorder:
    try:
        runpy.run_module("ecs.cli", run_name="__main__")
    except SystemExit as exit:
        print(exit.code, len(recorder.buffer))
"""
    words = python("-c", script, *command, "--help")
    assert (words[0], words[-2:]) == ("Usage:", ["0", "0"])


def test_a_second_batch_compiles_nothing():
    workshop(1)
    script = """
import ecs
from tests.ecs.batch_games import workshop
compiled = []
with ecs._compile.announce_compiles(compiled.append):
    print(len(workshop(3).step([1, 2, 3]).rewards), *compiled)
"""
    assert python("-c", script) == ["3"]


def test_batches_give_the_same_uncompiled():
    script = "import json, tests.ecs.batch_games as games; print(json.dumps(games.short_traces()))"
    uncompiled = json.loads("".join(python("-c", script, NUMBA_DISABLE_JIT="1")))
    assert uncompiled == short_traces()


def _digest_after(seed):
    world = crowd(300, seed=seed)
    world.run(2000)
    return world.digest()


def test_worlds_on_threads_give_the_same_digests():
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(_digest_after, range(4))) == [_digest_after(seed) for seed in range(4)]


def _trace_of(seed):
    return trace(workshop(4, seed=seed, threads=2, max_steps=20, spare=40), 60, Do.FAIL)


def test_two_threads_step_two_batches():
    with ThreadPoolExecutor(2) as pool:
        assert list(pool.map(_trace_of, (0, 9))) == [_trace_of(0), _trace_of(9)]


def test_a_thread_that_reads_a_running_world_changes_nothing():
    world, reference = crowd(300), crowd(300)
    with ThreadPoolExecutor(1) as pool:
        running, reads = pool.submit(lambda: [world.run(50) for _ in range(200)]), 0
        while not running.done():
            assert len(world.in_box(-(10**6), -(10**6), 10**7, 10**7)) == 304
            world.raycast(5, 5, 400, 300), world.digest(), world.clone()
            reads += 1
    reference.run(sum(running.result()))
    assert reads
    assert world.digest() == reference.digest()


def test_two_threads_transfer_opposite_ways():
    worlds = ecs.World(9, 9), ecs.World(9, 9)

    def hand_over(source, destination):
        for _ in range(500):
            source.transfer(source.spawn(ecs.Position(1, 2)), destination)

    threads = [
        threading.Thread(target=hand_over, args=pair, daemon=True)
        for pair in (worlds, worlds[::-1])
    ]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join(30)
        assert not thread.is_alive()
    assert [len(world.query()) for world in worlds] == [500, 500]


def test_the_tick_releases_the_gil():
    state = crowd(2000)._state
    worker = threading.Thread(target=ecs._tick.tick.run_until, args=(state, 20_000))
    worker.start()
    seen = set()
    while worker.is_alive():
        seen.add(state.tick)
    assert seen - {0, 20_000}


@posix_only
def test_a_forked_child_goes_on_alike():
    script = """
import os, ecs.scenes
world = ecs.scenes.crowd(100)
world.run(10)
if os.fork():
    os.wait()
world.run(100)
print(world.digest(), flush=True)
"""
    child, parent = python("-c", script)
    assert child == parent


@posix_only
def test_a_forked_child_steps_a_batch_whose_threads_it_lacks():
    script = """
import os, signal
from tests.ecs.batch_games import digests, workshop
batch = workshop(6, threads=3)
batch.step(range(6))
if os.fork():
    os.wait()
signal.alarm(60)
batch.step(range(6))
print("".join(digests(batch)), flush=True)
"""
    batch = workshop(6)
    for _ in range(2):
        batch.step(range(6))
    assert python("-c", script) == 2 * ["".join(digests(batch))]


@pytest.fixture
def ctrl_c():
    """A function that presses it."""
    previous = signal.signal(signal.SIGINT, signal.default_int_handler)
    yield lambda: os.kill(os.getpid(), signal.SIGINT)
    assert signal.signal(signal.SIGINT, previous) is signal.default_int_handler


def assert_usable_at_one_tick(batch, first_action):
    tick = batch.world(0).tick
    batch.run(10)
    for index, digest in enumerate(digests(batch)):
        world = ecs.load(ROOM, seed=index, game=WORKSHOP)
        WORKSHOP.task.act(world, world.first(WORKSHOP.task.player), first_action)
        world.run(tick + 10)
        assert world.digest() == digest


@posix_only
@pytest.mark.parametrize("threads", [1, 2, 5])
def test_ctrl_c_stops_a_batch_with_all_worlds_at_one_tick(ctrl_c, threads):
    batch = workshop(5, threads=threads)
    batch.step([Do.GRAVITY] * 5)
    threading.Timer(0.05, ctrl_c).start()
    with pytest.raises(KeyboardInterrupt):
        batch.run(10**9)
    assert_usable_at_one_tick(batch, Do.GRAVITY)


@posix_only
def test_ctrl_c_leaves_a_growing_batch_usable(ctrl_c, monkeypatch):
    batch = workshop(2, spare=24)
    batch.step([Do.SHOWER] * 2)
    grow = batch._worlds.grow

    def interrupted_grow():
        monkeypatch.undo()
        grow()
        ctrl_c()

    monkeypatch.setattr(batch._worlds, "grow", interrupted_grow)
    with pytest.raises(KeyboardInterrupt):
        batch.run(200)
    assert_usable_at_one_tick(batch, Do.SHOWER)


@posix_only
def test_ctrl_c_leaves_no_thread_at_work(ctrl_c):
    both_at_work, ended = threading.Barrier(2), []

    def work(first, end):
        both_at_work.wait()
        if first:
            # Gives the caller time to start waiting, and then to return too early.
            time.sleep(0.05)
            ctrl_c()
            time.sleep(0.1)
        ended.append(first)
        return True

    with pytest.raises(KeyboardInterrupt):
        Workers(2, 2).run(work)
    assert sorted(ended) == [0, 1]


@posix_only
def test_ctrl_c_stops_on_a_tick_boundary(ctrl_c):
    world = crowd(1000)
    threading.Timer(0.05, ctrl_c).start()
    with pytest.raises(KeyboardInterrupt):
        world.run(10**9)
    reference = crowd(1000)
    reference.run(world.tick + 10)
    world.run(10)
    assert world.digest() == reference.digest()
