"""Train a linear Breakout policy by the cross-entropy method. Needs centitick[gym].

Each world of the vector environment tries other weights, and the best tenth shape the next round.
"""

import argparse

import gymnasium
import numpy as np

import ecs.gym  # noqa: F401  Registers the environments.

FEATURES = 5
ACTIONS = 3
# Training uses only smaller seeds.
HELD_OUT_SEED = 10**12


def features(observations):
    """Place the ball relative to the paddle, and scale all to about 1. The bricks are ignored."""
    paddle_x, ball_x, ball_y, speed_x, speed_y = observations[:, :5].T
    columns = [8 * (ball_x - paddle_x), 2 * ball_y - 1, speed_x, speed_y, np.ones_like(ball_x)]
    return np.stack(columns, axis=1)


def choose(weights, observations):
    """Return each world's action, given weights of shape (worlds, FEATURES, ACTIONS)."""
    return np.einsum("wf,wfa->wa", features(observations), weights).argmax(axis=1)


def play(envs, policy, seed):
    """Return the total reward of each world's first episode."""
    observations, _ = envs.reset(seed=seed)
    totals, playing = np.zeros(envs.num_envs), np.ones(envs.num_envs, bool)
    while playing.any():
        observations, rewards, terminated, truncated, _ = envs.step(policy(observations))
        totals += rewards * playing
        playing &= ~(terminated | truncated)
    return totals


def policy_of(weights):
    return lambda observations: choose(weights, observations)


def train(envs, rounds, generator):
    mean, spread = np.zeros((FEATURES, ACTIONS)), np.ones((FEATURES, ACTIONS))
    for number in range(rounds):
        weights = generator.normal(mean, spread, (envs.num_envs, *mean.shape)).astype(np.float32)
        totals = play(envs, policy_of(weights), seed=number * envs.num_envs)
        best = weights[np.argsort(-totals, kind="stable")[: max(envs.num_envs // 10, 2)]]
        # A little noise keeps the search from settling early.
        mean, spread = best.mean(axis=0), best.std(axis=0) + 0.02
        print(f"round {number + 1}: mean reward {totals.mean():.1f}")
    return mean


def main(arguments=None):
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--worlds", type=int, default=512)
    parser.add_argument("--rounds", type=int, default=20)
    parser.add_argument("--steps", type=int, default=3000, help="the limit of an episode")
    options = parser.parse_args(arguments)
    envs = gymnasium.make_vec(
        "centitick/Breakout-v0", options.worlds, max_episode_steps=options.steps
    )
    generator = np.random.default_rng(0)
    weights = train(envs, options.rounds, generator)

    trained = policy_of(np.broadcast_to(weights, (envs.num_envs, *weights.shape)))
    policies = {
        "random": lambda observations: generator.integers(ACTIONS, size=len(observations)),
        "trained": trained,
    }
    for name, policy in policies.items():
        mean = play(envs, policy, HELD_OUT_SEED).mean()
        print(f"{name} policy, mean reward on {envs.num_envs} held-out seeds: {mean:.1f}")


if __name__ == "__main__":
    main()
