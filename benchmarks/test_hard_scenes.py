"""The hard scenes in every engine, on one thread."""

import random
import timeit
from functools import partial

import numpy as np
import pytest

import ecs
from benchmarks import hard_scenes
from benchmarks.peers import Box2D, Centitick, Pymunk, bodies_of
from ecs import scenes

SETUPS = [
    ("Centitick", "", Centitick),
    ("pymunk", "tree", Pymunk),
    *[("pymunk", f"hash of {cell} px", partial(Pymunk, cell=cell)) for cell in (12, 24)],
    *[("Box2D", f"{scale} px a metre", partial(Box2D, scale=scale)) for scale in (16, 40)],
]
# A pile may be cheaper when it is solved well enough to come to rest.
PILE_SETUPS = [
    ("pymunk", "10 iterations, sleeping", partial(Pymunk, cell=12, iterations=10, sleeps=True)),
    ("Box2D", "4 sub-steps, sleeping", partial(Box2D, scale=40, steps=4, sleeps=True)),
]
# Body-ticks in a round.
WORK = {"Centitick": 2_000_000, "pymunk": 200_000, "Box2D": 200_000}


def plainly(engine, world):
    return engine.run


def with_churn(engine, world):
    """Centitick's is done by a system. The peers have no other way than through Python."""
    if isinstance(engine, Centitick):
        return engine.run
    *_, model = bodies_of(world)
    count, uniform = hard_scenes.BODIES // hard_scenes.LIFETIME, random.Random(0).uniform

    def run(ticks):
        for _ in range(ticks):
            engine.remove_oldest(count)
            for _ in range(count):
                center = uniform(4, world.width - 4), uniform(4, world.height - 4)
                engine.add(model._replace(center=center, velocity=(uniform(-1, 1), uniform(-1, 1))))
            engine.run(1)

    return run


def with_a_write_each_tick(engine, world):
    def run(ticks):
        for tick in range(ticks):
            engine.set_velocity(tick % len(engine.movers), 0.5, -0.5)
            engine.run(1)

    return run


SCENES = {
    "40% cover": (hard_scenes.dense, plainly),
    "sizes from 2 to 256 px": (hard_scenes.mixed_sizes, plainly),
    "all at 8 px a tick": (hard_scenes.fast, plainly),
    "bullets at 100 px a tick": (hard_scenes.bullets, plainly),
    "a pile under gravity": (hard_scenes.pile, plainly),
    "the pile at rest": (scenes.pile, plainly),
    "clusters 1,000,000 px apart": (hard_scenes.far_apart, plainly),
    "5% spawned and despawned": (hard_scenes.churn, with_churn),
    "a write and run(1), 1,000 bodies": (hard_scenes.small_crowd, with_a_write_each_tick),
    # The peers get only a world's bodies, so they run these two without the rule.
    "each steered by a system": (scenes.steered, plainly),
    "each making a query": (scenes.querying, plainly),
}


@pytest.mark.parametrize("scene", SCENES)
def test_hard_scene(race, scene):
    make, drive = SCENES[scene]
    engines, runners = {}, {}
    for name, setup, build in SETUPS + PILE_SETUPS * ("pile" in scene):
        world = make()
        bodies = len(world.query(ecs.Velocity))
        engine = engines[name, setup] = build(world)
        run = drive(engine, world)
        run(200 if "sleeping" in setup else 40)
        runners[name, setup] = run, WORK[name] // bodies
    race(scene, bodies, runners, rounds=5)

    # The peers let a few bodies through the walls, but no more may have gone.
    for key, engine in engines.items():
        centers, _ = engine.state()
        inside = (np.mod(centers + 64, 1_000_000) < world.width + 128).all(axis=1)
        assert inside.sum() > 0.99 * bodies, key


@ecs.on_act(scenes.Count)
def _add(world, body):
    total, step = world.get(body, scenes.Count)
    world.set(body, scenes.Count(total + step, step))


def test_a_rule_beside_numpy(note):
    """The bodies stand still and have no colliders, so that the rule is all of the tick."""
    world = ecs.World(100, 100, systems=[_add])
    bodies = world.spawn_many(scenes.Count(np.zeros(hard_scenes.BODIES, int)))
    totals, steps = map(np.array, world.get_many(bodies, scenes.Count))

    def add():
        for _ in range(1000):
            np.add(totals, steps, out=totals)

    turns = [
        [timeit.timeit(each, number=1) for each in (partial(world.run, 1000), add)]
        for _ in range(15)
    ]
    ours, numpy = np.median(turns, axis=0) * 1e6 / len(bodies)
    note(f"adding a field to another: {ours:.2f} ns a body, {ours / numpy:.1f}x numpy's time")
    assert (world.get_many(bodies, scenes.Count).total == totals).all()
