"""A batch's levels, seeds and settings."""

import dataclasses

import gymnasium
import numpy as np
import pytest

import ecs
import ecs.gym
from ecs.games.tanks import Tank
from tests.ecs.agent_games import HALL, PARTY, Crumb, Knobs, party, shown
from tests.ecs.batch_games import Alone, digests


def test_each_episode_is_on_the_level_that_its_seed_picks_with_its_row_padded():
    levels = ["wall", "fortress"]
    batch, drawn = ecs.Batch(levels, 4, max_steps=2, threads=2), set()
    low, high = batch.observation_bounds
    for _ in range(8):
        twins = [Alone(levels[seed % 2], batch.task, seed) for seed in batch.seeds]
        for _ in range(2):
            rows = batch.step([2] * 4).observations
            for twin in twins:
                twin.step(2)
        assert digests(batch) == [twin.world.digest() for twin in twins]
        for row, seen in zip(rows.tolist(), map(Alone.observe, twins), strict=True):
            assert row == seen + [0] * (len(row) - len(seen))
        assert ((low <= rows) & (rows <= high)).all()
        drawn |= set(enumerate(batch.info["level"].tolist()))
        batch.step([0] * 4, restart=True)
    assert len(drawn) == 8
    assert len({len(each.entities) for each in batch.levels}) == 2


@pytest.mark.parametrize("seeds", [range(100, 107), [90, 3, 2**62, 17, 3], range(5, 50, 7), [8]])
def test_resets_stay_within_a_set_of_seeds_and_cover_it(seeds):
    batch, played = party(len(set(seeds)), seeds=seeds, seed=1000), set()
    assert sorted(batch.seeds) == sorted(set(seeds))
    for _ in range(60):
        batch.reset()
        played.add(int(batch.seeds[0]))
    assert played == set(seeds)
    batch.reset(chosen := sorted(set(seeds), reverse=True))
    assert batch.seeds.tolist() == chosen
    assert digests(batch) == [ecs.load(HALL, seed=seed, game=PARTY).digest() for seed in chosen]


def test_autoreset_keeps_training_and_testing_seeds_apart():
    envs = gymnasium.make_vec("centitick/Trail-v0", 8, seeds=range(20), max_episode_steps=2)
    seeds = {*envs.reset()[1]["seed"]}
    for _ in range(90):
        seeds.update(envs.step(envs.action_space.sample())[4]["seed"])
    assert seeds == set(range(20))


def test_settings_change_with_each_worlds_next_episode():
    batch = party(3, settings={"posts": [1, 2, 1]})
    before = shown(batch)
    batch.set_settings({"posts": 4, "crumbs": [5, 6, 7]}, mask=[False, True, True])
    assert shown(batch) == before
    batch.reset(mask=[True, True, False])
    settings = {name: row.tolist() for name, row in batch.settings.items()}
    assert settings == {"posts": [1, 4, 1], "crumbs": [2, 6, 2]}
    batch.reset()
    for k, (posts, crumbs) in enumerate([(1, 2), (4, 6), (4, 7)]):
        own = {"posts": posts, "crumbs": crumbs}
        alone = ecs.load(HALL, seed=batch.seeds[k], game=PARTY, settings=own)
        assert batch.world(k).digest() == alone.digest()
        assert len(alone.query(Crumb)) == alone.resource(Knobs).crumbs == crumbs


def test_a_shipped_games_settings_differ_by_world():
    envs = gymnasium.make_vec("centitick/Tanks-v0", 3, settings={"tanks": [1, 5, 30]})
    envs.reset(options={"settings": {"tanks": 2}, "reset_mask": np.array([False, True, False])})
    envs.step([13] * 3)
    assert [len(envs.batch.world(k).query(Tank)) for k in range(3)] == [1, 2, 30]


def scatter(world, level, posts):
    for _ in range(posts):
        world.spawn(Crumb(1))


@pytest.mark.parametrize(
    ("settings", "error", "message"),
    [
        ({"lives": 1}, ValueError, "no setting 'lives'"),
        ({"crumbs": [1, 9]}, ValueError, "Knobs.crumbs must be from 0 to 8, not 9"),
        ({"crumbs": [1, 2, 3]}, ValueError, "crumbs must be one integer or a row of 2"),
        ({"posts": 1.5}, TypeError, "posts must be an integer"),
        ({"posts": 3}, ValueError, "would pass the batch's size or bounds"),
    ],
)
def test_bad_settings_change_nothing(settings, error, message):
    task = dataclasses.replace(PARTY.task, observation=None, observe_all=[Crumb])
    game = dataclasses.replace(PARTY, setup=scatter, task=task)
    batch, twin = party(2, game=game), party(2, game=game)
    with pytest.raises(error, match=message):
        batch.set_settings(settings)
    batch.reset(), twin.reset()
    assert shown(batch) == shown(twin)


@pytest.mark.parametrize(
    ("source", "options", "error", "message"),
    [
        ([], {}, ValueError, "list of levels is empty"),
        (["wall", "hills"], {}, ValueError, "for breakout and .*hills.tmx for platformer"),
        ("wall", {"seeds": []}, ValueError, "number of seeds"),
        ("wall", {"seeds": range(3, 3)}, ValueError, "number of seeds"),
        ("wall", {"seeds": 200}, TypeError, "seeds must be a range or a list"),
        ("wall", {"seeds": [1.5]}, TypeError, "integer"),
    ],
)
def test_bad_levels_and_seeds_are_refused(source, options, error, message):
    with pytest.raises(error, match=message):
        ecs.Batch(source, 2, **options)
