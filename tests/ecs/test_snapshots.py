"""Snapshots as bytes, and pickled worlds."""

import hashlib
import pickle
import random
import struct
import subprocess
import sys

import numpy as np
import pytest

import ecs
import loaders
from ecs import Collider, Position, Snapshot, SnapshotError, Velocity
from ecs._core import snapshot_bytes


class Tag(ecs.Component):
    value: int


@ecs.every(3)
def roll(world):
    world.add_score(world.randint(0, 9))


def lively_world():
    """It has a remainder, a live sensor contact, a used generator, a free slot and a polygon."""
    world = ecs.World(99, 99, seed=5, systems=[roll])
    gone = world.spawn(Tag(1))
    world.spawn(Position(0, 0), Collider(20, 20, sensor=True))
    world.spawn(Position(30, -20), world.collider_for(loaders.Polygon([(0, 0), (9, 50)])))
    world.spawn(Tag(7), Velocity(37, 0), Collider(4, 4, ecs.Response.BOUNCE), ecs.Period(2))
    world.run(10)
    world.despawn(gone)
    return world


def future_of(world):
    return [(world.run(3, keep_events=True), world.events(), world.digest()) for _ in range(100)]


def test_a_snapshot_restores_in_another_process():
    world = lively_world()
    program = (
        "import sys, ecs; from tests.ecs.test_snapshots import future_of, roll\n"
        "world = ecs.World(99, 99, systems=[roll])\n"
        "world.restore(ecs.Snapshot.from_bytes(sys.stdin.buffer.read()))\n"
        "print(future_of(world))"
    )
    printed = subprocess.check_output(
        [sys.executable, "-c", program], input=world.snapshot().to_bytes()
    )
    assert printed.decode().strip() == str(future_of(world))
    assert min(world.event_counts()[kind] for kind in ("hit", "enter", "exit")) > 0


@pytest.mark.parametrize("name", loaders.bundled())
def test_every_game_goes_on_alike_from_bytes_and_from_a_pickle(name):
    world = ecs.load(name, seed=3)
    world.run(300)
    restored = ecs.load(name, seed=4)
    restored.restore(pickle.loads(pickle.dumps(world.snapshot())))
    unpickled = pickle.loads(pickle.dumps(world))
    assert future_of(world) == future_of(restored) == future_of(unpickled)
    assert world.event_counts() == restored.event_counts() == unpickled.event_counts()


def test_bytes_do_not_depend_on_the_room_that_a_world_has():
    small, roomy = lively_world(), lively_world()
    roomy._store.resize(slots=999, contacts=99)
    data = small.snapshot().to_bytes()
    assert data == roomy.snapshot().to_bytes() == Snapshot.from_bytes(data).to_bytes()


def refusal(world, snapshot):
    before = world.digest()
    with pytest.raises(SnapshotError) as raised:
        world.restore(snapshot)
    assert world.digest() == before
    return str(raised.value)


@pytest.mark.parametrize("stored", [False, True])
def test_the_wrong_level_or_components_are_refused(stored):
    def snapshot_of(world):
        return Snapshot.from_bytes(world.snapshot().to_bytes()) if stored else world.snapshot()

    assert "another level" in refusal(ecs.load("wall"), snapshot_of(ecs.load("fortress")))
    assert "another level" in refusal(ecs.World(98, 99), snapshot_of(lively_world()))
    world = ecs.World(99, 99)
    world.spawn(type("Tag", (ecs.Component,), {"__annotations__": {"other": int}})(1))
    assert "has Tag(value), but the world Tag(other)" in refusal(world, snapshot_of(lively_world()))


def test_an_undeclared_component_is_named():
    stored = snapshot_bytes.decode(lively_world().snapshot().to_bytes())
    data = snapshot_bytes.encode(stored._replace(components=["Unheard(of)"]))
    assert "Unheard(of); declare" in refusal(ecs.World(99, 99), Snapshot.from_bytes(data))


def test_damaged_and_newer_bytes_are_refused():
    data = lively_world().snapshot().to_bytes()
    for bad, message in [
        (b"", "not a snapshot"),
        (data[:-1], "cut short"),
        (data[:60] + b"?" + data[61:], "damaged"),
        (data[:8] + struct.pack("<I", 4) + data[12:], "format version 4"),
        (snapshot_bytes.encode(snapshot_bytes.decode(data)._replace(rules=99)), "rules version 99"),
    ]:
        with pytest.raises(SnapshotError, match=message):
            Snapshot.from_bytes(bad)


def with_another_value(data, choose):
    stored = snapshot_bytes.decode(data)
    name = choose.choice([name for name, array in stored.arrays.items() if array.size])
    array = stored.arrays[name].copy()
    value = choose.choice([0, 1, -1, 2, 100, 2**24 + 1, 2**31 - 1, choose.getrandbits(13)])
    array.flat[choose.randrange(array.size)] = np.array(value).astype(array.dtype)
    return snapshot_bytes.encode(stored._replace(arrays=stored.arrays | {name: array}))


def with_another_byte(data, choose):
    body = bytearray(data[44:])
    body[choose.randrange(len(body))] = choose.choice(b'0129-"[]{}nu\xff')
    return data[:12] + hashlib.sha256(body).digest() + body


@pytest.mark.parametrize("damage", [with_another_value, with_another_byte])
def test_whatever_passes_the_checksum_is_refused_or_runs(damage):
    world, choose, refused = lively_world(), random.Random(0), 0
    data = world.snapshot().to_bytes()
    for _ in range(400):
        try:
            world.restore(Snapshot.from_bytes(damage(data, choose)))
        except SnapshotError:
            refused += 1
        else:
            world.run(20, keep_events=True)
    assert 100 < refused < 400
