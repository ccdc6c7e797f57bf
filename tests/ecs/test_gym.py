"""The Gymnasium environments."""

import enum
import os
import re
import runpy
import subprocess
import sys
import textwrap
import warnings
from multiprocessing import get_all_start_methods
from pathlib import Path

import numpy as np
import pytest

import ecs
from loaders import LevelError
from tests.ecs.batch_games import ROOM, WORKSHOP, Alone, Do, digests

gymnasium = pytest.importorskip("gymnasium")
gym = pytest.importorskip("ecs.gym")
check_env = pytest.importorskip("gymnasium.utils.env_checker").check_env
Mode = gymnasium.vector.AutoresetMode

NAMES = ["Breakout", "Layered", "Platformer", "Scroller", "Tanks", "TopDown"]
IDS = [f"centitick/{name}-v0" for name in NAMES]
ROOT = Path(__file__).parents[2]
BREAKOUT, OWN = IDS[0], "tests/Workshop-v0"


@pytest.fixture(scope="module", autouse=True)
def own_game():
    gym.register(OWN, ROOM, max_episode_steps=100, game=WORKSHOP)
    yield
    del gymnasium.registry[OWN]


@pytest.mark.parametrize("name", IDS)
def test_the_checker_passes_without_warnings(name):
    # Made beforehand, so that only Gymnasium's warnings count.
    gymnasium.make(name)
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        check_env(gymnasium.make(name).unwrapped, skip_render_check=True)
        wrapped = gymnasium.make(name)
        wrapped.reset(seed=0)
        wrapped.step(wrapped.action_space.sample())


def test_pictures_show_each_world():
    render = pytest.importorskip("ecs.render")
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        check_env(gymnasium.make(BREAKOUT, render_mode="rgb_array").unwrapped)
    envs = gymnasium.make_vec(BREAKOUT, 2, render_mode="rgb_array")
    envs.reset(seed=0)
    envs.step([0, 2])
    pictures = envs.render()
    assert (pictures[0] != pictures[1]).any()
    assert (pictures[1] == render.to_array(envs.batch.world(1))).all()


def plain(value):
    if isinstance(value, dict):
        return {key: plain(item) for key, item in value.items()}
    if isinstance(value, tuple) or (isinstance(value, np.ndarray) and value.dtype == object):
        return [plain(item) for item in value]
    return value.tolist() if isinstance(value, np.ndarray) else value


@pytest.mark.parametrize("mode", Mode, ids=lambda mode: mode.name)
@pytest.mark.parametrize("name", [*IDS, OWN])
def test_the_native_vector_equals_gymnasiums_own(name, mode):
    native = gymnasium.make_vec(name, 3, max_episode_steps=5, autoreset_mode=mode, threads=2)
    sync = gymnasium.make_vec(name, 3, "sync", {"autoreset_mode": mode}, max_episode_steps=5)
    assert isinstance(native, gym.VectorEnv)
    assert native.metadata == sync.metadata
    assert (native.observation_space, native.action_space) == (
        sync.observation_space,
        sync.action_space,
    )
    assert plain(native.reset(seed=0)) == plain(sync.reset(seed=0))
    limit = Do.FAIL if name == OWN else native.single_action_space.n
    for actions in np.random.default_rng(2).integers(limit, size=(24, 3)):
        step = native.step(actions)
        assert plain(step) == plain(sync.step(actions))
        assert step[0] in native.observation_space
        if mode is Mode.DISABLED and (ended := step[2] | step[3]).any():
            expected = sync.reset(options={"reset_mask": ended})
            assert plain(native.reset(options={"reset_mask": ended})) == plain(expected)
    assert plain(native.reset(seed=[9, None, 0])) == plain(sync.reset(seed=[9, None, 0]))
    assert digests(native.batch) == [digests(env.unwrapped.batch)[0] for env in sync.envs]


@pytest.mark.parametrize(
    ("mode", "last_step"), [(Mode.NEXT_STEP, 111), (Mode.SAME_STEP, 110), (Mode.DISABLED, None)]
)
def test_an_early_end_and_the_limit_obey_the_mode(mode, last_step):
    envs = gymnasium.make_vec(OWN, 4, autoreset_mode=mode.value)
    assert envs.metadata["autoreset_mode"] is mode
    envs.reset(seed=0)
    assert envs.batch.seeds.tolist() == [0, 1, 2, 3]
    first_truncated = {}
    for number in range(1, 112):
        _, rewards, terminated, truncated, _ = envs.step([0, 0, Do.WIN * (number == 10), 0])
        over = number == 10 or (number > 10 and mode is Mode.DISABLED)
        assert terminated.tolist() == [False, False, over, False]
        assert (rewards[2] >= 1000) == (number == 10)
        for index in np.flatnonzero(truncated):
            first_truncated.setdefault(index, number)
    assert [first_truncated.get(index) for index in range(4)] == [100, 100, last_step, 100]


def test_the_final_observation_is_of_the_episode_that_ended():
    envs = gymnasium.make_vec(OWN, 2, autoreset_mode=Mode.SAME_STEP)
    envs.reset(seed=0)
    twin = Alone(ROOM, WORKSHOP.task, 1, game=WORKSHOP)
    for action in (Do.BALL, Do.LOSE):
        twin.step(action)
        observations, *_, info = envs.step([0, action])
    fresh = Alone(ROOM, WORKSHOP.task, envs.batch.seeds[1], game=WORKSHOP)
    assert observations[1].tolist() == fresh.observe() != twin.observe()
    assert "final_obs" not in envs.step([0, 0])[4]
    assert plain(info["final_obs"]) == [None, twin.observe()]
    assert info["_final_obs"].tolist() == [False, True]


def test_a_seed_repeats_and_no_seed_does_not():
    def seeds_after(seed):
        env = gymnasium.make(OWN)
        env.reset(seed=seed)
        env.reset()
        return env.unwrapped.batch.seeds[0]

    assert seeds_after(0) == seeds_after(0) != seeds_after(1)
    assert seeds_after(None) != seeds_after(None)


def test_level_and_threads_reach_the_batch():
    envs = gymnasium.make_vec(BREAKOUT, 6, level="wall", threads=3)
    envs.reset(seed=4)
    assert digests(envs.batch) == [ecs.load("wall", seed=4 + k).digest() for k in range(6)]
    assert envs.batch._workers._size == 3
    single = gymnasium.make(BREAKOUT, level="wall", threads=3)
    assert single.observation_space == envs.single_observation_space
    assert single.observation_space.shape[0] < 5 + 108


def test_breakout_shows_each_brick_and_a_step_is_17_pixels_of_the_ball():
    envs = gymnasium.make_vec(BREAKOUT, 32)
    before, _ = envs.reset(seed=0)
    after = envs.step([1] * 32)[0]
    assert (after.shape, after.dtype, envs.single_action_space.n) == ((32, 5 + 108), np.float32, 3)
    # Each axis may hold back up to a pixel in its remainder.
    pixels = np.abs((after - before)[:, 1:3] * (320, 400))
    assert np.hypot(*(pixels + 1).T).min() >= 17 > np.hypot(*(pixels / 2).T).max()


@pytest.mark.parametrize("make", [gym.Env, lambda *rest, **more: gym.VectorEnv(2, *rest, **more)])
def test_bad_arguments_are_refused(make):
    with pytest.raises(TypeError, match="no task"):
        make("pinball")
    with pytest.raises(ValueError, match="render_mode must be"):
        make("wall", render_mode="human")
    assert make("wall").render() is None


@pytest.mark.parametrize("vectorization", ["vector_entry_point", "sync"])
def test_a_limit_of_minus_one_is_no_limit(vectorization, monkeypatch):
    monkeypatch.setitem(gymnasium.registry, "tests/Endless-v0", None)
    del gymnasium.registry["tests/Endless-v0"]
    gym.register("tests/Endless-v0", ROOM, max_episode_steps=-1, game=WORKSHOP)
    for name, options, truncated in [
        (OWN, {}, True),
        (OWN, {"max_episode_steps": -1}, False),
        ("tests/Endless-v0", {}, False),
    ]:
        envs = gymnasium.make_vec(name, 2, vectorization, **options)
        envs.reset(seed=0)
        assert any(envs.step([0, 0])[3].any() for _ in range(105)) == truncated


def after(env, action):
    env.reset(seed=0)
    return plain(env.step(action))


def test_whatever_the_action_space_contains_is_an_action():
    env, envs = gymnasium.make(BREAKOUT), gymnasium.make_vec(BREAKOUT, 2)
    stay = enum.IntEnum("Move", ["STAY"]).STAY
    for action in (True, stay, np.uint8(1), np.int32(1), np.array(1)):
        assert action in env.action_space
        assert after(env, action) == after(env, 1) != after(env, False)
    for actions in ([False, True], (0, stay), np.array([False, True]), np.array([0, 1], np.uint8)):
        assert actions in envs.action_space
        assert after(envs, actions) == after(envs, [0, 1]) != after(envs, [1, 1])
    for action in (3, -1, 1.0, "1", None, [1], 2**70):
        assert action not in env.action_space
        with pytest.raises(ValueError, match="action must be"):
            env.step(action)


MAKERS = pytest.mark.parametrize(
    "make",
    [gymnasium.make, lambda name, **options: gymnasium.make_vec(name, 2, **options)],
    ids=["make", "make_vec"],
)


def seeds_of_resets(env, count=3):
    return [env.reset() and env.unwrapped.batch.seeds.tolist() for _ in range(count)]


@MAKERS
def test_an_assigned_generator_decides_the_episodes_until_a_seed_is_given(make):
    def with_generator(number, earlier_seed):
        env = make(OWN)
        env.reset(seed=earlier_seed)
        env.np_random = np.random.default_rng(number)
        return env

    first = seeds_of_resets(with_generator(5, None))
    assert first == seeds_of_resets(with_generator(5, 1)) != seeds_of_resets(with_generator(6, 1))
    assert len(np.unique(first)) == np.size(first)
    assigned, fresh = with_generator(5, None), make(OWN)
    assigned.reset(seed=3), fresh.reset(seed=3)
    assigned.np_random.random()
    assert seeds_of_resets(assigned) == seeds_of_resets(fresh)


@MAKERS
def test_the_reported_seed_repeats_a_run_that_was_never_seeded(make):
    unseeded, again = make(OWN), make(OWN)
    expected = seeds_of_resets(unseeded)
    again.reset(seed=unseeded.np_random_seed)
    assert [again.unwrapped.batch.seeds.tolist(), *seeds_of_resets(again, 2)] == expected


def test_seeds_as_lists_and_masks():
    envs = gymnasium.make_vec(OWN, 3)
    for seeds in ([4, 0, 9], (4, 0, 9), np.array([4, 0, 9])):
        envs.reset(seed=1)
        envs.reset(seed=seeds)
        assert envs.batch.seeds.tolist() == [4, 0, 9]
    options = {"reset_mask": np.array([False, True, False])}
    envs.reset(seed=20, options=options)
    assert (envs.batch.seeds.tolist(), list(options)) == ([4, 21, 9], ["reset_mask"])
    envs.np_random = np.random.default_rng(5)
    envs.reset(seed=[7, None, 8])
    assert envs.batch.seeds.tolist() == [7, np.random.default_rng(5).integers(2**63, size=3)[1], 8]
    for seeds in ([1, 2], 1.5, "123"):
        with pytest.raises(ValueError, match="a list of 3"):
            envs.reset(seed=seeds)


@MAKERS
def test_unknown_reset_options_are_warned_of(make):
    env = make(OWN)
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        expected = plain(env.reset(seed=0, options={}))
    with pytest.warns(UserWarning, match="ignores the options .'resetmask'."):
        assert plain(env.reset(seed=0, options={"resetmask": True})) == expected


@MAKERS
@pytest.mark.parametrize("name", [BREAKOUT, OWN])
@pytest.mark.parametrize(
    ("option", "remedy"),
    [
        ("seed", "use reset(seed="),
        ("count", "num_envs"),
        ("frameskip", "use ticks_per_step"),
        ("thread", "did you mean 'threads'"),
        ("max_episode_step", "did you mean 'max_episode_steps'"),
        ("tanks", "settings={'tanks'"),
    ],
)
def test_a_wrong_option_names_the_right_one(make, name, option, remedy):
    with pytest.raises(TypeError, match=f"no option '{option}'.*{re.escape(remedy)}"):
        make(name, **{option: 5})


def test_options_that_depend_on_how_it_is_made():
    with pytest.raises(TypeError, match="use max_episode_steps"):
        gymnasium.make_vec(OWN, 2, max_steps=5)
    assert after(gymnasium.make(OWN, max_steps=1), 0)[3] is True
    for vectorization in ("sync", "async"):
        with pytest.raises(TypeError, match=r"vector_kwargs=\{'autoreset_mode'"):
            gymnasium.make_vec(OWN, 2, vectorization, autoreset_mode=Mode.SAME_STEP)
    for name, value in [("max_episode_steps", 0), ("max_episode_steps", -2), ("num_envs", 0)]:
        with pytest.raises(ValueError, match=f"{name} must be"):
            gymnasium.make_vec(OWN, **{name: value})


def test_a_formats_options_reach_its_loader():
    assert gymnasium.make(BREAKOUT, size=(400, 500)).unwrapped.batch.world(0).height == 500
    with pytest.raises(TypeError, match=r"(?s)no option 'sise'.*'size'"):
        gymnasium.make(BREAKOUT, sise=(400, 500))
    with pytest.raises(LevelError, match="size"):
        gymnasium.make(BREAKOUT, size="large")


@MAKERS
def test_the_spec_makes_it_again_and_closing_may_be_repeated(make):
    env = make(BREAKOUT, level="wall", max_episode_steps=1)
    is_vector = isinstance(env, gym.VectorEnv)
    twin = (gymnasium.make_vec if is_vector else gymnasium.make)(env.spec)
    action = [2, 0] if is_vector else 2
    assert after(twin, action) == after(env, action)
    assert np.all(after(twin, action)[3])
    env.close()
    env.close()


def test_gymnasium_adds_the_list_of_pictures():
    env = gymnasium.make(BREAKOUT, render_mode="rgb_array_list")
    after(env, 0)
    _, latest = env.render()
    assert np.array_equal(latest, env.unwrapped.render())


WORKERS = """
import sys

if __name__ == "__main__":
    options = {"context": sys.argv[1], "autoreset_mode": gymnasium.vector.AutoresetMode.SAME_STEP}
    envs = gymnasium.make_vec("mine/Dash-v0", 2, "async", options)
    envs.reset(seed=0)
    print(*sum(envs.step([1, 0])[1] for _ in range(100)))
    envs.close()
"""


@pytest.mark.slow
@pytest.mark.parametrize("guarded", [False, True], ids=["top level", "under the main guard"])
@pytest.mark.parametrize("start", get_all_start_methods())
def test_the_manuals_game_in_a_script_reaches_worker_processes(start, guarded, tmp_path):
    blocks = re.findall(r"```python\n(.*?)```", (ROOT / "docs/tasks.md").read_text("utf-8"), re.S)
    game = next(block for block in blocks if "mine/Dash-v0" in block)
    if guarded:
        game = 'if __name__ == "__main__":\n' + textwrap.indent(game, "    ")
    script = tmp_path / "dash.py"
    script.write_text(f"import gymnasium, ecs.gym\n{game}{WORKERS}", "utf-8")
    environment = os.environ | {"PYTHONPATH": str(ROOT)}
    result = subprocess.run([sys.executable, script, start], env=environment, capture_output=True)
    # The runner covers 82 pixels at 2 a tick, so it wins twice in 100 steps.
    assert result.stdout.split() == [b"2.0", b"0.0"], result.stderr.decode()


@pytest.mark.slow
def test_a_short_training_beats_random_play(capsys):
    example = runpy.run_path(str(ROOT / "examples" / "train_breakout.py"))
    example["main"](["--worlds", "128", "--rounds", "8", "--steps", "500"])
    random, trained = (float(row.split()[-1]) for row in capsys.readouterr().out.splitlines()[-2:])
    assert trained > 3 * random > 0


def test_observations_can_be_rescaled_by_the_spaces_bounds():
    env = gymnasium.make("centitick/Breakout-v0")
    rescaled = gymnasium.wrappers.RescaleObservation(env, np.float32(0), np.float32(1))
    row = rescaled.reset(seed=1)[0]
    assert row[:3] == pytest.approx(env.reset(seed=1)[0][:3])
    assert row[4] < 0.3
    assert row[5:] == pytest.approx(1)
