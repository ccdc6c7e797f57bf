"""Determinism as pinned numbers. They hold on every Python, compiled or not."""

import pytest

import ecs
import loaders
from ecs.scenes import crowd

LEVELS = [
    ("arena", 600, "e412ea09d3974bdbe8e3598f6096d70d"),
    ("cellar", 1000, "10cef451f434ff3f0210785f0eda7a6a"),
    ("courtyard", 1000, "3ff56b7dc03f3d151d8001ef22ce0ad3"),
    ("crypt", 2000, "390e78afdb18ed709b9928dc8e38fb45"),
    ("fortress", 2000, "8a51b058c444c760a20a7c4036b7f50b"),
    ("harbour", 800, "652736f544bff3385ff5a7b2d187ea28"),
    ("hills", 600, "bae47e11b04ad731b84181d31fe41c65"),
    ("meadow", 600, "3893c792d7c6ad47d330dc5cdc914f6a"),
    ("pinball", 2000, "fe3614cac44b2567fd6bee69541fb430"),
    ("playground", 600, "4ed25279b8ac885420a453a097050334"),
    ("ramparts", 600, "10788ebb7959a9afde771218b629c0ab"),
    ("ridge", 600, "2a72ea88c51965cdda344fe249bc1f9d"),
    ("wall", 2000, "3298d0795cfb6b044a140724a4689da1"),
]


def test_the_digests_are_of_these_rules_and_cover_every_level():
    assert [name for name, *_ in LEVELS] == list(loaders.bundled())
    assert ecs.RULES_VERSION == 2


@pytest.mark.parametrize(("name", "ticks", "digest"), LEVELS)
def test_a_bundled_level(name, ticks, digest):
    world = ecs.load(name, seed=7)
    world.run(ticks)
    assert world.digest() == digest


def test_the_crowd():
    world = crowd(300, seed=7)
    world.run(300)
    assert world.digest() == "f2d665f2bb55adedd0263bc45da823b5"
