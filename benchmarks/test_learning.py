"""The generated tasks beside their peers; branching; and Stable-Baselines3's vector."""

import timeit

import envpool
import gymnasium
import numpy as np
import pytest
from mpe2.simple_tag import simple_tag

import ecs.gym  # noqa: F401
from benchmarks.turns import minatar_player, rates_of, vector_player

WORLDS = 1024


def _coinrun(worlds=64, steps=30):
    environment = envpool.make_gymnasium("CoinrunEasy-v0", num_envs=worlds, num_threads=1)
    assert environment.reset()[0].size == worlds * 64 * 64 * 3
    actions = np.random.default_rng(0).integers(environment.action_space.n, size=(steps, worlds))

    def play():
        for row in actions:
            environment.step(row)
        return actions.size

    return play


def _simple_tag(steps=200):
    environment = simple_tag.parallel_env()
    environment.reset(seed=0)
    actions = np.random.default_rng(0).integers(5, size=(steps, 4)).tolist()

    def play():
        for row in actions:
            environment.step(dict(zip(environment.agents, row, strict=True)))
            if not environment.agents:
                environment.reset()
        return steps

    return play


def test_the_generated_tasks(note):
    def ours(name, worlds=WORLDS, **options):
        return vector_player(gymnasium.make_vec(f"centitick/{name}-v0", worlds, **options), 100)

    pixels = "Trail with 64x64 colour pixels"
    players = {name: ours(name) for name in ("Trail", "Forage", "Tag")}
    players[pixels] = ours("Trail", observation="pixels")
    peers = {"MinAtar": minatar_player(), "CoinrunEasy": _coinrun(), "simple_tag": _simple_tag()}
    rates = rates_of(players | peers)
    pairs = [
        (pixels, "CoinrunEasy"),
        ("Tag", "simple_tag"),
        *((each, "MinAtar") for each in players),
    ]
    for name, peer in pairs:
        ratio = f"{rates[name] / rates[peer]:,.1f}x {peer}'s {rates[peer]:,.0f}"
        note(f"{name}: {rates[name]:,.0f} world steps a second, {ratio}")
    assert rates[pixels] > rates["CoinrunEasy"]


def test_pixels_in_every_game(note):
    names = "Breakout", "Layered", "TopDown", "Platformer", "Scroller", "Tanks", "Forage", "Tag"
    players = {
        name: vector_player(
            gymnasium.make_vec(f"centitick/{name}-v0", 256, observation="pixels"), 40
        )
        for name in names
    }
    rates = rates_of(players | {"CoinrunEasy": _coinrun()}, rounds=7)
    for name in names:
        ratio = rates[name] / rates["CoinrunEasy"]
        note(f"{name} with pixels: {rates[name]:,.0f} steps a second, {ratio:.1f}x CoinrunEasy")
    assert len(rates) == len(names) + 1


@pytest.mark.parametrize("name", ["Breakout", "Tag", "Forage", "Trail", "Platformer", "Tanks"])
def test_branching(note, name):
    environment = gymnasium.make_vec(f"centitick/{name}-v0", WORLDS)
    play, batch = vector_player(environment, 30), environment.batch
    play()
    worlds = np.random.default_rng(0).permutation(WORLDS)
    saved = batch.save(worlds)
    calls = {
        "save": lambda: batch.save(worlds),
        "load": lambda: batch.load(saved, worlds),
        "copy": lambda: batch.copy(worlds, worlds[::-1]),
    }
    step = min(timeit.repeat(play, number=1, repeat=5)) / 30
    costs = {key: min(timeit.repeat(call, number=10, repeat=5)) / 10 for key, call in calls.items()}
    note(f"{name}, in steps a world: " + ", ".join(f"{k} {v / step:.2f}" for k, v in costs.items()))
    assert len(saved) == WORLDS


def test_stable_baselines(note):
    library = pytest.importorskip("stable_baselines3.common.vec_env")
    name, worlds = "centitick/Trail-v0", 256
    actions = np.random.default_rng(0).integers(6, size=(50, worlds))

    def player(environment):
        environment.reset()
        return lambda: sum(len(environment.step(row)[1]) for row in actions)

    rates = rates_of(
        {
            "make_vec": player(gymnasium.make_vec(name, worlds)),
            "ecs.sb3.VecEnv": player(pytest.importorskip("ecs.sb3").VecEnv(name, worlds)),
            "DummyVecEnv": player(library.DummyVecEnv([lambda: gymnasium.make(name)] * worlds)),
        },
        rounds=7,
    )
    for key, rate in rates.items():
        note(f"Trail through {key}: {rate:,.0f} steps a second")
    assert rates["ecs.sb3.VecEnv"] > rates["DummyVecEnv"]
