"""A batch gives what lone worlds give. Forks, threads and signals are in test_processes.py."""

import copy
import dataclasses
import itertools

import numpy as np
import pytest

import ecs
from ecs import Collider, Outcome, Position
from ecs._batch.threads import Workers
from ecs._compile import INTERPRETED
from ecs._data.schema import State
from loaders import Box, Entity
from tests.ecs.batch_games import (
    LEVELS,
    ROOM,
    SLOPED_ROOM,
    WORKSHOP,
    Alone,
    Do,
    Extra,
    Post,
    Slope,
    assert_alike,
    digests,
    play_beside_twins,
    trace,
    workshop,
)

EPISODE = 6 if INTERPRETED else 60


def with_task(**changes):
    return dataclasses.replace(WORKSHOP, task=dataclasses.replace(WORKSHOP.task, **changes))


@pytest.mark.parametrize("level", LEVELS)
def test_each_episode_is_what_a_lone_world_plays(level):
    batch, generator = ecs.Batch(level, 2, seed=5), np.random.default_rng(1)
    for _ in range(3):
        # Held for a while, so that the player gets somewhere.
        actions = generator.integers(batch.task.actions, size=(EPISODE // 6, 2)).repeat(6, axis=0)
        play_beside_twins(batch, level, actions)
        batch.reset()


@pytest.mark.parametrize("level", LEVELS)
def test_neither_neighbours_nor_threads_change_a_world(level):
    def run(count, seed, threads=1, worlds=slice(None)):
        batch = ecs.Batch(level, count, seed=seed, threads=threads, max_steps=EPISODE // 3)
        return trace(batch, EPISODE, worlds=worlds)

    expected = run(2, 13)
    assert expected != run(2, 14)
    for threads in (1, 2, 5):
        assert run(6, 10, threads, slice(3, 5)) == expected


@pytest.mark.parametrize("level", [ROOM, SLOPED_ROOM], ids=["boxes", "shapes"])
@pytest.mark.parametrize("threads", [1, 2, 5])
def test_nothing_leaks_between_episodes_that_use_different_features(level, threads):
    batch = workshop(5, level, spare=24, threads=threads, seed=100 * threads)
    generator, first_room = np.random.default_rng(threads), batch.world(0)._state.room
    for episode in range(3 if INTERPRETED else 12):
        # Each world has a few kinds of action, so that most columns stay unused.
        kinds = [generator.choice(Do.WIN, generator.integers(1, 4)) for _ in range(5)]
        kinds[0] = [Do.SHOWER] if episode == 1 else kinds[0]
        actions = np.transpose([generator.choice(each, 8) for each in kinds])
        play_beside_twins(batch, level, actions, game=WORKSHOP)
        batch.reset()
    assert batch.world(0)._state.room.slots > first_room.slots


@pytest.mark.parametrize("action", [Do(number) for number in range(Do.FAIL)], ids=lambda a: a.name)
@pytest.mark.parametrize("level", [ROOM, SLOPED_ROOM], ids=["boxes", "shapes"])
def test_a_reset_restores_even_the_bytes_that_a_digest_leaves_out(level, action):
    batch = workshop(2, level, spare=24)
    for each in (action, action, action, Do.REMOVE, action, action):
        batch.step([each, Do.WIN])
    batch.reset([7, 7])
    used, fresh = batch.world(0)._state, batch.world(1)._state
    for name, column in State.COLUMNS.items():
        assert not column.saved or (used.array(name) == fresh.array(name)).all(), name


@pytest.mark.parametrize("last", [Do.NOTHING, Do.SENSOR, Do.GRAVITY], ids=lambda each: each.name)
def test_statics_that_one_episode_removed_block_again_in_the_next(last):
    batch = workshop(3)
    # Growing empties the caches, so it must be over before the episodes that matter.
    batch.step([Do.SHOWER] * 3)
    batch.reset()
    for action in (Do.WEAR, Do.WEAR, Do.WEAR, Do.SENSOR, Do.BALL, last, 0, 0, 0):
        batch.step([action] * 3)
    batch.reset()
    # Gravity stops the skipping of quiet time, so that the grids are used.
    play_beside_twins(batch, ROOM, [[0, Do.GRAVITY, Do.GRAVITY]] + [[0] * 3] * 30, game=WORKSHOP)
    assert batch.scores.all()


def test_the_last_observation_of_breakout_has_no_trace_of_the_ball():
    batch = ecs.Batch("fortress", 1, seed=3)
    twin = Alone("fortress", batch.task, 3)
    while not batch.outcomes[0]:
        batch.step([0])
        twin.step(0)
    assert twin.world.outcome == Outcome.LOST
    assert_alike(batch, [twin])


def test_an_observation_after_a_restore_is_of_the_restored_tick():
    batch = workshop(1, seed=4)
    batch.run(100)
    at_100, twin = batch.observations[0].tolist(), Alone(ROOM, batch.task, 4, game=WORKSHOP)
    saved = batch.world(0).snapshot()
    batch.run(100)
    twin.world = batch.world(0)
    assert twin.observe() == batch.observations[0].tolist() != at_100
    twin.world.restore(saved)
    assert twin.observe() == at_100
    batch.reset([4])
    batch.run(100)
    assert batch.observations[0].tolist() == at_100


def test_the_tick_does_not_wrap_at_32_bits():
    def late(world, level):
        world._state.tick = 2**31 - 2

    game = dataclasses.replace(WORKSHOP, setup=late)
    batch = ecs.Batch(ROOM, 2, game=game)
    batch.run(3)
    assert batch.world(1).tick == 2**31 + 1
    batch.reset()
    play_beside_twins(batch, ROOM, [[Do.SHOWER, Do.PERIOD], [Do.TRANSIENT, 0]], game=game)
    assert batch.world(1).tick == 2**31 + 12


def test_a_masked_reset_leaves_the_others_alone():
    batch = workshop(4, seed=20)
    batch.step([Do.BALL] * 4)
    before, rows = digests(batch), batch.observations
    observations = batch.reset([1, 2, None, 4], mask=[True, False, True, False])
    following = int(batch.seeds[2])
    assert batch.seeds.tolist() == [1, 21, following, 23]
    assert following not in range(30)
    fresh = [ecs.load(ROOM, seed=seed, game=WORKSHOP).digest() for seed in (1, following)]
    assert digests(batch) == [fresh[0], before[1], fresh[1], before[3]]
    assert (observations == rows).all(axis=1).tolist() == [False, True, False, True]


@pytest.mark.parametrize("seed", [0, -1, 2**63 - 1, 2**200, np.int64(2**63 - 1)])
def test_any_integer_is_a_seed(seed):
    batch = workshop(2, seed=seed)
    for seeds in ([int(seed), int(seed) + 1], batch.seeds):
        assert digests(batch) == [ecs.load(ROOM, seed=s, game=WORKSHOP).digest() for s in seeds]


def test_an_episode_ends_once_and_restarts_only_on_request():
    batch = workshop(3, max_steps=2, ticks_per_step=1)
    step = batch.step([Do.WIN, Do.LOSE, 0])
    assert step.rewards.tolist() == [1000, -500, 0]
    assert (step.terminated.tolist(), step.truncated.any()) == ([True, True, False], False)
    step = batch.step([Do.BALL] * 3)
    assert (step.rewards.any(), step.truncated.tolist()) == (False, [False, False, True])
    assert [batch.world(index).tick for index in range(3)] == [0, 0, 2]
    step = batch.step([Do.WIN] * 3, restart=True)
    assert not np.any(step[1:])
    assert digests(batch) == digests(workshop_with(batch.seeds))


def workshop_with(seeds):
    batch = workshop(len(seeds))
    batch.reset(seeds)
    return batch


def test_what_a_batch_returns_is_a_copy():
    batch = workshop(1)
    step, world = batch.step([Do.BALL]), batch.world(-1)
    kept, digest = copy.deepcopy(step), world.digest()
    world.run(7)
    assert digests(batch) == [digest]
    batch.step([Do.WIN])
    assert all((part == old).all() for part, old in zip(step, kept, strict=True))


@pytest.mark.parametrize("level", [*LEVELS, "pinball"])
def test_run_plays_the_autopilot_as_a_lone_world_does(level):
    batch, ticks = ecs.Batch(level, 3, autopilot=True, threads=2), 5 * EPISODE
    batch.run(ticks)
    worlds = [ecs.load(level, seed=seed) for seed in range(3)]
    for world in worlds:
        world.run(ticks)
    assert digests(batch) == [world.digest() for world in worlds]


def test_contacts_grow_too():
    batch = workshop(2, spare=24)
    first_room = batch.world(0)._state.room
    actions = [[Do.BALL, 0]] * 10 + [[Do.SENSOR, Do.BALL]] * 12
    play_beside_twins(batch, ROOM, actions, game=WORKSHOP)
    assert batch.world(0)._state.room.contacts > first_room.contacts


@pytest.mark.parametrize("spare", [1, 2, 10_000])
def test_the_spare_changes_no_result(spare):
    play_beside_twins(workshop(1, spare=spare), ROOM, [[Do.BALL]] * 2, game=WORKSHOP)


def test_a_tick_may_always_make_spare_contacts():
    def cover(world, hero, action):
        world.spawn(Position(48, 48), Collider(9, 9, sensor=True))

    hero = Entity("hero", 50, 50, Box(4, 4))
    game = ecs.Game(components=WORKSHOP.components, task=with_task(act=cover).task)
    batch = ecs.Batch(dataclasses.replace(ROOM, entities=[hero]), 1, game=game, spare=1)
    for _ in range(60):
        batch.step([0])
    assert batch.world(0).event_counts()["enter"] == 60


@pytest.mark.parametrize("action", [Do.FLOOD, Do.FLOOD_QUIETLY], ids=["raised", "caught"])
def test_a_tick_that_outgrows_the_spare_names_the_setting(action):
    with pytest.raises(OverflowError, match=r"more than 40 .* greater spare="):
        workshop(2, spare=40).step([0, action])
    batch = workshop(2, spare=1000)
    batch.step([0, action])
    assert len(batch.world(1).query(Extra)) == 2000


@pytest.mark.parametrize("threads", [1, 2, 5])
@pytest.mark.parametrize(
    ("action", "error", "place"),
    [(Do.FAIL, ValueError, "act at tick 0"), (Do.FAIL_IN_SYSTEM, KeyError, "obey at tick 3")],
)
def test_an_error_names_its_world_and_a_full_reset_recovers(threads, action, error, place):
    batch = workshop(5, seed=30, threads=threads, spare=24, ticks_per_step=90)
    with pytest.raises(error, match="asked to fail") as caught:
        # World 0 is unfinished too, but only waits for room.
        batch.step([Do.SHOWER, 0, 0, action, 0])
    *notes, world = caught.value.__notes__
    assert world == "in world 3, whose seed is 33"
    assert ecs._compile.INTERPRETED or place in notes[0]
    for use in (
        lambda: batch.step([0] * 5),
        lambda: batch.run(1),
        lambda: batch.world(3),
        lambda: batch.reset(range(5), mask=np.arange(5) == 3),
    ):
        with pytest.raises(RuntimeError, match="reset all of them"):
            use()
    assert batch.seeds[3] == 33
    batch.reset(range(5))
    fresh = workshop(5, ticks_per_step=90)
    assert trace(batch, 2, Do.SHOWER) == trace(fresh, 2, Do.SHOWER)


def test_an_observation_cannot_spill_into_the_next_row():
    with pytest.raises(IndexError):
        ecs.Batch(ROOM, 2, game=with_task(size=1))


def test_a_row_may_consist_of_watched_fields_only():
    def nothing(world, hero, out):
        pass

    batch = ecs.Batch(ROOM, 1, game=with_task(size=0, observe=nothing))
    assert batch.observations.tolist() == [[0, 10, 0, 40, 0, 70]]
    assert batch.step([Do.WEAR]).observations.tolist() == [[0, 0, 0, 40, 0, 70]]


def draw(world, level):
    world.randint(0, 9)


@pytest.mark.parametrize(
    ("options", "error", "message"),
    [
        ({"count": 0}, ValueError, "count must be"),
        ({"count": 2.0}, TypeError, "integer"),
        ({"threads": 0}, ValueError, "threads must be"),
        ({"seed": 0.5}, TypeError, "integer"),
        ({"max_steps": 0}, ValueError, "max_steps must be"),
        ({"ticks_per_step": 0}, ValueError, "ticks_per_step must be"),
        ({"spare": 0}, ValueError, "spare must be"),
        ({"spare": ecs.MAX_ENTITIES}, OverflowError, "its spare hold at most"),
        ({"settings": {"lives": 3}}, ValueError, "no setting 'lives'"),
        ({"game": with_task(actions=0)}, ValueError, "actions must be"),
        ({"game": with_task(size=-1)}, ValueError, "size must be"),
        ({"game": with_task(player=Slope)}, ValueError, "has no Slope"),
        ({"game": with_task(act=print)}, TypeError, "only plain functions"),
        ({"game": with_task(observe_all=[Position])}, TypeError, "read Position in observe"),
        ({"game": with_task(observe_all=[Post, Slope])}, TypeError, "Slope has none"),
        ({"game": dataclasses.replace(WORKSHOP, setup=draw)}, ValueError, "in its start"),
    ],
)
def test_bad_options_are_refused(options, error, message):
    with pytest.raises(error, match=message):
        ecs.Batch(ROOM, **{"count": 2, "game": WORKSHOP} | options)


@pytest.mark.parametrize(
    ("call", "error"),
    [
        (lambda batch: batch.step([1]), ValueError),
        (lambda batch: batch.step(1), ValueError),
        (lambda batch: batch.step([1.0, 1.0]), ValueError),
        (lambda batch: batch.step([1, -1]), ValueError),
        (lambda batch: batch.step([1, len(Do)]), ValueError),
        (lambda batch: batch.step(np.array([1, 2**64 - 1], np.uint64)), ValueError),
        (lambda batch: batch.reset([1]), ValueError),
        (lambda batch: batch.reset([1, 2.5]), TypeError),
        (lambda batch: batch.reset(mask=[0, 1]), ValueError),
        (lambda batch: batch.run(-1), ValueError),
        (lambda batch: batch.world(2), IndexError),
    ],
)
def test_a_bad_call_changes_nothing(call, error):
    batch = workshop(2)
    with pytest.raises(error):
        call(batch)
    assert trace(batch, 2, Do.WIN) == trace(workshop(2), 2, Do.WIN)


def test_a_game_without_a_task_takes_no_actions():
    with pytest.raises(TypeError, match="no task"):
        ecs.Batch("pinball", 1).step([0])


@pytest.mark.parametrize("seconds", [0, 1e-9, 5e-5, 6e-4, 9])
def test_threads_share_out_each_world_once_however_long_the_latest_step_took(seconds):
    for threads, worlds in itertools.product((2, 3, 16), (2, 3, 17, 1024)):
        workers, pieces = Workers(threads, worlds), []
        workers._latest_seconds, workers._head_start = seconds, 0.4 * seconds
        assert workers.run(lambda done, *piece: done.append(range(*piece)) is None, pieces)
        assert all(pieces)
        assert sorted(itertools.chain(*pieces)) == [*range(worlds)]


def test_the_calling_thread_takes_more_worlds_while_it_has_to_wait():
    workers = Workers(2, 1000)
    workers._latest_seconds = 400e-6

    def first_piece_after(calls, waited):
        for _ in range(calls):
            workers._adjust_head_start(waited)
        return len(range(*workers._pieces()[0]))

    assert first_piece_after(0, True) == 500
    assert 500 < first_piece_after(5, True) < first_piece_after(1000, True) < 600
    assert first_piece_after(1000, False) == 500


def test_threads_write_to_no_common_cache_line_for_each_world():
    """Sharing one would cost two threads a fifth of their speed."""
    worlds = ecs.Batch("fortress", 2)._worlds
    all_workspaces = [worlds.take_workspaces() for _ in range(20)]
    assert len({workspaces.address // 64 for workspaces in all_workspaces}) == 20
