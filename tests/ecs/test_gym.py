"""The Gymnasium environments."""

import runpy
import warnings
from pathlib import Path

import numpy as np
import pytest

import ecs
from tests.ecs.batch_games import ROOM, WORKSHOP, Alone, Do, digests

gymnasium = pytest.importorskip("gymnasium")
gym = pytest.importorskip("ecs.gym")
check_env = pytest.importorskip("gymnasium.utils.env_checker").check_env
Mode = gymnasium.vector.AutoresetMode

NAMES = ["Breakout", "Layered", "Platformer", "Scroller", "Tanks", "TopDown"]
IDS = [f"centitick/{name}-v0" for name in NAMES]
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
    assert envs.step([0, 0])[4] == {}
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
    assert envs.batch._team._size == 3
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


def test_a_short_training_beats_random_play(capsys):
    example = runpy.run_path(str(Path(__file__).parents[2] / "examples" / "train_breakout.py"))
    example["main"](["--worlds", "128", "--rounds", "8", "--steps", "500"])
    random, trained = (float(row.split()[-1]) for row in capsys.readouterr().out.splitlines()[-2:])
    assert trained > 3 * random > 0
