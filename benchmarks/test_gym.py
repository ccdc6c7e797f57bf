"""Steps a second under random actions, with observations and resets, beside other Breakouts."""

import statistics
import time

import ale_py
import gymnasium
import minatar
import numpy as np

import ecs.gym

WORLDS = 1024


def _vector(environment, rounds):
    environment.reset(seed=0)
    shape = rounds, environment.num_envs
    actions = np.random.default_rng(0).integers(environment.single_action_space.n, size=shape)

    def play():
        for row in actions:
            environment.step(row)
        return actions.size

    return play


def _minatar():
    """Its own interface, which is quicker than any of Gymnasium's."""
    game = minatar.Environment("breakout")
    actions = np.random.default_rng(0).choice(game.minimal_action_set(), 30_000).tolist()

    def play():
        for action in actions:
            _, over = game.act(action)
            if over:
                game.reset()
            game.state()
        return len(actions)

    return play


def _rates(players, rounds=15):
    """Take turns, so that a busy moment of the machine falls on all alike."""
    rates = {name: [] for name in players}
    for _ in range(rounds + 1):
        for name, play in players.items():
            started = time.perf_counter()
            steps = play()
            rates[name].append(steps / (time.perf_counter() - started))
    return {name: statistics.median(each[1:]) for name, each in rates.items()}


def test_breakout(note):
    ours = gymnasium.make_vec("centitick/Breakout-v0", WORLDS)
    atari = ale_py.AtariVectorEnv("breakout", 4, num_threads=1)
    rates = _rates(
        {"Centitick": _vector(ours, 300), "MinAtar": _minatar(), "ALE": _vector(atari, 50)}
    )
    for name, rate in rates.items():
        note(f"Breakout in {name}: {rate:,.0f} steps a second, {rates['Centitick'] / rate:,.1f}x")
    assert ours.single_observation_space.shape == (5 + 108,)


def test_two_threads(note):
    def running(threads):
        batch = ecs.Batch("pinball", WORLDS, threads=threads)
        return lambda: batch.run(200) or 200 * WORLDS

    def stepping(worlds):
        return lambda threads: _vector(
            gymnasium.make_vec("centitick/Breakout-v0", worlds, threads=threads), 200_000 // worlds
        )

    gains = []
    for label, build in [
        ("1,024 pinball worlds, run(200)", running),
        ("1,024 Breakout worlds, make_vec", stepping(WORLDS)),
        ("8,192 Breakout worlds, make_vec", stepping(8 * WORLDS)),
    ]:
        rates = _rates({threads: build(threads) for threads in (1, 2)})
        gains.append(rates[2] / rates[1])
        note(f"two threads on {label}: {gains[-1]:.2f}x one")
    assert min(gains) > 1
