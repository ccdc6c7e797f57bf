"""What the stored pickles name besides the project's own classes. Never rename these."""

import hashlib

import numpy as np

import ecs


class Counter(ecs.Component):
    ticks: int


def count(world, entity):
    world.set(entity, Counter(world.get(entity, Counter).ticks + 1))


def hash_of_a_random_run(gymnasium, name):
    """Cover every observation, reward and end of 8 worlds over 1,500 steps, and the last states."""
    envs = gymnasium.make_vec(f"centitick/{name}-v0", 8, max_episode_steps=400)
    total = hashlib.sha256(envs.reset(seed=11)[0].astype("<f4").tobytes())
    # numpy keeps this generator's numbers the same in every release. An action is held for a
    # while, so that the player gets somewhere.
    actions = np.random.RandomState(3).randint(envs.single_action_space.n, size=(300, 8))
    for row in actions.repeat(5, axis=0):
        for part in envs.step(row)[:4]:
            total.update(part.astype("<f4").tobytes())
    for index in range(8):
        total.update(envs.batch.world(index).digest().encode())
    return total.hexdigest()[:32]


class Purse(ecs.Component):
    coins: ecs.Array[3]


class Season(ecs.Resource):
    year: int = 1200
    harvest: ecs.Array[2, 2]
