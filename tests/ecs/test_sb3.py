"""The vector environment for Stable-Baselines3, which only .ci/run installs."""

import runpy
import sys
from pathlib import Path

import gymnasium
import numpy as np
import pytest

import ecs.gym
from tests.ecs.agent_games import HALL, PARTY, Deed, plain

pytestmark = pytest.mark.slow
ecs.gym.register("tests/Crowd-v0", HALL, 30, game=PARTY)


@pytest.fixture(autouse=True)
def sb3():
    library = pytest.importorskip("stable_baselines3")
    pytest.importorskip("ecs.sb3")
    return library


@pytest.mark.parametrize("name", ["Breakout", "Forage", "Trail"])
def test_it_equals_the_librarys_own_vector(sb3, name):
    name, options = f"centitick/{name}-v0", {"max_episode_steps": 40}
    ours = ecs.sb3.VecEnv(name, 3, seed=5, **options)
    theirs = sb3.common.vec_env.DummyVecEnv([lambda: gymnasium.make(name, **options)] * 3)
    theirs.seed(5)
    assert plain(ours.reset()) == plain(theirs.reset())
    ours.action_space.seed(0)
    ends = 0
    for _ in range(130):
        actions = np.array([ours.action_space.sample() for _ in range(3)])
        (*results, infos), (*expected, their_infos) = ours.step(actions), theirs.step(actions)
        assert plain(results) == plain(expected)
        ended = results[2]
        assert plain(infos) == [
            plain(each) if end else {} for each, end in zip(their_infos, ended, strict=True)
        ]
        ends += ended.sum()
    assert ends >= 9


def test_agents_are_rows_with_masks_and_settings():
    envs = ecs.sb3.VecEnv("tests/Crowd-v0", 2)
    envs.set_options({"settings": {"crumbs": 8}})
    assert envs.reset()["crumbs"].tolist() == [[2]] * 6
    envs.step(np.array([[Deed.REST, 0]] + [[0, 0]] * 5))
    assert np.argwhere(~np.stack(envs.env_method("action_masks"))).tolist() == [[0, Deed.REST]]
    assert envs.has_attr("action_masks")
    assert not ecs.sb3.VecEnv("centitick/Trail-v0", 1).has_attr("action_masks")


@pytest.mark.parametrize(
    ("name", "policy", "options"),
    [
        ("centitick/Trail-v0", "CnnPolicy", {"observation": "pixels"}),
        ("tests/Crowd-v0", "MultiInputPolicy", {}),
    ],
)
def test_the_librarys_wrappers_and_policies_take_it(sb3, name, policy, options):
    envs = sb3.common.vec_env.VecMonitor(ecs.sb3.VecEnv(name, 4, max_episode_steps=9, **options))
    model = sb3.PPO(policy, envs, n_steps=16, n_epochs=1, seed=0).learn(100)
    assert max(each["l"] for each in model.ep_info_buffer) == 9


def test_the_example_learns_to_forage(sb3, monkeypatch, tmp_path):
    path = Path(__file__).parents[2] / "examples" / "train_ppo.py"
    example = runpy.run_path(str(path))
    model = example["new_model"]("centitick/Forage-v0").learn(400_000)
    trained, random = (
        example["mean_return"]("centitick/Forage-v0", each, [0]) for each in (model, None)
    )
    assert trained > random + 3
    monkeypatch.setattr(sys, "argv", ["", "Tag", "--minutes", "0", "--curve", str(tmp_path / "c")])
    example["main"]()
    assert (tmp_path / "c").read_text().startswith("seconds,steps,chasers,runner\n0,0,")
