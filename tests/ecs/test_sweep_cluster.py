"""Sweeps on a real scheduler and real workers, each a process in a folder of its own."""

import contextlib
import json
import os
import socket
import subprocess
import sys
import time
from pathlib import Path

import pytest

import ecs
import loaders

pytest.importorskip("distributed")
pytestmark = pytest.mark.slow

# Dask serves some HTTP even with the dashboard off, by default on every interface.
LOOPBACK = ["--host=127.0.0.1", "--no-dashboard", "--dashboard-address=127.0.0.1:0"]

PIPES = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}

GAME = """
import dataclasses, os, pathlib, time
import ecs
from ecs.games import breakout

starts = iter(range(10**9))

def stall_once(world):
    breakout.GAME.start(world)
    if "SIGNS" in os.environ and next(starts) == 12:
        try:
            os.symlink(str(os.getpid()), os.environ["SIGNS"] + "/stalled")
        except FileExistsError:
            return
        time.sleep(600)

def leave_sign(world):
    pathlib.Path(os.environ["SIGNS"], "started").touch()

def gamble(world):
    world.add_score(6 // world.randint(0, 2))

STALLING = dataclasses.replace(breakout.GAME, start=stall_once)
SIGNING = ecs.Game(start=leave_sign)
FATAL = ecs.Game(start=lambda world: os._exit(1))
GAMBLING = ecs.Game(start=gamble)
EDITED = ecs.Game(start=lambda world: world.add_score(POINTS))
"""


def wait_for(condition):
    deadline = time.monotonic() + 180
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.05)


class Cluster:
    def __init__(self, root, stack):
        self.root, self.stack, self.workers = root, stack, {}
        self.home = self.folder("home", points=1)
        file = root / "scheduler.json"
        words = ["dask", "scheduler", *LOOPBACK, "--port=0", f"--scheduler-file={file}"]
        variables = {"DASK_DISTRIBUTED__SCHEDULER__ALLOWED_FAILURES": "1"}
        self.scheduler = self.start(self.folder("scheduler"), words, variables)
        wait_for(lambda: file.exists() and file.read_text().endswith("}"))
        self.address = json.loads(file.read_text())["address"]

    def folder(self, name, points=2):
        folder = self.root / name
        folder.mkdir()
        (folder / "far_game.py").write_text(f"{GAME}POINTS = {points}\n")
        return folder

    def start(self, folder, words, variables=(), **streams):
        path = os.pathsep.join([str(folder), str(Path(ecs.__file__).parents[1])])
        environment = os.environ | {"PYTHONPATH": path} | dict(variables)
        command = [sys.executable, "-m", *words]
        process = subprocess.Popen(command, cwd=folder, env=environment, text=True, **streams)
        self.stack.enter_context(process)
        self.stack.callback(process.kill)
        return process

    def add_worker(self):
        folder = self.folder(f"worker{len(self.workers)}")
        words = ["dask", "worker", self.address, *LOOPBACK, "--nthreads=1", "--no-nanny"]
        worker = self.start(folder, [*words, "--local-directory=."], {"SIGNS": str(self.root)})
        self.workers[worker.pid] = worker

    def keep_workers(self, count):
        while sum(worker.poll() is None for worker in self.workers.values()) < count:
            self.add_worker()

    def sweep(self, words, *, local=False):
        words = [
            "ecs.cli",
            "sweep",
            *words.split(),
            *([] if local else ["--scheduler", self.address]),
        ]
        variables = {"DASK_DISTRIBUTED__COMM__TIMEOUTS__CONNECT": "5s"}
        return self.start(self.home, words, variables, **PIPES)


def finish(process):
    output, errors = process.communicate(timeout=300)
    assert "Traceback" not in errors
    return process.returncode, output, errors


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    """Shared by the tests below, to save start-ups. The last one ends it."""
    with contextlib.ExitStack() as stack:
        yield Cluster(tmp_path_factory.mktemp("cluster"), stack)


def test_a_sweep_waits_for_a_worker(cluster):
    process = cluster.sweep("pinball --seeds 0:3 --ticks 5 --json")
    assert any("no workers" in line for line in process.stderr)
    cluster.keep_workers(1)
    status, output, _ = finish(process)
    assert (status, output.count("\n")) == (0, 3)


def test_rows_equal_the_local_ones_and_levels_travel(cluster):
    cluster.keep_workers(2)
    loaders.convert("pinball", cluster.home / "only_here.json")
    words = "wall absent.brd only_here.json --seeds 0:60 --ticks 2000 -o"
    assert finish(cluster.sweep(f"{words} near.csv", local=True))[0] == 1
    near = (cluster.home / "near.csv").read_bytes()
    assert near.count(b"\n") == 121
    # It resumes what a local sweep began.
    (cluster.home / "far.csv").write_bytes(near[:1000])
    assert "absent.brd:1:1" in finish(cluster.sweep(f"{words} far.csv"))[2]
    assert (cluster.home / "far.csv").read_bytes() == near


def test_a_run_that_raises_on_a_worker_is_reported(cluster):
    cluster.keep_workers(2)
    words = "pinball --game far_game:GAMBLING --seeds 0:12 --ticks 5"
    near, far = (finish(cluster.sweep(words, local=local)) for local in (True, False))
    assert far[:2] == near[:2]
    assert 0 < far[2].count("ZeroDivisionError") == near[2].count("ZeroDivisionError") < 12


def test_a_worker_with_another_version_of_the_game_gives_no_rows(cluster):
    cluster.keep_workers(2)
    status, output, errors = finish(cluster.sweep("pinball --game far_game:EDITED --json"))
    assert (status, output) == (1, "")
    assert errors.count("another version of the game") == 1


def test_rows_equal_the_local_ones_when_a_worker_is_killed_midway(cluster):
    cluster.keep_workers(2)
    words = "wall --game far_game:STALLING --seeds 0:200 --ticks 2000"
    _, near, _ = finish(cluster.sweep(words, local=True))
    assert near.count("\n") == 201
    far, sign = cluster.sweep(words), cluster.root / "stalled"
    wait_for(sign.is_symlink)
    assert far.poll() is None
    cluster.workers[int(str(sign.readlink()))].kill()
    assert finish(far)[:2] == (0, near)


def test_a_run_that_kills_its_workers_is_reported(cluster):
    cluster.keep_workers(2)
    status, _, errors = finish(cluster.sweep("pinball --game far_game:FATAL --seeds 7:8"))
    assert status == 1
    assert "pinball, seed 7: each worker that ran it" in errors
    wait_for(lambda: all(worker.poll() is not None for worker in cluster.workers.values()))


def start_endless_sweep(cluster):
    cluster.keep_workers(1)
    sign = cluster.root / "started"
    sign.unlink(missing_ok=True)
    process = cluster.sweep(f"pinball --game far_game:SIGNING --ticks {10**18}")
    wait_for(sign.exists)
    return process


def test_workers_drop_the_runs_of_a_sweep_that_has_gone(cluster):
    start_endless_sweep(cluster).kill()
    status, output, _ = finish(cluster.sweep("pinball --seeds 0:9 --ticks 5 --json"))
    assert (status, output.count("\n")) == (0, 9)


def test_an_unreachable_scheduler_is_a_message(cluster):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{closed.getsockname()[1]}"
        words = ["ecs.cli", "sweep", "pinball", "--scheduler", address]
        variables = {"DASK_DISTRIBUTED__COMM__TIMEOUTS__CONNECT": "0.2s"}
        status, _, errors = finish(cluster.start(cluster.home, words, variables, **PIPES))
    assert status == 1
    assert f"cannot reach a scheduler at {address}" in errors


def test_a_lost_scheduler_is_a_message(cluster):
    process = start_endless_sweep(cluster)
    cluster.scheduler.kill()
    status, _, errors = finish(process)
    assert status == 1
    assert f"lost the scheduler at {cluster.address}" in errors
