"""Trail, Forage and Tag."""

import hashlib
import runpy
from pathlib import Path

import gymnasium
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env

import ecs
import ecs.gym
from ecs import Outcome, Position, Velocity
from ecs.games.forage import Chaser, Food
from ecs.games.trail import Enemy
from ecs.replay import Replay
from tests.ecs.batch_games import digests

search = runpy.run_path(str(Path(__file__).parents[2] / "examples" / "tree_search.py"))["search"]


def random_actions(envs, steps):
    """numpy keeps this generator's numbers the same in every release."""
    generator, space = np.random.RandomState(3), envs.single_action_space
    if space.shape:
        return generator.uniform(-1, 1, (steps, envs.num_envs, 2))
    return generator.randint(space.n, size=(steps, envs.num_envs))


PINNED = {
    ("Trail", None): "af78d2afebe1905a724ba4139af6cffe",
    ("Trail", "pixels"): "b56bd61ccad40a2b1716ba0840a51f53",
    ("Forage", None): "551bd415a42d6189730a3ca2f95bcbaa",
    ("Tag", None): "f2efb437e53e595c548c76e0fe2a3997",
}


@pytest.mark.parametrize(("name", "observation"), PINNED)
def test_a_run_is_within_its_bounds_and_the_same_on_every_machine(name, observation):
    envs = gymnasium.make_vec(f"centitick/{name}-v0", 8, observation=observation, threads=2)
    first, total, ends = envs.reset(seed=11)[0], hashlib.sha256(), 0
    for actions in random_actions(envs, 100).repeat(4, axis=0):
        step = envs.step(actions)
        assert step[0] in envs.observation_space
        for part in step[:4]:
            total.update(part.astype(part.dtype.newbyteorder("<")).tobytes())
        ends += step[2].sum()
    assert (ends > 4, len(np.unique(first, axis=0)) > 5) == (True, True)
    assert total.hexdigest()[:32] == PINNED[name, observation]


@pytest.mark.parametrize(("name", "observation"), list(PINNED)[:3])
def test_gymnasiums_own_check_passes(name, observation):
    check_env(gymnasium.make(f"centitick/{name}-v0", observation=observation).unwrapped)


@pytest.mark.parametrize("level", ["ridge", "meadow", "playground"])
def test_each_seed_builds_another_level_and_the_same_as_alone(level):
    batch = ecs.Batch(level, 12, seed=2**40)
    worlds = [ecs.load(level, seed=seed) for seed in batch.seeds]
    assert digests(batch) == [world.digest() for world in worlds]
    places = {str([world.bounds(each) for each in world.query(Position)]) for world in worlds}
    assert len(places) > 10


@pytest.mark.parametrize("settings", [{}, {"gaps": 100, "enemies": 100}, {"gaps": 0}])
@pytest.mark.parametrize("seeds", [range(2), pytest.param(range(2, 100), marks=pytest.mark.slow)])
def test_every_trail_can_be_finished(seeds, settings, tmp_path):
    assert [seed for seed in seeds if not search(seed, **settings)] == []
    assert search(seeds[0], tmp_path / "run", **settings)
    replay = Replay(tmp_path / "run")
    replay.verify()
    assert replay.seek(replay.last_tick).outcome == Outcome.WON


@pytest.mark.parametrize(("x", "y", "stomps"), [(0, -30, 1), (-20, -2, 0)])
def test_an_enemy_is_stomped_from_above_and_deadly_from_the_side(x, y, stomps):
    batch = ecs.Batch("ridge", 1, seed=1, settings={"enemies": 100})
    world = batch.world(0)
    enemy = world.first(Enemy)
    left, top = world.get(enemy, Position)
    world.set(batch.handles[0], Position(left + x + 4 * stomps, top + y), Velocity(0, 0))
    batch.load(world)
    for _ in range(4):
        batch.step([1 if stomps else 2])
    assert (batch.info["stomps"][0], batch.world(0).alive(enemy)) == (stomps, not stomps)
    assert batch.outcomes[0] == (Outcome.RUNNING if stomps else Outcome.LOST)


def test_a_forager_who_follows_its_lidar_eats():
    batch = ecs.Batch("meadow", 16, settings={"chasers": 0, "walls": 0})
    for _ in range(100):
        angles = batch.observations[:, 1].argmax(axis=1) * np.pi / 8
        batch.step(np.column_stack([np.cos(angles), np.sin(angles)]))
    assert np.median(batch.scores) >= 3
    assert [len(batch.world(0).query(each)) for each in (Food, Chaser)] == [10, 0]


def test_chasers_who_close_in_win_and_a_runner_left_alone_does():
    batch, totals = ecs.Batch("playground", 2, seed=3), np.zeros((2, 4))
    for _ in range(200):
        x, y = batch.observations[0, :3, 8:10].T
        actions = np.zeros((2, 4), int)
        actions[0, :3] = np.where(abs(x) > abs(y), 1 + (x > 0), 3 + (y > 0))
        totals += batch.step(actions).rewards
    won, lost = Outcome.WON, Outcome.LOST
    assert batch.info["outcome"].tolist() == [[won, won, won, lost], [lost, lost, lost, won]]
    share = batch.steps[0] / 200
    assert np.allclose(totals, [[1 - share] * 3 + [share - 1], [-2, -2, -2, 2]], atol=1e-4)
