"""Work in a child of `multiprocessing`. CENTITICK_TEST_START_METHOD chooses how it is started."""

import multiprocessing
import os
from concurrent.futures import ProcessPoolExecutor

import pytest

import ecs
from ecs import sweep
from ecs.replay import Recorder, Replay, ReplayError


@pytest.fixture(scope="module")
def in_child():
    """Calls a function in a child of a process that has used its threads and its compiled code."""
    sweep_rows(None)
    step(ecs.Batch("wall", 4, threads=2))
    with ProcessPoolExecutor(1) as pool:
        yield lambda *call: pool.submit(*call).result(timeout=600)


def sweep_rows(output):
    return list(sweep.run(["wall"], range(4), ticks=50, threads=2, output=output))


def step(batch):
    batch.step([0, 1, 2, 1])
    return [batch.world(index).digest() for index in range(4)]


def step_a_new_batch():
    return step(ecs.Batch("wall", 4, threads=2))


def record(world, path):
    with Recorder(world, path) as recorder:
        recorder.add_score(3)
        recorder.run(100)
    return world


def test_the_child_is_started_as_asked(in_child):
    asked = os.environ.get("CENTITICK_TEST_START_METHOD") or multiprocessing.get_start_method()
    assert in_child(multiprocessing.get_start_method) == asked
    assert in_child(os.getpid) != os.getpid()


def test_a_world_is_recorded_there_and_played_here(in_child, tmp_path):
    world = in_child(record, ecs.load("wall", seed=7), tmp_path / "there")
    Replay(tmp_path / "there").verify()
    assert world.digest() == record(ecs.load("wall", seed=7), tmp_path / "here").digest()
    assert Replay(tmp_path / "there").find_divergence(Replay(tmp_path / "here")) is None


def test_an_error_comes_back_as_itself(in_child, tmp_path):
    with pytest.raises(ReplayError, match="absent"):
        in_child(Replay, tmp_path / "absent")


def test_a_sweep_there_has_the_same_rows_and_conditions(in_child, tmp_path):
    rows = in_child(sweep_rows, tmp_path / "rows.csv")
    assert rows == sweep_rows(None) == sweep_rows(tmp_path / "rows.csv")


def test_a_batch_there_steps_alike(in_child):
    assert in_child(step_a_new_batch) == step_a_new_batch()
