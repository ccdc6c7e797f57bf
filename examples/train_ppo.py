"""Train Stable-Baselines3's PPO on a generated task, and test it on seeds that it has never seen.

python examples/train_ppo.py Trail --minutes 5 --curve trail.csv
"""

import argparse
import csv
import time
from pathlib import Path

import gymnasium
import numpy as np
import torch
from stable_baselines3 import PPO

import ecs.sb3

TRAINING_SEEDS, TEST_SEEDS = range(100_000), range(1_000_000, 1_000_500)
WORLDS, STEPS_A_ROLLOUT, TESTS = 256, 64, 10


def new_model(name):
    envs = ecs.sb3.VecEnv(name, WORLDS, seeds=TRAINING_SEEDS)
    return PPO(
        "MlpPolicy",
        envs,
        n_steps=STEPS_A_ROLLOUT,
        batch_size=1024,
        n_epochs=4,
        ent_coef=0.005,
        learning_rate=1e-3,
        seed=0,
    )


def mean_return(name, policy, roles):
    """Play each test seed once. The policy has these of a world's agents, and chance the rest."""
    envs = gymnasium.make_vec(name, len(TEST_SEEDS), autoreset_mode="Disabled")
    observations, _ = envs.reset(seed=TEST_SEEDS[0])
    envs.action_space.seed(0)
    own = np.isin(np.arange(envs.num_envs) % (envs.batch.agents or 1), roles)
    totals, running = np.zeros(envs.num_envs), np.ones(envs.num_envs, bool)
    while running.any():
        actions = envs.action_space.sample()
        if policy:
            actions[own] = policy.predict(observations[own])[0]
        observations, rewards, terminated, truncated, _ = envs.step(actions)
        totals += rewards * running
        running &= ~(terminated | truncated)
    return totals[own].mean()


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("task", choices=["Trail", "Forage", "Tag"])
    parser.add_argument("--minutes", type=float, default=5, help="of training, apart from tests")
    parser.add_argument("--curve", type=Path, help="a CSV file for the returns over time")
    options = parser.parse_args()
    name = f"centitick/{options.task}-v0"
    # In Tag one policy plays both sides, so each side is tested against random play.
    sides = {"chasers": [0, 1, 2], "runner": [3]} if options.task == "Tag" else {"agent": [0]}

    torch.set_num_threads(1)
    model = new_model(name)
    rows, seconds = [], 0.0
    for test in range(TESTS + 1):
        while seconds < 60 * options.minutes * test / TESTS:
            started = time.perf_counter()
            model.learn(1, reset_num_timesteps=False)
            seconds += time.perf_counter() - started
        # Before any training, the return is a random policy's.
        returns = {side: mean_return(name, test and model, roles) for side, roles in sides.items()}
        returns = {side: round(float(each), 3) for side, each in returns.items()}
        rows.append({"seconds": round(seconds), "steps": model.num_timesteps, **returns})
        print(*(f"{key} {value:,}" for key, value in rows[-1].items()), sep="   ", flush=True)
    if options.curve:
        with options.curve.open("w", newline="") as file:
            writer = csv.DictWriter(file, rows[0])
            writer.writeheader()
            writer.writerows(rows)


if __name__ == "__main__":
    main()
