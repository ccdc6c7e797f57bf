"""Saving and restoring: beside pymunk's only way of doing so, and with and without statics."""

import timeit

import ecs
from benchmarks.peers import Pymunk
from ecs.scenes import crowd
from tests.ecs.test_level_data import bytes_held_by, field_of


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


def test_statics_in_a_snapshot(note):
    for statics in (0, 20_000):
        world = field_of(statics)
        held, data = bytes_held_by(world.snapshot), world.snapshot().to_bytes()
        seconds = min(timeit.repeat(lambda w=world: w.restore(w.snapshot()), number=100, repeat=5))
        note(
            f"a snapshot of 800 movers and {statics:,} statics: {held / 1000:.1f} KB in memory, "
            f"{len(data) / 1000:.1f} KB as bytes, {seconds * 1e4:.1f} us with its restore"
        )
        assert ecs.Snapshot.from_bytes(data).tick == world.tick
