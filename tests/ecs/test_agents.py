"""Several agents in a world, and the forms of their actions and observations."""

import dataclasses
import pickle
import warnings

import gymnasium
import numpy as np
import pytest
from gymnasium.spaces import Box, Dict, MultiDiscrete
from gymnasium.vector import AutoresetMode
from pettingzoo.test import parallel_api_test, parallel_seed_test

import ecs
import ecs.gym
import ecs.pettingzoo
from ecs import Outcome, Velocity
from ecs.games.tanks import Agent, Controls, Tank
from tests.ecs.agent_games import (
    HALL,
    PARTY,
    Crumb,
    Deed,
    Pawn,
    Together,
    deeds,
    hall,
    party,
    plain,
    random_deeds,
    shown,
    with_task,
)

ecs.gym.register("tests/Party-v0", HALL, 30, game=PARTY)


@pytest.mark.parametrize("threads", [1, 3])
@pytest.mark.parametrize("respawns", [False, True])
def test_agents_get_what_the_manual_says(respawns, threads):
    game, levels = with_task(respawns=respawns), [HALL, hall(2, 90), hall(5)]
    settings = {"posts": [0, 2, 2, 5], "crumbs": [0, 1, 8, 3]}
    batch = party(4, levels, game, threads=threads, settings=settings, seeds=range(50, 59))
    generator, twins, seen = np.random.default_rng(threads), [None] * 4, set()
    rewards, terminated = np.zeros((4, 3)), batch.info["outcome"] != 0
    for _ in range(80):
        info, observations = batch.info, batch.observations
        for k, seed in enumerate(batch.seeds.tolist()):
            own = {name: row[k] for name, row in settings.items()}
            twins[k] = twins[k] or Together(levels[seed % 3], game, seed, own)
            found = rewards[k], terminated[k], info["playing"][k], observations["place"][k]
            assert [*map(list, zip(*plain(found), strict=True))] == twins[k].result
            assert batch.world(k).digest() == twins[k].world.digest()
            assert info["outcome"][k].tolist() == [seat.outcome for seat in twins[k].seats]
            assert (info["level"][k] == seed % 3).all()
            seen |= {seat.outcome for seat in twins[k].seats}
        actions = random_deeds(generator, batch)
        _, rewards, terminated, _ = batch.step(actions, restart=True)
        for k, twin in enumerate(twins):
            twins[k] = None if twin.ended else twin
            twins[k] and twin.step(actions[k])
    assert seen == {Outcome.RUNNING, Outcome.WON, *([] if respawns else [Outcome.LOST])}


def test_a_despawned_agent_returns_as_a_new_entity_with_no_reward_for_the_change():
    batch = party(1, game=with_task(respawns=True))
    old = batch.handles[0, 1]
    step = batch.step(deeds([Deed.EARN, Deed.VANISH, Deed.REST]))
    assert (step.rewards.tolist(), step.terminated.any()) == ([[0.25, 0, 0]], False)
    assert batch.info["playing"].tolist() == [[True, False, False]]
    assert not step.observations["place"][0, 1].any()
    step = batch.step(deeds([Deed.BREED, Deed.EARN, 0]))
    assert (step.rewards.any(), batch.info["playing"].all()) == (False, True)
    assert batch.world(0).get(batch.handles[0, 1], Pawn).earned == 40
    assert batch.handles[0, 1] != old


def test_an_episode_ends_with_its_last_agent_and_truncates_only_the_others():
    batch = party(2, max_steps=2)
    batch.step(deeds([Deed.LEAVE, Deed.VANISH, Deed.LEAVE], [Deed.LEAVE, 0, 0]))
    tick, step = batch.world(0).tick, batch.step(deeds([1, 1, 1], [1, 1, 1]))
    assert (batch.world(0).tick, batch.outcomes.tolist()) == (tick, [0, 0])
    assert step.rewards.tolist() == [[0, 0, 0], [0, 0.25, 0.25]]
    assert step.terminated.tolist() == [[True] * 3, [True, False, False]]
    assert step.truncated.tolist() == [[False] * 3, [False, True, True]]
    batch.run(4)
    assert [batch.world(k).tick for k in range(2)] == [tick, 10]


def test_info_has_the_counters_and_the_masks():
    batch = party(1, seed=9)
    batch.step(deeds([Deed.REST, 0, 0]))
    info = batch.info
    assert plain([info["deeds"], info["lives"], info["seed"]]) == [[[3] * 3], [[7] * 3], [[9] * 3]]
    assert np.argwhere(info["action_mask"] != 1).tolist() == [[0, 0, Deed.REST]]
    assert (info["action_mask"].shape, info["action_mask"].dtype) == (
        (1, 3, len(Deed) + 3),
        np.int8,
    )


def steer(world, pawn, action):
    world.set(pawn, Velocity(action[0], action[1]))


STEERED = with_task(
    agents=None, act=steer, action_mask=None, actions=ecs.Continuous(2, [-1, 0], [1, 4], scale=10)
)


def test_a_real_action_is_rounded_to_the_nearest_and_a_tie_to_even():
    batch = party(4, game=STEERED, ticks_per_step=1)
    batch.step([[0.25, 0.75], [-0.25, 3.96], [-1, 4], [0.04, 0]])
    velocities = [batch.world(k).get(batch.handles[k], Velocity) for k in range(4)]
    assert velocities == [(2, 8), (-2, 40), (-10, 40), (0, 0)]


@pytest.mark.parametrize(
    ("game", "actions", "message"),
    [
        (
            PARTY,
            np.zeros((2, 3), int),
            r"integers of shape \(2, 3, 2\), not int64 of shape \(2, 3\)",
        ),
        (PARTY, np.zeros((2, 3, 2)), "must be integers .* not float64"),
        (PARTY, [[[0, 0]] * 3, [[0, 0]] * 2], "must be integers .* not object"),
        (PARTY, [[[0, 0]] * 3, [[0, 0], [8, 3], [0, 0]]], r"0 to 2, but actions\[1, 1, 1\] is 3"),
        (PARTY, deeds([0, 0, -1], [0, 0, 0]), r"0 to 8, but actions\[0, 2, 0\] is -1"),
        (STEERED, [[0, 0], [0, -0.1]], r"0.0 to 4.0, but actions\[1, 1\] is -0.1"),
        (STEERED, [[np.nan, 0], [0, 0]], r"actions\[0, 0\] is nan"),
        (STEERED, [[1e300, 0], [0, 0]], r"actions\[0, 0\] is 1e\+300"),
        (STEERED, [["0", "0"]] * 2, "must be numbers"),
        (STEERED, [0.0, 0.0], r"shape \(2, 2\)"),
    ],
)
def test_bad_actions_are_named_and_change_nothing(game, actions, message):
    batch = party(2, game=game, keep_episodes=True)
    before = shown(batch)
    with pytest.raises(ValueError, match=message):
        batch.step(actions)
    assert shown(batch) == before


def fails(world, pawn):
    return 3


def writes(world, pawn):
    world.add_score(1)
    return 0


def forgets(world, pawn):
    if world.tick:
        return 1.0


class Clash(ecs.Resource):
    seed: int


@pytest.mark.parametrize(
    ("make", "error", "message"),
    [
        (lambda: party(1, agents=4), ValueError, "has 3 of Pawn, too few for agents=4"),
        (lambda: party(1, agents=0), ValueError, "agents must be"),
        (lambda: party(1, agents="some"), TypeError, "agents must be"),
        (lambda: party(1, observation="grid"), TypeError, "observation must be 'pixels'"),
        (lambda: party(1, observation={}), TypeError, "observation must be"),
        (lambda: ecs.Batch("pinball", 1, observation="pixels"), TypeError, "no task"),
        (lambda: ecs.Batch("pinball", 1, agents=2), TypeError, "no task"),
        (lambda: party(1, game=with_task(actions=(3, 0))), ValueError, "actions must be"),
        (lambda: party(1, game=with_task(actions=ecs.Continuous(1))), TypeError, "action_mask"),
        (lambda: party(1, game=with_task(counters=Clash)), ValueError, "info has 'seed'"),
        (lambda: party(1, game=with_task(counters=Pawn)), TypeError, "counters must be"),
        (lambda: party(1, game=with_task(outcome=fails)), ValueError, "return an ecs.Outcome"),
        (lambda: party(1, game=with_task(score=writes)), RuntimeError, "cannot change the world"),
        (lambda: party(1, game=with_task(score=forgets)), ecs.SystemCompileError, "every path"),
        (lambda: with_task(size=3), TypeError, "observation, or else size"),
        (lambda: ecs.Continuous(0), ValueError, "size must be"),
        (lambda: ecs.Continuous(2, low=[0, 0, 0]), ValueError, "broadcast to"),
        (lambda: ecs.Continuous(1, high=np.inf), ValueError, "times scale"),
        (lambda: ecs.Observation(fails, (2,), low=3, high=2), ValueError, "at most high"),
        (lambda: ecs.Observation(fails, (2,), np.uint8, low=-1), ValueError, "numbers of uint8"),
        (lambda: ecs.Observation(fails, (2,), np.float16), TypeError, "dtype must be"),
        (lambda: ecs.Observation(fails, (2.5,)), TypeError, "a side of shape"),
        (lambda: ecs.Observation(fails, (1 << 20, 1 << 20)), ValueError, "number of items"),
    ],
)
def test_a_bad_task_is_refused_by_name(make, error, message):
    with pytest.raises(error, match=message):
        make()


def scatter_unevenly(world):
    for size in range(world.randint(1, 5)):
        world.spawn(Crumb(size))


WATCHING = with_task(agents=None, observation=None, observe_all=[Crumb])


def test_observe_all_covers_what_start_spawns():
    batch = party(2, game=WATCHING, settings={"crumbs": [2, 1]})
    assert batch.observations.tolist() == [[2, 2], [2, 0]]
    assert len(batch.observation_bounds[0]) == 2


def test_observe_all_refuses_what_it_cannot_cover():
    with pytest.raises(ValueError, match="observe_all cannot cover"):
        party(40, game=dataclasses.replace(WATCHING, start=scatter_unevenly))


def test_any_number_of_tanks_are_agents_each_with_its_own_points():
    batch, totals = ecs.Batch("arena", 4, agents=5), np.zeros((4, 5))
    generator = np.random.default_rng(0)
    for _ in range(400):
        actions = generator.integers(9, 18, (4, 5))
        totals += batch.step(actions).rewards
    world = batch.world(0)
    assert (
        world.query(Agent).tolist() == world.query(Tank)[:5].tolist() == batch.handles[0].tolist()
    )
    assert (world.get_many(batch.handles[0], Controls).turn == 100 * (actions[0] % 3 - 1)).all()
    assert (totals[:, 0] == batch.scores).all()
    assert (totals[:, 1:].min() < 0 < totals[:, 1:].max(), totals.any(axis=0).all()) == (True, True)
    assert (batch.info["playing"] == batch.observations[:, :, 0]).all()
    assert ecs.Batch("arena", 1, agents="all", settings={"tanks": 11}).agents == 11


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("centitick/Tag-v0", {}),
        ("centitick/Tag-v0", {"observation": "pixels"}),
        ("centitick/Tanks-v0", {"agents": 3, "max_episode_steps": 150}),
        ("centitick/Forage-v0", {}),
        ("tests/Party-v0", {}),
    ],
)
def test_pettingzoos_own_checks_pass(name, options):
    with warnings.catch_warnings(action="error"):
        parallel_api_test(ecs.pettingzoo.parallel_env(name, **options), 300)
        parallel_seed_test(lambda: ecs.pettingzoo.parallel_env(name, **options))


def test_a_parallel_env_names_its_agents_and_drops_those_that_end():
    assert ecs.pettingzoo.parallel_env("centitick/Tag-v0").possible_agents[2:] == [
        "chaser_2",
        "runner_0",
    ]
    assert len(ecs.pettingzoo.parallel_env("centitick/Tanks-v0").possible_agents) == 8
    env = ecs.pettingzoo.parallel_env("tests/Party-v0")
    observations, infos = env.reset(seed=4, options={"settings": {"crumbs": 8}})
    assert observations["pawn_1"] in env.observation_space("pawn_1")
    assert (observations["pawn_1"]["crumbs"][0], infos["pawn_2"]["seed"]) == (2, 4)
    actions = {"pawn_0": [Deed.VANISH, 1], "pawn_1": [Deed.REST, 1], "pawn_2": [Deed.EARN, 1]}
    for wrong, message in [
        ({"pawn_0": [0, 0]}, "no action for pawn_1"),
        (actions | {"pawn_3": [0, 0]}, "no agent 'pawn_3'"),
        (actions | {"pawn_2": 1}, "pawn_2's action must have the shape"),
    ]:
        with pytest.raises(ValueError, match=message):
            env.step(wrong)
    _, rewards, terminated, _, infos = env.step(actions)
    assert (list(rewards.values()), terminated["pawn_0"]) == ([-2, 0, 0.25], True)
    assert (env.agents, infos["pawn_1"]["playing"]) == (["pawn_1", "pawn_2"], False)


@pytest.mark.parametrize("mode", list(AutoresetMode))
def test_a_vector_has_a_row_for_each_agent_and_a_worlds_rows_end_together(mode):
    envs, batch = gymnasium.make_vec("tests/Party-v0", 2, autoreset_mode=mode), party(2, seed=5)
    assert (envs.num_envs, envs.single_action_space) == (6, MultiDiscrete([len(Deed), 3]))
    assert isinstance(envs.single_observation_space, Dict)
    assert envs.single_observation_space["place"] == Box(-5000, 5000, (2, 2), np.int16)
    envs.reset(seed=5)
    for actions, ends in [
        (deeds([Deed.LEAVE, 0, 1], [0, 0, 0]), [False] * 6),
        (deeds([0, Deed.LEAVE, Deed.VANISH], [1, 0, 0]), [True] * 3 + [False] * 3),
    ]:
        observations, rewards, terminated, _, info = envs.step(actions.reshape(6, 2))
        expected = batch.step(actions)
        assert (terminated.tolist(), rewards.tolist()) == (ends, expected.rewards.ravel().tolist())
        assert observations in envs.observation_space
    if mode is AutoresetMode.SAME_STEP:
        assert plain(info["final_obs"][1]["place"]) == plain(expected.observations["place"][0, 1])
        assert info["final_info"]["outcome"].tolist() == [1, 1, 2, 0, 0, 0]
    elif mode is AutoresetMode.DISABLED:
        observations, _ = envs.reset(options={"reset_mask": terminated})
    else:
        observations = envs.step(np.ones((6, 2), int))[0]
    fresh = batch.reset(mask=[True, False])["place"][0]
    assert plain(observations["place"][:3]) == plain(fresh)
    with pytest.raises(ValueError, match="a row for each agent"):
        envs.step(actions)


def test_gymnasium_make_says_what_to_use_for_several_agents():
    with pytest.raises(TypeError, match="parallel_env"):
        gymnasium.make("centitick/Tag-v0")


def test_a_parallel_env_pickles():
    env = ecs.pettingzoo.parallel_env("centitick/Tag-v0")
    env.reset(seed=1)
    actions = dict.fromkeys(env.agents, 2)
    env.step(actions)
    assert plain(pickle.loads(pickle.dumps(env)).step(actions)) == plain(env.step(actions))
