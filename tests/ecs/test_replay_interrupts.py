"""Ctrl-C at each line of a recorder's work leaves a valid world and a file that verifies."""

import itertools
import os
import sys
from collections import Counter

import pytest

import ecs
from ecs import Position, Velocity
from ecs.replay import Recorder, Replay, _recorder
from tests.ecs.test_replay import BALL, DRAINING, Charge, court, drain

# A recorder that Ctrl-C has kept from being made or closed leaves its file to the collector.
pytestmark = pytest.mark.filterwarnings("ignore::ResourceWarning")

# The modules whose lines are interrupted. test_writes.py goes on into the depths of the core.
RECORDER = ("ecs.replay._recorder",)
WIDER = ("ecs.replay.", "ecs._internals", "ecs._core.world", "loaders._files", "contextlib")
narrow_and_wide = pytest.mark.parametrize(
    "modules", [RECORDER, pytest.param(WIDER, marks=pytest.mark.slow)], ids=["recorder", "wider"]
)


@pytest.fixture
def path(tmp_path, monkeypatch):
    # Each attempt must take the same lines, whatever the clock says, and need not wait for a disk.
    monkeypatch.setattr(_recorder, "_FLUSH_SECONDS", float("inf"))
    monkeypatch.setattr(os, "fsync", lambda descriptor: None)
    return tmp_path / "run.replay"


@pytest.fixture(scope="module")
def original():
    world = court(drain)
    world.run(60)
    return world


class CtrlC:
    """Raises KeyboardInterrupt before the line with this number, of all that the modules run.

    A loop runs a line hundreds of times, so only its first three turns are counted.
    """

    def __init__(self, modules, number):
        self.modules, self.lines_left, self.turns = modules, number, Counter()
        self.pressed = False

    def during(self, action, *arguments, **options):
        sys.settrace(self.trace)
        try:
            action(*arguments, **options)
        except KeyboardInterrupt:
            return
        finally:
            sys.settrace(None)
        assert not self.pressed, "Ctrl-C was swallowed"

    def trace(self, frame, event, argument):
        if not frame.f_globals["__name__"].startswith(self.modules):
            return None
        if event == "line":
            place = frame.f_code, frame.f_lineno, frame.f_back.f_code, frame.f_back.f_lineno
            self.turns[place] += 1
            self.lines_left -= self.turns[place] <= 3
            if self.lines_left < 0:
                self.pressed = True
                raise KeyboardInterrupt
        return self.trace


def at_each_line(modules):
    for number in itertools.count():
        yield (ctrl_c := CtrlC(modules, number))
        if not ctrl_c.pressed:
            assert number > 5
            return


def assert_valid(world):
    copy = court(drain)
    copy.restore(ecs.Snapshot.from_bytes(world.snapshot().to_bytes()))
    for each in (world, copy):
        each.add_score(1)
        each.run(3)
    assert copy.digest() == world.digest()


def verified(path):
    replay = Replay(path, game=DRAINING)
    replay.verify()
    return replay


def assert_whole(path, world):
    replay = verified(path)
    assert replay.complete
    assert replay.seek(replay.last_tick).digest() == world.digest()
    assert_valid(world)


@narrow_and_wide
def test_starting(modules, original, path):
    for ctrl_c in at_each_line(modules):
        world = original.clone()
        path.unlink(missing_ok=True)
        ctrl_c.during(lambda world: Recorder(world, path).__enter__(), world)
        assert world.digest() == original.digest()
        assert_valid(world)
        assert not path.exists() or verified(path).seek(60).digest() == original.digest()
    assert path.exists()


WORK = {
    "set": lambda recorder, **_: recorder.set(BALL, Velocity(9, 90), Charge(7)),
    "spawn_many": lambda recorder, **_: recorder.spawn_many(Position([1, 2], 3), Charge(1)),
    "randint": lambda recorder, **_: recorder.randint(1, 6),
    "a write to the world": lambda recorder, world, **_: (world.add_score(1), recorder.run(0)),
    "run": lambda recorder, **_: recorder.run(4, keep_events=True),
    "snapshot": lambda recorder, **_: recorder.snapshot(),
    "restore": lambda recorder, own, **_: recorder.restore(own),
    "restore the world's": lambda recorder, foreign, **_: recorder.restore(foreign),
}


@pytest.mark.parametrize(("name", "goes_on"), [("set", True), ("run", False)])
def test_the_usual_work(name, goes_on, original, path):
    check_work(name, goes_on, RECORDER, original, path)


@pytest.mark.slow
@pytest.mark.parametrize("name", WORK)
@pytest.mark.parametrize("goes_on", [False, True])
def test_all_work(name, goes_on, original, path):
    check_work(name, goes_on, WIDER, original, path)


def check_work(name, goes_on, modules, original, path):
    """After Ctrl-C the recorder is closed at once, as in a script, or goes on, as in a notebook."""
    for ctrl_c in at_each_line(modules):
        world = original.clone()
        with Recorder(world, path, keyframe_ticks=16) as recorder:
            given = {"world": world, "own": recorder.snapshot(), "foreign": world.snapshot()}
            recorder.add_score(5)
            recorder.run(2)
            ctrl_c.during(WORK[name], recorder, **given)
            if goes_on:
                recorder.set(BALL, Velocity(-70, 0))
                recorder.run(5)
        assert_whole(path, world)


@narrow_and_wide
def test_closing(modules, original, path):
    for ctrl_c in at_each_line(modules):
        world = original.clone()
        recorder = Recorder(world, path)
        recorder.run(6)
        recorder.add_score(5)
        ctrl_c.during(recorder.__exit__, None, None, None)
        assert verified(path).last_tick >= 64
        recorder.close()
        assert_whole(path, world)
