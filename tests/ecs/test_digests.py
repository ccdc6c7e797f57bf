"""Determinism as pinned numbers. They hold on every Python, compiled or not."""

import pytest

import ecs
from ecs.scenes import crowd

LEVELS = [
    ("wall", 3000, "d674f05ed303e62658c00c6109e12b9e"),
    ("fortress", 3000, "1f85c0ec58722957fd409e74f3b9c348"),
    ("pinball", 3000, "d0a77f0fc74e743435b5e90967b7ae32"),
]


def test_the_digests_are_of_these_rules():
    assert ecs.RULES_VERSION == 1


@pytest.mark.parametrize(("name", "ticks", "digest"), LEVELS)
def test_a_bundled_level(name, ticks, digest):
    world = ecs.load(name, seed=7)
    world.run(ticks)
    assert world.digest() == digest


def test_the_crowd():
    world = crowd(300, seed=7)
    world.run(300)
    assert world.digest() == "4ef25971f62809275f121d8bdb661d7f"
