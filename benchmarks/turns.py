"""Timing environments in turns. A player takes some steps, and returns their number."""

import statistics
import time

import minatar
import numpy as np


def vector_player(environment, rounds):
    environment.reset(seed=0)
    environment.action_space.seed(0)
    actions = [environment.action_space.sample() for _ in range(rounds)]
    agents = getattr(getattr(environment, "batch", None), "agents", None) or 1

    def play():
        for row in actions:
            environment.step(row)
        return rounds * environment.num_envs // agents

    return play


def minatar_player(steps=30_000):
    """Its own interface, which is quicker than any of Gymnasium's."""
    game = minatar.Environment("breakout")
    actions = np.random.default_rng(0).choice(game.minimal_action_set(), steps).tolist()

    def play():
        for action in actions:
            _, over = game.act(action)
            if over:
                game.reset()
            game.state()
        return len(actions)

    return play


def rates_of(players, rounds=15):
    """Take turns, so that a busy moment of the machine falls on all alike."""
    rates = {name: [] for name in players}
    for _ in range(rounds + 1):
        for name, play in players.items():
            started = time.perf_counter()
            steps = play()
            rates[name].append(steps / (time.perf_counter() - started))
    return {name: statistics.median(each[1:]) for name, each in rates.items()}
