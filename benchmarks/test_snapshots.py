"""Saving and restoring 1,000 bodies, beside pymunk's only way of doing so."""

import timeit

from benchmarks.peers import Pymunk
from ecs.scenes import crowd


def test_snapshot_and_restore(benchmark, note):
    world = crowd(1000)
    world.run(60)
    peer, digest = Pymunk(world), world.digest()
    peer.run(60)
    benchmark(lambda: world.restore(world.snapshot()))
    ours, theirs = (
        benchmark.stats["median"],
        min(timeit.repeat(peer.space.copy, number=1, repeat=5)),
    )
    note(
        f"snapshot and restore of 1,000 bodies: {ours * 1e6:.1f} us; "
        f"Space.copy: {theirs * 1e3:.0f} ms, {theirs / ours:,.0f}x"
    )
    assert world.digest() == digest
