"""Saving, loading and copying a batch's worlds; pickling batches; episodes as replays."""

import copy
import dataclasses
import pickle

import gymnasium
import numpy as np
import pytest

import ecs
import ecs.gym
from ecs import Collider, Position, SnapshotError
from ecs.replay import Replay
from tests.ecs.agent_games import (
    HALL,
    PARTY,
    Deed,
    deeds,
    hall,
    party,
    plain,
    random_deeds,
    shown,
    with_task,
)
from tests.ecs.batch_games import LEVELS, ROOM, SLOPED_ROOM, WORKSHOP, Do, digests, workshop

ecs.register_game("tests-party", PARTY)
VARIED = {"level": [HALL, hall(4, 90)], "max_steps": 25, "keep_episodes": True}


def play(batch, steps, seed=0):
    generator = np.random.default_rng(seed)
    for _ in range(steps):
        batch.step(random_deeds(generator, batch), restart=True)
    return batch


def future(batch, steps=30):
    """All worlds get the same actions, so that equal worlds go on equally wherever they lie."""
    generator, seen = np.random.default_rng(7), [shown(batch)]
    for _ in range(steps):
        actions = np.repeat(random_deeds(generator, batch)[:1], len(batch), axis=0)
        step = batch.step(actions, restart=True)
        seen.append(list(zip(*plain([step.observations["place"], *step[1:]]), strict=True)))
    return list(zip(*seen, shown(batch), strict=True))


ROUTES = {
    "the same batch": lambda batch, saved: (batch, saved),
    "the same batch, grown": lambda batch, saved: (play(batch, 40, 1), saved),
    "another batch": lambda batch, saved: (party(6, **VARIED, spare=99), saved),
    "other levels first": lambda batch, saved: (party(6, **VARIED, settings={"posts": 3}), saved),
    "a pickle": lambda batch, saved: (party(6, **VARIED), pickle.loads(pickle.dumps(saved))),
    "in pieces": lambda batch, saved: (party(6, **VARIED), [saved[:2], saved[2], saved[[3]]]),
}


@pytest.mark.parametrize("route", ROUTES)
@pytest.mark.parametrize("steps", [0, 4, 19])
def test_a_loaded_world_goes_on_as_the_saved_one_does(route, steps):
    batch = play(party(6, **VARIED, seed=steps), steps)
    saved, expected = batch.save([5, 0, 0, 2]), future(copy.deepcopy(batch))
    target, saved = ROUTES[route](batch, saved)
    target.set_settings({"posts": 1})
    untouched = future(copy.deepcopy(target))
    target.load(saved, [1, 2, 4, -1])
    assert future(target) == [
        untouched[0],
        expected[5],
        expected[0],
        untouched[3],
        expected[0],
        expected[2],
    ]


def test_a_save_is_of_the_step_in_which_an_agent_ended():
    batch = party(1)
    batch.step(deeds([Deed.LEAVE, Deed.VANISH, Deed.LEAVE]))
    other = party(1)
    other.load(pickle.loads(pickle.dumps(batch.save())))
    assert shown(other) == shown(batch)
    assert other.observations["place"][0, 0].any()


def test_whether_a_world_restarts_goes_with_its_copy():
    batch = ecs.Batch("fortress", 4, max_steps=2)
    batch.step([1] * 4)
    batch.reset(mask=[False, True, False, True])
    batch.step([1] * 4)
    batch.copy([0, 1], [3, 2])
    batch.step([1] * 4, restart=True)
    assert batch.steps.tolist() == [0, 2, 2, 0]


def test_a_save_keeps_its_settings_and_the_target_its_next_ones():
    batch, other = party(1, settings={"posts": 4, "crumbs": 7}), party(1)
    for saved in (batch.save(), pickle.loads(pickle.dumps(batch.save()))):
        other.load(saved)
        assert shown(other) == shown(batch)
        other.reset()
        assert plain(other.settings) == {"posts": [1], "crumbs": [2]}


def test_copies_are_of_the_worlds_as_they_were_before_the_call():
    batch = play(party(4, **VARIED), 9)
    expected = future(copy.deepcopy(batch))
    batch.copy([1, 0, 0], [0, 1, 3])
    assert future(copy.deepcopy(batch)) == [expected[k] for k in (1, 0, 2, 0)]
    batch.copy(2, np.array([True, True, False, True]))
    batch.copy([], [])
    assert future(batch) == [expected[2]] * 4


@pytest.mark.parametrize("observation", [None, "pixels"])
@pytest.mark.parametrize("level", [*LEVELS, "ridge"])
def test_every_game_branches_and_takes_a_lone_world(level, observation):
    batch = ecs.Batch(level, 4, observation=observation)
    actions = np.random.default_rng(0).integers(batch.task.actions, size=(50, 4))
    for row in actions[:25]:
        batch.step(row)
    batch.copy(0, 1)
    batch.load(batch.world(0), 2)
    batch.load(ecs.Snapshot.from_bytes(batch.world(0).snapshot().to_bytes()), 3)
    assert (batch.steps[1], batch.steps[2], batch.seeds[3]) == (batch.steps[0], 0, -1)
    for action in actions[25:, 0]:
        assert (batch.observations == batch.observations[0]).all()
        rewards = batch.step([action] * 4).rewards
        assert len(set(digests(batch))) == len(set(rewards.tolist())) == 1


@pytest.mark.parametrize("level", [ROOM, SLOPED_ROOM], ids=["boxes", "shapes"])
def test_a_world_that_python_has_changed_plays_in_a_batch_as_alone(level):
    batch, generator = workshop(2, level), np.random.default_rng(3)
    world = ecs.load(level, seed=5, game=WORKSHOP)
    hero, *_, post = world.query(Collider).tolist()
    for _ in range(6):
        for action in generator.integers(Do.WIN, size=8).tolist():
            batch.task.act(world, hero, action)
            world.run(7)
        post = post if world.alive(post) else world.spawn(Collider(9, 9))
        world.set(post, Position(*generator.integers(10, 80, 2)))
        batch.load(world, [1])
        for action in generator.integers(Do.WIN, size=8).tolist():
            batch.step([0, action])
            batch.task.act(world, hero, action)
            world.run(7)
        assert digests(batch)[1] == world.digest()


class Stranger(ecs.Component):
    pass


def breakout_save():
    return ecs.Batch("wall", 1).save()


def with_stranger():
    world = ecs.load(HALL, game=PARTY)
    world.spawn(Stranger())
    return world


@pytest.mark.parametrize(
    ("call", "error", "message"),
    [
        (lambda b: b.load(breakout_save()), SnapshotError, "another game, breakout .*tests-party"),
        (lambda b: b.load(pickle.loads(pickle.dumps(breakout_save()))), SnapshotError, "breakout"),
        (lambda b: b.load(ecs.load("wall")), SnapshotError, "another game"),
        (lambda b: b.load(party(1, hall(4)).save()), SnapshotError, "a level that this batch"),
        (lambda b: b.load([b.save(1), party(1, agents=2).save()]), SnapshotError, "2 agents"),
        (lambda b: b.load(with_stranger()), SnapshotError, "has Stranger"),
        (lambda b: b.load(party(3).save()), ValueError, "has 3 worlds, but 2"),
        (lambda b: b.load(b.save(), [0, 0]), ValueError, "worlds has 0 more than once"),
        (lambda b: b.load(b"bytes"), TypeError, "what batch.save gave"),
        (lambda b: b.save([2]), IndexError, "worlds has 2, but there are 2"),
        (lambda b: b.save([0.0]), TypeError, "worlds must be indices"),
        (lambda b: b.copy([0, 1], [-3, 0]), IndexError, "targets has -3"),
        (lambda b: b.copy([0, 1], [1]), ValueError, "2 sources for 1 targets"),
        (lambda b: b.reset(out=np.zeros(3)), ValueError, "out must be"),
        (lambda b: b.write_replay("never", 0), RuntimeError, "keep_episodes=True"),
        (lambda b: ecs.SavedWorlds(), TypeError, "batch.save"),
    ],
)  # fmt: skip
def test_a_bad_call_is_named_and_changes_nothing(call, error, message):
    batch = play(party(2), 3)
    with pytest.raises(error, match=message):
        call(batch)
    assert future(batch, 3) == future(play(party(2), 3), 3)


@pytest.mark.parametrize(
    "clone", [copy.deepcopy, copy.copy, lambda b: pickle.loads(pickle.dumps(b))]
)
def test_a_copy_of_a_batch_is_independent_and_goes_on_alike(clone, tmp_path):
    batch = play(party(3, **VARIED, seeds=range(9), settings={"posts": [0, 1, 2]}, threads=2), 30)
    batch.set_settings({"crumbs": [3, 4, 5], "posts": 3})
    batch.label = ["mine"]
    twin = clone(batch)
    for name, each in (("one", batch), ("other", twin)):
        each.write_replay(tmp_path / name, 1, previous=True)
    assert (tmp_path / "one").read_bytes() == (tmp_path / "other").read_bytes()
    assert (future(twin), twin.label) == (future(batch), ["mine"])


def test_a_batch_of_a_game_that_cannot_be_pickled_is_still_copied():
    batch = play(party(2, game=dataclasses.replace(PARTY)), 3)
    assert future(copy.deepcopy(batch), 3) == future(batch, 3)


@pytest.mark.parametrize("name", ["Breakout", "Forage", "Trail"])
def test_environments_pickle_and_name_nothing_private(name):
    for env in (
        gymnasium.make(f"centitick/{name}-v0"),
        gymnasium.make_vec(f"centitick/{name}-v0", 2),
    ):
        env.reset(seed=3)
        env.action_space.seed(0)
        actions = [env.action_space.sample() for _ in range(60)]
        for action in actions[:5]:
            env.step(action)
        pickled = pickle.dumps(env)
        runs = [
            [plain(each.step(action)) for action in actions]
            for each in (pickle.loads(pickled), copy.deepcopy(env), env)
        ]
        assert runs[0] == runs[1] == runs[2]
        assert b"ecs._" not in pickled


def replayed(batch, path, world, game=None, **options):
    batch.write_replay(path, world, **options)
    replay = Replay(path, game=game)
    replay.verify()
    return replay, replay.seek(replay.last_tick).digest()


@pytest.mark.parametrize("respawns", [False, True])
def test_any_episode_is_written_as_a_replay_that_verifies(respawns, tmp_path):
    game = with_task(respawns=True) if respawns else PARTY
    batch = party(4, **VARIED, game=game, settings={"crumbs": [0, 1, 2, 3]})
    play(batch, 12).run(5)
    batch.copy(0, 1)
    batch.load(batch.world(0), 2)
    batch.load(pickle.loads(pickle.dumps(batch.save(0))), 3)
    last, seeds = digests(play(batch, 3, seed=2)), batch.seeds.tolist()
    for previous in (False, True):
        for world in range(4):
            replay, digest = replayed(batch, tmp_path / "run", world, game, previous=previous)
            assert (digest, replay.seed) == (
                last[world],
                None if seeds[world] < 0 else seeds[world],
            )
        batch.reset()


def test_the_episode_before_an_automatic_reset_is_kept(tmp_path):
    envs = gymnasium.make_vec(
        "centitick/Forage-v0", 2, keep_episodes=True, autoreset_mode="SameStep"
    )
    with pytest.raises(ValueError, match="no episode before"):
        envs.batch.write_replay(tmp_path / "run", 0, previous=True)
    envs.reset(seed=0)
    total, ended = 0, False
    while not ended:
        _, rewards, (ended, _), _, _ = envs.step(np.full((2, 2), 0.31))
        total += rewards[0]
    replay, _ = replayed(envs.batch, tmp_path / "run", 0, previous=True)
    world = replay.seek(replay.last_tick)
    assert (replay.game, replay.seed, world.outcome) == ("forage", 0, ecs.Outcome.LOST)
    assert world.score - 2 == total
