"""A step that is compiled for its own game and level gives what the general one gives."""

import copy
import dataclasses
import os
import pickle
import signal
import threading

import gymnasium
import numpy as np
import pytest

import ecs
import ecs.gym
from ecs._compile import INTERPRETED, announce_compiles, specialising
from tests.ecs import agent_games, test_rules_together
from tests.ecs.batch_games import (
    ROOM,
    SLOPED_ROOM,
    WORKSHOP,
    Do,
    Post,
    digests,
    play_beside_twins,
    trace,
    workshop,
)
from tests.ecs.test_processes import posix_only, python
from tests.marks import slow_except

pytestmark = pytest.mark.skipif(INTERPRETED, reason="needs the compiler")

ENVIRONMENTS = [name for name in gymnasium.registry if name.startswith("centitick/")]
BONUS = 1


def ran_specialised(batch):
    """Was the latest call one of the specialised code?"""
    return batch._code._choice.kernel is not None


def pass_time(batch, seconds):
    """As if it had been so long in the general code."""
    batch._code._general_seconds += seconds


def random_actions(generator, batch):
    actions, rows = batch.task.actions, batch.handles.shape
    if isinstance(actions, ecs.Continuous):
        return generator.uniform(*actions.bounds, size=(*rows, actions.size))
    return generator.integers(actions, size=rows + np.shape(actions))


def assert_play_alike(build, steps):
    """`build` takes the option, and returns a batch."""
    special, general = build(specialise=True), build(specialise=False)
    generator = np.random.default_rng(0)
    for step in range(steps):
        # Held for a while, so that the players get somewhere.
        if step % 5 == 0:
            actions = random_actions(generator, special)
        np.testing.assert_equal(*(each.step(actions, restart=True) for each in (special, general)))
    np.testing.assert_equal(special.info, general.info)
    assert digests(special) == digests(general)
    assert (ran_specialised(special), ran_specialised(general)) == (True, False)


# ---- The same results


@pytest.mark.parametrize("name", slow_except(ENVIRONMENTS, "centitick/Platformer-v0"))
def test_each_environment_plays_as_with_the_general_code(name):
    def build(**options):
        environments = gymnasium.make_vec(name, 24, max_episode_steps=150, threads=2, **options)
        environments.reset(seed=3)
        return environments.batch

    assert_play_alike(build, 400)


@pytest.mark.parametrize("level", slow_except([ROOM, SLOPED_ROOM], ROOM))
def test_features_that_the_level_lacks_can_be_added_later(level):
    batch, generator = workshop(5, level, specialise=True), np.random.default_rng(2)
    for _ in range(4):
        play_beside_twins(batch, level, generator.integers(Do.WIN, size=(8, 5)), game=WORKSHOP)
        batch.reset()
    assert ran_specialised(batch)


@pytest.mark.slow
@pytest.mark.parametrize(
    "options",
    [
        {"source": ["wall", "fortress"]},
        {"source": "ridge", "settings": {"gaps": range(8)}},
        {"source": "meadow", "observation": "pixels"},
    ],
    ids=["levels", "settings", "pixels"],
)
def test_it_serves_any_kind_of_batch(options):
    assert_play_alike(lambda **more: ecs.Batch(count=8, max_steps=40, **options, **more), 100)


@pytest.mark.slow
def test_it_serves_agents_that_come_and_go():
    special, general = (agent_games.party(6, specialise=each) for each in (True, False))
    generator = np.random.default_rng(0)
    for _ in range(60):
        deeds = agent_games.random_deeds(generator, special)
        pass_time(special, 2 * (not ran_specialised(special)))
        np.testing.assert_equal(*(each.step(deeds, restart=True) for each in (special, general)))
    assert agent_games.shown(special) == agent_games.shown(general)
    assert ran_specialised(special)


@pytest.mark.slow
def test_it_serves_crowds_paths_tiles_timers_and_parents():
    def build(specialise):
        level, game = test_rules_together.LEVEL, test_rules_together.GAME
        batch = ecs.Batch(level, 3, game=game, max_steps=60, specialise=specialise and None)
        # It has all the room that it needs before it is specialised.
        batch.run(300)
        batch.reset(range(3))
        pass_time(batch, 21)
        return batch

    assert_play_alike(build, 100)


def count_digits(number):
    return 1 if number < 10 else 1 + count_digits(number // 10)


@ecs.every(1)
def pay(world):
    world.add_score(BONUS * count_digits(world.tick))


@pytest.mark.slow
def test_a_system_keeps_the_globals_that_it_was_compiled_with(monkeypatch):
    game = dataclasses.replace(WORKSHOP, systems=[pay])
    batch = ecs.Batch(ROOM, 1, game=game)
    monkeypatch.setitem(globals(), "BONUS", 2)
    batch._code.specialise()
    batch.run(100)
    assert ran_specialised(batch)
    assert batch.scores.tolist() == [9 + 2 * 90 + 3]


# ---- When it is used


@pytest.mark.parametrize(
    ("worlds", "options", "expected"),
    [(255, {}, False), (256, {}, True), (256, {"specialise": False}, False)],
)
def test_a_large_vector_environment_is_specialised_at_once(worlds, options, expected):
    assert (
        ran_specialised(ecs.gym.VectorEnv(worlds, ROOM, game=WORKSHOP, **options).batch) is expected
    )


@pytest.mark.parametrize(("option", "expected"), [(None, True), (False, False)])
def test_a_long_run_is_specialised_unless_that_is_declined(option, expected):
    batch, general = workshop(300, specialise=option), workshop(300, specialise=False)
    batch.run(10)
    assert not ran_specialised(batch)
    pass_time(batch, 21)
    batch.run(10)
    general.run(20)
    assert ran_specialised(batch) is expected
    assert digests(batch) == digests(general)


@pytest.mark.parametrize("threads", slow_except([1, 2], 2))
def test_a_batch_that_outgrows_its_code_goes_on_and_later_gets_more(threads):
    batch = workshop(3, specialise=True, threads=threads)
    play_beside_twins(batch, ROOM, [[Do.SHOWER, Do.BALL, 0]] * 25, game=WORKSHOP)
    assert not ran_specialised(batch)
    pass_time(batch, 2)
    batch.reset()
    play_beside_twins(batch, ROOM, [[Do.SHOWER, Do.SENSOR, Do.PUSHER]] * 5, game=WORKSHOP)
    assert ran_specialised(batch)


@pytest.mark.slow
def test_new_settings_are_not_played_by_the_old_ones_code():
    def played(specialise):
        batch = ecs.Batch("arena", 2, specialise=specialise)
        batch.set_settings({"tanks": [3, 12]})
        batch.reset([0, 1])
        return trace(batch, 20)

    assert played(True) == played(False)


def test_worlds_pass_between_batches_of_either_kind():
    special, general = workshop(3, specialise=True), workshop(3, seed=10, specialise=False)
    trace(general, 5, Do.SHOWER)
    special.load(general.save())
    assert trace(special, 5, Do.SHOWER) == trace(general, 5, Do.SHOWER)
    assert ran_specialised(special)
    general.load(special.save([2, 1, 0]))
    assert digests(general) == digests(special)[::-1]


def test_a_world_with_more_than_the_template_can_be_loaded():
    alone, batch = ecs.load(ROOM, game=WORKSHOP), workshop(1, specialise=True)
    for _ in range(300):
        alone.spawn(ecs.Position(50, 20), ecs.Velocity(7, 9), ecs.Transient(20))
    batch.load(alone)
    batch.run(30)
    alone.run(30)
    assert digests(batch) == [alone.digest()]


@pytest.mark.parametrize(
    "duplicate", [copy.deepcopy, lambda each: pickle.loads(pickle.dumps(each))]
)
def test_a_copy_is_specialised_too_without_a_compile(duplicate):
    batch, compiled = workshop(3, specialise=True), []
    trace(batch, 5, Do.SHOWER)
    with announce_compiles(compiled.append):
        twin = duplicate(batch)
        assert trace(twin, 5, Do.SHOWER) == trace(batch, 5, Do.SHOWER)
    assert ran_specialised(twin)
    assert not compiled


def test_another_process_finds_the_code_whatever_it_has_loaded_before():
    script = """
import ecs
ecs.Batch("hills", 1).run(1)
from tests.ecs.batch_games import digests, trace, workshop
compiled = []
with ecs._compile.announce_compiles(compiled.append):
    batch = workshop(7, specialise=True)
    trace(batch, 9, 10)
print(*digests(batch)[:2], batch._code._choice.kernel is not None, *compiled)
"""
    batch = workshop(2, specialise=True)
    trace(batch, 9, 10)
    assert python("-c", script) == [*digests(batch), "True"]


def test_each_fact_of_a_kind_that_matters_finds_a_load_to_answer(monkeypatch):
    """A new LLVM might lose the labels, which would change no result."""
    answered, answer, batch = set(), specialising._answer, workshop(1)

    def noting(instruction, label, fact):
        answered.add(label)
        return answer(instruction, label, fact)

    def only_edit(name, label, unit, long):
        unit()
        raise InterruptedError

    monkeypatch.setattr(specialising, "_answer", noting)
    monkeypatch.setattr(specialising, "load_program", only_edit)
    with pytest.raises(InterruptedError):
        batch._code.specialise()
    assert answered >= {
        *("State.position.start", "State.schedule.start", "State.schedule.next"),
        *("State.features.item", "State.set_count.item", "Orders.act.item", "Plan.watched.rows"),
        f"State.first_fields.{Post._key}",
    }


# ---- When it fails


@pytest.mark.parametrize(
    ("action", "error"),
    [(Do.FAIL, ValueError), (Do.FAIL_IN_SYSTEM, KeyError), (Do.FLOOD_QUIETLY, OverflowError)],
)
def test_an_error_is_told_as_by_the_general_code(action, error):
    told = []
    for batch in (workshop(3, specialise=each) for each in (True, False)):
        with pytest.raises(error) as caught:
            batch.step([0, action, 0])
        batch.reset(range(3))
        told.append((str(caught.value), caught.value.__notes__, trace(batch, 3, Do.SHOWER)))
    assert told[0] == told[1]
    assert "batch_games.py:" in told[0][1][0] or error is OverflowError


@ecs.every(1)
def hang(world):
    while world.tick == 3:
        world.add_score(1)


@posix_only
@pytest.mark.slow
@pytest.mark.parametrize("threads", [1, 2])
def test_ctrl_c_is_heard_in_an_endless_loop(threads):
    game = dataclasses.replace(WORKSHOP, systems=[hang])
    batch = ecs.Batch(ROOM, 4, game=game, threads=threads, specialise=True)
    threading.Timer(0.05, os.kill, (os.getpid(), signal.SIGINT)).start()
    with pytest.raises(KeyboardInterrupt):
        batch.step([0] * 4)
    batch.reset()
    batch.run(2)
    assert [batch.world(index).tick for index in range(4)] == [2] * 4
    assert ran_specialised(batch)
