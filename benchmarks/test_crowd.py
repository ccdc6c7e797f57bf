"""The crowd scene in every engine, on one thread, and in Box2D on two as well."""

from functools import partial

import numpy as np
import pytest

from benchmarks.peers import Box2D, Centitick, Esper, Pymunk
from ecs.scenes import crowd

ON_TWO = "Box2D, two threads"
SETUPS = [
    ("Centitick", "", Centitick),
    ("pymunk", "tree", Pymunk),
    *[("pymunk", f"hash of {cell} px", partial(Pymunk, cell=cell)) for cell in (12, 20, 32)],
    *[("Box2D", f"{scale} px a metre", partial(Box2D, scale=scale)) for scale in (16, 40, 80)],
    *[
        (ON_TWO, f"{scale} px a metre", partial(Box2D, scale=scale, threads=2))
        for scale in (16, 40)
    ],
    ("esper", "plain loop", Esper),
]
# Body-ticks in a round: about the same time for each engine.
WORK = {
    "Centitick": 10_000_000,
    "pymunk": 500_000,
    "Box2D": 500_000,
    ON_TWO: 500_000,
    "esper": 100_000,
}
# Long enough for the lattice that the crowd starts from to dissolve, and for caches to settle.
WARM_UP_TICKS = 60


@pytest.mark.parametrize("bodies", [1_000, 10_000, 100_000])
def test_crowd(race, bodies):
    world = crowd(bodies)
    world.run(WARM_UP_TICKS)
    engines = {(name, setup): build(world.clone()) for name, setup, build in SETUPS}
    for (name, _), engine in engines.items():
        engine.run(WARM_UP_TICKS if name != "esper" else 1)
    runners = {key: (engine.run, WORK[key[0]] // bodies) for key, engine in engines.items()}
    race(f"crowd of {bodies:,}", bodies, runners)

    # An engine whose boxes had left, stopped or sped up would have been timed on another scene.
    for key, engine in engines.items():
        centers, velocities = engine.state()
        assert ((centers > 0) & (centers < world.width)).all(), key
        assert 0.35 < np.abs(velocities).mean() < 0.65, key
