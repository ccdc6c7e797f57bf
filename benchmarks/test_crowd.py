"""The crowd scene in every engine, on one thread."""

from functools import partial

import numpy as np
import pytest

from benchmarks.peers import Box2D, Centitick, Esper, Pymunk
from ecs.scenes import crowd

SETUPS = [
    ("Centitick", "", Centitick),
    ("pymunk", "tree", Pymunk),
    *[("pymunk", f"hash of {cell} px", partial(Pymunk, cell=cell)) for cell in (12, 20, 32)],
    *[("Box2D", f"{scale} px a metre", partial(Box2D, scale=scale)) for scale in (16, 40, 80)],
    ("esper", "plain loop", Esper),
]
ROUNDS = 9
# Body-ticks in a round: about the same time for each engine.
WORK = {"Centitick": 10_000_000, "pymunk": 500_000, "Box2D": 500_000, "esper": 100_000}
# Long enough for the lattice that the crowd starts from to dissolve, and for caches to settle.
WARM_UP_TICKS = 60


@pytest.mark.parametrize(("name", "setup", "build"), SETUPS, ids=[" ".join(s[:2]) for s in SETUPS])
@pytest.mark.parametrize("bodies", [1_000, 10_000, 100_000])
def test_crowd(benchmark, record_cost, bodies, name, setup, build):
    world = crowd(bodies)
    world.run(WARM_UP_TICKS)
    engine = build(world)
    engine.run(WARM_UP_TICKS if name != "esper" else 1)
    ticks = WORK[name] // bodies
    benchmark.group = f"crowd of {bodies:,}"
    benchmark.pedantic(engine.run, (ticks,), rounds=ROUNDS)
    record_cost(benchmark.group, name, setup, benchmark.stats["median"] * 1e9 / (ticks * bodies))

    # An engine whose boxes had left, stopped or sped up would have been timed on another scene.
    centers, velocities = engine.state()
    assert ((centers > 0) & (centers < world.width)).all()
    assert 0.35 < np.abs(velocities).mean() < 0.65
