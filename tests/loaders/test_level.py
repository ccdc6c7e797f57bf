import pickle
import subprocess
import sys
from dataclasses import FrozenInstanceError, replace
from pathlib import Path

import pytest

import loaders
from loaders import Box, Entity, Level, LevelError, Location, Polygon, Problem

PLACE = Location("a.brd", 3, 7)


def test_kinds_are_counted():
    entities = [Entity("rock", 0, 0), Entity("bat", 1, 1, Box(2, 2)), Entity("rock", 5, 0)]
    assert Level(width=9, height=9, entities=entities).kinds() == {"rock": 2, "bat": 1}


def test_parts_are_one_level_deep_and_not_counted():
    ring = Entity("ring", 0, 0, parts=[Entity("piece", 0, 0, Box(1, 1))])
    assert Level(width=9, height=9, entities=[ring]).kinds() == {"ring": 1}
    with pytest.raises(ValueError, match="parts of its own"):
        Entity("chain", 0, 0, parts=(ring,))


@pytest.mark.parametrize("points", [[[0, 0], [0, 7]], [[0, 2], [3, 0], [5, 4], [1, 7]]])
def test_polygons_take_either_winding(points):
    for ordered in (points, points[::-1]):
        polygon = Polygon(ordered)
        assert polygon.points == tuple(map(tuple, ordered))
        assert (polygon.width, polygon.height) == (max(points)[0], 7)


@pytest.mark.parametrize(
    ("points", "cause"),
    [
        ([(0, 0)], "2 to 256"),
        ([(x, x * x) for x in range(257)], "2 to 256"),
        ([(0, 0), (1.0, 1)], "integers"),
        ([(0, 0), 5], "pairs"),
        ([(0, 0), (0, 0)], "repeat"),
        ([(1, 0), (2, 2)], "least x"),
        ([(0, 0), (1, 1_000_001)], "across"),
        ([(0, 0), (1, 0), (2, 0), (0, 2)], "in line"),
        ([(0, 0), (9, 0), (2, 2), (0, 9)], "convex"),
        ([(5, 0), (8, 9), (0, 3), (10, 3), (2, 9)], "convex"),
    ],
)
def test_other_polygons_are_refused(points, cause):
    with pytest.raises(ValueError, match=cause):
        Polygon(points)


def test_places_and_warnings_are_not_compared():
    level = Level(width=9, height=9, entities=(Entity("rock", 0, 0),))
    entities = (Entity("rock", 0, 0, location=PLACE),)
    assert (
        replace(level, entities=entities, location=PLACE, warnings=(Problem(PLACE, "x"),)) == level
    )
    assert replace(level, entities=(Entity("rock", 0, 0, None, {"solid": False}),)) != level


def test_levels_are_frozen_and_pickle(sample):
    level = loaders.load(sample)
    copy = pickle.loads(pickle.dumps(level))
    assert (copy, hash(copy)) == (level, hash(level))
    assert copy.entities[-1].location == level.entities[-1].location
    with pytest.raises(FrozenInstanceError):
        level.width = 1


def test_errors_and_problems_start_with_their_place():
    assert str(Problem(PLACE, "odd")) == str(LevelError(PLACE, "odd")) == "a.brd:3:7: odd"
    error = pickle.loads(pickle.dumps(LevelError(PLACE, "bad", "fix it")))
    assert isinstance(error, ValueError)
    assert str(error) == "a.brd:3:7: bad; fix it"
    assert (error.file, error.line, error.column) == ("a.brd", 3, 7)
    assert (error.message, error.remedy) == ("bad", "fix it")


def test_loading_imports_nothing_heavy():
    script = (
        "import sys, loaders; [loaders.load(name) for name in loaders.bundled()];"
        "print(sorted({'ecs', 'numba'} & set(sys.modules)))"
    )
    root = Path(loaders.__file__).parents[1]
    assert subprocess.check_output([sys.executable, "-c", script], cwd=root).strip() == b"[]"
