"""1,000 shots that ricochet for ever in BZFlag's hix map, and pass through each other."""

import dataclasses
import math
import os
import random
from functools import partial
from pathlib import Path

import numpy as np
import pytest

import ecs
import loaders
from benchmarks.peers import Box2D, Centitick, Pymunk
from ecs import Collider, Position, Response, Velocity

SHOTS = 1000
STOPS_SHOTS = 2
# The peers get discs, which they test faster than boxes, and no test for tunnelling.
SETUPS = [
    ("Centitick", "", Centitick),
    ("pymunk", "tree", partial(Pymunk, discs=True)),
    *[("pymunk", f"hash of {n} px", partial(Pymunk, cell=n, discs=True)) for n in (50, 120, 300)],
    *[("Box2D", f"{n} px a metre", partial(Box2D, scale=n, discs=True)) for n in (10, 100, 400)],
]
TICKS = {"Centitick": 5000, "pymunk": 400, "Box2D": 400}


def shots_in(path):
    level = loaders.load(path)
    everything = (each for entity in level.entities for each in (entity, *entity.parts))
    solids = [each for each in everything if each.shape and not each.properties.get("sensor")]
    bare = [dataclasses.replace(each, parts=()) for each in solids]
    world = ecs.load(dataclasses.replace(level, entities=bare), game="sandbox")
    choose, speed = random.Random(0), level.metadata["shot_speed"]
    while len(world.query(Velocity)) < SHOTS:
        x, y = choose.randrange(level.width), choose.randrange(level.height)
        angle = choose.uniform(0, math.tau)
        if not len(world.at_point(x, y)):
            velocity = Velocity(round(speed * math.cos(angle)), round(speed * math.sin(angle)))
            body = Collider(1, 1, Response.BOUNCE, layer=4, mask=STOPS_SHOTS)
            world.spawn(Position(x, y), velocity, body)
    return world


@pytest.mark.skipif("CENTITICK_CORPUS" not in os.environ, reason="needs the hix map")
def test_shots_in_hix(race):
    world = shots_in(Path(os.environ["CENTITICK_CORPUS"], "bzw", "bzflag__hix.bzw"))
    engines = {(name, setup): build(world.clone()) for name, setup, build in SETUPS}
    for engine in engines.values():
        engine.run(200)
    runners = {key: (engine.run, TICKS[key[0]]) for key, engine in engines.items()}
    race(f"{SHOTS:,} shots in hix", SHOTS, runners)

    # An engine whose shots had left or slowed down would have been timed on another scene.
    for key, engine in engines.items():
        centers, velocities = engine.state()
        assert ((centers > -20) & (centers < world.width + 20)).all(axis=1).mean() > 0.99, key
        assert 9 < np.hypot(*velocities.T).mean() < 11, key
