"""Steps a second under random actions, with observations and resets, beside MinAtar's."""

import os
import statistics
import tracemalloc
import warnings
from pathlib import Path

import ale_py
import gymnasium
import pytest

import ecs.gym
import loaders
from benchmarks import user_games
from benchmarks.turns import minatar_player, rates_of, vector_player
from ecs.games.tiled import Player

WORLDS = 1024


def _against_minatar(environments, steps, rounds=15):
    """Return each one's steps a second, and that as a multiple of MinAtar's."""
    players = {name: vector_player(each, steps) for name, each in environments.items()}
    rates = rates_of(players | {"MinAtar": minatar_player(300 * steps)}, rounds)
    return {name: (rate, rate / rates["MinAtar"]) for name, rate in rates.items()}


@pytest.mark.parametrize("options", [{}, {"specialise": False}], ids=["default", "general"])
def test_every_environment(note, options):
    names = ["Breakout", "Layered", "TopDown", "Platformer", "Scroller", "Tanks"]
    environments = {
        name: gymnasium.make_vec(f"centitick/{name}-v0", WORLDS, **options) for name in names
    }
    for game, level in ((user_games.CHASE, user_games.YARD), (user_games.SHOOT, user_games.CAVE)):
        name = "a user's game " + ("on tiles" if game is user_games.SHOOT else "in the open")
        environments[name] = ecs.gym.VectorEnv(WORLDS, level, 10_000, game=game, **options)
    label = ", not specialised" if options else ""
    for name, (rate, ratio) in _against_minatar(environments, 100).items():
        note(f"{name}{label}: {rate:,.0f} steps a second, {ratio:.2f}x MinAtar")
    # A game in which nothing happened would be timed on too easy a scene.
    assert all(each.batch.scores.any() for name, each in environments.items() if "user" in name)


def _maps_with_a_player():
    root = Path(os.environ["CENTITICK_CORPUS"])
    for folder in ("tiled", "games", "art"):
        for path in sorted((root / folder).rglob("*")):
            if path.suffix not in (".tmx", ".tmj", ".json"):
                continue
            try:
                with warnings.catch_warnings(action="ignore"):
                    level = loaders.load(path)
            except loaders.LevelError:
                continue
            if len(ecs.load(level).query(Player)):
                yield str(path.relative_to(root)), level


@pytest.mark.skipif("CENTITICK_CORPUS" not in os.environ, reason="needs real Tiled maps")
def test_real_tiled_maps(note):
    ratios = {}
    for name, level in _maps_with_a_player():
        environment = ecs.gym.VectorEnv(WORLDS, level, 10_000)
        ratios[name] = _against_minatar({name: environment}, 30, rounds=7)[name][1]
    ranked = sorted(ratios, key=ratios.get)
    note(f"{len(ranked)} real Tiled maps: the median is {statistics.median(ratios.values()):.2f}x")
    for name in (*ranked[:3], ranked[-1]):
        note(f"  {name}: {ratios[name]:.2f}x MinAtar")
    assert len(ranked) > 10


def test_breakout_beside_atari(note):
    ours = gymnasium.make_vec("centitick/Breakout-v0", WORLDS)
    atari = ale_py.AtariVectorEnv("breakout", 4, num_threads=1)
    rates = rates_of({"Centitick": vector_player(ours, 300), "ALE": vector_player(atari, 50)})
    note(f"ALE's Breakout: {rates['ALE']:,.0f} steps a second")
    note(f"Centitick's: {rates['Centitick'] / rates['ALE']:,.0f}x that")
    assert ours.single_observation_space.shape == (5 + 108,)


def test_memory_of_a_world(note):
    def held(count, ticks):
        tracemalloc.start()
        batch = ecs.Batch("fortress", count, autopilot=True, specialise=False)
        batch.run(ticks)
        size = tracemalloc.get_traced_memory()[0]
        tracemalloc.stop()
        return size

    held(1, 1)
    for label, ticks in (("at the start", 0), ("after 50,000 ticks on autopilot", 50_000)):
        each = (held(2 * WORLDS, ticks) - held(WORLDS, ticks)) / WORLDS
        note(f"a fortress world in a batch, {label}: {each / 1000:.1f} KB")
        assert each > 0


def test_two_threads(note):
    def running(threads):
        batch = ecs.Batch("pinball", WORLDS, threads=threads, specialise=False)
        return lambda: batch.run(200) or 200 * WORLDS

    def stepping(worlds):
        return lambda threads: vector_player(
            gymnasium.make_vec("centitick/Breakout-v0", worlds, threads=threads), 200_000 // worlds
        )

    gains = []
    for label, build in [
        ("1,024 pinball worlds, run(200)", running),
        ("1,024 Breakout worlds, make_vec", stepping(WORLDS)),
        ("8,192 Breakout worlds, make_vec", stepping(8 * WORLDS)),
    ]:
        rates = rates_of({threads: build(threads) for threads in (1, 2)})
        gains.append(rates[2] / rates[1])
        note(f"two threads on {label}: {gains[-1]:.2f}x one")
    # A step of 1,024 Breakout worlds is about as short as waking a thread.
    assert min(gains[0], gains[2]) > 1
