"""Caching, threads, forks and signals: what shows only from one process to the next."""

import os
import shutil
import signal
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

import ecs
from ecs._jit import cache
from ecs.scenes import crowd

pytestmark = pytest.mark.skipif(cache.INTERPRETED, reason="needs the compiler")
posix_only = pytest.mark.skipif(os.name != "posix", reason="needs fork and signals")

ROOT = Path(ecs.__file__).parents[1]
GAME = """
import ecs, tuning
from tuning import Bonus

@ecs.every(1)
def score(world):
    world.add_score(tuning.double(1) + Bonus().points)

compiled = []
with ecs._jit.announce_compiles(compiled.append):
    world = ecs.World(9, 9, systems=[score])
    world.run(1)
print(world.score, *compiled)
"""
TUNING = """
import ecs
FACTOR = 2
class Bonus(ecs.Component):
    points: int = 100
def double(number):
    return number * FACTOR
"""


def python(*arguments, cwd=ROOT, stdin=None):
    environment = os.environ | {"PYTHONPATH": str(ROOT), "PYTHONDONTWRITEBYTECODE": "1"}
    command = [sys.executable, *arguments]
    return subprocess.check_output(
        command, cwd=cwd, env=environment, input=stdin, text=True
    ).split()


@pytest.fixture(scope="module", autouse=True)
def cached_tick():
    crowd(1).run(1)


def test_a_second_start_compiles_nothing_and_an_edit_is_never_stale(tmp_path):
    (tmp_path / "game.py").write_text(GAME)
    tuning = TUNING
    (tmp_path / "tuning.py").write_text(tuning)
    assert python("game.py", cwd=tmp_path) == ["102", "score"]
    assert python("game.py", cwd=tmp_path) == ["102"]
    for old, new, score in [("= 2", "= 3", "103"), ("* F", "- F", "98"), ("100", "200", "198")]:
        tuning = tuning.replace(old, new)
        (tmp_path / "tuning.py").write_text(tuning)
        assert python("game.py", cwd=tmp_path) == [score, "score"]


def test_a_system_without_a_file_runs_uncached(tmp_path):
    (tmp_path / "tuning.py").write_text(TUNING)
    assert python("-", cwd=tmp_path, stdin=GAME) == ["102", "score"]


def test_a_change_to_any_kernel_file_renames_the_machine_code(tmp_path, monkeypatch):
    package = shutil.copytree(
        ROOT / "ecs", tmp_path / "ecs", ignore=shutil.ignore_patterns("*.nb?")
    )
    monkeypatch.setattr(cache, "__file__", str(package / "_jit" / "cache.py"))
    digests = {cache.core_digest.__wrapped__()}
    for name in ("_limits.py", "_jit/columns.py", "systems/boxes.py"):
        with (package / name).open("a") as source:
            source.write("#")
        digests.add(cache.core_digest.__wrapped__())
    assert len(digests) == 4


def test_building_a_world_compiles_nothing():
    script = """
from numba.core import event
with event.install_recorder("numba:compiler_lock") as recorder:
    import ecs, ecs.cli
    ecs.load("wall").clone().digest()
print(len(recorder.buffer))
"""
    assert python("-c", script) == ["0"]


def _digest_after(seed):
    world = crowd(300, seed=seed)
    world.run(2000)
    return world.digest()


def test_worlds_on_threads_give_the_same_digests():
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(_digest_after, range(4))) == [_digest_after(seed) for seed in range(4)]


def test_the_tick_releases_the_gil():
    state = crowd(2000)._state
    worker = threading.Thread(target=ecs.systems.tick.run_until, args=(state, 20_000))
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
def test_ctrl_c_stops_on_a_tick_boundary():
    world = crowd(1000)
    threading.Timer(0.05, os.kill, (os.getpid(), signal.SIGINT)).start()
    previous = signal.signal(signal.SIGINT, signal.default_int_handler)
    try:
        with pytest.raises(KeyboardInterrupt):
            world.run(10**9)
    finally:
        signal.signal(signal.SIGINT, previous)
    reference = crowd(1000)
    reference.run(world.tick + 10)
    world.run(10)
    assert world.digest() == reference.digest()
